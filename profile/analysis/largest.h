/* What to show where there is room for only a few: one stack of many, some sites of all. */
#pragma once

#include "profile/analysis/series.h"

typedef struct {
    uint64_t value;       /* of all the stacks */
    uint32_t stack_count; /* of those with a value */
    uint32_t origin;      /* one with the heaviest stack; if none has a value, any; or 0 */
    uint64_t stack_value; /* of that stack, in all the chosen threads */
} HtHeaviest;

/* Both are arrays by origin; `values` may be NULL. */
HtHeaviest ht_heaviest_stack(const HtRecording *recording, const bool *chosen,
                             const uint64_t *values);

/* Fills `sites` with up to `most` of those that take most room when the curves are stacked, largest
 * first, and returns how many. It leaves out those that would not show beside the first. */
uint32_t ht_largest_curves(const HtSeries *series, uint32_t *sites, uint32_t most);
