// Calls jemalloc's own entries: once linked to jemalloc, and once through weak references without
// it.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT-with -Wl,--no-as-needed -ljemalloc
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT-without
// run: sh -c '$OUT-with && $OUT-without; [ $? = 9 ]'
// exit: 0
// expect: use_mallocx allocations=3 allocated=600 unfreed=0
// expect: use_rallocx allocations=1 allocated=5000 unfreed=5000 lost=0
#include <stddef.h>
#include <stdint.h>
#define NOINLINE __attribute__((noinline))
#define WEAK __attribute__((weak))

enum {
    ALIGN_256 = 8,
    ZERO = 0x40
};
WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t sallocx(const void *block, int flags);
WEAK void dallocx(void *block, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);

char *blocks[3];

NOINLINE void use_mallocx(void)
{
    blocks[0] = mallocx(100, 0);
    blocks[1] = mallocx(200, ALIGN_256);
    blocks[2] = mallocx(300, ZERO);
}

NOINLINE void use_rallocx(void)
{
    blocks[2] = rallocx(blocks[2], 5000, ZERO);
}

int main(void)
{
    if (!mallocx || !sdallocx)
        return 9;
    use_mallocx();
    int bad = (uintptr_t)blocks[1] % 256 || sallocx(blocks[0], 0) < 100 || blocks[2][299];
    blocks[2][7] = 7;
    use_rallocx();
    sdallocx(blocks[0], 100, 0);
    dallocx(blocks[1], ALIGN_256);
    return bad || blocks[2][7] != 7 || blocks[2][4999];
}
