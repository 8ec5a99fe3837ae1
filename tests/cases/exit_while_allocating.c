// Calls exit while three threads are still allocating and freeing without pause.
// Only what was allocated before and outside that endless loop has a fixed answer.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 3
// expect: thread_setup allocations=3 allocated=600 unfreed=600 lost=0
// expect: just_before_exit allocations=1 allocated=123 unfreed=123 lost=0
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[4];
atomic_int busy_threads;

NOINLINE void thread_setup(void **slot)
{
    *slot = malloc(200);
}
NOINLINE void just_before_exit(void)
{
    kept[3] = malloc(123);
}

static void *churn(void *slot)
{
    thread_setup(slot);
    for (unsigned long i = 0;; i++) {
        free(realloc(malloc(16 + i % 500), 2000));
        if (i == 1000)
            busy_threads++;
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, churn, &kept[i]);
    while (busy_threads < 3)
        sched_yield();
    just_before_exit();
    exit(3);
}
