/* Every site with all its costs and its curve. Sorting by a cost chooses that cost. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_SITES_PAGE (ht_sites_page_get_type())
G_DECLARE_FINAL_TYPE(HtSitesPage, ht_sites_page, HT, SITES_PAGE, HtPage)
