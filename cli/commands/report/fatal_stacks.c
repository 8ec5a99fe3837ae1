/* Where each process that a signal killed was at that moment. */
#include "cli/commands/report/report.h"

#include "profile/present/frames.h"
#include "profile/present/run.h"

enum {
    OVERVIEW_STACKS = 3
};

static void print_stack(const HtReport *report, const HtProcess *process)
{
    const HtRecording *recording = report->recording;
    g_autofree char *death = ht_process_describe_death(process);
    ht_print_heading("Fatal stack", "%s", death);
    g_autoptr(GArray) lines =
        ht_stack_lines(recording, ht_cursor_at(recording, process->fatal_stack));
    HtStackLine innermost = g_array_index(lines, HtStackLine, 0);
    g_autofree char *name = ht_stack_line_name(recording, innermost);
    g_autofree char *place = ht_frame_place(recording, innermost.frame);
    fputs("  ", stdout);
    ht_report_print_named(report, 2, report->colours->red, name, place);
    ht_report_print_callers(report, 2, lines);
}

bool ht_report_fatal_stacks(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const HtRecording *recording = report->recording;
    g_autofree bool *selected = ht_select_processes(recording, report->selection);
    uint32_t count = 0, most = report->top ?: report->overview ? OVERVIEW_STACKS : HT_NO_LIMIT;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        if (selected[id] && recording->processes[id].fatal_stack && count++ < most)
            print_stack(report, &recording->processes[id]);
    }
    if (count > most)
        printf("  %sand %u more killed; --processes --top 0 shows all%s\n", report->colours->dim,
               count - most, report->colours->reset);
    return true;
}
