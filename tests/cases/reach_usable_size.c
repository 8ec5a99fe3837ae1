// Asks how large a block really is, and keeps the only pointer to another block in its last word.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: with_slack allocations=1 unfreed=25 lost=0
// expect: held_by_slack allocations=1 unfreed=320 lost=0
#include <malloc.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void **volatile table;

NOINLINE void with_slack(void)
{
    table = malloc(25);
}
NOINLINE void held_by_slack(void)
{
    table[malloc_usable_size(table) / sizeof *table - 1] = malloc(320);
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
    with_slack();
    held_by_slack();
    wipe_stack();
}
