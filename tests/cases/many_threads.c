// Runs 2000 short-lived threads, eight at a time; each frees one block and keeps another.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// expect: short_lived allocations=4000 allocated=232000 unfreed=32000 lost=0
#include <pthread.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[2000];

NOINLINE void *short_lived(void *slot)
{
    free(malloc(100));
    *(void **)slot = malloc(16);
    return NULL;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 * 1024);
    for (int first = 0; first < 2000; first += 8) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            if (pthread_create(&threads[i], &attr, short_lived, &kept[first + i]))
                return 1;
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
}
