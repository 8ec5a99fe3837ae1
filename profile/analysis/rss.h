/* Which of the scans that measured RSS a selection is about.
 *
 * A scan is of one process. An instant takes the nearest scan of the selected processes. The whole
 * run or a range takes, of the scans in it, the one in which the selected blocks have most. */
#pragma once

#include "profile/analysis/scope.h"
#include "profile/read/rss.h"

/* Why there is no such scan and how to get one, or NULL. */
const char *ht_rss_why_no_scan(const HtScope *scope);

/* Whether a scan is among those to choose from. */
bool ht_rss_scan_is_in_scope(const HtScope *scope, uint32_t scan);

/* Returns the scan with most of `use`, which is resident or pinned; or 0 with an error. There must
 * be one to choose. */
uint32_t ht_rss_choose_scan(const HtScope *scope, HtUse use, GError **error);

/* These set `scan` to the one with the widest gap, or with most pinned; or to 0. Many programs free
 * their heap as they end, so a scan that nobody asked for counts only if its gap lasted. */
bool ht_rss_choose_by_gap(const HtRecording *recording, const HtSelection *selection,
                          uint32_t *scan, GCancellable *cancellable, GError **error);
bool ht_rss_choose_by_pinned(const HtScope *scope, uint32_t *scan, GError **error);

/* What is resident besides the live blocks, files and the recording's own memory. */
uint64_t ht_rss_gap(const HtScan *scan);
