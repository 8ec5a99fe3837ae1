// Throws 100 exceptions through a frame whose destructor frees one block and allocates another.
// The exception objects themselves are all freed again.
// build: $CXX -std=c++17 -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: caught 100
// expect: before_throw allocations=100 allocated=8000 unfreed=0
// expect: while_unwinding allocations=100 allocated=1200 unfreed=1200 lost=0
// expect: in_catch_block allocations=100 allocated=3600 unfreed=0
// expect: throw_now allocations=100 unfreed=0
// stack: before_throw<guarded_frame<catching_frame<main
// stack: in_catch_block<catching_frame<main
#include <cstdio>
#include <cstdlib>
#define NOINLINE extern "C" __attribute__((noinline))

void *kept[100];
int caught;

NOINLINE void *before_throw()
{
    return std::malloc(80);
}
NOINLINE void while_unwinding()
{
    kept[caught] = std::malloc(12);
}
NOINLINE void in_catch_block()
{
    std::free(std::malloc(36));
}
NOINLINE void throw_now()
{
    throw 1;
}

struct Guard {
    void *block;
    ~Guard()
    {
        std::free(block);
        while_unwinding();
    }
};

NOINLINE void guarded_frame()
{
    Guard guard{before_throw()};
    throw_now();
}

NOINLINE void catching_frame()
{
    try {
        guarded_frame();
    } catch (int one) {
        in_catch_block();
        caught += one;
    }
}

int main()
{
    for (int i = 0; i < 100; i++)
        catching_frame();
    std::printf("caught %d\n", caught);
}
