/* What each processor's switch_*.c shares with its assembly. Private to those. */
#pragma once

#include "preload/cpu/sampler.h"

_Static_assert(offsetof(siginfo_t, si_code) == 8 && offsetof(siginfo_t, si_value) == 24 &&
                   SI_TIMER == -2,
               "the assembly is outdated");

extern char ht_switch_routine_thunks[] HT_HIDDEN, ht_call_forwarded[] HT_HIDDEN;

/* Where the handler returns from, and how many bytes it clears where the signal has arrived. */
typedef struct {
    const void *stack;
    size_t cleared;
} HtDeparture;

HtDeparture ht_switch_arrive(HtSampler *sampler, void *const *frame);
