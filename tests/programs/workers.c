/* Thread worker-N allocates N blocks of a megabyte. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORKERS = 30,
    BLOCK_SIZE = 1000000,
};

static void *work(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%d", *(const int *)number);
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < *(const int *)number; i++)
        free(malloc(BLOCK_SIZE));
    return NULL;
}

int main(void)
{
    for (int number = 1; number <= WORKERS; number++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, &number) != 0)
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}
