/* The gains of which the recording cannot tell whether they will go on. */
#include "cli/commands/report/report.h"

#include "profile/base/units.h"
#include "profile/present/overview.h"

enum {
    LISTED_DOUBTS = 10
};

static void add_doubt(const HtReport *report, const HtGrowthDoubt *doubt)
{
    JsonBuilder *json = report->json;
    json_builder_begin_object(json);
    ht_json_set_function(json, report->recording, doubt->function);
    ht_json_set_number(json, "value", (int64_t)doubt->bytes);
    ht_json_set_number(json, "from_us", (int64_t)doubt->from_time);
    ht_json_set_number(json, "to_us", (int64_t)doubt->to_time);
    ht_json_set_text(json, "reason", doubt->cache ? "table" : "late");
    json_builder_end_object(json);
}

bool ht_report_possible_growth(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const HtGrowth *growth = report->growth;
    uint32_t most = report->overview ? HT_OVERVIEW_FINDINGS : LISTED_DOUBTS;
    uint32_t shown = MIN(growth->doubt_count, report->top ?: most);
    if (report->json) {
        ht_json_begin_array(report->json, "possible_growth");
        for (uint32_t i = 0; i < shown; i++)
            add_doubt(report, &growth->doubts[i]);
        json_builder_end_array(report->json);
    } else if (shown) {
        g_autofree char *count = ht_describe_count(shown, growth->doubt_count, "site", "sites");
        ht_print_heading("Possible growth", "only a longer run can tell; %s", count);
        for (uint32_t i = 0; i < shown; i++) {
            g_autofree char *text = ht_growth_doubt_describe(report->recording, &growth->doubts[i]);
            ht_report_paragraph(report, "", text);
        }
    }
    return true;
}
