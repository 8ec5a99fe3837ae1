/* Histograms of the blocks' sizes and lifetimes, with the sites behind the selected bar. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_SIZES_PAGE (ht_sizes_page_get_type())
G_DECLARE_FINAL_TYPE(HtSizesPage, ht_sizes_page, HT, SIZES_PAGE, HtPage)
