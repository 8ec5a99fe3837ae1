/* Saves a drawing as a picture. */
#pragma once

#include "gui/widgets/paint.h"

/* Draws a widget for a picture of its own width. Returns the height. */
typedef int (*HtDrawFunc)(GtkWidget *widget, GtkSnapshot *snapshot);

/* Draws it as it is on the screen. */
int ht_picture_draw_widget(GtkWidget *widget, GtkSnapshot *snapshot);

/* Writes SVG if the file's name ends in .svg, and otherwise PNG, at twice the screen's size. */
bool ht_picture_save(GtkWidget *widget, HtDrawFunc draw, GFile *file, GError **error);
