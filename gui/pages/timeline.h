/* The timeline above every page, with its legend and the filters by process and thread.
 * Property: "session". */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_TIMELINE (ht_timeline_get_type())
G_DECLARE_FINAL_TYPE(HtTimeline, ht_timeline, HT, TIMELINE, AdwBin)

/* The chart with its legend. */
GtkWidget *ht_timeline_get_picture(HtTimeline *self);

void ht_timeline_zoom_in(HtTimeline *self);
void ht_timeline_zoom_to_fit(HtTimeline *self);
