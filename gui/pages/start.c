#include "gui/pages/start.h"

#include "gui/pages/recent.h"
#include "profile/base/text.h"

struct _HtStartPage {
    AdwBin parent;
    GtkListBox *recent;
};

G_DEFINE_FINAL_TYPE(HtStartPage, ht_start_page, ADW_TYPE_BIN)

static void map(GtkWidget *widget)
{
    HtStartPage *self = HT_START_PAGE(widget);
    ht_list_box_clear(self->recent);
    g_auto(GStrv) paths = ht_recent_paths();
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        g_autofree char *title = ht_text_fit(ht_text_base_name(*path), 60);
        g_autofree char *subtitle = ht_text_fit(folder, 60);
        GtkWidget *row = GTK_WIDGET(ht_action_row_new(title, subtitle, true));
        gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "^ay", *path);
        gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-path");
        gtk_list_box_append(self->recent, row);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->recent), *paths != NULL);
    GTK_WIDGET_CLASS(ht_start_page_parent_class)->map(widget);
}

static void ht_start_page_class_init(HtStartPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->map = map;
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/start.ui");
    gtk_widget_class_bind_template_child(widget_class, HtStartPage, recent);
}

static void ht_start_page_init(HtStartPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
