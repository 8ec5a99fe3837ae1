/* outliving_thread: prints its pid, and exits once it has read its input. Its thread crashes the
 * process if it gets 50 ms while the main thread waits after the exit handlers, which alone it
 * never does. Time for which the main thread is merely preempted does not count. */
#include "sleeping.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int destroyed, running;

static void *work(void *unused)
{
    free(malloc(1));
    for (int late = 0; late < 500; late += destroyed && is_asleep(getpid())) {
        running = 1;
        usleep(100);
    }
    abort();
}

static void destroy(void)
{
    destroyed = 1;
}

int main(void)
{
    atexit(destroy);
    pthread_create(&(pthread_t){0}, NULL, work, NULL);
    while (!running)
        usleep(100);
    dprintf(1, "%d\n", getpid());
    while (read(0, &(char){0}, 1) > 0)
        continue;
    puts("well");
}
