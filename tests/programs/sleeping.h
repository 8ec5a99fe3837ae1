/* Lets a test program wait until one of its threads is inside a blocking call. A semaphore cannot
 * tell that: the thread that posts it may be preempted before it has even left sem_post. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline bool is_asleep(pid_t thread)
{
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    int file = open(text, O_RDONLY);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 && strstr(text, ") S ");
}

/* The thread stores its id in `thread` just before the call. */
static inline void await_sleep(const _Atomic pid_t *thread)
{
    while (!is_asleep(*thread))
        usleep(1000);
}
