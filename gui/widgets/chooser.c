#include "gui/widgets/chooser.h"

typedef struct {
    GtkWidget *widget;
    HtChosenFunc chosen;
} Request;

static void on_response(GtkFileChooser *dialog, int response, Request *request)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(dialog) : NULL;
    if (file && gtk_widget_get_root(request->widget))
        request->chosen(request->widget, file);
    g_object_unref(request->widget);
    g_free(request);
    g_object_unref(dialog);
}

static void add_filter(GtkFileChooser *dialog, const char *name, const char *const *patterns)
{
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();
    gtk_file_filter_set_name(filter, name);
    for (; *patterns; patterns++)
        gtk_file_filter_add_pattern(filter, *patterns);
    gtk_file_chooser_add_filter(dialog, filter);
}

void ht_choose_file(void *widget, const HtChooser *chooser, HtChosenFunc chosen)
{
    GtkFileChooser *dialog = GTK_FILE_CHOOSER(gtk_file_chooser_native_new(
        chooser->title, GTK_WINDOW(gtk_widget_get_root(widget)), chooser->action, NULL, NULL));
    g_autoptr(GFile) here = g_file_new_for_path(".");
    gtk_file_chooser_set_current_folder(dialog, here, NULL);
    if (chooser->name)
        gtk_file_chooser_set_current_name(dialog, chooser->name);
    if (chooser->filter) {
        add_filter(dialog, chooser->filter, chooser->patterns);
        add_filter(dialog, "All Files", (const char *[]){"*", NULL});
    }
    Request *request = g_new(Request, 1);
    *request = (Request){g_object_ref(widget), chosen};
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), request);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), true);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
