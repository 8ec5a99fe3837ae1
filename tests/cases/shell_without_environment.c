// Clears its environment, then starts itself through system, popen, execlp and fexecve.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: it's 4
// expect: in_copy allocations=4 allocated=1000 unfreed=1000 lost=0
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept;

NOINLINE void in_copy(void)
{
    kept = malloc(250);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_copy();
        return argv[1][0] == 'x' ? 0 : printf("%s 4\n", argv[1]) < 0;
    }
    char command[4096];
    clearenv();
    snprintf(command, sizeof command, "'%s' x", argv[0]);
    if (system(command) || pclose(popen(command, "r")))
        return 1;
    if (fork() == 0)
        execlp("env", "env", argv[0], "x", NULL);
    wait(NULL);
    fexecve(open(argv[0], O_RDONLY), (char *[]){argv[0], "it's", NULL}, (char *[]){NULL});
    return 2;
}
