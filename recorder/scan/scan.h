/* The reachability scan of a process whose threads are parked: for its exit, or for a snapshot. */
#pragma once

#include "recorder/process.h"

typedef struct HtScan HtScan;

/* Stops the process's other threads outside the hooks, drains its stream, and marks its blocks.
 * It leaves them in `frozen`.
 * The error says why that could not be done, to follow "not scanned: ". */
HtScan *ht_scan_process(HtProcess *process, GError **error);

/* Blocks freed since the scan are left out, and blocks allocated since then are unknown. Sums them
 * up in `bytes`, by HtLeakKind, which must be zero. */
void ht_scan_write(const HtScan *scan, const HtProcess *process, bool final, uint64_t *bytes);

void ht_scan_free(HtScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtScan, ht_scan_free)
