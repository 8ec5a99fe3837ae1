/* The tree of holders, and the line that says who holds a site's blocks. */
#include "cli/commands/report/report.h"

#include "cli/common/holders.h"
#include "profile/base/units.h"
#include "profile/present/holders.h"

bool ht_report_holders(const HtReport *report, GError **error)
{
    const HtRecording *recording = report->recording;
    g_auto(HtHolderTree) tree = {0};
    if (!ht_holder_tree_query(&tree, recording, report->selection, NULL, NULL, error))
        return false;

    HtHolderView view = {tree.compares, report->threshold, report->top ?: HT_NO_LIMIT,
                         report->depth ?: HT_NO_LIMIT};
    if (report->json) {
        const HtScan *scan = &recording->scans[tree.choice.scan];
        ht_json_set_number(report->json, "scan_lost", (int64_t)tree.lost);
        ht_json_set_number(report->json, "scan_us", (int64_t)scan->time);
        if (tree.compares)
            ht_json_set_number(report->json, "old_scan_us", (int64_t)tree.old_time);
        ht_json_set_number(report->json, "scan_process", scan->process);
        ht_holders_add_json(report->json, tree.holders, &view);
        return true;
    }
    g_autofree char *remark = ht_holder_tree_describe(recording, &tree);
    ht_print_heading("Holders", "%s", remark);
    ht_holders_print(tree.holders, &view);
    if (tree.lost) {
        /* An inspection keeps only the sum of what is lost. */
        const HtProcess *process =
            &recording->processes[recording->scans[tree.choice.scan].process];
        const char *next = process->latest_scan ? " See --by lost."
                           : recording->run.live
                               ? " After 'heaptrack-c snapshot PID', see --by lost."
                               : "";
        g_autofree char *text = g_strdup_printf("Another %s had no holder then: it was lost.%s",
                                                ht_format_size(tree.lost).text, next);
        ht_report_paragraph(report, report->colours->red, text);
    }
    return true;
}

char *ht_report_held_by(const HtReport *report, HtCost cost, const HtSiteCost *site)
{
    const HtRecording *recording = report->recording;
    if ((cost != HT_COST_PEAK && cost != HT_COST_GROWTH) || !ht_recording_has_holders(recording))
        return NULL;
    const HtGrowingSite *growing =
        cost == HT_COST_GROWTH ? ht_growth_of_site(report->growth, site->function) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) roots =
        ht_roots_of_site(recording, ht_report_values(report, cost), site->function,
                         ht_origin_process(recording, site->origin),
                         growing ? growing->to_time : report->costs->peak_time, &error);
    if (error)
        ht_print_warning("%s", error->message);
    return roots && roots->len ? ht_describe_roots(recording, roots) : NULL;
}

void ht_report_suggest_inspecting(const HtReport *report)
{
    const HtRun *run = &report->recording->run;
    if (!run->imported_from && !ht_recording_has_holders(report->recording))
        ht_report_paragraph(
            report, report->colours->dim,
            run->sample_interval
                ? "To see what holds these blocks, record with --inspect in place of --sample."
            : run->attached
                ? "To see what holds these blocks, start the program under 'heaptrack-c --inspect'."
                : "To see what holds these blocks, record with --inspect.");
}
