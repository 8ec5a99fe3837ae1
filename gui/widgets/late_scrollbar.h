/* A scrollbar that follows its adjustment a moment later, between frames. A text view changes its
 * extent in the middle of a frame, and GTK 4.8 then warns that a scrollbar has no allocation. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *ht_late_scrollbar_new(GtkOrientation orientation, GtkAdjustment *followed);
