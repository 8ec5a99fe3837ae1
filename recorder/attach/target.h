/* A running process that is to be recorded: whether it can be, and where its libc has what it
 * takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int pid;
    uint64_t dlopen, dlsym, errno_location;
    uint64_t system_call; /* any such instruction */
} HtTarget;

/* Stops nothing. A refusal says why, and what to do. */
bool ht_target_examine(HtTarget *target, int pid, GError **error);

/* What to say when the kernel has refused to let us look at or trace the process. */
bool ht_target_fail_for_permission(int pid, GError **error);
