// Makes requests that cannot succeed and checks that they set ENOMEM, then checks that
// successful calls leave errno alone. Failed calls are not allocations.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: all_fail allocations=0 allocated=0 unfreed=0
// expect: errno_survives allocations=60000 allocated=3200000 unfreed=0
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

volatile size_t impossible = SIZE_MAX / 4 + 1;
int bad;

static void must_have_failed(void *result)
{
    bad |= result != NULL || errno != ENOMEM;
    errno = 0;
}

NOINLINE void all_fail(void)
{
    void *block = NULL;
    errno = 0;
    must_have_failed(malloc(impossible));
    must_have_failed(calloc(impossible, 1));
    must_have_failed(calloc(impossible, 8));
    must_have_failed(realloc(NULL, impossible));
    must_have_failed(aligned_alloc(64, impossible));
    bad |= posix_memalign(&block, 64, impossible) != ENOMEM;
}

NOINLINE void errno_survives(void)
{
    for (int i = 0; i < 20000; i++) {
        errno = EDOM;
        free(realloc(malloc(20), 100));
        free(calloc(4, 10));
        bad |= *(volatile int *)&errno != EDOM;
    }
}

int main(void)
{
    errno_survives();
    all_fail();
    puts(bad ? "bad" : "ok");
}
