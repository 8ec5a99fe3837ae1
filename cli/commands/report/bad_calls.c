/* The bad frees and the failed allocations of all the selected processes. */
#include "cli/commands/report/report.h"

#include "profile/present/bad_calls.h"
#include "profile/present/frames.h"

enum {
    OVERVIEW_CALLS = 3,
    INDENT = 4,
};

static void print_stack(const HtReport *report, const HtBadCallStack *stack)
{
    const HtRecording *recording = report->recording;
    g_autoptr(GArray) lines =
        ht_stack_lines(recording, ht_origin_site_cursor(recording, stack->origin));
    HtStackLine site = g_array_index(lines, HtStackLine, 0);
    g_autofree char *name = ht_stack_line_name(recording, site);
    g_autofree char *text = g_strconcat(stack->label, " in ", name, NULL);
    g_autofree char *place = ht_frame_place(recording, site.frame);
    printf("%*s", INDENT, "");
    ht_report_print_named(report, INDENT, "", text, place);
    ht_report_print_callers_in_a_row(report, INDENT + 2, lines);
}

static void print_row(const HtReport *report, const HtBadCallRow *row)
{
    const HtRecording *recording = report->recording;
    g_autofree char *message = ht_bad_call_message(recording, &row->call);
    g_autofree char *text =
        recording->process_count > 1
            ? g_strconcat(recording->processes[row->process].run_name, ": ", message, NULL)
            : g_strdup(message);
    ht_report_paragraph(
        report, row->call.kind <= HT_BAD_INVALID ? report->colours->red : report->colours->yellow,
        text);
    HtBadCallStack stacks[HT_BAD_CALL_STACKS];
    size_t count = ht_bad_call_stacks(recording, &row->call, stacks);
    for (size_t i = 0; i < count; i++)
        print_stack(report, &stacks[i]);
}

static void print_section(const HtReport *report, const char *title, const HtBadCallRow *rows,
                          uint32_t count)
{
    if (!count)
        return;
    uint64_t counts[HT_BAD_KIND_COUNT] = {0};
    for (uint32_t i = 0; i < count; i++)
        counts[rows[i].call.kind] += rows[i].call.count;
    g_autofree char *all = ht_bad_calls_count(counts);
    ht_print_heading(title, "%s", all);
    uint32_t shown = MIN(count, report->top ?: OVERVIEW_CALLS);
    for (uint32_t i = 0; i < shown; i++)
        print_row(report, &rows[i]);
    if (shown < count)
        printf("  %sand %u more; --top 0 shows all%s\n", report->colours->dim, count - shown,
               report->colours->reset);
}

bool ht_report_bad_calls(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    uint32_t count, frees = 0;
    HtBadCallRow *rows = ht_bad_call_rows_query(report->recording, report->selection, &count);
    while (frees < count && rows[frees].call.kind != HT_BAD_FAILED)
        frees++;
    print_section(report, "Bad frees", rows, frees);
    if (count)
        print_section(report, "Failed allocations", rows + frees, count - frees);
    ht_bad_call_rows_free(rows, count);
    return true;
}
