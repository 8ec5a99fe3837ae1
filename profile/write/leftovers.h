/* Sums by origin of the blocks that processes in shared rows held at their ends: the table
 * `leftovers`. The running counters take those blocks as freed, since the origins are used again.
 */
#pragma once

#include "profile/format/sampling.h"
#include "profile/write/counter_table.h"

/* All zero is the start of a run. */
typedef struct {
    GHashTable *by_origin;
    GPtrArray *changed; /* since they were last written */
} HtLeftovers;

void ht_leftovers_add(HtLeftovers *leftovers, uint32_t origin, HtWeight weight);
void ht_leftovers_write(HtLeftovers *leftovers, HtStore *store);

/* Makes them unfreed in the counters. After that, the table can only write its final costs. */
void ht_leftovers_add_to_costs(const HtLeftovers *leftovers, HtCounterTable *table);

void ht_leftovers_clear(HtLeftovers *leftovers);
