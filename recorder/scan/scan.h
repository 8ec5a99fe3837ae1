/* One reachability scan of a heap.
 *
 * Order: new, which copies what it needs of the heap; find roots, while the process is stopped;
 * perhaps copy memory, after which the process may go on; run; report. The last steps may be done
 * again with more roots. Any one thread may do each. */
#pragma once

#include "profile/write/writer.h"
#include "recorder/heap/forks.h"
#include "recorder/scan/room.h"
#include "recorder/scan/view.h"
#include "recorder/stacks/origins.h"

typedef struct HtHeapScan HtHeapScan;

/* `taken_over` has HtInheritedBlocks to judge as well, or is NULL. It takes its arrays out of
 * `room`. Errors here and below say why there is no scan, to follow "not scanned: ". */
HtHeapScan *ht_heap_scan_new(const HtHeap *heap, const HtOrigins *origins, GArray *taken_over,
                             HtScanRoom *room, GError **error);
void ht_heap_scan_free(HtHeapScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtHeapScan, ht_heap_scan_free)

/* For the blocks that are in no table, as they are being reallocated. */
void ht_heap_scan_add_reachable(HtHeapScan *scan, HtHeapSum blocks);

/* The scan goes on using the view's memory and mappings until it has run. */
bool ht_heap_scan_find_roots(HtHeapScan *scan, const HtProcessView *view, GError **error);
bool ht_heap_scan_copy_memory(HtHeapScan *scan, GError **error);
bool ht_heap_scan_run(HtHeapScan *scan, GError **error);

/* For an inspection, once its roots are found and before its memory is copied. The run then finds
 * the holders too, for the second to add to the writer's last scan. */
void ht_heap_scan_want_holders(HtHeapScan *scan, const HtProcessView *view, int pid,
                               HtSymbolWorker *symbols);
void ht_heap_scan_write_holders(const HtHeapScan *scan, HtWriter *writer);

/* Once the roots are found, and while the process is stopped: measures the memory that no block
 * accounts for. */
void ht_heap_scan_reconcile(HtHeapScan *scan, const HtProcessView *view, bool has_inherited);

/* These fail if the process has blocks that were not recorded. The first is for the same moment as
 * the above, in a process that has been recorded from its start; the second for after the last run.
 */
bool ht_heap_scan_check_glibc(const HtHeapScan *scan, const HtProcessView *view, GError **error);
bool ht_heap_scan_check_inner(const HtHeapScan *scan, GError **error);

/* In place of a run, for a program that wants no leaks found. */
void ht_heap_scan_keep_all(HtHeapScan *scan);

/* Before a run, this is true only of an empty heap, which needs none. */
bool ht_heap_scan_is_all_reachable(const HtHeapScan *scan);

/* Of the blocks that were taken over, keeps the leaks that no other child has reported. */
void ht_heap_scan_claim_inherited(HtHeapScan *scan, HtHeap *heap);

/* For a heap whose process has ended: tells it which blocks its children must not report. */
void ht_heap_scan_withhold(const HtHeapScan *scan, HtHeap *heap);

/* For a scan that stands for a later moment: leaks that have been freed since are dropped, what
 * only they held is lost directly, and all other blocks are reachable. */
void ht_heap_scan_carry_forward(HtHeapScan *scan, const HtHeap *heap);

typedef struct {
    HtScanResult result; /* without its process, time and `final`; `rss` is the scan's */
    uint64_t bytes[HT_LEAK_REACHABLE + 1];
} HtScanReport;

HtScanReport ht_heap_scan_report(const HtHeapScan *scan);
void ht_scan_report_clear(HtScanReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtScanReport, ht_scan_report_clear)
