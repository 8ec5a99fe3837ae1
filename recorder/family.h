/* The processes of a run: who has come, whose child each is, and how each has ended. */
#pragma once

#include "recorder/door.h"
#include "recorder/process.h"

typedef struct HtFamily HtFamily;

HtFamily *ht_family_new(HtRun *run, HtPoller *poller, int run_file, int first_pid);
void ht_family_free(HtFamily *family);

/* Needs the run's writer. */
void ht_family_handle_call(HtFamily *family, HtCall *call);

/* For a child of the recorder's own that it has reaped. */
void ht_family_note_reaped(HtFamily *family, int pid, int wait_status);

/* NULL unless that pid is being recorded. */
HtProcess *ht_family_find_process(const HtFamily *family, int pid);

/* Whether it has said hello, and has not died since. */
bool ht_family_is_alive(const HtFamily *family, int pid);

/* The HtProcesses that are being recorded. */
const GPtrArray *ht_family_processes(const HtFamily *family);

/* Ends a process if it has died, now that its stream is drained. */
void ht_family_note_drained(HtFamily *family, HtProcess *process);

/* Lists as not recorded the programs that were started out of the socket's reach. */
void ht_family_collect_missed(HtFamily *family, HtRunPage *page);

/* Lists as not recorded the forked children that died without a hello, or are long overdue. */
void ht_family_expire_births(HtFamily *family, bool all);

/* Looks for the deaths of processes that could not be given a pidfd, as in some sandboxes. */
void ht_family_find_silent_deaths(HtFamily *family);

/* Adds the pids of all lives to a set. */
void ht_family_list_living(const HtFamily *family, GHashTable *pids);

/* Ends every image as still running. */
void ht_family_leave(HtFamily *family);

/* Why the first program was not recorded, if no process was; else NULL. */
const char *ht_family_why_empty(const HtFamily *family);
