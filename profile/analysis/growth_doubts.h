/* The gains that may be growth, by site. Private to growth.c. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/analysis/growth_search.h"

/* Fills in `doubts`, their count and `possible`. It needs the trends as the search left them. */
void ht_growth_list_doubts(const HtGrowthSearch *search, HtGrowth *growth);
