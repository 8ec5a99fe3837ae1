/* The gains of which the recording cannot tell whether they will go on. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/analysis/names.h"
#include "profile/base/units.h"
#include "profile/present/frames.h"
#include "profile/present/overview.h"
#include "profile/present/possible_growth.h"

enum {
    LISTED_DOUBTS = 10,
    VALUE_WIDTH = 7,
    INDENT = 2 + VALUE_WIDTH + 2,
};

static const char *const reasons[] = {
    [HT_DOUBT_LATE] = "late", [HT_DOUBT_TABLE] = "table", [HT_DOUBT_IDLE] = "idle"};

static void add_doubt(const HtReport *report, const HtGrowthDoubt *doubt)
{
    const HtRecording *recording = report->recording;
    const HtFrame *call = &recording->frames[ht_doubt_frame(recording, doubt)];
    JsonBuilder *json = report->json;
    json_builder_begin_object(json);
    ht_json_set_function(json, recording, doubt->function);
    ht_json_set_place(json, recording, call->file, call->line);
    ht_json_set_number(json, "value", (int64_t)doubt->bytes);
    ht_json_set_number(json, "from_us", (int64_t)doubt->from_time);
    ht_json_set_number(json, "to_us", (int64_t)doubt->to_time);
    ht_json_set_text(json, "reason", reasons[doubt->kind]);
    ht_report_add_stack(report, "stack", recording->origins[doubt->origin].stack,
                        ht_origin_site_cursor(recording, doubt->origin));
    json_builder_end_object(json);
}

/* `table` is Markdown's, or NULL. */
static void print_doubt(const HtReport *report, const HtGrowthDoubt *doubt, HtTextTable *table)
{
    const HtRecording *recording = report->recording;
    const char *name = ht_function_short_name(recording, doubt->function);
    HtFigure bytes = ht_format_size(doubt->bytes);
    g_autofree char *place = ht_frame_place(recording, ht_doubt_frame(recording, doubt));
    g_autofree char *reason = ht_doubt_reason(recording, doubt);
    g_autoptr(GArray) stack =
        ht_report_stack_lines(report, ht_origin_site_cursor(recording, doubt->origin));
    if (table) {
        g_autofree char *callers = ht_report_list_callers(report, stack);
        const char *cells[] = {bytes.text, name, place, reason, callers};
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
            ht_text_table_add(table, cells[i]);
        return;
    }
    const HtColours *colours = report->colours;
    g_autofree char *remark = g_strconcat(place, *place ? "  " : "", reason, NULL);
    printf("  %s%*s%s  ", colours->bold, VALUE_WIDTH, bytes.text, colours->reset);
    ht_report_print_named(report, INDENT, colours->cyan, name, remark);
    if (report->overview && !report->depth)
        ht_report_print_callers_in_a_row(report, INDENT, stack);
    else
        ht_report_print_callers(report, INDENT, stack);
}

bool ht_report_possible_growth(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const HtGrowth *growth = report->growth;
    uint32_t shown = report->overview && !report->top
                         ? ht_overview_doubt_count(growth)
                         : MIN(growth->doubt_count, report->top ?: LISTED_DOUBTS);
    if (report->json) {
        ht_json_begin_array(report->json, "possible_growth");
        for (uint32_t i = 0; i < shown; i++)
            add_doubt(report, &growth->doubts[i]);
        json_builder_end_array(report->json);
    } else if (shown) {
        g_autofree char *count = ht_describe_count(shown, growth->doubt_count, "site", "sites");
        ht_print_heading(HT_POSSIBLE_GROWTH_TITLE, HT_POSSIBLE_GROWTH_MEANING "; %s", count);
        g_autoptr(HtTextTable) table = report->markdown ? ht_text_table_new("", "rLllL") : NULL;
        if (table)
            ht_text_table_add_titles(
                table, (const char *[]){"gain", "site", "place", "doubt", "heaviest stack"});
        for (uint32_t i = 0; i < shown; i++)
            print_doubt(report, &growth->doubts[i], table);
    }
    return true;
}
