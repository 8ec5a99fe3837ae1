/* The source around one frame's call, with the cost of each line. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_SOURCE_PAGE (ht_source_page_get_type())
G_DECLARE_FINAL_TYPE(HtSourcePage, ht_source_page, HT, SOURCE_PAGE, HtPage)

/* `frame` may be 0. With `whole_run`, the selected times do not apply. */
void ht_source_page_set_frame(HtSourcePage *self, uint32_t frame, HtCost cost, bool whole_run);
