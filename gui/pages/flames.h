/* The flame graph of the chosen cost. The search marks its matches here, and hides nothing. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_FLAMES_PAGE (ht_flames_page_get_type())
G_DECLARE_FINAL_TYPE(HtFlamesPage, ht_flames_page, HT, FLAMES_PAGE, HtPage)

/* Returns false if it was not zoomed. */
bool ht_flames_page_reset_zoom(HtFlamesPage *self);

/* The HtFlameGraph, or NULL unless it is in sight. */
GtkWidget *ht_flames_page_get_graph(HtFlamesPage *self);
