/* The split of RSS at a scan, in words. */
#pragma once

#include "profile/analysis/selection.h"

const char *ht_rss_part_title(HtRssPart part);

/* What a part is, or what can be done about it. */
const char *ht_rss_part_remark(const HtScan *scan, HtRssPart part);

/* "40.0 MB in the snapshot at 1.50 s", with its process if the recording has several. */
char *ht_rss_describe(const HtRecording *recording, const HtSelection *selection,
                      const HtScan *scan);
