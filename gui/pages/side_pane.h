/* The side pane: the figure, curve, heaviest stack and source of what is in focus. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_SIDE_PANE (ht_side_pane_get_type())
G_DECLARE_FINAL_TYPE(HtSidePane, ht_side_pane, HT, SIDE_PANE, HtPage)
