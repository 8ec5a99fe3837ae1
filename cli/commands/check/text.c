/* The report for people. The verdict comes last, where the end of a log shows it. */
#include "cli/commands/check/check.h"

#include "profile/base/units.h"

G_GNUC_PRINTF(3, 4)
static void print_line(const HtCheckReport *report, const char *colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = ht_text_printable(text);
    fprintf(report->stream, "%s%s%s\n", colour, printable,
            *colour ? ht_terminal_colours(report->stream)->reset : "");
}

static void print_finding(const HtCheckReport *report, const HtFinding *finding, const char *label)
{
    const HtColours *colours = ht_terminal_colours(report->stream);
    bool gap = finding->kind == HT_FINDING_GAP;
    g_autofree char *details = ht_finding_details(report, finding, colours);
    fprintf(report->stream, "%s%s%s%s%s\n%s%s", colours->bold,
            gap || finding->is_warning ? colours->yellow : colours->red, label, finding->message,
            colours->reset, details, gap ? "" : "\n");
}

/* Prints the findings of the kinds from `first` to `last`. */
static void print_findings(const HtCheckReport *report, const HtFindings *findings,
                           HtFindingKind first, HtFindingKind last, const char *label)
{
    for (unsigned i = 0; i < findings->list->len; i++) {
        const HtFinding *finding = &g_array_index(findings->list, HtFinding, i);
        if (finding->kind >= first && finding->kind <= last)
            print_finding(report, finding, finding->is_warning ? "Warning: " : label);
    }
}

static void print_unused_rule(const HtCheckReport *report, const HtSuppressionRule *rule,
                              const char *end)
{
    const char *hint = ht_rule_hint(rule);
    print_line(report, ht_terminal_colours(report->stream)->dim, "Unused rule at %s:%u: %s%s%s%s%s",
               rule->file, rule->line, rule->name, hint ? " (" : "", hint ?: "", hint ? ")" : "",
               end);
}

/* Most rules of a library's file are for other programs, so all share one line. It names the first
 * that looks like a mistake. */
void ht_check_print_unused_rules(const HtCheckReport *report)
{
    const HtLeakList *leaks = report->verdict->leaks;
    uint32_t given = 0, unused = 0;
    const HtSuppressionRule *last = NULL, *suspect = NULL;
    for (const HtRuleUse *use = leaks->rules; use < leaks->rules + leaks->rule_count; use++) {
        given += use->rule->source == HT_RULE_GIVEN;
        if (use->used || use->rule->source != HT_RULE_GIVEN)
            continue;
        unused++;
        last = use->rule;
        suspect = suspect ?: ht_rule_hint(last) ? last : NULL;
        if (report->show_unused_rules)
            print_unused_rule(report, last, "");
    }
    if (!last || report->show_unused_rules)
        return;
    g_autofree char *count =
        g_strdup_printf("%s of %s rules are unused; --show-unused-rules lists them.",
                        ht_format_count(unused).text, ht_format_count(given).text);
    g_autofree char *after_suspect = g_strconcat(". ", count, NULL);
    if (unused == 1)
        print_unused_rule(report, last, "");
    else if (suspect)
        print_unused_rule(report, suspect, after_suspect);
    else
        print_line(report, ht_terminal_colours(report->stream)->dim, "%s", count);
}

static bool has_process_gap(const HtVerdict *verdict)
{
    for (unsigned i = 0; i < verdict->gaps->len; i++) {
        const HtGap *gap = &g_array_index(verdict->gaps, HtGap, i);
        if (gap->process && !gap->allowed)
            return true;
    }
    return false;
}

void ht_check_write_text(const HtCheckReport *report)
{
    const HtColours *colours = ht_terminal_colours(report->stream);
    g_auto(HtFindings) findings = ht_check_findings(report);
    print_findings(report, &findings, HT_FINDING_BAD_CALL, HT_FINDING_KIND_COUNT - 1, "Error: ");
    print_findings(report, &findings, 0, HT_FINDING_BUDGET - 1, "");
    print_findings(report, &findings, HT_FINDING_BUDGET, HT_FINDING_BUDGET, "Over budget: ");
    g_autofree char *deaths = ht_check_describe_deaths(report, colours);
    fputs(deaths, report->stream);
    ht_check_print_unused_rules(report);
    print_findings(report, &findings, HT_FINDING_GAP, HT_FINDING_GAP, "Cannot tell: ");
    if (has_process_gap(report->verdict))
        print_line(report, "", "--allow-unscanned lets such a process pass.");
    if (findings.omitted + findings.omitted_warnings)
        print_line(report, "", "%s more not shown; --top 0 lists all.",
                   ht_format_count(findings.omitted + findings.omitted_warnings).text);

    const char *const outcome_colours[] = {report->program_status ? "" : colours->green,
                                           colours->red, colours->yellow};
    g_autofree char *summary = ht_check_summary(report);
    print_line(report, outcome_colours[report->verdict->outcome], "%s", summary);
}
