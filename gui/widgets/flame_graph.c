#include "gui/widgets/flame_graph.h"

#include "gui/widgets/menu_request.h"
#include "profile/base/bisect.h"
#include "profile/base/text.h"

enum {
    ROW_HEIGHT = 20,
    LEAST_LABELLED_WIDTH = 28,
    NARROW_LABEL_WIDTH = 130,
    STRIPE_SPACING = 3,
    NARROWEST_LETTER = 4,
    USUAL_LETTER = 6,
    OUTER_ROWS_IN_SIGHT = 3,
    TRUNK_ROWS_IN_SIGHT = 7,
    MOST_ROWS_IN_A_PICTURE = 500,
};

#define NO_BOX UINT32_MAX
#define TRUNK_WIDTH 0.9

struct _HtFlameGraph {
    GtkWidget parent;
    HtFlames flames;
    GskRenderNode *drawing;
    GtkWidget *scrollbar;
    GtkAdjustment *scroll;
    uint32_t hovered, cursor, match;
};

G_DEFINE_FINAL_TYPE(HtFlameGraph, ht_flame_graph, GTK_TYPE_WIDGET)

static unsigned activated_signal, back_signal;

static uint32_t row_count(HtFlameGraph *self)
{
    return self->flames.count ? self->flames.boxes[self->flames.count - 1].row + 1 : 0;
}

/* The first box that lies in a later row, or in `row` and ends after `x`. */
static uint32_t box_from(HtFlameGraph *self, uint32_t row, double x)
{
    const HtFlameBox *boxes = self->flames.boxes;
    return HT_BISECT(i, 0, self->flames.count,
                     boxes[i].row < row ||
                         (boxes[i].row == row && boxes[i].start + boxes[i].width <= x));
}

static uint32_t box_at(HtFlameGraph *self, uint32_t row, double x)
{
    uint32_t index = box_from(self, row, x);
    bool hit = index < self->flames.count && self->flames.boxes[index].row == row &&
               self->flames.boxes[index].start <= x;
    return hit ? index : NO_BOX;
}

static int graph_width(HtFlameGraph *self)
{
    int bar = gtk_widget_get_child_visible(self->scrollbar)
                  ? gtk_widget_get_allocated_width(self->scrollbar)
                  : 0;
    return MAX(gtk_widget_get_width(GTK_WIDGET(self)) - bar, 1);
}

static double offset(HtFlameGraph *self)
{
    return round(gtk_adjustment_get_value(self->scroll));
}

static uint32_t box_under(HtFlameGraph *self, double x, double y)
{
    return box_at(self, (uint32_t)(MAX(y + offset(self), 0) / ROW_HEIGHT), x / graph_width(self));
}

/* With a gap to the next box, where there is room for one. */
static graphene_rect_t bounds_of(HtFlameGraph *self, const HtFlameBox *box, double top)
{
    int width = graph_width(self);
    double left = round(box->start * width), span = round((box->start + box->width) * width) - left;
    return GRAPHENE_RECT_INIT(left, box->row * (double)ROW_HEIGHT - top, span - (span > 2),
                              ROW_HEIGHT - 1);
}

static bool is_faded(const HtFlameBox *box)
{
    return box->state != HT_FLAME_PLAIN && box->state != HT_FLAME_MATCH;
}

GdkRGBA ht_flame_graph_colour(HtFlameGraph *self, const HtFlameBox *box)
{
    enum {
        BLUE = 0,
        RED = 5
    };
    GdkRGBA background = ht_ink(GTK_WIDGET(self), HT_INK_BACKGROUND, 1);
    GdkRGBA colour = ht_palette_colour(box->colour);
    if (self->flames.by_change)
        colour = ht_colour_mix(ht_colour_mix(ht_palette_colour(HT_PALETTE_SIZE), background, 0.5f),
                               ht_palette_colour(box->change > 0 ? RED : BLUE),
                               sqrtf(fabsf(box->change)));
    else if (box->state == HT_FLAME_MATCH)
        colour = ht_match_colour();
    else if (box->state == HT_FLAME_NO_MATCH)
        colour = ht_palette_colour(HT_PALETTE_SIZE);
    else
        colour = ht_colour_mix(colour, background, 0.2f + g_str_hash(box->name) % 5 * 0.05f);
    return is_faded(box) ? ht_colour_mix(colour, background, 0.7f) : colour;
}

/* Stripes stand for many narrow boxes. They leave room for the label. */
static void draw_stripes(GtkWidget *widget, GtkSnapshot *snapshot, graphene_rect_t bounds, int from)
{
    GdkRGBA ink = ht_ink(widget, HT_INK_TEXT, 0.25f);
    for (int x = from; x < bounds.size.width; x += STRIPE_SPACING)
        ht_paint_box(snapshot, bounds.origin.x + x, bounds.origin.y, 1, bounds.size.height, ink);
}

static void draw_rows(HtFlameGraph *self, GtkSnapshot *snapshot, double top, double height)
{
    GtkWidget *widget = GTK_WIDGET(self);
    g_autoptr(PangoLayout) layout = ht_small_layout(widget, NULL);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    GdkRGBA ink = ht_ink(widget, HT_INK_TEXT, 1), faint_ink = ht_ink(widget, HT_INK_TEXT, 0.6f);
    uint32_t first = box_from(self, (uint32_t)(top / ROW_HEIGHT), -1);
    uint32_t end = box_from(self, (uint32_t)((top + height) / ROW_HEIGHT) + 1, -1);
    for (const HtFlameBox *box = self->flames.boxes + first; box < self->flames.boxes + end;
         box++) {
        graphene_rect_t bounds = bounds_of(self, box, top);
        if (bounds.size.width < 1)
            continue;
        GdkRGBA colour = ht_flame_graph_colour(self, box);
        gtk_snapshot_append_color(snapshot, &colour, &bounds);
        bool narrow = box->state == HT_FLAME_NARROW;
        int least = narrow ? NARROW_LABEL_WIDTH : LEAST_LABELLED_WIDTH;
        if (narrow)
            draw_stripes(widget, snapshot, bounds, bounds.size.width < least ? 0 : least);
        if (bounds.size.width < least)
            continue;
        /* Pango would shape the whole of a name before it cut it. */
        g_autofree char *name = ht_text_printable(
            ht_without_outer_scopes(box->name, (size_t)bounds.size.width / USUAL_LETTER));
        long letters = MIN(g_utf8_strlen(name, -1), (long)bounds.size.width / NARROWEST_LETTER + 2);
        pango_layout_set_text(layout, name, (int)(g_utf8_offset_to_pointer(name, letters) - name));
        pango_layout_set_width(layout, ((int)bounds.size.width - 6) * PANGO_SCALE);
        ht_paint_layout(snapshot, layout, bounds.origin.x + 4,
                        bounds.origin.y + bounds.size.height / 2, 0,
                        is_faded(box) ? faint_ink : ink);
    }
}

int ht_flame_graph_draw_all(GtkWidget *graph, GtkSnapshot *snapshot)
{
    HtFlameGraph *self = HT_FLAME_GRAPH(graph);
    int height = (int)MIN(row_count(self), MOST_ROWS_IN_A_PICTURE) * ROW_HEIGHT;
    draw_rows(self, snapshot, 0, height - 1);
    return height;
}

static void outline(HtFlameGraph *self, GtkSnapshot *snapshot, uint32_t box, float width)
{
    if (box >= self->flames.count)
        return;
    graphene_rect_t bounds = bounds_of(self, &self->flames.boxes[box], offset(self));
    bounds.size.width = MAX(bounds.size.width, 2 * width);
    ht_paint_outline(snapshot, bounds, 0, width, ht_ink(GTK_WIDGET(self), HT_INK_TEXT, 0.9f));
}

static void snapshot_graph(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HtFlameGraph *self = HT_FLAME_GRAPH(widget);
    if (!self->drawing) {
        GtkSnapshot *drawing = gtk_snapshot_new();
        draw_rows(self, drawing, offset(self), gtk_widget_get_height(widget));
        self->drawing = gtk_snapshot_free_to_node(drawing);
    }
    if (self->drawing)
        gtk_snapshot_append_node(snapshot, self->drawing);
    outline(self, snapshot, self->hovered, 1);
    outline(self, snapshot, self->match, 2);
    if (gtk_widget_has_visible_focus(widget))
        outline(self, snapshot, self->cursor, 2);
    gtk_widget_snapshot_child(widget, self->scrollbar, snapshot);
}

static void redraw(HtFlameGraph *self)
{
    g_clear_pointer(&self->drawing, gsk_render_node_unref);
    self->hovered = NO_BOX;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void set_scroll(HtFlameGraph *self, double value, int height)
{
    gtk_adjustment_configure(self->scroll, value, 0, MAX((int)row_count(self) * ROW_HEIGHT, height),
                             ROW_HEIGHT, height * 0.9, height);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    HtFlameGraph *self = HT_FLAME_GRAPH(widget);
    set_scroll(self, offset(self), height);
    int bar;
    gtk_widget_set_child_visible(self->scrollbar, (int)row_count(self) * ROW_HEIGHT > height);
    gtk_widget_measure(self->scrollbar, GTK_ORIENTATION_HORIZONTAL, -1, &bar, NULL, NULL, NULL);
    gtk_widget_size_allocate(self->scrollbar, &(GtkAllocation){width - bar, 0, bar, height}, -1);
    redraw(self);
}

static void move_cursor(HtFlameGraph *self, uint32_t box)
{
    if (box >= self->flames.count)
        return;
    self->cursor = box;
    double top = self->flames.boxes[box].row * (double)ROW_HEIGHT;
    gtk_adjustment_clamp_page(self->scroll, top, top + ROW_HEIGHT);
    g_autofree char *text = self->flames.describe(self->flames.data, box);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text,
                                   -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* Deep programs begin with a long trunk of calls that tell nothing, which is scrolled past. */
static double first_offset(HtFlameGraph *self)
{
    uint32_t root = self->flames.root, fork = root;
    for (uint32_t box; (box = box_from(self, fork + 1, -1)) < self->flames.count; fork++) {
        if (self->flames.boxes[box].width < TRUNK_WIDTH)
            break;
    }
    return ROW_HEIGHT *
           (root ? (double)root - OUTER_ROWS_IN_SIGHT : (double)fork - TRUNK_ROWS_IN_SIGHT);
}

static bool has_label_in_top_row(HtFlameGraph *self)
{
    uint32_t row = (uint32_t)ceil(offset(self) / ROW_HEIGHT);
    for (uint32_t box = box_from(self, row, -1), end = box_from(self, row + 1, -1); box < end;
         box++) {
        if (self->flames.boxes[box].width * graph_width(self) >= LEAST_LABELLED_WIDTH)
            return true;
    }
    return false;
}

void ht_flame_graph_show_match(HtFlameGraph *self, uint32_t box)
{
    self->match = box;
    move_cursor(self, box);
}

void ht_flame_graph_set(HtFlameGraph *self, const HtFlames *flames)
{
    self->flames = *flames;
    double top =
        flames->same_root && has_label_in_top_row(self) ? offset(self) : first_offset(self);
    self->match = NO_BOX;
    self->cursor = 0;
    move_cursor(self, flames->root);
    set_scroll(self, top, gtk_widget_get_height(GTK_WIDGET(self)));
    gtk_widget_queue_allocate(GTK_WIDGET(self));
    redraw(self);
}

static void hover(HtFlameGraph *self, uint32_t box)
{
    if (box == self->hovered)
        return;
    self->hovered = box;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), box == NO_BOX ? NULL : "pointer");
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_motion(HtFlameGraph *self, double x, double y)
{
    hover(self, box_under(self, x, y));
}

static void on_leave(HtFlameGraph *self)
{
    hover(self, NO_BOX);
}

static void show_menu(HtFlameGraph *self, uint32_t index, double x, double y)
{
    const HtFlameBox *box = &self->flames.boxes[index];
    ht_request_menu(&(HtMenuRequest){GTK_WIDGET(self), x, y, box->function, box->frame});
}

static void on_released(HtFlameGraph *self, int presses, double x, double y,
                        GtkGestureSingle *click)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    uint32_t box = box_under(self, x, y);
    unsigned button = gtk_gesture_single_get_current_button(click);
    if (button == GDK_BUTTON_SECONDARY && box != NO_BOX)
        show_menu(self, box, x, y);
    else if (button != GDK_BUTTON_PRIMARY)
        g_signal_emit(self, back_signal, 0);
    else if (box != NO_BOX && presses == 1)
        g_signal_emit(self, activated_signal, 0, box);
}

static gboolean on_scroll(HtFlameGraph *self, double across, double down,
                          GtkEventControllerScroll *scroll)
{
    bool wheel = gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_WHEEL;
    gtk_adjustment_set_value(self->scroll, offset(self) + down * (wheel ? 3 * ROW_HEIGHT : 2));
    return true;
}

static gboolean on_key(HtFlameGraph *self, unsigned key, unsigned code, GdkModifierType state)
{
    if (!self->flames.count || state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return false;
    const HtFlameBox *boxes = self->flames.boxes, *box = &boxes[self->cursor];
    uint32_t beside = key == GDK_KEY_Left ? self->cursor - 1 : self->cursor + 1;
    if (key == GDK_KEY_Left || key == GDK_KEY_Right) {
        if (beside < self->flames.count && boxes[beside].row == box->row)
            move_cursor(self, beside);
    } else if (key == GDK_KEY_Up) {
        if (box->row)
            move_cursor(self, box_at(self, box->row - 1, box->start + box->width / 2));
    } else if (key == GDK_KEY_Down) {
        move_cursor(self, box_at(self, box->row + 1, box->start + 1e-5));
    } else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space) {
        g_signal_emit(self, activated_signal, 0, self->cursor);
    } else if (key == GDK_KEY_Menu) {
        show_menu(self, self->cursor, gtk_widget_get_width(GTK_WIDGET(self)) * box->start, 0);
    } else if (key == GDK_KEY_Home) {
        g_signal_emit(self, activated_signal, 0, 0);
    } else if (key == GDK_KEY_BackSpace) {
        g_signal_emit(self, back_signal, 0);
    } else {
        return false;
    }
    return true;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip)
{
    HtFlameGraph *self = HT_FLAME_GRAPH(widget);
    uint32_t box = keyboard ? self->cursor : box_under(self, x, y);
    if (box >= self->flames.count)
        return false;
    g_autofree char *text = self->flames.describe(self->flames.data, box);
    gtk_tooltip_set_text(tooltip, text);
    gtk_tooltip_set_tip_area(tooltip, &(GdkRectangle){x - 8, y - 8, 16, 16});
    return true;
}

static void css_changed(GtkWidget *widget, GtkCssStyleChange *change)
{
    GTK_WIDGET_CLASS(ht_flame_graph_parent_class)->css_changed(widget, change);
    redraw(HT_FLAME_GRAPH(widget));
}

static void dispose(GObject *object)
{
    HtFlameGraph *self = HT_FLAME_GRAPH(object);
    g_clear_pointer(&self->scrollbar, gtk_widget_unparent);
    g_clear_pointer(&self->drawing, gsk_render_node_unref);
    G_OBJECT_CLASS(ht_flame_graph_parent_class)->dispose(object);
}

static void ht_flame_graph_class_init(HtFlameGraphClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    widget_class->snapshot = snapshot_graph;
    widget_class->size_allocate = size_allocate;
    widget_class->query_tooltip = query_tooltip;
    widget_class->css_changed = css_changed;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    activated_signal = ht_signal_new(HT_TYPE_FLAME_GRAPH, "activated", 1);
    back_signal = ht_signal_new(HT_TYPE_FLAME_GRAPH, "back", 0);
}

static void ht_flame_graph_init(HtFlameGraph *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    self->scroll = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->scroll);
    gtk_widget_set_parent(self->scrollbar, widget);
    g_signal_connect_swapped(self->scroll, "value-changed", G_CALLBACK(redraw), self);
    gtk_widget_set_size_request(widget, 100, 3 * ROW_HEIGHT);
    gtk_widget_set_overflow(widget, GTK_OVERFLOW_HIDDEN);
    gtk_widget_set_focusable(widget, true);
    gtk_widget_set_has_tooltip(widget, true);
    ht_set_accessible_label(self, "Flame graph");
    GtkEventController *motion =
        ht_add_controller(self, gtk_event_controller_motion_new(), "motion", G_CALLBACK(on_motion));
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    GtkEventController *click =
        ht_add_controller(self, gtk_gesture_click_new(), "released", G_CALLBACK(on_released));
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    ht_add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL),
                      "scroll", G_CALLBACK(on_scroll));
    ht_add_controller(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
}
