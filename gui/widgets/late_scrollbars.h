/* A scrolled window whose bars follow a moment later, between frames. A text view changes its
 * extent in the middle of a frame, and GTK 4.8 then warns that a scrollbar has no allocation. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *ht_late_scrolled_window_new(GtkScrollable *child);
