#include "gui/widgets/late_scrollbars.h"

typedef struct {
    GtkAdjustment *followed, *own;
    unsigned source;
    gboolean copying;
} Link;

static void copy(void *data)
{
    Link *link = data;
    GtkAdjustment *from = link->followed;
    link->copying = TRUE;
    gtk_adjustment_configure(
        link->own, gtk_adjustment_get_value(from), 0, gtk_adjustment_get_upper(from),
        gtk_adjustment_get_step_increment(from), gtk_adjustment_get_page_increment(from),
        gtk_adjustment_get_page_size(from));
    link->copying = FALSE;
    link->source = 0;
}

static void copy_soon(Link *link)
{
    if (!link->source)
        link->source = g_idle_add_once(copy, link);
}

static void on_dragged(Link *link)
{
    if (!link->copying)
        gtk_adjustment_set_value(link->followed, gtk_adjustment_get_value(link->own));
}

static void free_link(void *data)
{
    Link *link = data;
    g_clear_handle_id(&link->source, g_source_remove);
    g_signal_handlers_disconnect_by_data(link->followed, link);
    g_object_unref(link->followed);
    g_free(link);
}

static GtkWidget *new_bar(GtkOrientation orientation, GtkAdjustment *followed)
{
    Link *link = g_new(Link, 1);
    *link = (Link){g_object_ref(followed), gtk_adjustment_new(0, 0, 0, 0, 0, 0)};
    g_object_set_data_full(G_OBJECT(link->own), "link", link, free_link);
    g_signal_connect_swapped(followed, "changed", G_CALLBACK(copy_soon), link);
    g_signal_connect_swapped(followed, "value-changed", G_CALLBACK(copy_soon), link);
    g_signal_connect_swapped(link->own, "value-changed", G_CALLBACK(on_dragged), link);
    return gtk_scrollbar_new(orientation, link->own);
}

GtkWidget *ht_late_scrolled_window_new(GtkScrollable *child)
{
    GtkWidget *window = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", child, "hexpand", TRUE,
                                     "vexpand", TRUE, NULL);
    gtk_scrolled_window_set_policy(GTK_SCROLLED_WINDOW(window), GTK_POLICY_EXTERNAL,
                                   GTK_POLICY_EXTERNAL);
    GtkAdjustment *down = gtk_scrollable_get_vadjustment(child);
    GtkAdjustment *across = gtk_scrollable_get_hadjustment(child);
    GtkGrid *grid = GTK_GRID(gtk_grid_new());
    gtk_grid_attach(grid, new_bar(GTK_ORIENTATION_VERTICAL, down), 1, 0, 1, 1);
    gtk_grid_attach(grid, new_bar(GTK_ORIENTATION_HORIZONTAL, across), 0, 1, 1, 1);
    gtk_grid_attach(grid, window, 0, 0, 1, 1);
    return GTK_WIDGET(grid);
}
