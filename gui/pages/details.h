/* The side pane: the figure, curve, heaviest stack and source of what is in focus. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_DETAILS_PAGE (ht_details_page_get_type())
G_DECLARE_FINAL_TYPE(HtDetailsPage, ht_details_page, HT, DETAILS_PAGE, HtPage)
