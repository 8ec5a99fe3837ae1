/* A parent and its children take turns to hold 100 MiB, while a further child keeps forking. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGE = 100 << 20
};

static void *volatile block;

static void run_child(size_t size)
{
    pid_t child = fork();
    if (child == 0) {
        block = malloc(size);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

int main(void)
{
    pid_t forker = fork();
    if (forker == 0) {
        for (;;)
            run_child(1);
    }
    for (int round = 0; round < 100; round++) {
        run_child(LARGE);
        block = malloc(LARGE);
        run_child(1);
        free(block);
    }
    kill(forker, SIGKILL);
    return waitpid(forker, NULL, 0) != forker;
}
