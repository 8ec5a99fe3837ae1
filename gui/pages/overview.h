/* The run, its totals and its verdict, and the top findings as links to the other pages. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_OVERVIEW_PAGE (ht_overview_page_get_type())
G_DECLARE_FINAL_TYPE(HtOverviewPage, ht_overview_page, HT, OVERVIEW_PAGE, HtPage)
