#include "gui/widgets/plot_private.h"

#include "profile/base/text.h"
#include "profile/present/axis.h"
#include "profile/present/times.h"

enum {
    TICK_SPACING = 60,
    LEVEL_SPACING = 16, /* at least */
};

const char *ht_strip_name(const HtPlot *plot, HtStrip strip)
{
    if (strip == HT_STRIP_RSS)
        return !plot->data.heap->resident_count ? "Mapped and heap" : "RSS and heap";
    if (strip == HT_STRIP_RATE)
        return plot->data.rate ? "Allocations" : "Allocations: not known for a filter";
    return "CPU";
}

HtFigure ht_strip_figure(HtStrip strip, double value)
{
    uint64_t whole = ht_round_rate(strip == HT_STRIP_CPU ? value * 100 : value);
    if (strip == HT_STRIP_RSS)
        return ht_format_size(whole);
    HtFigure figure = strip == HT_STRIP_CPU ? ht_format_count(whole) : ht_brief_count(whole);
    g_strlcat(figure.text, strip == HT_STRIP_CPU ? "%" : "/s", sizeof figure.text);
    return figure;
}

static void draw_time_axis(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    GdkRGBA text = ht_ink(widget, HT_INK_TEXT, 0.65f);
    uint64_t step = ht_axis_time_step((double)(plot->to - plot->from) / plot->width * TICK_SPACING);
    int64_t clock = step >= HT_SECOND ? ht_run_axis_start(&plot->data.recording->run) : 0;
    for (uint64_t time = ht_axis_next_tick(plot->from, step, clock); time <= plot->to;
         time = ht_axis_next_tick(time + step / 2 + 1, step, clock)) {
        double x = floor(ht_plot_x(plot, time));
        ht_paint_box(snapshot, x, plot->bottom, 1, 4, ht_ink(widget, HT_INK_TEXT, 0.3f));
        if (x + TICK_SPACING / 2. <= gtk_widget_get_width(widget))
            ht_paint_small_text(snapshot, widget,
                                (clock ? ht_axis_clock_label(clock + (int64_t)time, step)
                                       : ht_axis_time_label(time, step, plot->to))
                                    .text,
                                x, plot->bottom + 12, 0.5, text);
    }
}

void ht_plot_draw_axes(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    GdkRGBA line = ht_ink(widget, HT_INK_TEXT, 0.1f), text = ht_ink(widget, HT_INK_TEXT, 0.65f);
    const HtPlotArea *heap = &plot->heap;
    int lines = CLAMP((heap->base - heap->top) / LEVEL_SPACING, 1, HT_PLOT_LEVEL_LINES);
    uint64_t step = ht_axis_step(heap->highest / MAX(lines, 2.5));
    for (uint64_t level = 0; level <= heap->highest; level += step) {
        double y = round(ht_area_y(heap, level));
        ht_paint_box(snapshot, plot->left, y, plot->width, 1, line);
        ht_paint_small_text(snapshot, widget, ht_axis_size_label(level).text, plot->left - 6,
                            y - (level ? 0 : 2), 1, text);
    }
    for (HtStrip strip = 0; strip < HT_STRIP_COUNT; strip++) {
        const HtPlotArea *area = &plot->strips[strip];
        if (!area->base)
            continue;
        ht_paint_box(snapshot, plot->left - 3, area->top, plot->width + 3, 1, line);
        ht_paint_box(snapshot, plot->left, area->base, plot->width, 1, line);
        if (strip != HT_STRIP_RATE || plot->data.rate)
            ht_paint_small_text(snapshot, widget, ht_strip_figure(strip, area->highest).text,
                                plot->left - 6, area->top + 3, 1, text);
    }
    draw_time_axis(plot, widget, snapshot);
}

/* Returns the span that the label took, so that the next can keep clear of it. */
static graphene_rect_t draw_flag(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot,
                                 uint64_t time, const char *text, GdkRGBA colour,
                                 const graphene_rect_t taken[2])
{
    double x = MIN(floor(ht_plot_x(plot, time)), plot->left + plot->width - 1);
    for (int y = plot->heap.top - 4; y < plot->heap.base; y += 5)
        ht_paint_box(snapshot, x, y, 1, MIN(3, plot->heap.base - y), colour);
    g_autoptr(PangoLayout) layout = ht_small_layout(widget, text);
    int width = ht_layout_width(layout);
    double start = MAX(plot->left, MIN(x - width / 2., plot->left + plot->width - width));
    graphene_rect_t span = GRAPHENE_RECT_INIT(start - 4, 0, width + 8, 1);
    if (graphene_rect_intersection(&span, &taken[0], NULL) ||
        graphene_rect_intersection(&span, &taken[1], NULL))
        return taken[1];
    ht_paint_layout(snapshot, layout, start, plot->heap.top - 12, 0, colour);
    return span;
}

static void draw_flags(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    const HtPlotData *data = &plot->data;
    const HtRecording *recording = data->recording;
    graphene_rect_t taken[2] = {0};
    if (!data->filtered && data->peak && recording->run.peak_time >= plot->from &&
        recording->run.peak_time <= plot->to) {
        g_autofree char *text = g_strconcat("Peak ", ht_format_size(data->peak).text, NULL);
        taken[0] = draw_flag(plot, widget, snapshot, recording->run.peak_time, text,
                             ht_ink(widget, HT_INK_TEXT, 1), taken);
    }
    double last_x = -G_MAXDOUBLE;
    for (const HtMark *mark = recording->marks; mark < recording->marks + recording->mark_count;
         mark++) {
        double x = ht_plot_x(plot, mark->time);
        if (mark->time < plot->from || mark->time > plot->to || fabs(x - last_x) < 4)
            continue;
        last_x = x;
        g_autofree char *text = ht_text_fit(mark->name, 24);
        taken[1] = draw_flag(plot, widget, snapshot, mark->time, text,
                             ht_ink(widget, HT_INK_ACCENT, 1), taken);
    }
}

static void draw_scans(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    const HtRecording *recording = plot->data.recording;
    HtColourKey key = ht_trace_key(widget, HT_TRACE_SCANS);
    g_autofree bool *taken = g_new0(bool, plot->width / HT_PLOT_SCAN_REACH + 1);
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        if (!ht_plot_shows_scan(plot, &recording->scans[id]))
            continue;
        int column = ht_plot_column(plot, ht_plot_x(plot, recording->scans[id].time));
        if (!taken[column / HT_PLOT_SCAN_REACH])
            ht_paint_key(snapshot, widget, &key, plot->left + column,
                         round(ht_area_y(&plot->heap, plot->columns[column].total)));
        taken[column / HT_PLOT_SCAN_REACH] = true;
    }
}

/* Text that stays legible over a curve. */
static void draw_tag(GtkWidget *widget, GtkSnapshot *snapshot, const char *text, double x, double y,
                     double room)
{
    g_autoptr(PangoLayout) layout = ht_small_layout(widget, text);
    int width = ht_layout_width(layout);
    if (width + 6 > room)
        return;
    ht_paint_box(snapshot, x, y - 6, width + 6, 13, ht_ink(widget, HT_INK_BACKGROUND, 0.6f));
    ht_paint_layout(snapshot, layout, x + 3, y, 0, ht_ink(widget, HT_INK_TEXT, 0.85f));
}

static void draw_time_without_events(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    const HtPlotData *data = &plot->data;
    if (data->log_start <= plot->from)
        return;
    double width = round(MIN(ht_plot_x(plot, data->log_start) - plot->left, plot->width));
    int top = plot->heap.top, height = plot->bottom - top;
    for (int x = (int)width - 1; x >= 0; x -= 6)
        ht_paint_box(snapshot, plot->left + x, top, 1, height,
                     ht_ink(widget, HT_INK_TEXT, x + 1 == width ? 0.7f : 0.12f));
    g_autofree char *text =
        g_strconcat("No single events before ",
                    ht_format_moment(&data->recording->run, data->log_start).text, NULL);
    draw_tag(widget, snapshot, text, plot->left, top + 8, plot->width);
}

void ht_plot_draw_labels(const HtPlot *plot, GtkWidget *widget, GtkSnapshot *snapshot)
{
    draw_time_without_events(plot, widget, snapshot);
    for (HtStrip strip = 0; strip < HT_STRIP_COUNT; strip++) {
        if (plot->strips[strip].base)
            draw_tag(widget, snapshot, ht_strip_name(plot, strip), plot->left,
                     plot->strips[strip].top + 7, plot->width);
    }
    draw_flags(plot, widget, snapshot);
    draw_scans(plot, widget, snapshot);
}
