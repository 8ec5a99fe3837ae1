/* A leak list's cycles by their sites: those of the same sites are one kind, whatever their stacks.
 */
#pragma once

#include "profile/leaks/leaks.h"

typedef struct {
    const HtLeakRow *row; /* one of them */
    uint64_t count;
    HtAmount amount; /* with what they hold */
} HtCycleKind;

/* Returns an array of HtCycleKind, the largest first. It points into the list. */
GArray *ht_cycle_kinds_rank(const HtLeakList *list);
