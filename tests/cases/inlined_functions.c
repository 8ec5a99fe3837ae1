// Allocates inside functions that are inlined, two levels deep, into two different hosts.
// The inlined functions exist only in the debug information and belong in the call stack.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: inlined_inner allocations=3 allocated=600 unfreed=600 lost=0
// expect: inlined_outer allocations=2 allocated=300 unfreed=300 lost=0
// expect: first_host allocations=1 allocated=100 unfreed=100
// expect: second_host allocations=2 allocated=500 unfreed=500
// stack: inlined_inner<inlined_outer<first_host<inlined_caller<main
// stack: inlined_inner<second_host<main
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

void *kept[3];

INLINE void inlined_inner(int slot)
{
    kept[slot] = malloc(100 * (slot + 1));
}
INLINE void inlined_outer(int slot)
{
    inlined_inner(slot);
}

NOINLINE void first_host(void)
{
    inlined_outer(0);
}

NOINLINE void second_host(void)
{
    inlined_outer(1);
    inlined_inner(2);
}

INLINE void inlined_caller(void)
{
    first_host();
}

int main(void)
{
    inlined_caller();
    second_host();
}
