/* The report for a job's summary or a comment. The verdict comes first, where a reader begins. */
#include "cli/commands/check/check.h"

#include "cli/terminal/markdown.h"
#include "cli/terminal/table.h"
#include "profile/base/units.h"
#include "profile/present/test_results.h"

/* A section for each kind of finding, so that a long one leaves room for the others. */
static void add_section(const HtCheckReport *report, const HtFindings *findings,
                        const HtFinding *first)
{
    const HtFindingType *type = &ht_finding_types[first->kind];
    g_autofree char *title =
        g_strconcat(type->title, first->is_warning ? " (a warning)" : "", NULL);
    ht_markdown_heading(title, type->meaning);
    const HtFinding *end = (const HtFinding *)findings->list->data + findings->list->len;
    for (const HtFinding *finding = first; finding < end; finding++) {
        if (finding->kind != first->kind)
            continue;
        ht_markdown_entry(finding->message);
        g_autofree char *details = ht_finding_details(report, finding, &ht_no_colours);
        fputs(details, stdout);
    }
}

static void add_findings(const HtCheckReport *report, const HtFindings *findings)
{
    bool added[HT_FINDING_KIND_COUNT] = {0};
    for (unsigned i = 0; i < findings->list->len; i++) {
        const HtFinding *finding = &g_array_index(findings->list, HtFinding, i);
        if (!added[finding->kind])
            add_section(report, findings, finding);
        added[finding->kind] = true;
    }
}

/* A leak names only a few of its tests, so all are listed here. */
static void add_tests(const HtCheckReport *report)
{
    const HtRecording *recording = report->recording;
    g_autoptr(GArray) results = ht_test_results(recording, report->verdict);
    g_autofree char *remark = ht_test_results_describe(results);
    if (!remark)
        return;
    ht_markdown_heading("Tests", remark);
    g_autoptr(HtTextTable) table = ht_text_table_new("", "Lr");
    ht_text_table_add_titles(table, (const char *[]){"test", "found"});
    for (uint32_t id = 1; id <= recording->test_count; id++) {
        const HtTestResult *result = &g_array_index(results, HtTestResult, id);
        if (!ht_test_result_is_notable(result))
            continue;
        g_autofree char *found = ht_test_result_describe(report->verdict, result);
        ht_text_table_add(table, recording->tests[id].name);
        ht_text_table_add(table, found);
    }
}

static void add_verdict(const HtCheckReport *report, uint32_t omitted)
{
    static const char *const titles[] = {
        "Leak check passed:", "Leak check failed:", "Leak check has no verdict:"};
    HtOutcome outcome = report->verdict->outcome;
    ht_markdown_title(outcome == HT_OUTCOME_CLEAN && report->program_status ? "The program failed:"
                                                                            : titles[outcome],
                      report->recording->run.command);
    g_autofree char *summary = ht_check_summary(report);
    ht_markdown_paragraph(summary);
    g_autofree char *more = g_strdup_printf("%s more not shown; --top sets how many are.",
                                            ht_format_count(omitted).text);
    if (omitted)
        ht_markdown_paragraph(more);
    HtCheckReport into_document = *report;
    into_document.stream = stdout;
    ht_check_print_unused_rules(&into_document);
}

void ht_check_write_markdown(const HtCheckReport *report)
{
    g_auto(HtFindings) findings = ht_check_findings(report);
    g_autoptr(HtMarkdown) document = ht_markdown_open();
    add_verdict(report, findings.omitted + findings.omitted_warnings);
    add_findings(report, &findings);
    add_tests(report);
    g_autofree char *deaths = ht_check_describe_deaths(report, &ht_no_colours);
    if (*deaths)
        ht_markdown_heading("Killed by a signal", NULL);
    fputs(deaths, stdout);
    /* A heading counts only at the start of a line. */
    if (report->follows_program)
        fputc('\n', report->stream);
    ht_markdown_write(document, report->stream);
}
