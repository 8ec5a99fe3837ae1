// A joinable thread has returned a block, and pthread_join could still fetch it. A snapshot of a
// correct server meets this often. Valgrind: reachable.
// build: $CC -O0 -g -pthread -D_GNU_SOURCE $SRC -o $OUT
// exit: 0
// expect: worker allocations=1 unfreed=234 lost=0
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

pthread_t thread;
_Atomic pid_t tid;

void *worker(void *unused)
{
    (void)unused;
    tid = gettid();
    return malloc(234);
}

int main(void)
{
    pthread_create(&thread, NULL, worker, NULL);
    while (!tid || tgkill(getpid(), tid, 0) == 0)
        usleep(1000);
}
