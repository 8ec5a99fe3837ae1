// Allocates in threads that have 16 KiB stacks (or the platform's minimum), with 2 KiB already in
// use.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: on_small_stack allocations=404 allocated=25696 unfreed=96 lost=0
// stack: on_small_stack<small_stack_thread
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

void *kept[4];

NOINLINE void on_small_stack(void **slot)
{
    for (int i = 0; i < 100; i++)
        free(malloc(64));
    *slot = malloc(24);
}

NOINLINE void *small_stack_thread(void *slot)
{
    char in_use[2048];
    memset(in_use, 1, sizeof in_use);
    on_small_stack(slot);
    return memchr(in_use, 0, sizeof in_use) ? slot : NULL;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    if (pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN > 16384 ? PTHREAD_STACK_MIN : 16384))
        return 1;
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        void *damaged;
        if (pthread_create(&thread, &attr, small_stack_thread, &kept[i]))
            return 2;
        if (pthread_join(thread, &damaged) || damaged)
            return 3;
    }
    puts("ok");
}
