// Reallocates from null, to zero, to the same size, smaller, larger and beyond what can be had.
// A successful realloc moves the block to the realloc's stack; a failed one leaves it with its
// owner.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: first_owner allocations=5 allocated=5000 unfreed=1000 lost=0
// expect: realloc_from_null allocations=1 allocated=77 unfreed=77 lost=0
// expect: realloc_to_zero allocations=0 allocated=0 unfreed=0
// expect: realloc_same_size allocations=1 allocated=1000 unfreed=1000 lost=0
// expect: realloc_smaller allocations=1 allocated=10 unfreed=10 lost=0
// expect: realloc_larger allocations=3 allocated=7000000 unfreed=4000000 lost=0
// expect: realloc_fails allocations=0 allocated=0 unfreed=0
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

char *blocks[6];
volatile size_t impossible = SIZE_MAX / 4;
int bad;

NOINLINE void first_owner(void)
{
    for (int i = 0; i < 5; i++)
        blocks[i] = strcpy(malloc(1000), "content");
}

NOINLINE void realloc_from_null(void)
{
    blocks[5] = realloc(NULL, 77);
}
NOINLINE void realloc_to_zero(void)
{
    blocks[0] = realloc(blocks[0], 0);
}
NOINLINE void realloc_same_size(void)
{
    blocks[1] = realloc(blocks[1], 1000);
}
NOINLINE void realloc_smaller(void)
{
    blocks[2] = realloc(blocks[2], 10);
}
NOINLINE void realloc_fails(void)
{
    bad |= realloc(blocks[4], impossible) != NULL;
}

NOINLINE void realloc_larger(void)
{
    for (size_t size = 1000000; size <= 4000000; size *= 2)
        blocks[3] = realloc(blocks[3], size);
}

int main(void)
{
    first_owner();
    realloc_from_null();
    realloc_to_zero();
    realloc_same_size();
    realloc_smaller();
    realloc_larger();
    realloc_fails();
    bad |= blocks[0] != NULL;
    for (int i = 1; i < 5; i++)
        bad |= strcmp(blocks[i], "content") != 0;
    puts(bad ? "bad" : "ok");
}
