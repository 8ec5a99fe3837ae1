// For the tests that exchange files with other tools. No two sites tie in any cost.
#include <cstdlib>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))

void *volatile kept[16];

static inline __attribute__((always_inline)) void *inlined(size_t size)
{
    return malloc(size);
}

KEEP void keep_blocks()
{
    for (int i = 0; i < 10; i++)
        kept[i] = inlined(100000);
}

KEEP void churn()
{
    for (int i = 0; i < 1000; i++)
        free(malloc(50));
}

template <typename Item> KEEP Item *make_array(size_t count)
{
    return new Item[count];
}

KEEP void ping(int depth);

KEEP void pong(int depth)
{
    if (depth)
        ping(depth - 1);
    else
        kept[10] = malloc(300000);
}

KEEP void ping(int depth)
{
    pong(depth);
}

int main()
{
    keep_blocks();
    churn();
    usleep(30000);
    int *arrays[3];
    for (auto &array : arrays)
        array = make_array<int>(500000);
    usleep(30000);
    for (auto &array : arrays)
        delete[] array;
    ping(3);
    usleep(30000);
}
