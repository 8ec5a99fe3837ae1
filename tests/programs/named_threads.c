/* named_threads COUNT: starts that many threads in turn. Each is named after it has allocated. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

static void *work(void *number)
{
    char name[16];
    free(malloc(1000));
    snprintf(name, sizeof name, "worker %ld", (long)number);
    if ((long)number % 2)
        pthread_setname_np(pthread_self(), name);
    else
        prctl(PR_SET_NAME, name);
    return malloc(10);
}

int main(int argc, char **argv)
{
    for (long i = 0; i < atol(argv[1]); i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, work, (void *)i);
        pthread_join(thread, &result);
        free(result);
    }
}
