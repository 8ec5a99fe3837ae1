/* Forks from a signal handler at any point of the hooks. Each child returns into the one that was
 * interrupted. The exit status says whether all of them came through. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;
static volatile sig_atomic_t is_child, forks, failed;

static void fork_now(int status)
{
    pid_t child = fork();
    is_child = child == 0;
    if (is_child)
        return;
    failed |= waitpid(child, &status, 0) != child || status != 0;
    if (++forks < 300)
        ualarm(100, 0);
}

int main(void)
{
    free(malloc(8));
    signal(SIGALRM, fork_now);
    ualarm(100, 0);
    while (forks < 300 && !is_child) {
        block = malloc(8);
        free(block);
    }
    _exit(failed);
}
