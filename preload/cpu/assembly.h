/* What each processor's switch_*.c shares with its assembly. Private to those. */
#pragma once

#include "preload/cpu/sampler.h"

#define HIDDEN __attribute__((visibility("hidden")))
#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

_Static_assert(offsetof(siginfo_t, si_code) == 8 && offsetof(siginfo_t, si_value) == 24 &&
                   SI_TIMER == -2,
               "the assembly is outdated");

extern char ht_switch_routine_thunks[] HIDDEN, ht_call_forwarded[] HIDDEN;

/* Where the handler returns from, and how many bytes it clears where the signal has arrived. */
typedef struct {
    const void *stack;
    size_t cleared;
} HtDeparture;

HtDeparture ht_switch_arrive(HtSampler *sampler, void *const *frame);
