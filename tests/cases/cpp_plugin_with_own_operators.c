// Of two C++ plugins in a C program, one has operators of its own. Each keeps its own, in either
// order.
// build: echo '#include <cstdlib>\nint calls; int *volatile kept;\n#ifdef OWN\nvoid *operator new(size_t size) { calls++; return malloc(size); }\n#endif\nextern "C" int plugin_new() { kept = new int; return calls; }' > plugin.cpp
// build: $CXX -O2 -g -shared -fPIC plugin.cpp -o $OUT-plain.so
// build: $CXX -O2 -g -shared -fPIC -DOWN plugin.cpp -o $OUT-own.so
// build: $CC -O2 -g $SRC -o $OUT
// run: sh -c '$OUT $OUT-plain.so $OUT-own.so; $OUT $OUT-own.so $OUT-plain.so'
// exit: 0
// stdout: 0,1,0,1,0,2,
// expect: plugin_new allocations=6 allocated=24
#include <dlfcn.h>
#include <stdio.h>

static int call(const char *plugin)
{
    return ((int (*)(void))dlsym(dlopen(plugin, RTLD_LAZY), "plugin_new"))();
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 3; i++)
        printf("%d,", call(argv[1 + i % 2]));
}
