/* The table that splits a process's RSS at one scan. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/analysis/rss.h"
#include "profile/present/footprint.h"
#include "profile/present/rss.h"

static void add_json(const HtReport *report, const HtScan *scan)
{
    JsonBuilder *json = report->json;
    ht_json_begin_object(json, "rss");
    ht_json_set_number(json, "scan_us", (int64_t)scan->time);
    ht_json_set_text(json, "occasion", ht_scan_occasion_name(scan->occasion));
    ht_json_set_number(json, "process", scan->process);
    ht_json_set_text(json, "allocator", scan->allocator);
    ht_json_set_number(json, "total", (int64_t)ht_rss_total(scan->rss));
    ht_json_begin_object(json, "parts");
    for (HtRssPart part = 0; part < HT_RSS_PART_COUNT; part++)
        ht_json_set_number(json, ht_rss_part_name(part), (int64_t)scan->rss[part]);
    json_builder_end_object(json);
    json_builder_end_object(json);
}

static void print_table(const HtReport *report, const HtScan *scan)
{
    uint64_t total = ht_rss_total(scan->rss);
    g_autofree char *remark = ht_rss_describe(report->recording, report->selection, scan);
    ht_print_heading("RSS", "%s", remark);
    g_autoptr(HtTextTable) table = ht_text_table_new("  ", "rdrldL");
    for (HtRssPart part = 0; part < HT_RSS_PART_COUNT; part++) {
        ht_text_table_add(table, ht_format_size(scan->rss[part]).text);
        ht_text_table_colour(table, report->colours->bold);
        ht_text_table_add(table, ht_format_share((double)scan->rss[part], (double)total).text);
        ht_text_table_add(table, ht_rss_part_title(part));
        ht_text_table_add(table, ht_rss_part_remark(scan, part));
    }
}

bool ht_report_rss(const HtReport *report, GError **error)
{
    uint32_t id = report->costs->scans[report->cost];
    if (!id && !ht_rss_choose_by_gap(report->recording, report->selection, &id, NULL, error))
        return false;
    const HtScan *scan = &report->recording->scans[id];
    if (id && report->json)
        add_json(report, scan);
    else if (id &&
             (!report->overview || ht_gap_is_large(ht_rss_gap(scan), ht_rss_total(scan->rss))))
        print_table(report, scan);
    return true;
}
