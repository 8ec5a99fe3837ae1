/* Matches stacks against valgrind's rules. Private to profile/check/. */
#pragma once

#include "profile/check/suppressions.h"
#include "profile/read/recording.h"

/* The names by which valgrind could know a recording's frames. */
typedef struct HtSpellings HtSpellings;

HtSpellings *ht_spellings_new(const HtRecording *recording);
void ht_spellings_free(HtSpellings *spellings);

/* False if the rule spells out a function that the recording lacks, as most of a long file do. */
bool ht_valgrind_rule_may_match(const HtSpellings *spellings, const HtRule *rule);

bool ht_valgrind_rule_matches(const HtSpellings *spellings, const HtRule *rule, uint32_t stack,
                              HtLeakKind kind);

/* The frame that follows the allocator's in a rule. An imported stack names no allocator, but may
 * begin with operator new. */
HtCursor ht_valgrind_first_caller(const HtRecording *recording, uint32_t stack);
