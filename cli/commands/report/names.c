/* Why frames have no names, and how to get them. */
#include "cli/commands/report/report.h"

#include "profile/present/generated_names.h"
#include "profile/present/missing_names.h"
#include "profile/present/unread_scripts.h"

bool ht_report_missing_names(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const uint64_t *values = ht_report_values(report, report->cost);
    g_autofree char *advice = values ? ht_missing_names_advice(report->recording, values) : NULL;
    if (advice) {
        ht_print_heading("Names", "missing from most of the top sites");
        ht_report_paragraph(report, "", advice);
    }
    const char *flags = values ? ht_generated_names_advice(report->recording, values) : NULL;
    if (flags) {
        ht_print_heading("Generated code", "many stacks have frames without names");
        ht_report_paragraph(report, "", flags);
    }
    return true;
}

bool ht_report_unread_scripts(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    g_autofree char *why = ht_unread_scripts_describe(report->recording);
    if (report->json) {
        ht_json_set_text(report->json, "no_script_frames", why);
    } else if (why) {
        ht_print_heading("Scripts", "have no frames");
        ht_report_paragraph(report, "", why);
    }
    return true;
}
