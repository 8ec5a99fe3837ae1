// Grows an array with reallocarray, then asks for a product that overflows.
// Each successful call is one allocation, although the C library builds it on realloc.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: grow_array allocations=10 allocated=6600 unfreed=1200 lost=0
// expect: overflow_array allocations=0 allocated=0 unfreed=0
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *array;
volatile size_t wraps_to_16 = SIZE_MAX / 16 + 2;

NOINLINE void grow_array(void)
{
    for (size_t count = 10; count <= 100; count += 10)
        array = reallocarray(array, count, 12);
}

NOINLINE int overflow_array(void)
{
    errno = 0;
    return reallocarray(array, wraps_to_16, 16) == NULL && errno == ENOMEM;
}

int main(void)
{
    grow_array();
    puts(overflow_array() ? "ok" : "bad");
}
