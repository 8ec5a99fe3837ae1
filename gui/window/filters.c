/* The filters by name and size: the form that sets them, and the chips that show and remove them.
 */
#include "gui/window/private.h"

#include "profile/base/text.h"

enum {
    CHIP_WIDTH = 48 /* characters */
};

typedef struct {
    const char *title, *example;
    size_t offset; /* in HtSelection */
    bool is_size;
    uint64_t excess; /* of what is stored over the size that is shown */
} Field;

static const Field fields[] = {
    {"Function", "parse_*", offsetof(HtSelection, function)},
    {"Site", "Cache::insert", offsetof(HtSelection, site_name)},
    {"Module", "libz", offsetof(HtSelection, module)},
    {"File", "src/cache.c", offsetof(HtSelection, file)},
    {"At least", "4 kB", offsetof(HtSelection, min_size), true},
    {"At most", "1 MiB", offsetof(HtSelection, size_below), true, 1},
};

static HtSelection current_filters(HtWindow *self)
{
    return ht_session_view(self->session)->chosen.selection;
}

/* A new text, or NULL for a filter that is not set. A size is exact, so that it can be read back.
 */
static char *field_text(const Field *field, const HtSelection *filters)
{
    if (!field->is_size)
        return g_strdup(G_STRUCT_MEMBER(const char *, filters, field->offset));
    uint64_t stored = G_STRUCT_MEMBER(uint64_t, filters, field->offset), read;
    if (!stored)
        return NULL;
    uint64_t size = stored - field->excess;
    HtFigure figure = ht_format_size(size);
    return ht_parse_size(figure.text, &read, NULL) && read == size
               ? g_strdup(figure.text)
               : g_strdup_printf("%" G_GUINT64_FORMAT " B", size);
}

/* An empty text takes the filter away. `filters` borrows the text. */
static bool set_field(const Field *field, HtSelection *filters, const char *text, GError **error)
{
    uint64_t size = 0;
    if (field->is_size && *text && !ht_parse_size(text, &size, error))
        return false;
    if (field->is_size)
        G_STRUCT_MEMBER(uint64_t, filters, field->offset) = *text ? size + field->excess : 0;
    else
        G_STRUCT_MEMBER(const char *, filters, field->offset) = *text ? text : NULL;
    return true;
}

static void set_hidden(HtWindow *self, const char *name, bool hidden)
{
    HtSelection filters = current_filters(self);
    g_auto(GStrv) names = ht_names_change(filters.hidden, name, hidden);
    filters.hidden = (const char *const *)names;
    ht_session_set_filters(self->session, &filters);
}

static void set_wrapper(HtWindow *self, const char *name, bool is_wrapper)
{
    g_auto(GStrv) before = self->attribution.wrappers;
    self->attribution.wrappers = ht_names_change((const char *const *)before, name, is_wrapper);
    ht_window_reload(self);
}

void ht_window_hide_function(HtWindow *self, const char *name)
{
    set_hidden(self, name, true);
}

void ht_window_add_wrapper(HtWindow *self, const char *name)
{
    set_wrapper(self, name, true);
}

static void remove_field(GSimpleAction *action, GVariant *index, void *data)
{
    HtWindow *self = data;
    HtSelection filters = current_filters(self);
    set_field(&fields[g_variant_get_uint32(index) % G_N_ELEMENTS(fields)], &filters, "", NULL);
    ht_session_set_filters(self->session, &filters);
}

static void remove_hidden(GSimpleAction *action, GVariant *name, void *self)
{
    set_hidden(self, g_variant_get_bytestring(name), false);
}

static void remove_wrapper(GSimpleAction *action, GVariant *name, void *self)
{
    set_wrapper(self, g_variant_get_bytestring(name), false);
}

static void show_interpreter(GSimpleAction *action, GVariant *state, void *data)
{
    HtWindow *self = data;
    self->attribution.interpreter_frames = g_variant_get_boolean(state);
    g_simple_action_set_state(action, state);
    ht_window_reload(self);
}

static void add_chip(HtWindow *self, const char *title, const char *value, const char *action,
                     GVariant *target)
{
    g_autofree char *shown = ht_text_fit(value, CHIP_WIDTH);
    g_autofree char *text = g_strconcat(title, ": ", shown, NULL);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
    gtk_box_append(GTK_BOX(box), gtk_label_new(text));
    gtk_box_append(GTK_BOX(box), gtk_image_new_from_icon_name("window-close-symbolic"));
    GtkWidget *chip = g_object_new(GTK_TYPE_BUTTON, "child", box, "tooltip-text", "Remove",
                                   "action-target", target, "action-name", action, NULL);
    gtk_widget_add_css_class(chip, "chip");
    gtk_box_append(self->chips, chip);
}

static void show_search(HtWindow *self, const char *search)
{
    g_autofree char *typed = g_strstrip(g_strdup(gtk_editable_get_text(self->search)));
    g_autofree char *valid = g_utf8_make_valid(search ?: "", -1);
    if (g_str_equal(typed, valid))
        return;
    gtk_search_bar_set_search_mode(self->search_bar, search != NULL);
    gtk_editable_set_text(self->search, valid);
}

void ht_window_show_filters(HtWindow *self, HtChanges changes)
{
    /* Closing the search changes the session, so the view must be held. */
    g_autoptr(HtView) view = ht_view_ref(ht_session_view(self->session));
    const HtSelection *filters = &view->chosen.selection;
    for (GtkWidget *chip; (chip = gtk_widget_get_first_child(GTK_WIDGET(self->chips)));)
        gtk_box_remove(self->chips, chip);
    for (uint32_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *text = field_text(&fields[i], filters);
        if (text)
            add_chip(self, fields[i].title, text, "win.remove-filter", g_variant_new_uint32(i));
    }
    for (const char *const *name = filters->hidden; name && *name; name++)
        add_chip(self, "Hidden", *name, "win.remove-hidden", g_variant_new_bytestring(*name));
    for (char **name = view->chosen.document->attribution.wrappers; name && *name; name++)
        add_chip(self, "Wrapper", *name, "win.remove-wrapper", g_variant_new_bytestring(*name));
    gtk_widget_set_visible(self->chip_bar,
                           gtk_widget_get_first_child(GTK_WIDGET(self->chips)) != NULL);
    if (changes & HT_CHANGE_FILTER)
        show_search(self, filters->search);
}

/* The form is a grid with a row for each field, and one for a problem. */
static GtkWidget *form_row(HtWindow *self, size_t row)
{
    GtkPopover *popover = gtk_menu_button_get_popover(self->filter_button);
    return gtk_grid_get_child_at(GTK_GRID(gtk_popover_get_child(popover)), 1, (int)row);
}

static void show_problem(HtWindow *self, const char *message)
{
    g_autofree char *text = message ? ht_label_sentence(message) : NULL;
    ht_set_optional_text(GTK_LABEL(form_row(self, G_N_ELEMENTS(fields))), text);
}

static void fill_form(HtWindow *self)
{
    HtSelection filters = current_filters(self);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *text = field_text(&fields[i], &filters);
        g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
        gtk_editable_set_text(GTK_EDITABLE(form_row(self, i)), valid);
    }
    show_problem(self, NULL);
}

static void apply_form(HtWindow *self)
{
    HtSelection filters = current_filters(self);
    g_auto(GStrv) texts = g_new0(char *, G_N_ELEMENTS(fields) + 1);
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && !error; i++) {
        texts[i] = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(form_row(self, i)))));
        set_field(&fields[i], &filters, texts[i], &error);
    }
    if (error || (filters.size_below && filters.min_size >= filters.size_below)) {
        show_problem(self, error ? error->message : "the least size is above the greatest");
        return;
    }
    gtk_menu_button_popdown(self->filter_button);
    ht_session_set_filters(self->session, &filters);
}

static GtkWidget *make_form(HtWindow *self)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, NULL);
    int row = 0;
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++, row++) {
        GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", field->example,
                                        "width-chars", 26, NULL);
        ht_set_accessible_label(entry, field->title);
        g_signal_connect_swapped(entry, "activate", G_CALLBACK(apply_form), self);
        gtk_grid_attach(grid,
                        g_object_new(GTK_TYPE_LABEL, "label", field->title, "xalign", 1.f, NULL), 0,
                        row, 1, 1);
        gtk_grid_attach(grid, entry, 1, row, 1, 1);
    }
    GtkWidget *problem =
        g_object_new(GTK_TYPE_LABEL, "wrap", true, "max-width-chars", 26, "xalign", 0.f, NULL);
    gtk_widget_add_css_class(problem, "error");
    gtk_grid_attach(grid, problem, 1, row++, 1, 1);
    GtkWidget *apply =
        g_object_new(GTK_TYPE_BUTTON, "label", "Apply", "halign", GTK_ALIGN_END, NULL);
    gtk_widget_add_css_class(apply, "suggested-action");
    g_signal_connect_swapped(apply, "clicked", G_CALLBACK(apply_form), self);
    gtk_grid_attach(grid, apply, 1, row, 1, 1);
    return GTK_WIDGET(grid);
}

void ht_window_init_filters(HtWindow *self)
{
    static const GActionEntry entries[] = {
        {"remove-filter", remove_field, "u"},
        {"remove-hidden", remove_hidden, "ay"},
        {"remove-wrapper", remove_wrapper, "ay"},
        {"interpreter-frames", .state = "false", .change_state = show_interpreter},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    GtkWidget *popover = g_object_new(GTK_TYPE_POPOVER, "child", make_form(self), NULL);
    g_signal_connect_swapped(popover, "show", G_CALLBACK(fill_form), self);
    gtk_menu_button_set_popover(self->filter_button, popover);
}
