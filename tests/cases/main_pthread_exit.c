// The main thread leaves through pthread_exit; a worker waits for that, allocates, and ends the
// process by returning.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: worker done
// expect: in_main_thread allocations=1 allocated=64 unfreed=64 lost=0
// expect: after_main_left allocations=101 allocated=3128 unfreed=128 lost=0
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];
pthread_t main_thread;

NOINLINE void in_main_thread(void)
{
    kept[0] = malloc(64);
}

NOINLINE void after_main_left(void)
{
    for (int i = 0; i < 100; i++)
        free(malloc(30));
    kept[1] = malloc(128);
}

static void *worker(void *unused)
{
    pthread_join(main_thread, NULL);
    after_main_left();
    puts("worker done");
    return NULL;
}

int main(void)
{
    pthread_t thread;
    main_thread = pthread_self();
    in_main_thread();
    pthread_create(&thread, NULL, worker, NULL);
    pthread_exit(NULL);
}
