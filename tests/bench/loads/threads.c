/* threads COUNT ALLOCATIONS: that many threads at once, each of which makes that many allocations.
 * They are all still there when the process exits. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SLOTS = 64
};

static pthread_barrier_t everyone;
static long allocations;

static void *work(void *unused)
{
    void *volatile own[SLOTS] = {0};
    pthread_barrier_wait(&everyone);
    for (long i = 0; i < allocations; i++) {
        free(own[i % SLOTS]);
        own[i % SLOTS] = malloc(16 + i % 100);
    }
    pthread_barrier_wait(&everyone);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    int count = atoi(argv[1]);
    allocations = atol(argv[2]);
    pthread_barrier_init(&everyone, NULL, count + 1);
    for (int i = 0; i < count; i++) {
        if (pthread_create(&(pthread_t){0}, NULL, work, NULL) != 0)
            return 1;
    }
    pthread_barrier_wait(&everyone);
    pthread_barrier_wait(&everyone);
}
