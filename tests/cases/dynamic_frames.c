// Allocates below frames whose size changes from call to call (alloca, a variable-length array)
// and below frames that realign the stack, one of them doing both.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: below_frames allocations=200 allocated=3200 unfreed=3200 lost=0
// expect: above_frames allocations=200 allocated=3200 unfreed=3200 lost=0
// stack: below_frames<with_both<with_alignment<with_vla<with_alloca<above_frames<main
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

void *kept[200];

NOINLINE void below_frames(int round)
{
    kept[round] = malloc(16);
}

NOINLINE void with_both(int round)
{
    _Alignas(128) char aligned[128];
    char varying[1 + round * 7 % 300];
    memset(aligned, 1, sizeof aligned);
    memset(varying, 2, sizeof varying);
    below_frames(round);
}

NOINLINE void with_alignment(int round)
{
    _Alignas(512) char aligned[512];
    memset(aligned, 3, sizeof aligned);
    with_both(round);
}

NOINLINE void with_vla(int round)
{
    char varying[1 + round * 37 % 2000];
    memset(varying, 4, sizeof varying);
    with_alignment(round);
}

NOINLINE void with_alloca(int round)
{
    memset(alloca(1 + round * 24), 5, 1 + round * 24);
    with_vla(round);
}

NOINLINE void above_frames(void)
{
    for (int round = 0; round < 200; round++)
        with_alloca(round);
}

int main(void)
{
    above_frames();
}
