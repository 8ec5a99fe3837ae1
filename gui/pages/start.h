/* The page of a window without a recording, and the list of recent ones. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_START_PAGE (ht_start_page_get_type())
G_DECLARE_FINAL_TYPE(HtStartPage, ht_start_page, HT, START_PAGE, AdwBin)

void ht_recent_add(const char *path);

/* Returns a menu of the recent recordings that still exist, for the action win.open-path. */
GMenuModel *ht_recent_menu_new(void);
