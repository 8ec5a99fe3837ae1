// Uses the plain, array, nothrow and aligned forms of new, and the matching plain and sized forms
// of delete. Each new is one allocation, although the C++ library builds it on malloc.
// build: $CXX -std=c++17 -fsized-deallocation -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: plain_new allocations=2 allocated=80 unfreed=40 lost=0
// expect: array_new allocations=2 allocated=800 unfreed=400 lost=0
// expect: nothrow_new allocations=3 allocated=200 unfreed=120 lost=0
// expect: aligned_new allocations=4 allocated=1792 unfreed=256 lost=0
// expect: unsized_delete allocations=1 allocated=33 unfreed=0
// expect: sized_delete allocations=2 allocated=110 unfreed=0
#include <cstdint>
#include <cstdio>
#include <new>
#define NOINLINE extern "C" __attribute__((noinline))

struct Plain {
    char bytes[40];
};
struct alignas(256) Wide {
    char bytes[256];
};
Plain *volatile plain[3];
Wide *volatile wide;

NOINLINE void plain_new()
{
    delete (plain[0] = new Plain);
    plain[0] = new Plain;
}

NOINLINE void array_new()
{
    delete[](plain[1] = new Plain[10]);
    plain[1] = new Plain[10];
}

NOINLINE void nothrow_new()
{
    delete (plain[2] = new (std::nothrow) Plain);
    delete[](plain[2] = new (std::nothrow) Plain[1]);
    plain[2] = new (std::nothrow) Plain[3];
}

NOINLINE void aligned_new()
{
    delete (wide = new Wide);
    delete[](wide = new Wide[4]);
    delete (wide = new (std::nothrow) Wide);
    wide = new Wide;
}

NOINLINE void unsized_delete()
{
    ::operator delete(::operator new(33));
}

NOINLINE void sized_delete()
{
    ::operator delete(::operator new(50), 50);
    ::operator delete[](::operator new[](60), 60);
}

int main()
{
    plain_new();
    array_new();
    nothrow_new();
    aligned_new();
    unsized_delete();
    sized_delete();
    std::puts(reinterpret_cast<std::uintptr_t>(wide) % 256 == 0 ? "ok" : "bad");
}
