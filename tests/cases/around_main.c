// Allocates in a constructor before main, and in an atexit handler and a destructor after it.
// Blocks freed after main returns are not leaks.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 7
// expect: in_constructor allocations=2 allocated=122 unfreed=22 lost=0
// expect: freed_after_main allocations=1 allocated=200 unfreed=0
// expect: in_atexit allocations=1 allocated=33 unfreed=33 lost=0
// expect: in_destructor allocations=1 allocated=44 unfreed=44 lost=0
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[3], *for_destructor, *for_atexit;

__attribute__((constructor)) NOINLINE void in_constructor(void)
{
    kept[0] = malloc(22);
    for_destructor = malloc(100);
}

NOINLINE void freed_after_main(void)
{
    for_atexit = malloc(200);
}

NOINLINE void in_atexit(void)
{
    kept[1] = malloc(33);
    free(for_atexit);
}

__attribute__((destructor)) NOINLINE void in_destructor(void)
{
    kept[2] = malloc(44);
    free(for_destructor);
}

int main(void)
{
    freed_after_main();
    atexit(in_atexit);
    return 7;
}
