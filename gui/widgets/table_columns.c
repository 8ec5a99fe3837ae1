#include "gui/widgets/table_private.h"

#include "profile/base/compare.h"

static void set_visible(HtColumnState *column, bool visible)
{
    if (gtk_column_view_column_get_visible(column->widget) == visible)
        return;
    gtk_column_view_column_set_visible(column->widget, visible);
    /* GTK 4.8 keeps room for a hidden column that has a fixed width. */
    gtk_column_view_column_set_fixed_width(column->widget, visible ? column->width : -1);
}

/* Scrolling sideways would cut figures, and hide the names or the column that sorts. So other
 * columns give way: curves first, and then from the right. */
static void fit_columns(void *data)
{
    HtTable *self = data;
    self->fit_source = 0;
    int width = gtk_widget_get_width(GTK_WIDGET(self)), excess = -width;
    g_autofree bool *shown = g_new(bool, self->column_count);
    for (unsigned i = 0; i < self->column_count; i++) {
        shown[i] = !self->columns[i].hidden;
        excess += shown[i] ? self->columns[i].width : 0;
    }
    for (int curves = 1; width && curves >= 0; curves--) {
        for (unsigned i = self->column_count; excess > 0 && i-- > 1;) {
            const HtColumnState *column = &self->columns[i];
            if (!shown[i] || column == self->sorted_by || (column->kind == HT_CELL_CURVE) != curves)
                continue;
            shown[i] = false;
            excess -= column->width;
        }
    }
    g_autoptr(GString) note = g_string_new(NULL);
    for (unsigned i = 0; i < self->column_count; i++) {
        HtColumnState *column = &self->columns[i];
        set_visible(column, shown[i]);
        if (!shown[i] && !column->hidden)
            g_string_append_printf(note, "%s%s", note->len ? ", " : "No room for ",
                                   gtk_column_view_column_get_title(column->widget));
    }
    ht_set_optional_text(self->left_out, note->str);
}

/* Widgets must not come and go while they are being laid out. */
void ht_table_fit_soon(HtTable *self)
{
    if (!self->fit_source && self->column_count)
        self->fit_source = g_idle_add_once(fit_columns, self);
}

typedef struct {
    int64_t number;
    const char *text;
    uint32_t row, followers;
} Key;

static int compare_keys(const void *a, const void *b)
{
    const Key *left = a, *right = b;
    if (left->number != right->number)
        return HT_COMPARE(right->number, left->number);
    int order = left->text && right->text ? g_ascii_strcasecmp(left->text, right->text) : 0;
    return order ?: HT_COMPARE(left->row, right->row);
}

/* GTK 4.8 does not tell which column sorts, or which way. So the view's sorter is given one pair to
 * compare: the column that it asks is the one, and the sign of its result is the direction. */
static int note_sorted_column(const void *a, const void *b, void *data)
{
    HtColumnState *column = data;
    column->table->sorted_by = column;
    return -1;
}

void ht_table_sort_rows(HtTable *self)
{
    self->sorted_by = NULL;
    bool reversed =
        gtk_sorter_compare(gtk_column_view_get_sorter(self->view), self, self->view) > 0;
    ht_table_fit_soon(self);
    g_autofree Key *keys = g_new(Key, self->count);
    uint32_t count = 0;
    for (uint32_t row = 0; row < self->count; row++) {
        if (count && self->nested && ht_table_content(self, row, self->columns).depth) {
            keys[count - 1].followers++;
            continue;
        }
        HtCellContent content =
            self->sorted_by ? ht_table_content(self, row, self->sorted_by) : (HtCellContent){0};
        keys[count++] = (Key){content.number, content.text, row};
    }
    if (self->sorted_by && count)
        qsort(keys, count, sizeof *keys, compare_keys);
    self->order = g_renew(uint32_t, self->order, self->count);
    for (uint32_t i = 0, position = 0; i < count; i++) {
        const Key *key = &keys[reversed ? count - 1 - i : i];
        for (uint32_t row = key->row; row <= key->row + key->followers; row++)
            self->order[position++] = row;
    }
}

void ht_table_sort_by(HtTable *self, unsigned column)
{
    if (self->sorted_by == &self->columns[column])
        return;
    self->updating = true;
    gtk_column_view_sort_by_column(self->view, NULL, GTK_SORT_ASCENDING);
    gtk_column_view_sort_by_column(self->view, self->columns[column].widget, GTK_SORT_ASCENDING);
    self->updating = false;
}

static void on_setup(HtColumnState *column, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(HT_TYPE_CELL, NULL));
}

static void on_bind(HtColumnState *column, GtkListItem *item)
{
    g_hash_table_insert(column->table->cells, item, column);
    ht_table_fill_cell(item, column, NULL);
}

static void on_unbind(HtColumnState *column, GtkListItem *item)
{
    g_hash_table_remove(column->table->cells, item);
}

void ht_table_set_columns(HtTable *self, const char *label, const HtTableColumn *columns,
                          unsigned count, bool sortable)
{
    ht_set_accessible_label(self->view, label);
    self->columns = g_new(HtColumnState, count);
    self->column_count = count;
    for (unsigned i = 0; i < count; i++) {
        HtColumnState *column = &self->columns[i];
        GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
        g_signal_connect_swapped(factory, "setup", G_CALLBACK(on_setup), column);
        g_signal_connect_swapped(factory, "bind", G_CALLBACK(on_bind), column);
        g_signal_connect_swapped(factory, "unbind", G_CALLBACK(on_unbind), column);
        g_autoptr(GtkColumnViewColumn) widget =
            gtk_column_view_column_new(columns[i].title, factory);
        *column = (HtColumnState){self, i, columns[i].kind, columns[i].width, widget};
        gtk_column_view_column_set_fixed_width(widget, columns[i].width);
        gtk_column_view_column_set_expand(widget, i == 0);
        gtk_column_view_column_set_resizable(widget, true);
        if (sortable && column->kind != HT_CELL_CURVE) {
            g_autoptr(GtkSorter) sorter =
                GTK_SORTER(gtk_custom_sorter_new(note_sorted_column, column, NULL));
            gtk_column_view_column_set_sorter(widget, sorter);
        }
        gtk_column_view_append_column(self->view, widget);
        /* Titles of figures go to the right, as the figures do; GTK has no call for it. */
        GtkWidget *header = gtk_widget_get_first_child(GTK_WIDGET(self->view));
        if (column->kind == HT_CELL_FIGURE || column->kind == HT_CELL_CHANGE)
            gtk_widget_set_direction(gtk_widget_get_first_child(gtk_widget_get_last_child(header)),
                                     GTK_TEXT_DIR_RTL);
    }
}

void ht_table_set_title(HtTable *self, unsigned column, const char *title)
{
    gtk_column_view_column_set_title(self->columns[column].widget, title);
}

void ht_table_show_column(HtTable *self, unsigned column, bool visible)
{
    if (self->columns[column].hidden != visible)
        return;
    /* The rows are about to change, and the old ones may lack this column. */
    self->count = 0;
    self->updating = true;
    ht_row_count_set(self->model, 0);
    if (self->sorted_by == &self->columns[column])
        gtk_column_view_sort_by_column(self->view, NULL, GTK_SORT_ASCENDING);
    self->updating = false;
    self->columns[column].hidden = !visible;
    set_visible(&self->columns[column], visible);
    ht_table_fit_soon(self);
}
