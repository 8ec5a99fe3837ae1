// Allocates two blocks of more than 4 GiB without touching them, freeing the first and keeping the
// second.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: huge_freed allocations=1 allocated=4294967297 unfreed=0
// expect: huge_kept allocations=1 allocated=4294968296 unfreed=4294968296 lost=0
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

#define FOUR_GIB ((size_t)4 << 30)
void *block;

NOINLINE void huge_freed(void)
{
    block = malloc(FOUR_GIB + 1);
}
NOINLINE void huge_kept(void)
{
    block = malloc(FOUR_GIB + 1000);
}

int main(void)
{
    huge_freed();
    if (!block)
        return 1;
    free(block);
    huge_kept();
    puts(block ? "ok" : "bad");
}
