#include "gui/widgets/table_private.h"

#include "gui/widgets/menu_request.h"

char *ht_table_selected_text(HtTable *self)
{
    if (self->selected >= self->count)
        return NULL;
    GString *text = g_string_new(NULL);
    for (const HtColumnState *column = self->columns; column < self->columns + self->column_count;
         column++) {
        if (column->kind == HT_CELL_CURVE || !gtk_column_view_column_get_visible(column->widget))
            continue;
        HtCellContent content = ht_table_content(self, self->selected, column);
        g_autofree char *cell = ht_cell_content_text(&content);
        g_string_append_printf(text, "%s%s", column->index ? "\t" : "", cell);
    }
    return g_string_free(text, false);
}

static void show_menu(HtTable *self, double x, double y)
{
    g_autofree char *text = ht_table_selected_text(self);
    if (!text)
        return;
    HtCellContent name = ht_table_content(self, self->selected, self->columns);
    ht_request_menu(
        &(HtMenuRequest){GTK_WIDGET(self), x, y, name.function, name.frame, text, self->menu});
}

static gboolean holds_cell(void *item, void *column, void *cell)
{
    if (gtk_list_item_get_child(item) != *(GtkWidget **)cell)
        return false;
    *(GtkListItem **)cell = item;
    return true;
}

static void focus_row_of(GtkWidget *cell)
{
    gtk_widget_grab_focus(gtk_widget_get_parent(gtk_widget_get_parent(cell)));
}

static void on_pressed(HtTable *self, int presses, double x, double y, GtkGesture *gesture)
{
    GtkWidget *cell = gtk_widget_pick(GTK_WIDGET(self), x, y, GTK_PICK_DEFAULT);
    void *item = cell;
    if (!HT_IS_CELL(cell) || !g_hash_table_find(self->cells, holds_cell, &item))
        return;
    unsigned position = gtk_list_item_get_position(item);
    double cell_x, cell_y;
    gtk_widget_translate_coordinates(GTK_WIDGET(self), cell, x, y, &cell_x, &cell_y);
    if (gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture)) ==
        GDK_BUTTON_SECONDARY) {
        gtk_single_selection_set_selected(self->selection, position);
        focus_row_of(cell);
        show_menu(self, x, y);
    } else if (ht_cell_has_expander_at(HT_CELL(cell), cell_x)) {
        uint32_t row = self->order[position];
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
        g_signal_emit_by_name(self, "expand", row,
                              ht_table_content(self, row, self->columns).branch ==
                                  HT_BRANCH_CLOSED);
    }
}

static gboolean is_selected(void *item, void *column, void *found)
{
    *(GtkListItem **)found = item;
    return gtk_list_item_get_selected(item);
}

static gboolean on_key(HtTable *self, unsigned key, unsigned code, GdkModifierType state)
{
    if (self->selected == HT_NO_ROW || state & GDK_ALT_MASK)
        return false;
    if (key == GDK_KEY_Menu) {
        show_menu(self, gtk_widget_get_width(GTK_WIDGET(self)) / 3., 30);
        return true;
    }
    if ((key != GDK_KEY_Left && key != GDK_KEY_Right) ||
        !ht_table_content(self, self->selected, self->columns).branch)
        return false;
    g_signal_emit_by_name(self, "expand", self->selected, key == GDK_KEY_Right);
    /* The selection may have moved to the parent, and the next key must act on that. */
    GtkListItem *item;
    if (g_hash_table_find(self->cells, is_selected, &item))
        focus_row_of(gtk_list_item_get_child(item));
    return true;
}

void ht_table_set_menu(HtTable *self, GMenuModel *menu)
{
    g_set_object(&self->menu, menu);
}

void ht_table_init_input(HtTable *self)
{
    GtkEventController *click =
        ht_add_controller(self, gtk_gesture_click_new(), "pressed", G_CALLBACK(on_pressed));
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    gtk_event_controller_set_propagation_phase(click, GTK_PHASE_CAPTURE);
    gtk_event_controller_set_propagation_phase(
        ht_add_controller(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key)),
        GTK_PHASE_CAPTURE);
}
