/* How CPU samples reach the recorder.
 *
 * A sample is an allocation record of the entry cpu_sample, which only sets the ring's stack, and
 * then HT_CONTROL_CPU. */
#pragma once

#include "preload/wire/scan.h"

/* The timers share it with glibc and the scan, and their signals alone have the code SI_TIMER.
 * glibc lets no program block, catch or wait for it, so no program's signals are touched. */
#define HT_SAMPLE_SIGNAL HT_STOP_SIGNAL

/* In the stream's header. A process that is killed, or exits by a system call of its own as Go's
 * do, cannot send the time since its threads' last samples. The recorder finds that as the rest of
 * the process's CPU clock. */
typedef struct {
    _Atomic uint64_t counted; /* the nanoseconds of that clock that are dealt with; 0 at first */
    _Atomic uint32_t is_concluded; /* the process has sent the rest itself */
} HtCpuTotal;

typedef enum {
    HT_SAMPLE_PLACE, /* an HtSamplePlace */
    HT_SAMPLE_MICROSECONDS,
    HT_SAMPLE_SKIPPED_FRAMES, /* the innermost ones, which are no part of its stack */
} HtSampleField;

typedef enum {
    HT_IN_PROGRAM,
    HT_IN_MALLOC,
    HT_IN_FREE,
    HT_IN_HOOK,   /* which counts for nothing */
    HT_AS_BEFORE, /* it has no stack: this is the time from a thread's last sample to its end */
} HtSamplePlace;

/* HT_CONTROL_UNSAMPLED has one of these, a count of threads, and their microseconds. */
typedef enum {
    HT_SAMPLED,
    HT_UNSAMPLED_BRIEF,
    HT_UNSAMPLED_NO_SIGNAL,
    HT_UNSAMPLED_NO_TIMER,
    HT_UNSAMPLED_SIGNAL_STACK,
    HT_UNSAMPLED_SECCOMP,
    HT_UNSAMPLED_DROPPED,
    HT_UNSAMPLED_UNSEEN,
    HT_UNSAMPLED_COUNT,
} HtUnsampledReason;
