/* The run, the selection and the totals. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/base/units.h"
#include "profile/costs/estimates.h"
#include "profile/present/run.h"
#include "profile/present/selection.h"
#include "profile/present/totals.h"
#include "profile/read/kept.h"
#include "profile/read/timeline.h"

static void print_line(const HtReport *report, const char *colour, const char *text)
{
    g_autofree char *safe = ht_text_printable(text);
    if (report->markdown)
        ht_markdown_paragraph(text);
    else
        printf("%s%s%s\n", colour, safe, *colour ? report->colours->reset : "");
}

static void print_run(const HtReport *report)
{
    const HtRecording *recording = report->recording;
    g_autofree char *command = ht_text_fit(recording->run.command, report->width);
    if (report->markdown)
        ht_markdown_title("Heap of", command);
    else
        print_line(report, report->colours->bold, command);

    g_autofree char *summary = ht_run_summary(recording);
    print_line(report, report->colours->dim, summary);
    g_auto(GStrv) notices = ht_run_notices(recording, report->costs);
    for (char **notice = notices; *notice; notice++)
        print_line(report, report->colours->yellow, *notice);
}

/* Or a child that lost what it had inherited would seem to have lost nothing. */
static void print_inherited(const HtReport *report)
{
    const HtRecording *recording = report->recording;
    if (!report->selection->process || !report->costs->values[HT_COST_LOST])
        return;
    uint32_t ancestor;
    uint64_t bytes = ht_lost_of_inherited(recording, report->selection, &ancestor);
    if (!bytes)
        return;
    g_autofree char *text =
        g_strdup_printf("Also lost: %s of inherited blocks, which count where they were "
                        "allocated; see --process %d",
                        ht_format_size(bytes).text, recording->processes[ancestor].pid);
    print_line(report, report->colours->yellow, text);
}

static void print_selection(const HtReport *report)
{
    g_autofree char *text =
        ht_selection_describe(report->recording, report->selection, report->costs);
    if (text)
        print_line(report, report->colours->cyan, text);
}

static void add_total(const HtReport *report, HtTextTable *table, HtCost cost, const char *indent)
{
    const HtCosts *costs = report->costs;
    bool survived = cost == HT_COST_UNFREED && ht_selection_is_range(report->selection);
    g_autofree char *label =
        g_strconcat(indent, survived ? "survived" : ht_costs_title(report->costs, cost), NULL);
    ht_text_table_add(table, label);
    if (!costs->values[cost]) {
        bool scannable = cost == HT_COST_LOST && costs->values[HT_COST_UNFREED];
        ht_text_table_add(table, scannable ? "not scanned" : "absent");
        return;
    }
    ht_text_table_add(table, ht_format_cost(cost, costs->totals[cost]).text);
    bool clean = costs->values[HT_COST_UNKNOWN] && !costs->totals[HT_COST_UNKNOWN] &&
                 report->recording->run.complete;
    ht_text_table_colour(table, cost != HT_COST_LOST  ? report->colours->bold
                                : costs->totals[cost] ? report->colours->red
                                : clean               ? report->colours->green
                                                      : report->colours->bold);
}

/* What became of the blocks stands on the right, or below on a narrow terminal. */
static void print_totals(const HtReport *report, uint64_t peak_rss)
{
    enum {
        SIDE_BY_SIDE_WIDTH = 80
    };
    const HtCosts *costs = report->costs;
    HtCost left[HT_COST_COUNT], right[HT_COST_COUNT] = {HT_COST_UNFREED};
    size_t left_count = 0, right_count = 1;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (cost == HT_COST_UNFREED || !ht_total_is_shown(costs, cost))
            continue;
        if (ht_cost_has_flag(cost, HT_FLAG_PART_OF_UNFREED))
            right[right_count++] = cost;
        else
            left[left_count++] = cost;
    }

    if (report->recording->run.sample_interval) { /* it has no parts, but an error to show */
        left[left_count++] = HT_COST_UNFREED;
        right_count = 0;
    }
    size_t beside = report->width >= SIDE_BY_SIDE_WIDTH && !report->markdown ? 0 : left_count;
    g_autoptr(HtTextTable) table = ht_text_table_new("  ", beside ? "lrdl" : "lrdllr");
    if (report->markdown)
        ht_text_table_add_titles(table, (const char *[]){"cost", "total", ""});
    for (size_t row = 0; row < MAX(left_count, beside + right_count); row++) {
        g_autofree char *remark =
            row < left_count ? ht_total_remark(report->recording, costs, left[row], peak_rss)
                             : NULL;
        if (remark) {
            add_total(report, table, left[row], "");
        } else if (beside) {
            add_total(report, table, right[row - beside], row > beside ? "  " : "");
        } else {
            ht_text_table_add(table, "");
            ht_text_table_add(table, "");
        }
        ht_text_table_add(table, remark ?: "");
        if (!beside && row < right_count) {
            add_total(report, table, right[row], row ? "    " : "  ");
        } else if (!beside) {
            ht_text_table_add(table, "");
            ht_text_table_add(table, "");
        }
    }
}

static void add_json(const HtReport *report, uint64_t peak_rss)
{
    JsonBuilder *json = report->json;
    const HtRun *run = &report->recording->run;
    const HtCosts *costs = report->costs;
    ht_json_set_number(json, "schema", 1);
    ht_json_set_bool(json, "complete", run->complete);
    ht_json_set_text(json, "problem", run->problem);
    ht_json_set_bool(json, "live", run->live);
    ht_json_set_text(json, "command", run->command);
    ht_json_set_text(json, "source", run->source_text);
    ht_json_set_number(json, "duration_us", (int64_t)run->duration);
    ht_json_set_number(json, "from_us", (int64_t)costs->from_time);
    ht_json_set_number(json, "to_us", (int64_t)costs->to_time);
    const HtKept *kept = ht_recording_kept(report->recording);
    ht_json_set_number_if(json, "events_from_us", !ht_kept_is_all(kept),
                          (int64_t)ht_kept_log_start(kept)->time);
    ht_json_set_number_if(json, "peak_us", costs->values[HT_COST_PEAK], (int64_t)costs->peak_time);
    ht_json_set_number_if(json, "peak_rss", peak_rss, (int64_t)peak_rss);
    if (costs->values[HT_COST_MAPPED])
        ht_json_set_number(json, "mapped_us", (int64_t)costs->mapped_time);
    const HtScan *snapshot = ht_recording_last_snapshot(report->recording);
    if (snapshot)
        ht_json_set_number(json, "snapshot_us", (int64_t)snapshot->time);
    const HtScan *unaccounted = ht_recording_most_unaccounted(report->recording, NULL);
    ht_json_set_number(json, "unaccounted", unaccounted ? (int64_t)unaccounted->unaccounted : 0);
    ht_json_set_text(json, "cost", ht_cost_kinds[report->cost].name);
    HtCosts all = *costs;
    all.values[report->cost] = ht_report_values(report, report->cost);
    all.totals[report->cost] = ht_report_total(report, report->cost);
    ht_json_set_totals(json, "totals", &all);
    ht_json_set_number_if(json, "sample_interval", run->sample_interval,
                          (int64_t)run->sample_interval);
    if (!run->sample_interval)
        return;
    ht_json_set_number(json, "dropped_samples", (int64_t)run->dropped_samples);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++)
        all.totals[cost] = all.values[cost] ? ht_estimate_error(report->recording, cost,
                                                                all.instant, all.values[cost], 0)
                                            : 0;
    ht_json_set_totals(json, "errors", &all);
}

bool ht_report_summary(const HtReport *report, GError **error)
{
    g_autoptr(HtHeapTimeline) timeline = ht_heap_timeline_read(report->recording, NULL, error);
    if (!timeline)
        return false;
    bool everything = !ht_selection_has_filter(report->selection) &&
                      !ht_selection_is_range(report->selection) && !report->costs->instant;
    uint64_t peak_rss = everything ? timeline->peak_rss : 0;
    if (report->json) {
        add_json(report, peak_rss);
        return true;
    }
    print_run(report);
    print_selection(report);
    print_inherited(report);
    putchar('\n');
    print_totals(report, peak_rss);
    return true;
}
