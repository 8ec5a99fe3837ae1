// Loses blocks that only dead memory still points to: a freed block, a large lost block with its
// own mapping, and the allocator's pointer to the free space that begins in the last eight bytes of
// the newest block.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: only_in_freed_block allocations=1 unfreed=160 lost=160
// expect: large_lost_block allocations=1 unfreed=1048576 lost=1048576
// expect: only_in_large_block allocations=1 unfreed=240 lost=240
// expect: next_to_free_space allocations=1 unfreed=5000 lost=5000
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *volatile *volatile holder;

NOINLINE void only_in_freed_block(void)
{
    holder[10] = malloc(160);
}
NOINLINE void large_lost_block(void)
{
    holder = malloc(1048576);
}
NOINLINE void only_in_large_block(void)
{
    holder[1000] = malloc(240);
}
NOINLINE void next_to_free_space(void)
{
    holder = malloc(5000);
}

NOINLINE void lose_all(void)
{
    holder = malloc(256);
    only_in_freed_block();
    free((void *)holder);
    large_lost_block();
    only_in_large_block();
    next_to_free_space();
    holder = NULL;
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
    lose_all();
    wipe_stack();
}
