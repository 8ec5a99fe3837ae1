// Allocates at the bottom of a recursion 200 frames deep and of another 5000 frames deep.
// The functions that started the recursions are part of those call stacks.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: at_the_bottom allocations=2 allocated=5200 unfreed=5200 lost=0
// expect: start_200_deep allocations=1 allocated=200 unfreed=200
// expect: start_5000_deep allocations=1 allocated=5000 unfreed=5000
// stack: at_the_bottom<descend<descend<descend
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];
volatile int used, returns;

NOINLINE void at_the_bottom(size_t size)
{
    kept[used++] = malloc(size);
}

NOINLINE void descend(int levels, size_t size)
{
    if (levels > 1)
        descend(levels - 1, size);
    else
        at_the_bottom(size);
    returns++;
}

NOINLINE void start_200_deep(void)
{
    descend(200, 200);
}
NOINLINE void start_5000_deep(void)
{
    descend(5000, 5000);
}

int main(void)
{
    start_200_deep();
    start_5000_deep();
    return returns != 5200;
}
