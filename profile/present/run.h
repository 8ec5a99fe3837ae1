/* The run in words, for the head of an overview. The text is new, and not yet printable. */
#pragma once

#include "profile/base/units.h"
#include "profile/costs/costs.h"

/* "1.20 s, exit status 0, 1 process, 2 threads", or what it was imported from. */
char *ht_run_summary(const HtRecording *recording);

/* The same where there is more room, with the file's name and the date. `peak_rss` may be 0. */
char *ht_run_facts(const HtRecording *recording, uint64_t peak_rss);

/* How CPU time is estimated for a range that cuts merged rows, or NULL if it cuts none. */
char *ht_run_describe_merged_cpu(const HtRecording *recording, uint64_t from_time,
                                 uint64_t to_time);

/* What is not known of the processes that share rows, or NULL if there are none. */
char *ht_run_describe_sharing(const HtRun *run);

/* A pid or tid; or for a shared row, how many it stands for: "×1,200". */
HtFigure ht_format_owner_id(int id, uint64_t members);

/* Adds a new line for each way in which the run was recorded with less than all detail. */
void ht_run_add_limits(const HtRecording *recording, GPtrArray *lines);
/* What a reader must know before the figures, a line each: what is missing, and what is old. */
GStrv ht_run_notices(const HtRecording *recording, const HtCosts *costs);

/* "server (pid 12) was killed by SIGSEGV" */
char *ht_process_describe_death(const HtProcess *process);

/* The next step to take about memory that no block accounts for. */
const char *ht_unaccounted_advice(bool has_mappings);
