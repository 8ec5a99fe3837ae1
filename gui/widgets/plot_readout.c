#include "gui/widgets/plot_private.h"

#include "profile/base/text.h"
#include "profile/present/axis.h"
#include "profile/present/times.h"

enum {
    NAME_LETTERS = 32
};

static char *name_as_markup(const char *name)
{
    g_autofree char *text = ht_text_fit(ht_without_outer_scopes(name, NAME_LETTERS), NAME_LETTERS);
    return g_markup_escape_text(text, -1);
}

static void add_size(GString *text, const char *words, double bytes)
{
    g_string_append_printf(text, "%s <b>%s</b>", words, ht_format_size((uint64_t)bytes).text);
}

static void add_time(const HtPlot *plot, uint64_t time, GString *text)
{
    uint64_t step = ht_axis_step((double)(plot->to - plot->from) / plot->width);
    int64_t clock = ht_run_axis_start(&plot->data.recording->run);
    HtFigure elapsed = ht_axis_time_label(time, step, plot->to);
    if (clock)
        g_string_printf(
            text, "<b>%s</b>, %s after the start",
            ht_format_clock_time(clock + (int64_t)time, HT_CLOCK_DAY | HT_CLOCK_SECONDS).text,
            elapsed.text);
    else
        g_string_printf(text, "<b>%s</b>", elapsed.text);
}

static void add_heap(const HtPlot *plot, int column, double y, GString *text)
{
    const HtInterval *part = &plot->columns[column].part;
    HtFigure low = ht_format_size(part->heap_min), high = ht_format_size(part->heap_max);
    if (plot->data.filtered)
        add_size(text, "\nFiltered heap about", plot->columns[column].total);
    else if (g_str_equal(low.text, high.text))
        add_size(text, "\nHeap", part->heap_max);
    else
        g_string_append_printf(text, "\nHeap <b>%s</b> to <b>%s</b>", low.text, high.text);
    for (uint32_t band = 0; y <= plot->heap.base && band < plot->data.band_count; band++) {
        if (y < ht_area_y(&plot->heap, ht_plot_bands_top(plot, column, band + 1)))
            continue;
        g_autofree char *name = name_as_markup(plot->data.bands[band].name);
        g_string_append_printf(text, "\n%s", name);
        add_size(text, " about", ht_plot_band_level(plot, column, band));
        return;
    }
}

static void add_rss(const HtHeapTimeline *heap, uint64_t time, GString *text)
{
    size_t next = ht_residents_until(heap, time);
    if (next)
        add_size(text, "\nRSS", heap->residents[next - 1].rss);
    if (next && heap->residents[next - 1].file_backed >= 0)
        add_size(text, ", of which files", heap->residents[next - 1].file_backed);
}

static void add_scan(const HtRecording *recording, const HtScan *scan, GString *text)
{
    g_autofree char *name = name_as_markup(recording->processes[scan->process].run_name);
    g_string_append_printf(text, "\n%s of %s: <b>%s</b> reachable",
                           scan->final ? "Final scan" : "Scan", name,
                           ht_format_size(scan->reachable).text);
}

char *ht_plot_readout(const HtPlot *plot, double x, double y)
{
    const HtPlotData *data = &plot->data;
    const HtPlotColumn *column = &plot->columns[ht_plot_column(plot, x)];
    uint64_t time = ht_plot_time(plot, x);
    GString *text = g_string_new(NULL);
    add_time(plot, time, text);
    if (ht_plot_has_trace(data, HT_TRACE_OLD) && time <= data->old_duration)
        add_size(text, data->filtered ? "\nBefore: about" : "\nBefore: up to", column->old);
    if (time > data->recording->run.duration)
        return g_string_free(g_string_append(text, "\nThis run had ended"), false);
    add_heap(plot, ht_plot_column(plot, x), y, text);
    if (ht_plot_has_trace(data, HT_TRACE_MAPPED))
        add_size(text, "\nMapped", column->mapped);
    if (ht_plot_has_trace(data, HT_TRACE_RSS))
        add_rss(data->heap, column->part.time, text);
    if (plot->strips[HT_STRIP_RATE].base && data->rate &&
        !(data->filtered && time < data->log_start))
        g_string_append_printf(text, "\n<b>%s</b> allocations a second",
                               ht_format_count(ht_round_rate(column->rate)).text);
    if (data->cpu)
        g_string_append_printf(text, "\nCPU <b>%s</b> of a core",
                               ht_strip_figure(HT_STRIP_CPU, column->cores).text);
    const HtScan *scan = ht_plot_scan_at(plot, x);
    if (scan)
        add_scan(data->recording, scan, text);
    return g_string_free(text, false);
}

char *ht_plot_describe(const HtPlot *plot)
{
    const HtPlotData *data = &plot->data;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Heap: 0 to %s.", ht_format_size((uint64_t)plot->heap.highest).text);
    for (HtStrip strip = 0; strip < HT_STRIP_COUNT; strip++) {
        if (plot->strips[strip].base && (strip != HT_STRIP_RATE || data->rate))
            g_string_append_printf(text, " %s: 0 to %s.", ht_strip_name(plot, strip),
                                   ht_strip_figure(strip, plot->strips[strip].highest).text);
    }
    if (data->log_start)
        g_string_append_printf(text, " No single events before %s.",
                               ht_format_moment(&data->recording->run, data->log_start).text);
    return g_string_free(text, false);
}
