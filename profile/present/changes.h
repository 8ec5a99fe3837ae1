/* The change between two recordings' figures, in words. */
#pragma once

#include "profile/analysis/diff.h"
#include "profile/costs/costs.h"

typedef struct {
    const HtRecording *recording;
    const HtCosts *costs;
} HtComparedSide;

/* What may make a change other than it seems. All zero for most. */
typedef struct {
    uint64_t error; /* from sampling */
    bool undecided; /* the side with less growth may have more than its figure */
} HtUncertainty;

/* Of the change in a site, or without one in the total. Both sides must have the cost. */
HtUncertainty ht_uncertainty_of_change(HtComparedSide old, HtComparedSide new, HtCost cost,
                                       const HtSiteChange *change);

/* What one side's growth leaves open, in one line. NULL if nothing, or without that cost. */
char *ht_compared_growth_note(HtComparedSide side, HtComparedSide other);

/* Whether there may be no such change at all. */
bool ht_change_is_uncertain(uint64_t old, uint64_t new, HtUncertainty uncertainty);

/* "+12%", "new", "gone", "within error" or "not certain"; empty for no change. The text is new. */
char *ht_describe_relative_change(uint64_t old, uint64_t new, HtUncertainty uncertainty);
