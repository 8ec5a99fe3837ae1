// A worker loses a block in a call that has returned, and then sleeps until the exit. The C
// library's live frames lie over the dead ones. Valgrind: 12 lost.
// build: $CC -O1 -g -fno-builtin -pthread $SRC -o $OUT
// exit: 0
// stdout: hello there
// verdict: 23
#define _GNU_SOURCE
#include "../programs/sleeping.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Atomic pid_t sleeper;

__attribute__((noinline)) void job(void)
{
    puts(strdup("hello there"));
}

void *worker(void *unused)
{
    pid_t own = gettid();
    job();
    sleeper = own;
    for (;;)
        sleep(1);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    await_sleep(&sleeper);
}
