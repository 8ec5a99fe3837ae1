/* The dialogs that ask for a file or a folder. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    const char *title;
    GtkFileChooserAction action;
    const char *name;            /* offered for a new file; or NULL */
    const char *filter;          /* what `patterns` stand for; or NULL */
    const char *const *patterns; /* NULL-ended */
} HtChooser;

/* `chosen` is called with `widget`, unless the user cancels or the window has gone. */
typedef void (*HtChosenFunc)(void *widget, GFile *file);
void ht_choose_file(void *widget, const HtChooser *chooser, HtChosenFunc chosen);
