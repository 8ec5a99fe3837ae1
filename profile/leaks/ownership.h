/* Which rule covers each block of a scan's graph, and which leak owns it. Private to
 * profile/leaks/; does no I/O.
 *
 * A suppressed block counts as kept on purpose, so all that it leads to is covered with it. Each
 * indirect block then belongs to one direct block: the first that leads to it. Both passes take
 * time linear in the graph. */
#pragma once

#include "profile/leaks/cycles.h"
#include "profile/leaks/rule_matcher.h"

#define HT_NO_OWNER UINT32_MAX

/* Returns a new array by block: the rule that matches it, or NULL. Any member of one of the
 * `cycles` could be called the direct one, so each matches as direct and as indirect. */
const HtSuppressionRule **ht_match_block_rules(const HtRecording *recording,
                                               const HtBlockGraph *graph, const uint32_t *cycles,
                                               HtRuleMatcher *matcher);

/* Returns a new array by block: the rule that `matched` it, or else that of a block that leads to
 * it, or else NULL. */
const HtSuppressionRule **ht_spread_block_rules(const HtBlockGraph *graph,
                                                const HtSuppressionRule *const *matched);

/* Returns a new array by block: the direct block that owns it, or HT_NO_OWNER. `kinds` is by block.
 * A block without a rule owns no block that has one. */
uint32_t *ht_find_owners(const HtBlockGraph *graph, const uint8_t *kinds,
                         const HtSuppressionRule *const *rules);
