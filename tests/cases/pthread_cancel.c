// A thread allocates 20000 times with a cancellation request pending. As malloc and free are not
// cancellation points, it must finish the loop and be cancelled only at pthread_testcancel.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: cancelled after 20000
// expect: with_cancel_pending allocations=20000 allocated=640000 unfreed=0
// expect: in_cleanup_handler allocations=1 allocated=45 unfreed=45 lost=0
// expect: after_cancel allocations=1 allocated=67 unfreed=67 lost=0
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];
atomic_int requested, rounds;

NOINLINE void with_cancel_pending(void)
{
    for (; rounds < 20000; rounds++)
        free(malloc(32));
}

NOINLINE void in_cleanup_handler(void *unused)
{
    kept[0] = malloc(45);
}
NOINLINE void after_cancel(void)
{
    kept[1] = malloc(67);
}

static void *worker(void *unused)
{
    pthread_cleanup_push(in_cleanup_handler, NULL);
    while (!requested)
        sched_yield();
    with_cancel_pending();
    pthread_testcancel();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_cancel(thread);
    requested = 1;
    pthread_join(thread, &result);
    after_cancel();
    printf("%s after %d\n", result == PTHREAD_CANCELED ? "cancelled" : "returned", rounds);
}
