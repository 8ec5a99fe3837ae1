// Keeps the only pointer to a block in a shared mapping of a file.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: held_by_shared unfreed=480 lost=0
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) void held_by_shared(void **slot)
{
    *slot = malloc(480);
}

int main(void)
{
    int file = memfd_create("ring", 0);
    if (ftruncate(file, 1 << 20))
        return 1;
    held_by_shared((void **)mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) +
                   9000);
}
