/* Sets of addresses, as arrays of HtRange. A set is *tidy* when its ranges ascend and neither
 * overlap nor touch. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end;
} HtRange;

GArray *ht_ranges_new(void);

/* Adds a range at the end, unless it is empty. The set may no longer be tidy. */
void ht_ranges_append(GArray *ranges, uint64_t start, uint64_t end);
void ht_ranges_tidy(GArray *ranges);

/* By their starts, and joins none. */
void ht_ranges_sort(GArray *ranges);

/* The rest need tidy sets, and keep them so. */
void ht_ranges_add(GArray *ranges, uint64_t start, uint64_t end);

/* Returns whether any of it was in the set. */
bool ht_ranges_remove(GArray *ranges, uint64_t start, uint64_t end);

/* A new tidy set: what is in `ranges` and not in `taken`. */
GArray *ht_ranges_subtract(const GArray *ranges, const GArray *taken);

/* The index of the first range that ends after `address`; the length if there is none. It also
 * works where ranges touch. */
size_t ht_ranges_seek(const GArray *ranges, uint64_t address);

/* The range that holds `address`, or NULL. */
const HtRange *ht_ranges_find(const GArray *ranges, uint64_t address);

bool ht_ranges_overlap(const GArray *ranges, HtRange range);

/* Where a mapping ends: at a whole page. */
uint64_t ht_page_end(uint64_t start, uint64_t length);
