// At exit, threads sit in calls that fail with EINTR after any stop. The scan must not make them
// return. The stream's last write takes its time, after the scan, so that they would have the
// chance to say so.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// stdout: undisturbed
// expect: held_while_waiting allocations=2 unfreed=256 lost=0
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

__attribute__((noinline)) void *held_while_waiting(void *in_epoll)
{
    void *volatile held = malloc(128);
    sigset_t none;
    sigemptyset(&none);
    if (in_epoll)
        epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    else
        sigtimedwait(&none, NULL, &(struct timespec){100});
    _exit(held ? 1 : 2);
}

static ssize_t write_slowly(void *cookie, const char *text, size_t size)
{
    usleep(300000);
    return write(1, text, size);
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, held_while_waiting, NULL);
    pthread_create(&thread, NULL, held_while_waiting, &thread);
    usleep(200000);
    fputs("undisturbed\n", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
}
