/* The callers and the callees of the function in focus. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_NEIGHBOURS_PAGE (ht_neighbours_page_get_type())
G_DECLARE_FINAL_TYPE(HtNeighboursPage, ht_neighbours_page, HT, NEIGHBOURS_PAGE, HtPage)
