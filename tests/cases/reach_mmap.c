// Keeps the only pointer to one block in an anonymous mapping that a global points to, next to a
// page without access. The only pointer to a second block goes away with a mapping that is
// unmapped.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: held_by_mapping allocations=1 unfreed=480 lost=0
// expect: held_by_unmapped allocations=1 unfreed=640 lost=640
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void **volatile regions[2];

NOINLINE void held_by_mapping(void)
{
    regions[0][100] = malloc(480);
}
NOINLINE void held_by_unmapped(void)
{
    regions[1][100] = malloc(640);
}

/* Overwrites stale pointers that earlier calls left on the stack. */
NOINLINE void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < 2; i++)
        regions[i] =
            mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect((char *)regions[0] + page, page, PROT_NONE);
    held_by_mapping();
    held_by_unmapped();
    munmap(regions[1], 2 * page);
    regions[1] = NULL;
    wipe_stack();
}
