// Loads a plugin by its bare name, which only the program's own $ORIGIN runpath can resolve.
// The loader picks the runpath by looking at who called dlopen.
// build: mkdir -p $OUT-plugins
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC $SRC -o $OUT-plugins/libbyorigin.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT -ldl -Wl,--enable-new-dtags,-rpath,'$ORIGIN'/$(basename $OUT)-plugins
// exit: 0
// stdout: loaded
// expect: origin_plugin_alloc allocations=1 allocated=345 unfreed=345 lost=0
// stack: origin_plugin_alloc<main
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

#ifdef PLUGIN
NOINLINE void *origin_plugin_alloc(void)
{
    return malloc(345);
}
#else
void *kept;

int main(void)
{
    void *plugin = dlopen("libbyorigin.so", RTLD_NOW);
    if (!plugin) {
        puts(dlerror());
        return 1;
    }
    kept = ((void *(*)(void))dlsym(plugin, "origin_plugin_alloc"))();
    puts("loaded");
}
#endif
