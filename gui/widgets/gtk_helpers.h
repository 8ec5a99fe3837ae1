/* Short forms of the GTK calls that many widgets make. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

/* Gives the widget its name for assistive technology. */
void ht_set_accessible_label(void *widget, const char *label);

/* Adds an event controller with one handler, which gets `widget` as its first argument. */
GtkEventController *ht_add_controller(void *widget, void *controller, const char *signal,
                                      GCallback handler);

/* Declares a signal of `type` with no result, and with `count` unsigned arguments (up to two). */
unsigned ht_signal_new(GType type, const char *name, unsigned count);

/* `map` is a GActionMap. */
void ht_enable_action(void *map, const char *name, bool enabled);

void ht_list_box_clear(GtkListBox *list);

/* Sets the text, and hides the label while that is NULL or empty. */
void ht_set_optional_text(GtkLabel *label, const char *text);
/* A row whose texts are not markup. `subtitle` may be NULL. */
AdwActionRow *ht_action_row_new(const char *title, const char *subtitle, bool activatable);
