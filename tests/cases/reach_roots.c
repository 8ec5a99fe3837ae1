// Holds one block each through a global, a thread-local variable, a pthread key, an interior
// pointer, another block and a frame that is live when exit is called. Only the block held by
// nothing is lost.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// expect: held_by_global allocations=1 unfreed=112 lost=0
// expect: held_by_tls allocations=1 unfreed=208 lost=0
// expect: held_by_key allocations=1 unfreed=304 lost=0
// expect: held_by_interior allocations=1 unfreed=400 lost=0
// expect: held_by_block allocations=1 unfreed=496 lost=0
// expect: held_by_frame allocations=1 unfreed=592 lost=0
// expect: held_by_nothing allocations=1 unfreed=688 lost=688
#include <pthread.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void **volatile global;
_Thread_local void *volatile per_thread;
char *volatile interior, *volatile dropped;
pthread_key_t key;

NOINLINE void held_by_global(void)
{
    global = calloc(1, 112);
}
NOINLINE void held_by_tls(void)
{
    per_thread = malloc(208);
}
NOINLINE void held_by_key(void)
{
    pthread_setspecific(key, calloc(1, 304));
}
NOINLINE void held_by_interior(void)
{
    interior = (char *)malloc(400) + 123;
}
NOINLINE void held_by_block(void)
{
    global[13] = malloc(496);
}
NOINLINE void held_by_frame(void *volatile *slot)
{
    *slot = malloc(592);
}

NOINLINE void held_by_nothing(void)
{
    dropped = malloc(688);
    dropped = NULL;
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
    void *volatile local;
    pthread_key_create(&key, NULL);
    held_by_global();
    held_by_tls();
    held_by_key();
    held_by_interior();
    held_by_block();
    held_by_frame(&local);
    held_by_nothing();
    wipe_stack();
    exit(local == NULL);
}
