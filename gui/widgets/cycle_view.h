/* A cycle: its members one under the other, each with an arrow to the next, and the last with one
 * back to the first. Signal: "selected" (member). */
#pragma once

#include "gui/widgets/paint.h"

#define HT_TYPE_CYCLE_VIEW (ht_cycle_view_get_type())
G_DECLARE_FINAL_TYPE(HtCycleView, ht_cycle_view, HT, CYCLE_VIEW, GtkWidget)

/* The names are printable, and are copied. */
void ht_cycle_view_set(HtCycleView *self, const char *const *names);
