#include "gui/widgets/source_view.h"

#include "gui/widgets/late_scrollbars.h"

#include <gtksourceview/gtksource.h>

struct _HtSourceView {
    AdwBin parent;
    GtkSourceView *view; /* made on first use, as it is slow to make */
    GtkSourceBuffer *buffer;
    GtkSourceGutterRendererText *numbers, *costs;
    GtkTextTag *marked;
    GHashTable *notes; /* by line */
    uint32_t first_line;
    size_t widest_note;
    bool centred; /* on the marked line, until the user takes over */
    unsigned settle_source;
};

G_DEFINE_FINAL_TYPE(HtSourceView, ht_source_view, ADW_TYPE_BIN)

static void query_number(HtSourceView *self, GObject *lines, unsigned line)
{
    char text[16];
    g_snprintf(text, sizeof text, "%u", self->first_line + line);
    gtk_source_gutter_renderer_text_set_text(self->numbers, text, -1);
}

static void query_cost(HtSourceView *self, GObject *lines, unsigned line)
{
    const char *note = g_hash_table_lookup(self->notes, GUINT_TO_POINTER(self->first_line + line));
    /* As markup, or the style scheme would make the marked line's grey. */
    GdkRGBA ink = ht_ink(GTK_WIDGET(self), HT_INK_ACCENT, 1);
    g_autofree char *markup =
        g_markup_printf_escaped("<span color='%s'>%s</span>", ht_colour_name(ink).text, note ?: "");
    gtk_source_gutter_renderer_text_set_markup(self->costs, markup, -1);
}

static GtkSourceGutterRendererText *add_gutter(HtSourceView *self, GCallback handler, int position)
{
    GtkSourceGutterRenderer *renderer = gtk_source_gutter_renderer_text_new();
    g_object_set(renderer, "xalign", 1.f, "xpad", 4, NULL);
    g_signal_connect_swapped(renderer, "query-data", handler, self);
    gtk_source_gutter_insert(gtk_source_view_get_gutter(self->view, GTK_TEXT_WINDOW_LEFT), renderer,
                             position);
    return GTK_SOURCE_GUTTER_RENDERER_TEXT(renderer);
}

static void fit_gutter(GtkSourceGutterRendererText *gutter, size_t letters)
{
    g_autofree char *widest = g_strnfill(letters, '0');
    int width, height;
    gtk_source_gutter_renderer_text_measure(gutter, widest, &width, &height);
    gtk_widget_set_size_request(GTK_WIDGET(gutter), width + 8, -1);
    gtk_widget_queue_draw(GTK_WIDGET(gutter));
}

/* A text view learns its font and the heights of its lines only over several frames. */
static void settle(void *data)
{
    HtSourceView *self = data;
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self->buffer);
    self->settle_source = 0;
    fit_gutter(self->numbers,
               (size_t)log10(self->first_line + gtk_text_buffer_get_line_count(buffer)) + 1);
    fit_gutter(self->costs, self->widest_note);
    GtkTextIter line;
    int y, height;
    gtk_text_buffer_get_iter_at_mark(buffer, &line, gtk_text_buffer_get_insert(buffer));
    gtk_text_view_get_line_yrange(GTK_TEXT_VIEW(self->view), &line, &y, &height);
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view));
    gtk_adjustment_set_value(scroll, y + (height - gtk_adjustment_get_page_size(scroll)) / 2);
}

static void settle_soon(HtSourceView *self)
{
    if (self->centred && !self->settle_source)
        self->settle_source = g_idle_add_once(settle, self);
}

static gboolean on_event(HtSourceView *self, GdkEvent *event)
{
    GdkEventType type = gdk_event_get_event_type(event);
    if (type == GDK_SCROLL || type == GDK_BUTTON_PRESS || type == GDK_KEY_PRESS ||
        type == GDK_TOUCH_BEGIN)
        self->centred = false;
    return false;
}

static void follow_style(HtSourceView *self)
{
    bool dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    gtk_source_buffer_set_style_scheme(
        self->buffer,
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
    g_object_set(self->marked, "paragraph-background", dark ? "#4a4020" : "#fdf3c4", NULL);
}

static void build(HtSourceView *self)
{
    gtk_source_init();
    self->view = g_object_new(GTK_SOURCE_TYPE_VIEW, "editable", false, "cursor-visible", false,
                              "monospace", true, "tab-width", 4, "left-margin", 4, NULL);
    ht_set_accessible_label(self->view, "Source code");
    gtk_widget_add_css_class(GTK_WIDGET(self->view), "source");
    self->buffer = GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->view)));
    gtk_source_buffer_set_highlight_matching_brackets(self->buffer, false);
    gtk_text_buffer_set_enable_undo(GTK_TEXT_BUFFER(self->buffer), false);
    self->marked = gtk_text_buffer_create_tag(GTK_TEXT_BUFFER(self->buffer), NULL, NULL);
    self->costs = add_gutter(self, G_CALLBACK(query_cost), 0);
    self->numbers = add_gutter(self, G_CALLBACK(query_number), 1);
    GtkScrollable *scrollable = GTK_SCROLLABLE(self->view);
    adw_bin_set_child(ADW_BIN(self), ht_late_scrolled_window_new(scrollable));
    g_signal_connect_object(gtk_scrollable_get_vadjustment(scrollable), "changed",
                            G_CALLBACK(settle_soon), self, G_CONNECT_SWAPPED);
    gtk_event_controller_set_propagation_phase(
        ht_add_controller(self, gtk_event_controller_legacy_new(), "event", G_CALLBACK(on_event)),
        GTK_PHASE_CAPTURE);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), self, G_CONNECT_SWAPPED);
    follow_style(self);
}

static void mark_line(HtSourceView *self, uint32_t line)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self->buffer);
    GtkTextIter start, end;
    if (line < self->first_line ||
        !gtk_text_buffer_get_iter_at_line(buffer, &start, (int)(line - self->first_line)))
        gtk_text_buffer_get_start_iter(buffer, &start);
    else {
        end = start;
        gtk_text_iter_forward_line(&end);
        gtk_text_buffer_apply_tag(buffer, self->marked, &start, &end);
    }
    gtk_text_buffer_place_cursor(buffer, &start);
    gtk_adjustment_set_value(gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(self->view)), 0);
    self->centred = true;
    settle_soon(self);
}

/* The same text is kept, as replacing it loses the heights of the lines and the scroll position. */
static void set_unmarked_text(HtSourceView *self, const char *text)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self->buffer);
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    g_autofree char *shown = gtk_text_buffer_get_text(buffer, &start, &end, true);
    if (g_str_equal(shown, text))
        gtk_text_buffer_remove_tag(buffer, self->marked, &start, &end);
    else
        gtk_text_buffer_set_text(buffer, text, -1);
}

void ht_source_view_set(HtSourceView *self, const HtSourceText *source)
{
    if (!self->view)
        build(self);
    g_hash_table_remove_all(self->notes);
    self->widest_note = 0;
    for (const HtLineNote *note = source->notes; note < source->notes + source->note_count;
         note++) {
        g_hash_table_insert(self->notes, GUINT_TO_POINTER(note->line), g_strdup(note->text));
        self->widest_note = MAX(self->widest_note, strlen(note->text));
    }
    if (source->notes_only) {
        fit_gutter(self->costs, self->widest_note);
        return;
    }
    self->first_line = source->first_line;
    GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();
    /* The C++ library's headers have no suffix. */
    gtk_source_buffer_set_language(
        self->buffer,
        strstr(source->path, "/c++/")
            ? gtk_source_language_manager_get_language(languages, "cpp")
            : gtk_source_language_manager_guess_language(languages, source->path, NULL));
    set_unmarked_text(self, source->text);
    mark_line(self, source->marked_line);
}

static void dispose(GObject *object)
{
    HT_SOURCE_VIEW(object)->centred = false;
    g_clear_handle_id(&HT_SOURCE_VIEW(object)->settle_source, g_source_remove);
    G_OBJECT_CLASS(ht_source_view_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    g_hash_table_unref(HT_SOURCE_VIEW(object)->notes);
    G_OBJECT_CLASS(ht_source_view_parent_class)->finalize(object);
}

static void ht_source_view_class_init(HtSourceViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void ht_source_view_init(HtSourceView *self)
{
    self->notes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}
