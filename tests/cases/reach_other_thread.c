// At exit a sleeping thread with all signals blocked holds one block on its stack and one in
// thread-local storage. A third block was dropped by a thread that has since ended, and is lost.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// expect: on_live_stack allocations=1 unfreed=352 lost=0
// expect: in_live_tls allocations=1 unfreed=448 lost=0
// expect: by_ended_thread allocations=1 unfreed=544 lost=544
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

_Thread_local void *volatile per_thread;
sem_t ready;

NOINLINE void on_live_stack(void *volatile *slot)
{
    *slot = malloc(352);
}
NOINLINE void in_live_tls(void)
{
    per_thread = malloc(448);
}
NOINLINE void by_ended_thread(void *volatile *slot)
{
    *slot = malloc(544);
}

/* Overwrites stale pointers that earlier calls left on the stack. */
NOINLINE void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

static void *sleeper(void *unused)
{
    void *volatile local;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    on_live_stack(&local);
    in_live_tls();
    wipe_stack();
    sem_post(&ready);
    while (local)
        pause();
    return NULL;
}

static void *finisher(void *unused)
{
    void *volatile local;
    by_ended_thread(&local);
    local = NULL;
    wipe_stack();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, sleeper, NULL);
    sem_wait(&ready);
    pthread_create(&thread, NULL, finisher, NULL);
    pthread_join(thread, NULL);
}
