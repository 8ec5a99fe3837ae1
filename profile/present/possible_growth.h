/* Possible growth in words. The text is not yet printable. */
#pragma once

#include "profile/analysis/growth.h"

#define HT_POSSIBLE_GROWTH_TITLE "Possible growth"
#define HT_POSSIBLE_GROWTH_MEANING "only a longer run can tell a leak from a cache or a result"

/* The frame of its site, in the stack that gained most. */
uint32_t ht_doubt_frame(const HtRecording *recording, const HtGrowthDoubt *doubt);

/* Why it is in doubt, to stand beside its site: "only since 19.3 s". */
char *ht_doubt_reason(const HtRecording *recording, const HtGrowthDoubt *doubt);

/* The first of `count` sites: "remember and 2 more". */
char *ht_name_first_site(const HtRecording *recording, uint32_t function, uint32_t count);

/* What a total of growth leaves open, in one line for where there is no room for a list. NULL if
 * nothing is in doubt, or if `growth` is NULL. */
char *ht_possible_growth_note(const HtRecording *recording, const HtGrowth *growth);

/* What follows a heading, in place of a count of sites, if none grows. */
const char *ht_no_growth_remark(const HtGrowth *growth);
