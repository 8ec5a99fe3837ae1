#include "gui/widgets/chart.h"

enum {
    NARROWEST_WINDOW = 1000, /* microseconds */
    DRAG_THRESHOLD = 4,      /* pixels, as are the next two */
    SNAP_DISTANCE = 4,
    READOUT_PADDING = 7,
    KEY_STEPS = 50, /* across the window */
};

#define ZOOM_PER_CLICK 1.3
#define ROOM_AROUND 1.1 /* a window is this much longer than what it zooms to */

struct _HtChart {
    GtkWidget parent;
    HtPlot plot;
    GskRenderNode *drawing; /* of the plot, until it or the size or style changes */
    HtPick pick;
    bool zoomed, hovering, dragging;
    double pointer_x, pointer_y, drag_x;
};

G_DEFINE_FINAL_TYPE(HtChart, ht_chart, GTK_TYPE_WIDGET)

static unsigned picked_signal, zoomed_signal;

static void redraw_plot(HtChart *self)
{
    g_clear_pointer(&self->drawing, gsk_render_node_unref);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void lay_out_plot(HtChart *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    if (!self->plot.data.heap)
        return;
    ht_plot_lay_out(&self->plot, gtk_widget_get_width(widget), gtk_widget_get_height(widget));
    g_autofree char *text = ht_plot_describe(&self->plot);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text,
                                   -1);
    redraw_plot(self);
}

static uint64_t duration(HtChart *self)
{
    return MAX(self->plot.data.duration, 1);
}

void ht_chart_set_data(HtChart *self, const HtPlotData *data)
{
    self->plot.data = *data;
    if (!self->zoomed || self->plot.to > duration(self)) {
        self->zoomed = false;
        self->plot.from = 0;
        self->plot.to = duration(self);
    }
    lay_out_plot(self);
}

void ht_chart_set_pick(HtChart *self, HtPick pick)
{
    if (!self->dragging)
        self->pick = pick;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

HtPick ht_chart_get_pick(HtChart *self)
{
    return self->pick;
}

bool ht_chart_get_window(HtChart *self, uint64_t *from, uint64_t *to)
{
    *from = self->plot.from;
    *to = self->plot.to;
    return self->zoomed;
}

static void set_window(HtChart *self, double start, double length)
{
    uint64_t whole = duration(self), span = (uint64_t)MIN(MAX(length, NARROWEST_WINDOW), whole);
    uint64_t from = (uint64_t)CLAMP(start, 0, whole - span);
    if (from == self->plot.from && from + span == self->plot.to)
        return;
    self->plot.from = from;
    self->plot.to = from + span;
    self->zoomed = span < whole;
    lay_out_plot(self);
    g_signal_emit(self, zoomed_signal, 0);
}

static double window_length(HtChart *self)
{
    return self->plot.to - self->plot.from;
}

static void zoom_about(HtChart *self, double time, double factor)
{
    factor = MAX(factor, NARROWEST_WINDOW / window_length(self));
    set_window(self, time - (time - self->plot.from) * factor, window_length(self) * factor);
}

void ht_chart_zoom_in(HtChart *self)
{
    double length = (self->pick.to - self->pick.from) * ROOM_AROUND;
    double middle = self->pick.kind ? (self->pick.from + self->pick.to) / 2.
                                    : (self->plot.from + self->plot.to) / 2.;
    if (self->pick.kind != HT_PICK_RANGE || length > window_length(self) * 0.9)
        length = window_length(self) / 2;
    set_window(self, middle - length / 2, length);
}

void ht_chart_zoom_to(HtChart *self, uint64_t from, uint64_t to)
{
    double length = MAX((to - from) * ROOM_AROUND, NARROWEST_WINDOW);
    set_window(self, (from + to - length) / 2, length);
}

void ht_chart_zoom_to_fit(HtChart *self)
{
    set_window(self, 0, duration(self));
}

static void paint_pick(HtChart *self, GtkSnapshot *snapshot)
{
    const HtPlot *plot = &self->plot;
    GtkWidget *widget = GTK_WIDGET(self);
    double left = plot->left, right = left + plot->width, top = plot->heap.top - 2;
    double height = plot->bottom - top;
    double edges[] = {round(ht_plot_x(plot, self->pick.from)),
                      round(ht_plot_x(plot, self->pick.to))};
    if (self->pick.kind == HT_PICK_RANGE) {
        double from = CLAMP(edges[0], left, right), to = CLAMP(edges[1], left, right);
        GdkRGBA faded = ht_ink(widget, HT_INK_BACKGROUND, 0.65f);
        ht_paint_box(snapshot, left, top, from - left, height, faded);
        ht_paint_box(snapshot, to, top, right - to, height, faded);
        ht_paint_box(snapshot, from, top, to - from, height, ht_ink(widget, HT_INK_ACCENT, 0.06f));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        if (edges[i] >= left && edges[i] <= right)
            ht_paint_box(snapshot, edges[i] - 1, top, 2, height, ht_ink(widget, HT_INK_ACCENT, 1));
    }
}

static void paint_readout(HtChart *self, GtkSnapshot *snapshot)
{
    const HtPlot *plot = &self->plot;
    GtkWidget *widget = GTK_WIDGET(self);
    double x = floor(self->pointer_x);
    if (x < plot->left || x > plot->left + plot->width)
        return;
    ht_paint_box(snapshot, x, plot->heap.top, 1, plot->bottom - plot->heap.top,
                 ht_ink(widget, HT_INK_TEXT, 0.5f));
    g_autofree char *lines = ht_plot_readout(plot, x, self->pointer_y);
    g_autofree char *markup = g_strconcat("<small>", lines, "</small>", NULL);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, NULL);
    pango_layout_set_markup(layout, markup, -1);
    int width, height;
    pango_layout_get_pixel_size(layout, &width, &height);
    graphene_rect_t box = GRAPHENE_RECT_INIT(
        x + 12,
        CLAMP(gtk_widget_get_height(widget) - height - 2 * READOUT_PADDING, 0, plot->heap.top),
        width + 2 * READOUT_PADDING, height + 2 * READOUT_PADDING);
    if (box.origin.x + box.size.width > gtk_widget_get_width(widget))
        box.origin.x = MAX(0, x - 12 - box.size.width);
    ht_paint_round_box(snapshot, box, 8, (GdkRGBA){0, 0, 0, 0.8f});
    ht_paint_layout(snapshot, layout, box.origin.x + READOUT_PADDING,
                    box.origin.y + box.size.height / 2, 0, (GdkRGBA){1, 1, 1, 1});
}

static void snapshot_chart(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HtChart *self = HT_CHART(widget);
    if (!self->plot.data.heap)
        return;
    if (!self->drawing) {
        GtkSnapshot *drawing = gtk_snapshot_new();
        ht_plot_draw(&self->plot, widget, drawing);
        self->drawing = gtk_snapshot_free_to_node(drawing);
    }
    gtk_snapshot_append_node(snapshot, self->drawing);
    if (self->pick.kind)
        paint_pick(self, snapshot);
    if (self->hovering)
        paint_readout(self, snapshot);
}

int ht_chart_draw_all(GtkWidget *chart, GtkSnapshot *snapshot)
{
    HtChart *self = HT_CHART(chart);
    ht_plot_draw(&self->plot, chart, snapshot);
    if (self->pick.kind)
        paint_pick(self, snapshot);
    return gtk_widget_get_height(chart);
}

static void on_motion(HtChart *self, double x, double y)
{
    self->hovering = true;
    self->pointer_x = x;
    self->pointer_y = y;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(HtChart *self)
{
    self->hovering = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static HtPick pick_between(uint64_t a, uint64_t b)
{
    return (HtPick){a == b ? HT_PICK_INSTANT : HT_PICK_RANGE, MIN(a, b), MAX(a, b)};
}

static void on_drag_begin(HtChart *self, double x)
{
    self->drag_x = x;
    gtk_widget_grab_focus(GTK_WIDGET(self));
}

static void on_drag_update(HtChart *self, double offset)
{
    if (!self->dragging && fabs(offset) < DRAG_THRESHOLD)
        return;
    self->dragging = true;
    self->pick = pick_between(ht_plot_time(&self->plot, self->drag_x),
                              ht_plot_time(&self->plot, self->drag_x + offset));
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_drag_end(HtChart *self, double offset)
{
    const HtPlotData *data = &self->plot.data;
    on_drag_update(self, offset);
    if (!self->dragging) {
        const HtScan *scan = ht_plot_scan_at(&self->plot, self->drag_x);
        uint64_t time = scan ? scan->time : ht_plot_time(&self->plot, self->drag_x);
        uint64_t peak_time = data->recording->run.peak_time;
        bool at_peak = !data->filtered && data->peak &&
                       fabs(ht_plot_x(&self->plot, peak_time) - self->drag_x) <= SNAP_DISTANCE;
        self->pick =
            at_peak ? (HtPick){HT_PICK_PEAK, peak_time, peak_time} : pick_between(time, time);
    }
    self->dragging = false;
    g_signal_emit(self, picked_signal, 0);
}

static gboolean on_scroll(HtChart *self, double across, double down, GtkEventController *scroll)
{
    if (gtk_event_controller_scroll_get_unit(GTK_EVENT_CONTROLLER_SCROLL(scroll)) ==
        GDK_SCROLL_UNIT_SURFACE) {
        across /= 20;
        down /= 20;
    }
    if (gtk_event_controller_get_current_event_state(scroll) & GDK_SHIFT_MASK ||
        fabs(across) > fabs(down))
        set_window(self, self->plot.from + (across + down) * window_length(self) / 10,
                   window_length(self));
    else
        zoom_about(self, ht_plot_time(&self->plot, self->pointer_x), pow(ZOOM_PER_CLICK, down));
    return true;
}

/* Moves the selection, or with `extend` only its end, and keeps that in sight. */
static void move_pick(HtChart *self, double step, bool extend)
{
    HtPick pick = self->pick.kind ? self->pick : pick_between(self->plot.from, self->plot.from);
    step = CLAMP(step, -(double)(extend ? pick.to : pick.from), (double)duration(self) - pick.to);
    uint64_t to = (uint64_t)(pick.to + step);
    self->pick = pick_between(extend ? pick.from : (uint64_t)(pick.from + step), to);
    if (to < self->plot.from || to > self->plot.to)
        set_window(self, to - window_length(self) / 2, window_length(self));
    g_signal_emit(self, picked_signal, 0);
}

static gboolean on_key(HtChart *self, unsigned key, unsigned code, GdkModifierType state)
{
    double step = ceil(window_length(self) / KEY_STEPS);
    if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK))
        return false;
    if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        move_pick(self, key == GDK_KEY_Left ? -step : step, state & GDK_SHIFT_MASK);
    else if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
        ht_chart_zoom_in(self);
    else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
        zoom_about(self, (self->plot.from + self->plot.to) / 2., 2);
    else
        return false;
    return true;
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    lay_out_plot(HT_CHART(widget));
}

static void css_changed(GtkWidget *widget, GtkCssStyleChange *change)
{
    GTK_WIDGET_CLASS(ht_chart_parent_class)->css_changed(widget, change);
    redraw_plot(HT_CHART(widget));
}

static void finalize(GObject *object)
{
    HtChart *self = HT_CHART(object);
    g_clear_pointer(&self->drawing, gsk_render_node_unref);
    ht_plot_clear(&self->plot);
    G_OBJECT_CLASS(ht_chart_parent_class)->finalize(object);
}

static void ht_chart_class_init(HtChartClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot_chart;
    widget_class->size_allocate = size_allocate;
    widget_class->css_changed = css_changed;
    gtk_widget_class_set_css_name(widget_class, "htchart");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    picked_signal = ht_signal_new(HT_TYPE_CHART, "picked", 0);
    zoomed_signal = ht_signal_new(HT_TYPE_CHART, "zoomed", 0);
}

static void ht_chart_init(HtChart *self)
{
    self->plot.to = 1;
    gtk_widget_set_focusable(GTK_WIDGET(self), true);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
    ht_set_accessible_label(self, "Heap over time");
    GtkEventController *motion =
        ht_add_controller(self, gtk_event_controller_motion_new(), "motion", G_CALLBACK(on_motion));
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    GtkEventController *drag =
        ht_add_controller(self, gtk_gesture_drag_new(), "drag-begin", G_CALLBACK(on_drag_begin));
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    ht_add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
                      "scroll", G_CALLBACK(on_scroll));
    ht_add_controller(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
}
