// A lazily bound RTLD_DEEPBIND plugin allocates in its constructor, and still gets its own
// `choice`.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC -Wl,-z,lazy $SRC -o $OUT-plugin.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -rdynamic $SRC -o $OUT
// run: $OUT $OUT-plugin.so
// exit: 0
// expect: plugin_constructor allocations=2 allocated=90 unfreed=60 lost=0
#include <dlfcn.h>
#include <stdlib.h>

#ifdef PLUGIN
void *kept;
int chosen;

int choice(void)
{
    return 2;
}

__attribute__((constructor)) static void plugin_constructor(void)
{
    free(malloc(30));
    kept = calloc(6, 10);
    chosen = choice();
}
#else
int choice(void)
{
    return 1;
}

int main(int argc, char **argv)
{
    return *(int *)dlsym(dlopen(argv[1], RTLD_LAZY | RTLD_DEEPBIND), "chosen") != 2;
}
#endif
