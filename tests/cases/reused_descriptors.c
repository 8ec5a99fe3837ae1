// Allocates, closes every descriptor, opens files under the same numbers, then allocates in a
// signal handler. An unwinder that checks addresses by writing to a pipe it opened earlier now
// writes into those files.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: 0 stray bytes
// expect: in_handler allocations=1 allocated=32 unfreed=0
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

NOINLINE void in_handler(int number)
{
    free(malloc(32));
}

NOINLINE void raise_below(int frames)
{
    volatile char padding[9000];
    padding[0] = 0;
    if (frames)
        raise_below(frames - 1);
    else
        raise(SIGUSR1);
    padding[1] = padding[0];
}

int main(void)
{
    int files[16];
    signal(SIGUSR1, in_handler);
    free(malloc(1));
    closefrom(3);
    for (int i = 0; i < 16; i++) {
        char name[16];
        snprintf(name, sizeof name, "file-%d", i);
        files[i] = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    }
    raise_below(5);
    long stray = 0;
    for (int i = 0; i < 16; i++)
        stray += lseek(files[i], 0, SEEK_END);
    printf("%ld stray bytes\n", stray);
}
