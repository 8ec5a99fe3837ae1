/* Holders in words. The text is not yet printable. */
#pragma once

#include "profile/analysis/holder_tree.h"

/* "registry", "main thread in serve", "900 × Connection from make_connection". */
char *ht_holder_title(const HtHolder *holder);

/* "global, server.cpp:14", or just the place of the blocks' site. */
char *ht_holder_remark(const HtHolder *holder);

/* "held by `sessions` (server.c:12)", for an array of HtRootShare that is not empty. */
char *ht_describe_roots(const HtRecording *recording, const GArray *roots);

/* "what kept the blocks alive at the inspection at 1.50 s, one of 7", or "what grew…"; with the
 * process, if the recording has several. */
char *ht_holder_tree_describe(const HtRecording *recording, const HtHolderTree *tree);
