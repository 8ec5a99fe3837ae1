/* A bar chart in which one bar is selected. Signal: "selected" (bar), for the user's doing. */
#pragma once

#include "gui/widgets/paint.h"

typedef struct {
    char label[32]; /* it may wrap at a space */
    char tooltip[128];
    uint64_t value;
} HtBar;

#define HT_TYPE_BARS (ht_bars_get_type())
G_DECLARE_FINAL_TYPE(HtBars, ht_bars, HT, BARS, GtkWidget)

/* The bars are copied. */
void ht_bars_set(HtBars *self, const HtBar *bars, unsigned count, unsigned selected);
