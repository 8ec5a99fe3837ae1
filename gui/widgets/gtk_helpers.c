#include "gui/widgets/gtk_helpers.h"

void ht_set_accessible_label(void *widget, const char *label)
{
    gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

GtkEventController *ht_add_controller(void *widget, void *controller, const char *signal,
                                      GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, widget);
    gtk_widget_add_controller(widget, controller);
    return controller;
}

unsigned ht_signal_new(GType type, const char *name, unsigned count)
{
    return g_signal_new(name, type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, count,
                        G_TYPE_UINT, G_TYPE_UINT);
}

void ht_enable_action(void *map, const char *name, bool enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(map, name)), enabled);
}

void ht_list_box_clear(GtkListBox *list)
{
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(list, 0));)
        gtk_list_box_remove(list, GTK_WIDGET(row));
}

void ht_set_optional_text(GtkLabel *label, const char *text)
{
    gtk_label_set_text(label, text ?: "");
    gtk_widget_set_visible(GTK_WIDGET(label), text && *text);
}

AdwActionRow *ht_action_row_new(const char *title, const char *subtitle, bool activatable)
{
    /* The row reads its texts as markup until it is told not to, so they come last. */
    AdwActionRow *row =
        g_object_new(ADW_TYPE_ACTION_ROW, "use-markup", false, "activatable", activatable, NULL);
    g_object_set(row, "title", title, "subtitle", subtitle ?: "", NULL);
    return row;
}
