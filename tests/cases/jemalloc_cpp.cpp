// Is linked to jemalloc, whose own operator new and delete do not go through malloc and free.
// build: $CXX -std=c++17 -fsized-deallocation -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT -Wl,--no-as-needed -l:libjemalloc.so.2
// exit: 0
// expect: jemalloc_new allocations=101 allocated=7272 unfreed=72 lost=0
// expect: jemalloc_new_array allocations=2 allocated=1080 unfreed=360 lost=0
#define NOINLINE extern "C" __attribute__((noinline))

struct Item {
    char bytes[72];
};
Item *volatile items[2];

NOINLINE void jemalloc_new()
{
    for (int i = 0; i < 100; i++)
        delete (items[0] = new Item);
    items[0] = new Item;
}

NOINLINE void jemalloc_new_array()
{
    delete[](items[1] = new Item[10]);
    items[1] = new Item[5];
}

int main()
{
    jemalloc_new();
    jemalloc_new_array();
}
