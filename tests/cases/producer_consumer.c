// Two producers hand 50000 blocks each to two consumers that free them, keeping only every 1000th.
// With one arena and no thread cache, a freed address is at once reused by another thread.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
// exit: 0
// expect: produce_passed allocations=100000 allocated=4800000 unfreed=0
// expect: produce_kept allocations=100 allocated=4000 unfreed=4000 lost=0
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

enum {
    COUNT = 50000,
    SLOTS = 64
};
struct channel {
    void *_Atomic slots[SLOTS];
    void *kept[COUNT / 1000];
} channels[2];

NOINLINE void *produce_passed(void)
{
    return malloc(48);
}
NOINLINE void *produce_kept(void)
{
    return malloc(40);
}

static void *producer(void *arg)
{
    struct channel *channel = arg;
    for (int i = 0; i < COUNT; i++) {
        while (channel->slots[i % SLOTS])
            sched_yield();
        channel->slots[i % SLOTS] = produce_passed();
        if (i % 1000 == 0)
            channel->kept[i / 1000] = produce_kept();
    }
    return NULL;
}

static void *consumer(void *arg)
{
    struct channel *channel = arg;
    for (int i = 0; i < COUNT; i++) {
        void *block;
        while (!(block = atomic_exchange(&channel->slots[i % SLOTS], NULL)))
            sched_yield();
        free(block);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i % 2 ? consumer : producer, &channels[i / 2]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
