// Drops from root to the user nobody (it stays as it is when not started as root), then allocates
// in the main thread and in a new one.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: not root
// expect: before_drop allocations=1 allocated=100 unfreed=100 lost=0
// expect: thread_after_drop allocations=1001 allocated=16200 unfreed=200 lost=0
// expect: lost_after_drop allocations=1 allocated=304 unfreed=304 lost=304
#include <grp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

enum {
    NOBODY = 65534
};
void *volatile blocks[3];

NOINLINE void before_drop(void)
{
    blocks[0] = malloc(100);
}

NOINLINE void *thread_after_drop(void *unused)
{
    for (int i = 0; i < 1000; i++)
        free(malloc(16));
    blocks[1] = malloc(200);
    return NULL;
}

NOINLINE void lost_after_drop(void)
{
    blocks[2] = malloc(304);
    blocks[2] = NULL;
}

/* Overwrites stale pointers that earlier calls left on the stack. */
NOINLINE void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(void)
{
    pthread_t thread;
    before_drop();
    if (geteuid() == 0 && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
        return 1;
    pthread_create(&thread, NULL, thread_after_drop, NULL);
    pthread_join(thread, NULL);
    lost_after_drop();
    wipe_stack();
    puts(geteuid() ? "not root" : "root");
}
