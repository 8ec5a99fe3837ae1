// Replaces operator new and delete with versions that put a 16-byte header in front of a malloc
// block. The library's array and nothrow forms must still reach them, and the figures are those of
// the malloc calls.
// build: $CXX -std=c++17 -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: new 4 delete 3
// expect: through_own_new allocations=4 allocated=464 unfreed=116 lost=0
#include <cstdio>
#include <cstdlib>
#include <new>
#define NOINLINE extern "C" __attribute__((noinline))

struct Item {
    char bytes[100];
};
Item *volatile item;
int news, deletes;

__attribute__((noinline)) void *operator new(std::size_t size)
{
    news++;
    auto *header = static_cast<std::size_t *>(std::malloc(size + 16));
    header[0] = 0x600d;
    return header + 2;
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    deletes++;
    auto *header = static_cast<std::size_t *>(block) - 2;
    if (header[0] != 0x600d)
        std::abort();
    std::free(header);
}

NOINLINE void through_own_new()
{
    delete (item = new Item);
    delete[](item = new Item[1]);
    delete (item = new (std::nothrow) Item);
    item = new Item;
}

int main()
{
    news = deletes = 0;
    through_own_new();
    std::printf("new %d delete %d\n", news, deletes);
}
