// A linked shared library allocates in its constructor, its destructor and an exit handler that the
// constructor registers. These run before the constructors and after the destructors of a preloaded
// library.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC $SRC -o $OUT-lib.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC $OUT-lib.so -o $OUT
// exit: 0
// stdout: ok
// expect: library_constructor allocations=3 allocated=1310 unfreed=10 lost=0
// expect: library_destructor allocations=1 allocated=20 unfreed=20 lost=0
// expect: library_exit_handler allocations=1 allocated=30 unfreed=30 lost=0
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

#ifdef PLUGIN
static void *volatile kept[3], *for_destructor, *for_handler;

NOINLINE void library_exit_handler(int status, void *unused)
{
    kept[2] = malloc(30);
    free(for_handler);
}

__attribute__((constructor)) NOINLINE void library_constructor(void)
{
    kept[0] = malloc(10);
    for_destructor = malloc(500);
    for_handler = malloc(800);
    on_exit(library_exit_handler, NULL);
}

__attribute__((destructor)) NOINLINE void library_destructor(void)
{
    kept[1] = malloc(20);
    free(for_destructor);
}

int library_ready(void)
{
    return kept[0] != NULL;
}
#else
int library_ready(void);

int main(void)
{
    puts(library_ready() ? "ok" : "bad");
}
#endif
