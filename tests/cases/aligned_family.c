// Takes two blocks from each aligned allocator, checks their alignment and frees one of the two.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: use_posix_memalign allocations=2 allocated=200 unfreed=100 lost=0
// expect: use_aligned_alloc allocations=2 allocated=1024 unfreed=512 lost=0
// expect: use_memalign allocations=2 allocated=600 unfreed=300 lost=0
// expect: use_valloc allocations=2 allocated=10000 unfreed=5000 lost=0
// expect: use_bad_alignment allocations=0 allocated=0 unfreed=0
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *blocks[4][2];
int bad;

NOINLINE void use_posix_memalign(void **out)
{
    bad |= posix_memalign(out, 64, 100);
}
NOINLINE void use_aligned_alloc(void **out)
{
    *out = aligned_alloc(256, 512);
}
NOINLINE void use_memalign(void **out)
{
    *out = memalign(1024, 300);
}
NOINLINE void use_valloc(void **out)
{
    *out = valloc(5000);
}

NOINLINE void use_bad_alignment(void)
{
    void *untouched = &bad;
    bad |= posix_memalign(&untouched, 24, 100) != EINVAL || untouched != &bad;
}

int main(void)
{
    uintptr_t alignment[4] = {64, 256, 1024, sysconf(_SC_PAGESIZE)};
    for (int i = 0; i < 2; i++) {
        use_posix_memalign(&blocks[0][i]);
        use_aligned_alloc(&blocks[1][i]);
        use_memalign(&blocks[2][i]);
        use_valloc(&blocks[3][i]);
        for (int k = 0; k < 4; k++)
            bad |= !blocks[k][i] || (uintptr_t)blocks[k][i] % alignment[k];
    }
    for (int k = 0; k < 4; k++)
        free(blocks[k][0]);
    use_bad_alignment();
    puts(bad ? "bad" : "ok");
}
