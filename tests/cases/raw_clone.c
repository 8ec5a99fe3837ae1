// A child made by the raw system call is recorded, but what it inherited is unknown, and so are its
// blocks.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: in_parent allocations=1 unfreed=64 lost=0
// expect: in_child allocations=1 unfreed=480 unknown=480
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *volatile *table;

NOINLINE void in_parent(void)
{
    table = calloc(8, sizeof *table);
}
NOINLINE void in_child(void)
{
    table[5] = malloc(480);
}

int main(void)
{
    in_parent();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        in_child();
    else
        wait(NULL);
}
