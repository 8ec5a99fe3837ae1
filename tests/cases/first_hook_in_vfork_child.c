// A thread's first call of a hook is made by its vfork child. Its ring must not go to the next
// thread.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// expect: churn allocations=200000 unfreed=0
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void *churn(void *unused)
{
    for (int i = 0; i < 100000; i++)
        free(malloc(20));
    return NULL;
}

static void *vforker(void *block)
{
    pthread_t other;
    if (vfork() == 0) {
        free(malloc(1));
        _exit(0);
    }
    wait(NULL);
    pthread_create(&other, NULL, churn, NULL);
    churn(NULL);
    pthread_join(other, NULL);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, vforker, NULL);
    pthread_join(thread, NULL);
}
