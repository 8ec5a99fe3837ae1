// Two threads move blocks with realloc while two others allocate and keep blocks of the size just
// vacated. The old address of a realloc is often handed to another thread before that realloc has
// returned.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
// exit: 0
// expect: mover_malloc allocations=60000 allocated=1920000 unfreed=0
// expect: mover_realloc allocations=60000 allocated=36000000 unfreed=0
// expect: keeper_malloc allocations=60000 allocated=1920000 unfreed=1920000 lost=0
#include <pthread.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

enum {
    COUNT = 30000
};
void *kept[2][COUNT];
pthread_barrier_t start;

NOINLINE void *mover_malloc(void)
{
    return malloc(32);
}
NOINLINE void *mover_realloc(void *block)
{
    return realloc(block, 600);
}
NOINLINE void keeper_malloc(void **slot)
{
    *slot = malloc(32);
}

static void *mover(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < COUNT; i++)
        free(mover_realloc(mover_malloc()));
    return NULL;
}

static void *keeper(void *arg)
{
    void **slots = arg;
    pthread_barrier_wait(&start);
    for (int i = 0; i < COUNT; i++)
        keeper_malloc(&slots[i]);
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&start, NULL, 4);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i % 2 ? keeper : mover, kept[i / 2]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
