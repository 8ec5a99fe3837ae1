/* Maps, partly unmaps, overwrites and moves anonymous memory. Sizes are in units of 64 KiB. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#define NOINLINE __attribute__((noinline))

enum {
    UNIT = 65536,
    BOTH = PROT_READ | PROT_WRITE,
    OWN = MAP_PRIVATE | MAP_ANONYMOUS
};

NOINLINE char *map_wide(void)
{
    return mmap(NULL, 10 * UNIT, BOTH, OWN, -1, 0);
}
NOINLINE char *map_over(char *place)
{
    return mmap(place, UNIT, BOTH, OWN | MAP_FIXED, -1, 0);
}
NOINLINE char *map_small(void)
{
    return mmap(NULL, UNIT - 1, BOTH, OWN, -1, 0);
}
NOINLINE char *enlarge(char *start)
{
    return mremap(start, UNIT, 20 * UNIT, MREMAP_MAYMOVE);
}
NOINLINE char *map_file(char *path)
{
    return mmap(NULL, UNIT, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
}

int main(int argc, char **argv)
{
    char *wide = map_wide();
    munmap(wide + 2 * UNIT, 3 * UNIT);
    map_over(wide + 6 * UNIT);
    free(malloc(1 << 24)); /* the allocator's, not the program's */
    enlarge(map_file(argv[0]));
    enlarge(map_small());
}
