/* The cycles among the lost blocks. */
#include "cli/commands/report/report.h"

#include "profile/base/units.h"
#include "profile/leaks/cycle_kinds.h"
#include "profile/present/cycles.h"

enum {
    LISTED_CYCLES = 10,
    OVERVIEW_CYCLES = 3,
};

static void add_cycle(const HtReport *report, const HtCycleKind *cycle)
{
    JsonBuilder *json = report->json;
    json_builder_begin_object(json);
    ht_json_set_number(json, "count", (int64_t)cycle->count);
    ht_json_set_number(json, "value", (int64_t)cycle->amount.bytes);
    ht_json_set_number(json, "blocks", (int64_t)cycle->amount.blocks);
    ht_json_begin_array(json, "cycle");
    for (uint32_t i = 0; i < cycle->row->cycle_length; i++) {
        const HtLostSite *site = cycle->row->cycle[i].site;
        const HtFrame *frame = &report->recording->frames[site->frame];
        json_builder_begin_object(json);
        ht_json_set_function(json, report->recording, frame->function);
        ht_json_set_place(json, report->recording, frame->file, frame->line);
        ht_json_set_text(json, "type", site->type);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
}

static void print_cycle(const HtReport *report, const HtCycleKind *cycle)
{
    g_autofree char *members = ht_cycle_describe(report->recording, cycle->row);
    g_autofree char *text =
        g_strdup_printf("%s in %s cycle%s: %s", ht_format_size(cycle->amount.bytes).text,
                        ht_format_count(cycle->count).text, cycle->count == 1 ? "" : "s", members);
    ht_report_paragraph(report, "", text);
}

bool ht_report_cycles(const HtReport *report, GError **error)
{
    /* A cycle has no one size to filter by. */
    if (!report->costs->values[HT_COST_LOST] || ht_selection_has_sizes(report->selection))
        return true;
    g_autoptr(HtLeakList) list = NULL;
    HtLeakOptions options = {report->selection, .no_default_rules = true, .only_cycles = true};
    if (report->costs->totals[HT_COST_LOST] &&
        !(list = ht_leak_list_query(report->recording, &options, NULL, error)))
        return false;
    g_autoptr(GArray) cycles = ht_cycle_kinds_rank(list ?: &(HtLeakList){0});
    uint32_t most = report->overview && !report->json ? OVERVIEW_CYCLES : LISTED_CYCLES;
    uint32_t shown = MIN(cycles->len, report->top ?: most);
    if (report->json) {
        ht_json_begin_array(report->json, "cycles");
        for (uint32_t i = 0; i < shown; i++)
            add_cycle(report, &g_array_index(cycles, HtCycleKind, i));
        json_builder_end_array(report->json);
    } else if (shown) {
        g_autofree char *count = ht_describe_count(shown, cycles->len, "kind", "kinds");
        ht_print_heading("Cycles", "lost blocks that hold each other; %s", count);
        for (uint32_t i = 0; i < shown; i++)
            print_cycle(report, &g_array_index(cycles, HtCycleKind, i));
    }
    return true;
}
