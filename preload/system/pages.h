/* The library's own memory. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/wire/shared.h"

/* For a structure that fills whole pages, so that the next two can zero it: the first in every
 * child, however that was made. */
#define HT_WHOLE_PAGES __attribute__((aligned(HT_PAGE)))
bool ht_wipe_on_fork(void *pages, size_t size);

/* Zeroes private memory that begins a page, if possible without touching it. */
void ht_wipe(void *pages, size_t size);

/* Private memory, outside the allocator and unseen by the mapping hooks. NULL on failure. It is
 * never unmapped, and is kept in a list so that the scan can leave it out. */
void *ht_map_private(size_t size);
extern _Atomic uint64_t ht_private_mappings;

/* Gives its pages back, and keeps the mapping for the next request of that size. Ignores NULL. */
void ht_free_private(void *memory);
