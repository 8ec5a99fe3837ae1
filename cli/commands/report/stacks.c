/* A stack as the views show it. */
#include "cli/commands/report/report.h"

#include "profile/present/frames.h"

enum {
    LISTED_CALLERS = 8,
    OVERVIEW_CALLERS = 3,
    LEAST_NAME_WIDTH = 24,
};

GArray *ht_report_stack_lines(const HtReport *report, HtCursor site)
{
    if (report->depth)
        return ht_stack_lines_unfolded(report->recording, site);
    GArray *lines = ht_stack_lines(report->recording, site);
    ht_stack_lines_drop_wrappers(report->recording, lines);
    return lines;
}

void ht_report_print_named(const HtReport *report, size_t used, const char *colour,
                           const char *name, const char *remark)
{
    size_t room = report->width - used;
    g_autofree char *safe_remark =
        ht_text_fit(remark, MAX(room / 2, room - MIN(room, strlen(name) + 2)));
    size_t name_room = room - MIN(room, ht_text_width(safe_remark) + 2);
    g_autofree char *safe_name = ht_text_fit(name, MAX(name_room, LEAST_NAME_WIDTH));
    const HtColours *colours = report->colours;
    printf("%s%s%s%s%s%s%s\n", colour, safe_name, colours->reset, *remark ? "  " : "", colours->dim,
           safe_remark, colours->reset);
}

void ht_report_print_callers_in_a_row(const HtReport *report, size_t indent, const GArray *lines)
{
    g_autoptr(GString) row = g_string_new(NULL);
    size_t room = report->width - indent - strlen(" < .");
    for (unsigned i = 1; i < lines->len; i++) {
        g_autofree char *name =
            ht_stack_line_name(report->recording, g_array_index(lines, HtStackLine, i));
        g_autofree char *safe = ht_text_fit(name, room - 2);
        bool fits = i == 1 || ht_text_width(row->str) + ht_text_width(safe) + 3 <= room;
        g_string_append_printf(row, "%s← %s", i > 1 ? " " : "", fits ? safe : "…");
        if (!fits)
            break;
    }
    if (row->len)
        printf("%*s%s%s%s\n", (int)indent, "", report->colours->dim, row->str,
               report->colours->reset);
}

void ht_report_print_callers(const HtReport *report, size_t indent, const GArray *lines)
{
    const HtColours *colours = report->colours;
    uint32_t shown = MIN(lines->len - 1, report->depth ?: LISTED_CALLERS);
    for (unsigned i = 1; i <= shown; i++) {
        HtStackLine line = g_array_index(lines, HtStackLine, i);
        g_autofree char *name = ht_stack_line_name(report->recording, line);
        g_autofree char *place = ht_frame_place(report->recording, line.frame);
        g_autofree char *remark = g_strconcat(
            place, report->recording->frames[line.frame].inlined ? ", inlined" : "", NULL);
        printf("%*s%s←%s ", (int)indent, "", colours->dim, colours->reset);
        ht_report_print_named(report, indent + 2, "", name, remark);
    }
    if (shown + 1 < lines->len)
        printf("%*s%s← %u more; --depth 0 shows all%s\n", (int)indent, "", colours->dim,
               lines->len - 1 - shown, colours->reset);
}

char *ht_report_list_callers(const HtReport *report, const GArray *lines)
{
    uint32_t usual = report->overview ? OVERVIEW_CALLERS : LISTED_CALLERS;
    uint32_t shown = MIN(lines->len - 1, report->depth ?: usual);
    GString *row = g_string_new(NULL);
    for (unsigned i = 1; i <= shown; i++) {
        g_autofree char *name =
            ht_stack_line_name(report->recording, g_array_index(lines, HtStackLine, i));
        g_string_append_printf(row, "%s%s", i > 1 ? " ← " : "", name);
    }
    if (shown + 1 < lines->len)
        g_string_append_printf(row, " ← %u more", lines->len - 1 - shown);
    return g_string_free(row, FALSE);
}

void ht_report_add_stack(const HtReport *report, const char *name, uint32_t stack, HtCursor site)
{
    const HtRecording *recording = report->recording;
    JsonBuilder *json = report->json;
    uint32_t callers = 0;
    bool wrapper = true;
    ht_json_begin_array(json, name);
    for (HtCursor at = ht_cursor_at(recording, stack);
         at.frame && (!report->depth || callers <= report->depth); ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        wrapper = wrapper && !ht_cursor_equal(at, site);
        callers += !wrapper;
        json_builder_begin_object(json);
        ht_json_set_function(json, recording, frame->function);
        ht_json_set_place(json, recording, frame->file, frame->line);
        ht_json_set_bool(json, "inlined", frame->inlined);
        ht_json_set_bool(json, "wrapper", wrapper);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}
