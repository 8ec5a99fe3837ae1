// Loads and unloads two plugins in turn, so that each takes the address the other just left.
// Their code has the same layout, but the function names and frame sizes differ.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN=1 -shared -fPIC $SRC -o $OUT-1.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN=2 -shared -fPIC $SRC -o $OUT-2.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT -ldl
// run: $OUT $OUT-1.so $OUT-2.so
// exit: 0
// expect: plugin_one_alloc allocations=3 allocated=300 unfreed=300 lost=0
// expect: plugin_two_alloc allocations=3 allocated=600 unfreed=600 lost=0
// expect: call_plugin allocations=6 allocated=900 unfreed=900 lost=0
// stack: plugin_one_alloc<plugin_entry<call_plugin<main
// stack: plugin_two_alloc<plugin_entry<call_plugin<main
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

#ifdef PLUGIN
#if PLUGIN == 1
#define PLUGIN_ALLOC plugin_one_alloc
#else
#define PLUGIN_ALLOC plugin_two_alloc
#endif

NOINLINE void *PLUGIN_ALLOC(void)
{
    char frame[PLUGIN * 512];
    memset(frame, 0, sizeof frame);
    return malloc(PLUGIN * 100);
}

NOINLINE void *plugin_entry(void)
{
    return PLUGIN_ALLOC();
}
#else
void *kept[6];

NOINLINE void call_plugin(void *(*entry)(void), int slot)
{
    kept[slot] = entry();
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 6; i++) {
        void *plugin = dlopen(argv[1 + i % 2], RTLD_NOW);
        if (!plugin)
            return 1;
        call_plugin((void *(*)(void))dlsym(plugin, "plugin_entry"), i);
        dlclose(plugin);
    }
}
#endif
