/* The leak list, with the verdict above it. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_LEAKS_PAGE (ht_leaks_page_get_type())
G_DECLARE_FINAL_TYPE(HtLeaksPage, ht_leaks_page, HT, LEAKS_PAGE, HtPage)
