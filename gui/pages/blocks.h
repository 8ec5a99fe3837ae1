/* Histograms of the blocks' sizes and lifetimes, with the sites behind the selected bar. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_BLOCKS_PAGE (ht_blocks_page_get_type())
G_DECLARE_FINAL_TYPE(HtBlocksPage, ht_blocks_page, HT, BLOCKS_PAGE, HtPage)
