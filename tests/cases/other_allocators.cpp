// Runs once over each of jemalloc, tcmalloc and mimalloc, whose operators bypass malloc and whose
// data is full of pointers to blocks that they once handed out.
// build: for lib in jemalloc tcmalloc_minimal tcmalloc mimalloc; do $CXX -std=c++17 -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT-$lib -Wl,--no-as-needed -l$lib; done
// run: sh -c 'for program in $OUT-*; do $program || exit; done'
// exit: 0
// expect: every_entry allocations=36 allocated=6048 unfreed=0
// expect: keep_one allocations=4 unfreed=1200 lost=0
// expect: lose_one allocations=4 unfreed=1600 lost=1600
#include <cstdlib>
#include <malloc.h>
#include <new>
#define NOINLINE extern "C" __attribute__((noinline))

void *volatile block, *volatile kept;

NOINLINE void every_entry()
{
    void *aligned;
    std::free(std::realloc(std::malloc(100), 200));
    std::free(reallocarray(std::calloc(10, 10), 20, 10));
    std::free(posix_memalign(&aligned, 64, 100) ? nullptr : aligned);
    std::free(std::aligned_alloc(256, 512));
    std::free(memalign(32, 100));
    ::operator delete(::operator new(100));
    ::operator delete[](::operator new[](100, std::align_val_t{128}), std::align_val_t{128});
}

NOINLINE void keep_one()
{
    kept = new char[300];
}

NOINLINE void lose_one()
{
    block = std::malloc(400);
    block = nullptr;
}

int main()
{
    every_entry();
    keep_one();
    lose_one();
}
