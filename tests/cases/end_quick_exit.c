// Leaves through quick_exit, whose handler frees one block and loses another.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 6
// expect: before_leaving allocations=2 allocated=300 unfreed=200 lost=0
// expect: in_handler allocations=1 unfreed=48 lost=48
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *volatile blocks[2];

NOINLINE void before_leaving(void)
{
    blocks[0] = malloc(100);
    blocks[1] = malloc(200);
}

NOINLINE void in_handler(void)
{
    void *old = blocks[0];
    blocks[0] = malloc(48);
    blocks[0] = NULL;
    free(old);
}

int main(void)
{
    before_leaving();
    at_quick_exit(in_handler);
    quick_exit(6);
}
