/* processes in-turn|at-once COUNT ALLOCATIONS: that many children, each of which makes that many
 * allocations and loses a block of 100 bytes. In turn they fork and exec, as a shell's do. At once
 * they only fork, as a server's workers do, and none begins before all are there. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noipa)) static void lose(void)
{
    block = malloc(100);
}

__attribute__((noipa)) static void work(long allocations)
{
    lose();
    for (long i = 0; i < allocations; i++) {
        block = malloc(200 + i % 100);
        free(block);
    }
    _exit(0);
}

static bool all_succeed(void)
{
    for (int status; wait(&status) > 0;) {
        if (status != 0)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "child") == 0)
        work(atol(argv[2]));
    bool at_once = strcmp(argv[1], "at-once") == 0;
    int gate[2];
    if (pipe(gate) < 0)
        return 1;
    for (int count = atoi(argv[2]); count--;) {
        pid_t child = fork();
        if (child == 0 && !at_once)
            _exit(execl(argv[0], argv[0], "child", argv[3], NULL));
        if (child == 0 && close(gate[1]) == 0 && read(gate[0], &(char){0}, 1) == 0)
            work(atol(argv[3]));
        if (child <= 0 || (!at_once && !all_succeed()))
            return 1;
    }
    close(gate[1]);
    return !all_succeed();
}
