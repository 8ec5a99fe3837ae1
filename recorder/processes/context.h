/* What all process images of a run share. Everything runs on one thread, but for the writer's
 * store, the symbols, the scans and the doorbell. */
#pragma once

#include "recorder/stacks/modules.h"
#include "recorder/suites/suite.h"
#include "recorder/system/clock.h"

typedef struct {
    uint32_t options;                      /* HT_OPTION_* */
    uint32_t cpu_period;                   /* as in HtReply */
    uint64_t sample_interval, sample_seed; /* the interval is 0 for an exact recording */
    bool attached, in_debugger;
    HtClock clock;
    HtWriter *writer; /* these four are NULL until the first process has joined */
    HtSymbolWorker *symbols;
    HtModuleRegistry *modules;
    HtSuite *suite;
    GHashTable *pending_forks; /* HtPendingFork */
    int bell;                  /* an eventfd that wakes the loop */
    unsigned scans_under_way, unanswered_checks;
    bool has_inspected;       /* since RSS was last sampled */
    char *inspection_problem; /* the first, or NULL */
    uint64_t stacks_verified, stacks_differing;
} HtRunContext;
