/* The end of the overview: what to change, and what RSS is made of. It is a page of its own, so
 * that the totals need not wait for it. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_ADVICE_PAGE (ht_advice_page_get_type())
G_DECLARE_FINAL_TYPE(HtAdvicePage, ht_advice_page, HT, ADVICE_PAGE, HtPage)

/* The overview's costs. Both pages ask for all of them, so that the first reads the events for
 * both. */
#define HT_OVERVIEW_COSTS (ht_costs_flagged(HT_FLAG_MAIN) | HT_COST_BIT(HT_COST_CPU))
