// The program and its shared library live under names with spaces, a quote and non-ASCII letters.
// build: mkdir -p "größe d'été 日本"
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC $SRC -Wl,-soname,"lib ü.so" -o "größe d'été 日本/lib ü.so"
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC "größe d'été 日本/lib ü.so" -Wl,-rpath,'$ORIGIN' -o "größe d'été 日本/my prögram"
// run: "./größe d'été 日本/my prögram" "an argument"
// exit: 0
// stdout: an argument
// expect: odd_library_alloc allocations=1 allocated=88 unfreed=88 lost=0
// expect: odd_program_alloc allocations=2 allocated=187 unfreed=187 lost=0
// stack: odd_library_alloc<odd_program_alloc<main
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

#ifdef PLUGIN
NOINLINE void *odd_library_alloc(void)
{
    return malloc(88);
}
#else
void *odd_library_alloc(void);
void *kept[2];

NOINLINE void odd_program_alloc(void)
{
    kept[0] = malloc(99);
    kept[1] = odd_library_alloc();
}

int main(int argc, char **argv)
{
    odd_program_alloc();
    puts(argv[argc - 1]);
}
#endif
