/* A leak verdict in a line or two. Each result is new, and is printable text. */
#pragma once

#include "profile/leaks/verdict.h"

/* "1.20 kB lost in 3 blocks". `state` may be NULL. */
char *ht_amount_describe(HtAmount amount, const char *state);

/* The verdict in a few words, and the rest that should be known with it. */
char *ht_verdict_headline(const HtSelection *selection, const HtVerdict *verdict);
char *ht_verdict_details(const HtVerdict *verdict);
