// The program is stripped; its function names are only in a separate file named by .gnu_debuglink.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// build: objcopy --only-keep-debug $OUT $OUT.debug
// build: objcopy --strip-all --add-gnu-debuglink=$OUT.debug $OUT
// exit: 0
// expect: stripped_inner allocations=1 allocated=432 unfreed=432 lost=0
// stack: stripped_inner<stripped_inlined<stripped_outer<main
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept;

NOINLINE void stripped_inner(void)
{
    kept = malloc(432);
}
static inline __attribute__((always_inline)) void stripped_inlined(void)
{
    stripped_inner();
}
NOINLINE void stripped_outer(void)
{
    stripped_inlined();
}

int main(void)
{
    stripped_outer();
}
