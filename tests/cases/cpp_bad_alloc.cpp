// Asks new for an impossible size: the new-handler runs three times and allocates, then bad_alloc
// is thrown. The nothrow form returns null, and later allocations are still seen.
// build: $CXX -std=c++17 -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: handler 3 caught 1 null 1
// expect: in_new_handler allocations=3 allocated=90 unfreed=90 lost=0
// expect: failing_new unfreed=90
// expect: failing_nothrow_new unfreed=0
// expect: after_failures allocations=1 allocated=55 unfreed=55 lost=0
#include <cstdint>
#include <cstdio>
#include <new>
#define NOINLINE extern "C" __attribute__((noinline))

volatile std::size_t impossible = SIZE_MAX / 4;
char *volatile kept[5];
int handler_calls;

NOINLINE void in_new_handler()
{
    kept[handler_calls] = new char[30];
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

NOINLINE bool failing_new()
{
    try {
        kept[3] = new char[impossible];
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

NOINLINE void failing_nothrow_new()
{
    kept[3] = new (std::nothrow) char[impossible];
}
NOINLINE void after_failures()
{
    kept[4] = new char[55];
}

int main()
{
    std::set_new_handler(in_new_handler);
    bool caught = failing_new();
    failing_nothrow_new();
    after_failures();
    std::printf("handler %d caught %d null %d\n", handler_calls, caught, kept[3] == nullptr);
}
