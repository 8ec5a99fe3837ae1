/* busy_until_told THREADS: prints its pid, and allocates until its input ends. Then it does a
 * million more allocations, checks that no block was disturbed, and says so. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SLOTS = 512
};
static atomic_int told;

static __attribute__((noinline)) void *work(void *unused)
{
    size_t *blocks[SLOTS] = {0};
    for (size_t i = 0, left = 1000000; left; i++, left -= told) {
        size_t **slot = &blocks[i * 7 % SLOTS];
        if (*slot && **slot != i - SLOTS)
            abort();
        *slot = realloc(*slot, 16 + i % 300);
        **slot = i;
        if (!told && i % 256 == 0)
            usleep(100);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    int count = atoi(argv[1]);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    dprintf(1, "%d\n", getpid());
    while (read(0, &(char){0}, 1) > 0)
        continue;
    told = 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    puts("unharmed");
}
