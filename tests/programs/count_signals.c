/* Prints its pid, then the name of each signal that it gets and each line that it reads. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void report(int number)
{
    dprintf(1, "got %s\n", sigabbrev_np(number));
}

int main(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGCONT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        signal(numbers[i], report);
    dprintf(1, "pid %d\n", getpid());
    for (char line[80]; fgets(line, sizeof line, stdin);)
        dprintf(1, "read %s", line);
    return 9;
}
