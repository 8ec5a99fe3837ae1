/* Whether a running process's seccomp filters would kill it for what an attach has it do.
 *
 * Filters that the recorder is under too, such as a container's, are taken to be harmless. Others
 * must be read, which the kernel allows only to root, and only outside any filter. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Stops nothing. Fails if the process has filters that we will not be able to read. */
bool ht_filters_check_readable(int pid, GError **error);

/* For a thread of it that ptrace has stopped. */
bool ht_filters_check_harmless(int pid, int tid, bool samples_cpu, GError **error);
