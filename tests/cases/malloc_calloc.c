// Calls malloc and calloc with ordinary and zero sizes, and free with a null pointer.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: malloc_and_free allocations=1000 allocated=500500 unfreed=0 lost=0
// expect: malloc_and_keep allocations=3 allocated=300 unfreed=300 lost=0
// expect: calloc_and_keep allocations=2 allocated=1000084 unfreed=84 lost=0
// expect: zero_sizes allocations=4 allocated=0 unfreed=0 lost=0
// expect: free_null allocations=0
// stack: malloc_and_keep<main
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[8];
int bad;

NOINLINE void malloc_and_free(void)
{
    for (size_t size = 1; size <= 1000; size++)
        free(malloc(size));
}

NOINLINE void malloc_and_keep(void)
{
    for (int i = 0; i < 3; i++)
        kept[i] = malloc(100);
}

NOINLINE void calloc_and_keep(void)
{
    char *big = calloc(1000, 1000), *small = calloc(7, 12);
    for (int i = 0; i < 84; i++)
        bad |= small[i] | big[i * 10000];
    free(big);
    kept[3] = small;
}

NOINLINE void zero_sizes(void)
{
    kept[4] = malloc(0);
    kept[5] = calloc(0, 8);
    bad |= !kept[4] || !kept[5] || kept[4] == kept[5];
    free(malloc(0));
    free(calloc(8, 0));
}

NOINLINE void free_null(void)
{
    free(NULL);
}

int main(void)
{
    malloc_and_free();
    malloc_and_keep();
    calloc_and_keep();
    zero_sizes();
    free_null();
    puts(bad ? "bad" : "ok");
}
