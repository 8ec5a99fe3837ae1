/* Follows a process's /tmp/perf-PID.map, as the process sees that folder and its own id. The file
 * may appear late, grow, or be written anew. Only a regular file that the process's user owns is
 * read, and none of what an earlier process with that id has left in it. */
#pragma once

#include "recorder/runtimes/perf_table.h"

#include <sys/types.h>

typedef struct HtPerfFile HtPerfFile;

typedef struct {
    int pid, own_pid; /* as the recorder sees it, and as it sees itself */
    uid_t user;
} HtProcessIds;

/* For the moment that the process joins, before it can write anything. One that `has_run` already
 * owns whatever was written since it started. Keeps no descriptor until the first read. */
HtPerfFile *ht_perf_file_new(HtProcessIds ids, bool has_run);
void ht_perf_file_free(HtPerfFile *file);

/* Feeds the table what is new. Returns false, now and from then on, if there is too much to read:
 * lines are then missing, and those before them may no longer hold. */
bool ht_perf_file_read(HtPerfFile *file, HtPerfTable *table, const HtPerfBatch *batch);
