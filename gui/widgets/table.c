#include "gui/widgets/table_private.h"

/* A list makes widgets for about 200 rows at once, which is slow. So it is given a few at a time.
 */
enum {
    FIRST_ROWS = 24,
    ROWS_A_STEP = 12,
    ROWS_WITH_WIDGETS = 210,
};

G_DEFINE_FINAL_TYPE(HtTable, ht_table, ADW_TYPE_BIN)

static unsigned selected_signal, activated_signal, sorted_signal;

void ht_table_fill_cell(void *item, void *data, void *unused)
{
    HtColumnState *column = data;
    HtTable *self = column->table;
    unsigned position = gtk_list_item_get_position(item);
    bool shown = position < self->count && !column->hidden;
    HtCellContent content =
        shown ? ht_table_content(self, self->order[position], column) : (HtCellContent){0};
    ht_cell_set(HT_CELL(gtk_list_item_get_child(item)), &content);
}

static void expose_cell(void *item, void *column, void *unused)
{
    ht_cell_expose(HT_CELL(gtk_list_item_get_child(item)));
}

static void expose_cells(HtTable *self)
{
    g_hash_table_foreach(self->cells, expose_cell, NULL);
}

static uint32_t position_of(HtTable *self, uint32_t row)
{
    for (uint32_t position = 0; row != HT_NO_ROW && position < self->count; position++) {
        if (self->order[position] == row)
            return position;
    }
    return GTK_INVALID_LIST_POSITION;
}

static void scroll_to(HtTable *self, uint32_t position)
{
    GtkWidget *list = gtk_widget_get_last_child(GTK_WIDGET(self->view));
    gtk_widget_activate_action(list, "list.scroll-to-item", "u", position);
}

/* Returns whether rows are still to come. */
static bool add_row_widgets(HtTable *self, unsigned step)
{
    unsigned count = g_list_model_get_n_items(G_LIST_MODEL(self->model)) + step;
    count = count >= ROWS_WITH_WIDGETS ? self->count : MIN(count, self->count);
    uint32_t position = position_of(self, self->selected);
    self->updating = true;
    ht_row_count_set(self->model, count);
    gtk_single_selection_set_selected(self->selection,
                                      position < count ? position : GTK_INVALID_LIST_POSITION);
    self->updating = false;
    if (position < count && self->reveal_selected) {
        self->reveal_selected = false;
        scroll_to(self, position);
    }
    return count < self->count;
}

static gboolean add_more_row_widgets(void *data)
{
    HtTable *self = data;
    if (!add_row_widgets(self, ROWS_A_STEP))
        self->fill_source = 0;
    return self->fill_source != 0;
}

void ht_table_nest(HtTable *self)
{
    self->nested = true;
}

void ht_table_set_rows(HtTable *self, uint32_t count, HtCellFunc describe, void *data,
                       uint32_t selected)
{
    self->count = count;
    self->describe = describe;
    self->data = data;
    self->selected = selected;
    self->reveal_selected = !self->keep_place;
    self->keep_place = false;
    ht_table_sort_rows(self);
    g_hash_table_foreach(self->cells, ht_table_fill_cell, NULL);
    if (add_row_widgets(self, FIRST_ROWS) && !self->fill_source)
        self->fill_source = g_idle_add_full(G_PRIORITY_LOW, add_more_row_widgets, self, NULL);
}

void ht_table_keep_place(HtTable *self, bool keep)
{
    self->keep_place = keep;
}

void ht_table_forget(HtTable *self)
{
    self->count = 0;
    self->selected = HT_NO_ROW;
    g_hash_table_foreach(self->cells, ht_table_fill_cell, NULL);
}

uint32_t ht_table_get_selected(HtTable *self)
{
    return self->selected;
}

static void on_sorter_changed(HtTable *self)
{
    if (self->updating)
        return;
    ht_table_sort_rows(self);
    g_hash_table_foreach(self->cells, ht_table_fill_cell, NULL);
    add_row_widgets(self, 0);
    if (self->count)
        scroll_to(self, 0);
    if (self->sorted_by)
        g_signal_emit(self, sorted_signal, 0, self->sorted_by->index);
}

static void on_selected(HtTable *self)
{
    unsigned position = gtk_single_selection_get_selected(self->selection);
    if (self->updating || position >= self->count)
        return;
    self->selected = self->order[position];
    g_signal_emit(self, selected_signal, 0, self->selected);
}

static void on_activate(HtTable *self, unsigned position)
{
    g_signal_emit(self, activated_signal, 0, self->order[position]);
}

void ht_table_activate_first(HtTable *self)
{
    if (self->count)
        on_activate(self, 0);
}

void ht_table_act_as_menu(HtTable *self)
{
    gtk_column_view_set_single_click_activate(self->view, true);
}

static void dispose(GObject *object)
{
    HtTable *self = HT_TABLE(object);
    self->updating = true;
    self->count = self->column_count = 0;
    g_clear_handle_id(&self->fit_source, g_source_remove);
    g_clear_handle_id(&self->fill_source, g_source_remove);
    g_clear_object(&self->menu);
    G_OBJECT_CLASS(ht_table_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    HtTable *self = HT_TABLE(object);
    g_hash_table_unref(self->cells);
    g_free(self->columns);
    g_free(self->order);
    G_OBJECT_CLASS(ht_table_parent_class)->finalize(object);
}

static void ht_table_class_init(HtTableClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    selected_signal = ht_signal_new(HT_TYPE_TABLE, "selected", 1);
    activated_signal = ht_signal_new(HT_TYPE_TABLE, "activated", 1);
    sorted_signal = ht_signal_new(HT_TYPE_TABLE, "sorted", 1);
    ht_signal_new(HT_TYPE_TABLE, "expand", 2);
}

static void follow(HtTable *self, void *object, const char *signal, GCallback handler)
{
    g_signal_connect_object(object, signal, handler, self, G_CONNECT_SWAPPED);
}

static void ht_table_init(HtTable *self)
{
    self->cells = g_hash_table_new(NULL, NULL);
    self->selected = HT_NO_ROW;
    self->model = g_object_new(HT_TYPE_ROW_COUNT, NULL);
    self->selection = gtk_single_selection_new(G_LIST_MODEL(self->model));
    gtk_single_selection_set_autoselect(self->selection, false);
    gtk_single_selection_set_can_unselect(self->selection, true);
    self->view = GTK_COLUMN_VIEW(gtk_column_view_new(GTK_SELECTION_MODEL(self->selection)));
    gtk_column_view_set_reorderable(self->view, false);
    gtk_widget_add_css_class(GTK_WIDGET(self->view), "figures");
    GtkScrolledWindow *window = GTK_SCROLLED_WINDOW(gtk_scrolled_window_new());
    gtk_scrolled_window_set_child(window, GTK_WIDGET(self->view));
    gtk_widget_set_vexpand(GTK_WIDGET(window), true);
    self->left_out = g_object_new(GTK_TYPE_LABEL, "xalign", 0.f, "ellipsize", PANGO_ELLIPSIZE_END,
                                  "visible", false, "css-classes",
                                  (const char *[]){"caption", "left-out", "view", NULL}, NULL);
    GtkBox *box =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "vexpand", false, NULL);
    gtk_box_append(box, GTK_WIDGET(window));
    gtk_box_append(box, GTK_WIDGET(self->left_out));
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(box));
    follow(self, gtk_scrolled_window_get_hadjustment(window), "changed",
           G_CALLBACK(ht_table_fit_soon));

    GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment(window);
    follow(self, adjustment, "changed", G_CALLBACK(expose_cells));
    follow(self, adjustment, "value-changed", G_CALLBACK(expose_cells));
    follow(self, self->selection, "notify::selected", G_CALLBACK(on_selected));
    follow(self, self->view, "activate", G_CALLBACK(on_activate));
    follow(self, gtk_column_view_get_sorter(self->view), "changed", G_CALLBACK(on_sorter_changed));

    ht_table_init_input(self);
}
