/* The inside of a scan job. scan_job.c runs it on a thread and stops the process; scan_steps.c does
 * the rest. */
#pragma once

#include "recorder/processes/scan_job.h"
#include "recorder/scan/rss.h"

#include <pthread.h>

enum {
    HT_MANY_BLOCKS = 100000 /* from here on, an inspection's memory matters */
};

typedef void HtScanStep(HtScanJob *job);

struct HtScanJob {
    const HtScanSubject *subject;
    HtScanOutcome outcome;
    bool is_alone, has_thread, is_needless, has_let_go, wants_holders;
    bool found_unseen;  /* the outcome's error says which blocks */
    uint64_t level;     /* its live bytes, once it was stopped */
    uint64_t anonymous; /* its resident bytes, before it was stopped */
    pthread_t thread;
    GMutex mutex;
    GCond changed;
    HtScanStep *_Atomic step; /* that the main thread is asked to do */
    _Atomic bool done;

    size_t block_count; /* before it was stopped */
    HtScanRoom room;
    HtProcMemory *memory; /* only while it runs, as thousands of finished jobs may be waiting */
    HtLayout layout;
    uint64_t finish_transfer;
    HtHeapSum moving_sum;
    HtProcessView view;
    HtRssMeter *meter; /* or NULL */
    GArray *threads, *mappings, *modules, *moving, *inherited, *taken_over;
};

static inline bool ht_scan_job_was_asked_for(const HtScanJob *job)
{
    HtScanJobKind kind = job->outcome.kind;
    return kind != HT_JOB_SNAPSHOT && kind != HT_JOB_PLANNED && kind != HT_JOB_LEAVING;
}

static inline bool ht_scan_job_is_at_end(const HtScanJob *job)
{
    return job->outcome.kind == HT_JOB_EXIT || job->outcome.kind == HT_JOB_SIGNAL;
}

/* Returns once the step has been done. */
void ht_scan_job_on_main_thread(HtScanJob *job, HtScanStep *step);

/* Fills in the outcome, for a job whose `threads` have been stopped. */
void ht_scan_job_scan_stopped(HtScanJob *job);
