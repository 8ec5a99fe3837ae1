/* The key to a plot. Signal: "activated" (band). */
#pragma once

#include "gui/widgets/plot.h"

#define HT_TYPE_LEGEND (ht_legend_get_type())
G_DECLARE_FINAL_TYPE(HtLegend, ht_legend, HT, LEGEND, GtkBox)

void ht_legend_set(HtLegend *self, const HtPlotData *data);
