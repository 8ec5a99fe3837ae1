#include "gui/widgets/cycle_view.h"

enum {
    BOX_HEIGHT = 22,
    GAP = 12,
    STEP = BOX_HEIGHT + GAP,
    RETURN_WIDTH = 22, /* left of the boxes, for the way back */
    PADDING = 10,
    ARROW = 4,
};

struct _HtCycleView {
    GtkWidget parent;
    GStrv names;
    int count;
};

G_DEFINE_FINAL_TYPE(HtCycleView, ht_cycle_view, GTK_TYPE_WIDGET)

static unsigned selected_signal;

void ht_cycle_view_set(HtCycleView *self, const char *const *names)
{
    g_strfreev(self->names);
    self->names = g_strdupv((char **)names);
    self->count = (int)g_strv_length(self->names);
    g_autofree char *text = g_strjoinv(" → ", self->names);
    ht_set_accessible_label(self, text);
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, MAX(self->count, 1) * STEP - GAP);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* (`across`, `down`) is the direction, one unit long. */
static void add_arrow_head(cairo_t *cairo, double x, double y, int across, int down)
{
    cairo_line_to(cairo, x, y);
    cairo_move_to(cairo, x - ARROW * (across + down), y - ARROW * (down + across));
    cairo_line_to(cairo, x, y);
    cairo_line_to(cairo, x - ARROW * (across - down), y - ARROW * (down - across));
}

static void paint_arrows(HtCycleView *self, GtkSnapshot *snapshot)
{
    GtkWidget *widget = GTK_WIDGET(self);
    cairo_t *cairo = gtk_snapshot_append_cairo(
        snapshot, &GRAPHENE_RECT_INIT(0, 0, 3 * RETURN_WIDTH, gtk_widget_get_height(widget)));
    for (int i = 1; i < self->count; i++) {
        cairo_move_to(cairo, 2 * RETURN_WIDTH, i * STEP - GAP);
        add_arrow_head(cairo, 2 * RETURN_WIDTH, i * STEP - 1, 0, 1);
    }
    double top = BOX_HEIGHT / 2. - 5, bottom = (self->count - 1) * STEP + BOX_HEIGHT / 2. + 5;
    cairo_move_to(cairo, RETURN_WIDTH, bottom);
    cairo_arc(cairo, 7, bottom - 5, 5, G_PI / 2, G_PI);
    cairo_arc(cairo, 7, top + 5, 5, G_PI, 3 * G_PI / 2);
    add_arrow_head(cairo, RETURN_WIDTH - 1, top, 1, 0);
    GdkRGBA colour = ht_ink(widget, HT_INK_BAD, 1);
    gdk_cairo_set_source_rgba(cairo, &colour);
    cairo_set_line_width(cairo, 1.6);
    cairo_stroke(cairo);
    cairo_destroy(cairo);
}

static void snapshot_cycle(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HtCycleView *self = HT_CYCLE_VIEW(widget);
    int width = gtk_widget_get_width(widget) - RETURN_WIDTH;
    for (int i = 0; i < self->count; i++) {
        ht_paint_round_box(snapshot, GRAPHENE_RECT_INIT(RETURN_WIDTH, i * STEP, width, BOX_HEIGHT),
                           6, ht_ink(widget, HT_INK_BAD, 0.12f));
        g_autoptr(PangoLayout) layout = ht_small_layout(widget, self->names[i]);
        ht_layout_drop_scopes(layout, width - 2 * PADDING, 0);
        pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
        pango_layout_set_width(layout, MAX(width - 2 * PADDING, 1) * PANGO_SCALE);
        ht_paint_layout(snapshot, layout, RETURN_WIDTH + PADDING, i * STEP + BOX_HEIGHT / 2., 0,
                        ht_ink(widget, HT_INK_TEXT, 1));
    }
    if (self->count)
        paint_arrows(self, snapshot);
}

static void on_pressed(HtCycleView *self, int presses, double x, double y)
{
    if (y >= 0 && y < self->count * STEP)
        g_signal_emit(self, selected_signal, 0, (unsigned)y / STEP);
}

static void finalize(GObject *object)
{
    g_strfreev(HT_CYCLE_VIEW(object)->names);
    G_OBJECT_CLASS(ht_cycle_view_parent_class)->finalize(object);
}

static void ht_cycle_view_class_init(HtCycleViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WIDGET_CLASS(class)->snapshot = snapshot_cycle;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    selected_signal = ht_signal_new(HT_TYPE_CYCLE_VIEW, "selected", 1);
}

static void ht_cycle_view_init(HtCycleView *self)
{
    ht_add_controller(self, gtk_gesture_click_new(), "pressed", G_CALLBACK(on_pressed));
}
