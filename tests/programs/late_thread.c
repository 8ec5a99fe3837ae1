/* A thread keeps using what an exit handler has taken away. Alone, the process is gone before that
 * thread wakes again. Many blocks make the scan take longer than its sleep. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int *volatile shared;
static void **blocks;

static void *work(void *unused)
{
    while (shared) {
        usleep(100000);
        ++*shared;
    }
    return NULL;
}

static void take_away(void)
{
    shared = NULL;
}

int main(void)
{
    for (int i = 0; i < 3000000; i++) {
        void **block = malloc(64);
        *block = blocks;
        blocks = block;
    }
    usleep(100000); /* for the recorder to catch up */
    shared = malloc(sizeof *shared);
    pthread_create(&(pthread_t){0}, NULL, work, NULL);
    usleep(10000);
    atexit(take_away);
}
