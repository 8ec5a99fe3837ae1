/* Judges the curves that a search has drawn. Private to growth_search.c. */
#pragma once

#include "profile/analysis/growth_search.h"

/* Each adds up the curves' changes, and sets their trends and doubts. The sites come first. */
void ht_growth_judge_sites(HtGrowthSearch *search);
void ht_growth_judge_candidates(HtGrowthSearch *search);
