/* The heap, the mappings and RSS side by side, and what the gap between them may be. */
#include "cli/commands/report/report.h"

#include "cli/terminal/sparkline.h"
#include "profile/analysis/mappings.h"
#include "profile/base/units.h"
#include "profile/present/footprint.h"

enum {
    HEAP,
    MAPPED,
    ANONYMOUS,
    FILE_BACKED,
    CURVES,
    FIGURE_WIDTH = 7,
};

static const char *const labels[CURVES] = {"heap", "mapped", "RSS anon", "RSS file"};

static void add_json(const HtReport *report, const char *name, const HtFootprint *footprint)
{
    JsonBuilder *json = report->json;
    ht_json_begin_object(json, name);
    ht_json_set_number(json, "time_us", (int64_t)footprint->time);
    ht_json_set_number(json, "heap", (int64_t)footprint->heap);
    ht_json_set_number_if(json, "mapped", ht_recording_knows(report->recording, HT_COST_MAPPED),
                          (int64_t)footprint->mapped);
    ht_json_set_number(json, "anonymous", (int64_t)footprint->anonymous);
    ht_json_set_number(json, "file_backed", (int64_t)footprint->file_backed);
    ht_json_set_number(json, "gap", (int64_t)footprint->gap);
    json_builder_end_object(json);
}

static uint64_t highest_of(const uint64_t *levels, size_t count)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, levels[i]);
    return highest;
}

static void print_curves(const HtReport *report, const HtHeapTimeline *timeline, uint64_t from,
                         uint64_t to, bool with_rss)
{
    size_t count = MIN(report->width - HT_CHART_LABEL_WIDTH - FIGURE_WIDTH - 4, HT_CHART_COLUMNS);
    uint64_t levels[CURVES][HT_CHART_COLUMNS] = {0};
    HtInterval parts[HT_CHART_COLUMNS];
    ht_heap_timeline_reduce(timeline, from, to, parts, count);
    for (size_t i = 0; i < count; i++)
        levels[HEAP][i] = parts[i].heap_max;
    ht_mappings_reduce(report->recording, from, to, levels[MAPPED], count);
    ht_residents_reduce(timeline, from, to, levels[ANONYMOUS], levels[FILE_BACKED], count);

    uint64_t highest[CURVES];
    for (int curve = 0; curve < CURVES; curve++)
        highest[curve] = highest_of(levels[curve], count);
    const HtColours *colours = report->colours;
    ht_print_heading("Memory", "over time and on one scale, with the highest of each");
    for (int curve = 0; curve < (with_rss ? CURVES : ANONYMOUS); curve++) {
        if (curve == MAPPED && !ht_recording_knows(report->recording, HT_COST_MAPPED))
            continue;
        g_autofree char *strip =
            ht_sparkline_from_zero(levels[curve], count, highest_of(highest, CURVES));
        printf("%*s %s│%s%s%s%s %s%*s%s\n", HT_CHART_LABEL_WIDTH, labels[curve], colours->dim,
               colours->reset, colours->blue, strip, colours->reset, colours->bold, FIGURE_WIDTH,
               ht_format_size(highest[curve]).text, colours->reset);
    }
}

bool ht_report_memory(const HtReport *report, GError **error)
{
    const HtRecording *recording = report->recording;
    const HtCosts *costs = report->costs;
    /* RSS is known only of all processes together. */
    if (ht_selection_has_filter(report->selection) || costs->instant)
        return true;
    g_autoptr(HtHeapTimeline) timeline = ht_heap_timeline_read(recording, NULL, error);
    if (!timeline)
        return false;
    HtFootprint footprint =
        ht_footprint_find_gap(recording, timeline, costs->from_time, costs->to_time);
    g_autofree char *explanation = ht_footprint_explain(recording, &footprint);
    if (report->json && footprint.known) {
        HtFootprint highest =
            ht_footprint_find(recording, timeline, costs->from_time, costs->to_time);
        add_json(report, "at_peak_rss", &highest);
        add_json(report, "at_widest_gap", &footprint);
    }
    if (report->json || (!explanation && !ht_recording_knows(recording, HT_COST_MAPPED)))
        return true;
    print_curves(report, timeline, costs->from_time, costs->to_time, footprint.known);
    if (explanation)
        ht_report_paragraph(report, "", explanation);
    return true;
}
