/* Does nothing but allocate: churn THREADS MILLIONS_OF_ALLOCATIONS.
 * Stacks are about 20 frames deep, sizes and paths vary, and one block in
 * eight is handed to whichever thread comes by next. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLOTS = 4096,
    DEPTH = 16,
    MAX_THREADS = 256
};

static _Atomic(void *) handed_over[SLOTS];
static long per_thread;

#define KEEP_FRAME(block) __asm__ volatile("" : "+r"(block))

__attribute__((noipa)) static void *descend(int depth, uint64_t bits)
{
    void *block;
    if (depth == 0) {
        block = malloc(16 + bits % 240);
    } else if (depth <= 4 && (bits >> (8 + depth) & 1)) {
        block = descend(depth - 1, bits);
        __asm__ volatile("nop");
    } else {
        block = descend(depth - 1, bits);
    }
    KEEP_FRAME(block);
    return block;
}

static void *work(void *seed)
{
    void *own[SLOTS] = {0};
    uint64_t bits = (uintptr_t)seed * 0x9e3779b97f4a7c15u + 1;
    for (long i = 0; i < per_thread; i++) {
        bits ^= bits << 13, bits ^= bits >> 7, bits ^= bits << 17;
        size_t slot = (bits >> 32) % SLOTS;
        void *block = descend(DEPTH, bits);
        if (i % 8 == 0) {
            free(atomic_exchange(&handed_over[slot], block));
        } else {
            free(own[slot]);
            own[slot] = block;
        }
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        free(own[slot]);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? atol(argv[1]) : 0;
    if (count < 1 || count > MAX_THREADS)
        return fputs("usage: churn THREADS MILLIONS_OF_ALLOCATIONS\n", stderr), 2;
    per_thread = atol(argv[2]) * 1000000 / count;
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)(i + 1));
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (size_t slot = 0; slot < SLOTS; slot++)
        free(handed_over[slot]);
    printf("%ld\n", per_thread * count);
}
