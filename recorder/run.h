/* What all parts of the recorder share. Everything runs on one thread, but for the writer's store,
 * the symbols and the doorbell. */
#pragma once

#include "preload/wire/protocol.h"
#include "recorder/modules.h"

typedef struct {
    uint32_t options; /* HT_OPTION_* */
    bool attached;
    int64_t start;    /* on the monotonic clock */
    uint64_t now;     /* since then, as of the last ht_run_clock() */
    HtWriter *writer; /* these three are NULL until the first process has come */
    HtSymbolWorker *symbols;
    HtModules *modules;
    GHashTable *births; /* HtBirth: the forks whose children have not come yet */
    uint64_t stacks_verified, stacks_differing;
} HtRun;

static inline uint64_t ht_run_clock(HtRun *run)
{
    return run->now = (uint64_t)(g_get_monotonic_time() - run->start);
}
