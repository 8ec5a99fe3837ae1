// A forked child stores the only pointer to its own block inside a block that it inherited.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: in_parent allocations=1 unfreed=64 lost=0
// expect: in_child allocations=1 unfreed=480 lost=0
#include <stdlib.h>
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

/* Overwrites stale pointers that earlier calls left on the stack. */
NOINLINE void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(void)
{
    in_parent();
    if (fork() == 0)
        in_child();
    else
        wait(NULL);
    wipe_stack();
}
