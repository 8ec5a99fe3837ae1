/* The cycles of a scan's graph: sets of lost blocks that all lead to each other, and that no other
 * block points to. Private to profile/leaks/; does no I/O, and takes time linear in the graph.
 *
 * The scan calls one block of each cycle direct, whichever it met first. Nothing that is reported
 * may depend on that, so a cycle's leader and path are chosen by its stacks. */
#pragma once

#include "profile/leaks/fingerprints.h"
#include "profile/leaks/lost_sites.h"
#include "profile/read/scans.h"

#define HT_NO_BLOCK UINT32_MAX

/* Quick tests, the first without the graph: a cycle needs a pointer to a direct block. */
bool ht_scan_may_have_cycles(const HtRecording *recording, uint32_t scan);
bool ht_graph_may_have_cycles(const HtBlockGraph *graph, const HtLeak *leaks);

/* Returns a new array by block, which links the members of each cycle of two blocks or more in a
 * ring, in no particular order. All other blocks have HT_NO_BLOCK. `leaks` is the recording's. */
uint32_t *ht_find_cycles(const HtBlockGraph *graph, const HtLeak *leaks);

/* Whether a block is in one of those cycles, or points to itself. */
bool ht_block_has_cycle(const HtBlockGraph *graph, const uint32_t *cycles, uint32_t block);

/* Names the cycles of any of one recording's graphs. */
typedef struct HtCycleNamer HtCycleNamer;

/* `selected` is by origin. The arguments must outlive the result. */
HtCycleNamer *ht_cycle_namer_new(const HtRecording *recording, const HtFingerprints *fingerprints,
                                 HtLostSites *sites, const bool *selected);
void ht_cycle_namer_free(HtCycleNamer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtCycleNamer, ht_cycle_namer_free)

/* The cycles that are reported: those that remain without the links of container_links.h. */
typedef struct {
    HtBlockGraph *graph; /* without those links */
    uint32_t *rings;     /* as from ht_find_cycles() */
    /* By block: its HtLeakKind, once a container's owner, or a cycle's leader, is the direct block.
     * The leader is the member allocated nearest to main. Where it can be, it is selected, and is
     * no storage of a standard container. */
    uint8_t *kinds;
} HtCycles;

/* `rings` is what ht_find_cycles() gave for `graph`. */
HtCycles *ht_cycles_new(HtCycleNamer *namer, const HtBlockGraph *graph, const uint32_t *rings);
void ht_cycles_free(HtCycles *cycles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtCycles, ht_cycles_free)

/* The shortest way from a direct block's site, through others, back to it: an array of HtLostSite,
 * valid until the next call. In the cycle, a block of each site points to one of the next. A cycle
 * of one site, or a block that points to itself, gives that site alone. Empty without a cycle. */
const GPtrArray *ht_cycle_path(HtCycleNamer *namer, const HtBlockGraph *graph,
                               const uint32_t *cycles, uint32_t leader);
