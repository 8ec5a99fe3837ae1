// A C program loads a C++ plugin locally, so the standard library's operators arrive late.
// build: echo '#include <new>' > plugin.cpp
// build: echo 'char *kept; extern "C" int plugin_new(unsigned long size) { try { kept = new char[size]; return 0; } catch (std::bad_alloc &) { return 1; } }' >> plugin.cpp
// build: $CXX -O2 -g -shared -fPIC plugin.cpp -o $OUT-plugin.so
// build: $CC -O2 -g $SRC -o $OUT
// run: $OUT $OUT-plugin.so
// exit: 0
// expect: succeeding allocations=1 unfreed=77 lost=0
#include <dlfcn.h>
#include <stdint.h>

int (*plugin_new)(unsigned long);

__attribute__((noinline)) int succeeding(void)
{
    return plugin_new(77) == 0;
}

int main(int argc, char **argv)
{
    plugin_new = dlsym(dlopen(argv[1], RTLD_NOW), "plugin_new");
    return !succeeding() || plugin_new(SIZE_MAX / 4) != 1;
}
