/* recurse DEPTH...: allocates DEPTH bytes at the bottom of a recursion of each depth. */
#include <stdlib.h>

static volatile int returns;

__attribute__((noinline)) void descend(long levels, long size)
{
    if (levels > 1)
        descend(levels - 1, size);
    else
        free(malloc(size));
    returns++;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        descend(atol(argv[i]), atol(argv[i]));
}
