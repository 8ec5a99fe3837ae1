/* The page of a window without a recording, which lists the recent ones. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_START_PAGE (ht_start_page_get_type())
G_DECLARE_FINAL_TYPE(HtStartPage, ht_start_page, HT, START_PAGE, AdwBin)
