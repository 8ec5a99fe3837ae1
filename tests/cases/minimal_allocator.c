// A shared allocator has only the four functions that glibc requires, and is recorded with
// clearing.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC $SRC -o $OUT-lib.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC $OUT-lib.so -o $OUT
// flags: --clear
// exit: 0
// expect: main allocations=2 allocated=300 unfreed=200
#include <stdlib.h>
#include <string.h>

#ifdef PLUGIN
static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size)
{
    char *header = memset(arena + used, 0x7f, 16);
    used += 16 + (size + 15) / 16 * 16;
    return header + 16;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}
void *realloc(void *block, size_t size)
{
    return memmove(malloc(size), block ?: arena, size);
}
void free(void *block)
{
}
#else
char *kept;

int main(void)
{
    kept = realloc(strcpy(malloc(100), "content"), 200);
    return strcmp(kept, "content");
}
#endif
