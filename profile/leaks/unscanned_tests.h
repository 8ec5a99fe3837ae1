/* The cases of the unfreed blocks that no scan lists, such as the reachable ones. Private to
 * profile/leaks/. */
#pragma once

#include "profile/leaks/leaks.h"

/* Returns arrays of HtTestShare by origin. An origin has none if all its blocks have the test of
 * its process. Replays the log, if any thread was in a case. `scans` is by process: the one that
 * counts. */
GHashTable *ht_unscanned_tests_read(const HtRecording *recording, const uint32_t *scans,
                                    GCancellable *cancellable, GError **error);
