/* The threads of this process, as /proc lists them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    pid_t tid;
    long folder; /* the descriptor of the one that holds `name` */
    const char *name;
} HtTask;

/* Returns whether it has visited all. It visits none where /proc cannot be read, or is that of
 * another PID namespace. */
bool ht_tasks_visit(void (*visit)(const HtTask *task, void *data), void *data);

enum {
    HT_TASK_CALL_SIZE = 256
};

/* Reads the thread's `syscall` file, and returns its length or a negative number. The text begins
 * with a digit if the thread sleeps in a system call, and is "running" if it does not sleep. */
long ht_task_read_call(const HtTask *task, char text[HT_TASK_CALL_SIZE]);
