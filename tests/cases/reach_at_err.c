// Leaves through errx, which calls exit from inside libc, while a frame and the environment hold
// blocks.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// env: REPLACED=old
// exit: 3
// expect: held_by_frame unfreed=112 lost=0
// expect: held_by_environment unfreed=13 lost=0
#include <err.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

NOINLINE void held_by_frame(void *volatile *slot)
{
    *slot = malloc(112);
}
NOINLINE void held_by_environment(void)
{
    putenv(strdup("REPLACED=new"));
}

int main(void)
{
    void *volatile local;
    held_by_frame(&local);
    held_by_environment();
    errx(3, "as planned");
}
