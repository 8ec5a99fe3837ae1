// A forked child frees one inherited block, keeps one block of its own and loses another.
// Inherited blocks count once, for the parent, whatever the child does with them.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: parent_keeps allocations=1 allocated=1000 unfreed=1000 lost=0
// expect: parent_frees allocations=1 allocated=2000 unfreed=0
// expect: child_keeps allocations=1 allocated=1000 unfreed=1000 lost=0
// expect: child_loses allocations=1 allocated=320 unfreed=320 lost=320
// expect: parent_after_fork allocations=1 allocated=48 unfreed=48 lost=0
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *volatile blocks[5];

NOINLINE void parent_keeps(void)
{
    blocks[0] = malloc(1000);
}
NOINLINE void parent_frees(void)
{
    blocks[1] = malloc(2000);
}
NOINLINE void child_keeps(void)
{
    blocks[2] = malloc(1000);
}
NOINLINE void parent_after_fork(void)
{
    blocks[3] = malloc(48);
}

NOINLINE void child_loses(void)
{
    blocks[4] = malloc(320);
    blocks[4] = NULL;
}

/* Overwrites stale pointers that earlier calls left on the stack. */
NOINLINE void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(void)
{
    int status;
    parent_keeps();
    parent_frees();
    if (fork() == 0) {
        free(blocks[0]);
        child_keeps();
        child_loses();
        wipe_stack();
        exit(0);
    }
    wait(&status);
    parent_after_fork();
    free(blocks[1]);
    return status != 0;
}
