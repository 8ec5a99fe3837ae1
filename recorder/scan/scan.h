/* The reachability scan of a process that waits in its last exit handler. */
#pragma once

#include "recorder/process.h"

typedef struct HtScan HtScan;

/* Stops the process's other threads outside the hooks, drains its stream, and marks its blocks.
 * It leaves them in `frozen`.
 * The error says why that could not be done, to follow "not scanned: ". */
HtScan *ht_scan_process(HtProcess *process, GError **error);

/* For when the process has ended. Blocks freed since the scan are left out, and blocks allocated
 * since then are unknown. */
void ht_scan_write(const HtScan *scan, const HtProcess *process);

void ht_scan_free(HtScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtScan, ht_scan_free)
