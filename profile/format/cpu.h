/* What a recording holds of CPU time. */
#pragma once

/* Where a stack's time went. Its innermost location says so, in place of an allocator's symbol. */
typedef enum {
    HT_CPU_NONE,      /* it is no sample's stack */
    HT_CPU_OWN,       /* in that very instruction */
    HT_CPU_IN_MALLOC, /* in the allocator, which that instruction has called for a block */
    HT_CPU_IN_FREE,
    HT_CPU_PLACE_COUNT,
} HtCpuPlace;

/* The word in `locations.allocator`. */
static inline const char *ht_cpu_place_name(HtCpuPlace place)
{
    static const char *const names[] = {"", "cpu_sample", "cpu_in_malloc", "cpu_in_free"};
    return names[place];
}

/* Why a thread's time is in no sample. */
typedef enum {
    HT_THREAD_BRIEF,
    HT_THREAD_NO_SIGNAL,
    HT_THREAD_NO_TIMER,
    HT_THREAD_SIGNAL_STACK,
    HT_THREAD_SECCOMP,
    HT_THREAD_DROPPED,
    HT_THREAD_CUT_OFF, /* the time since the last samples of all threads, which are not counted */
    HT_THREAD_UNSEEN,  /* also read for a word that this version does not have */
    HT_UNSAMPLED_KIND_COUNT,
} HtUnsampledKind;

/* The word in `unsampled_threads.reason`. */
static inline const char *ht_unsampled_kind_name(HtUnsampledKind kind)
{
    static const char *const names[] = {"brief",   "no_signal", "no_timer", "signal_stack",
                                        "seccomp", "dropped",   "cut_off",  "unseen"};
    return names[kind];
}
