// Threads that a stop would disturb, and one that allocates. Prints its pid once they all wait, and
// "well" at the end of its input if none has noticed anything.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -D_GNU_SOURCE -pthread $SRC -o $OUT
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    BYTES = 1 << 18, /* more than a pipe holds */
    WAITERS = 2,
};

static int bytes_pipe[2], end_pipe[2];
static _Atomic int waiters[WAITERS];
static _Atomic bool is_ending;
static char sent[BYTES];

static void *write_much(void *well)
{
    waiters[0] = gettid();
    return write(bytes_pipe[1], sent, BYTES) == BYTES ? well : NULL;
}

static void *poll_for_end(void *well)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, end_pipe[0], &event);
    waiters[1] = gettid();
    return epoll_wait(poller, &event, 1, -1) == 1 ? well : NULL;
}

static void *churn(void *well)
{
    while (!is_ending) {
        for (int i = 0; i < 2000; i++)
            free(malloc(2000));
        usleep(20000);
    }
    return well;
}

static bool sleeps(int thread)
{
    char path[64], status[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    int file = open(path, O_RDONLY);
    bool is_asleep = read(file, status, sizeof status - 1) > 0 && strstr(status, ") S ");
    close(file);
    return is_asleep;
}

static bool receives_all(void)
{
    static char received[BYTES];
    close(end_pipe[1]);
    FILE *stream = fdopen(bytes_pipe[0], "r");
    return fread(received, 1, BYTES, stream) == BYTES && memcmp(received, sent, BYTES) == 0;
}

int main(void)
{
    void *(*routines[])(void *) = {write_much, poll_for_end, churn};
    pthread_t threads[WAITERS + 1];
    for (int i = 0; i < BYTES; i++)
        sent[i] = (char)(i % 251);
    if (pipe(bytes_pipe) || pipe(end_pipe) || fcntl(bytes_pipe[0], F_SETPIPE_SZ, BYTES / 4) < 0)
        return 1;
    for (int i = 0; i <= WAITERS; i++)
        pthread_create(&threads[i], NULL, routines[i], sent);
    while (!sleeps(waiters[0]) || !sleeps(waiters[1]))
        usleep(1000);
    printf("%d\n", getpid());
    fflush(stdout);

    while (getchar() != EOF)
        continue;
    is_ending = true;
    alarm(60); /* after a short write, the rest would never come */
    bool is_well = receives_all() && !ferror(stdin);
    for (int i = 0; i <= WAITERS; i++) {
        void *result;
        is_well &= pthread_join(threads[i], &result) == 0 && result;
    }
    puts(is_well ? "well" : "disturbed");
}
