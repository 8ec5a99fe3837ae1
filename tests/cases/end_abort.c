// Allocates and frees, then calls abort.
// Every earlier call must be counted, down to the very last one.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 134
// expect: early_work allocations=1000 allocated=64000 unfreed=6400
// expect: last_words allocations=1 allocated=999 unfreed=999
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *blocks[1000], *last;

NOINLINE void early_work(void)
{
    for (int i = 0; i < 1000; i++)
        blocks[i] = malloc(64);
    for (int i = 100; i < 1000; i++)
        free(blocks[i]);
}

NOINLINE void last_words(void)
{
    last = malloc(999);
}

int main(void)
{
    early_work();
    last_words();
    abort();
}
