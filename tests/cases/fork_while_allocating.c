// Forks 20 children while two threads allocate; each child allocates at once and leaves through
// _exit. A lock held by one of the threads at the moment of the fork must not block the child.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: 20 children
// expect: counted_churn allocations=40000 allocated=3200000 unfreed=0
// expect: in_forked_child allocations=40 allocated=3000 unfreed=1000
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept;
atomic_int stop;

NOINLINE void counted_churn(void)
{
    free(malloc(80));
}

NOINLINE void in_forked_child(void)
{
    free(malloc(100));
    kept = malloc(50);
}

static void *worker(void *unused)
{
    for (int i = 0; i < 20000; i++)
        counted_churn();
    while (!stop)
        free(malloc(2000));
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    int good = 0, status;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            in_forked_child();
            _exit(0);
        }
        good += waitpid(child, &status, 0) == child && status == 0;
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d children\n", good);
}
