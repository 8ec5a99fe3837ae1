#include "gui/pages/errors.h"

#include "gui/widgets/gtk_helpers.h"
#include "profile/base/text.h"
#include "profile/present/bad_calls.h"
#include "profile/present/finding_details.h"
#include "profile/present/frames.h"
#include "profile/present/run.h"

enum {
    LISTED_PROCESSES = 3,
    LISTED_CALLS = 3, /* that fail the check, and as many warnings */
    LISTED_FRAMES = 12,
    FRAMES_OF_A_CALL = 5,
    NAME_WIDTH = 100,
};

static char *describe_stack(const HtRecording *recording, HtCursor start, unsigned most)
{
    g_autoptr(GArray) lines = ht_stack_lines(recording, start);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(lines->len, most); i++) {
        HtStackLine line = g_array_index(lines, HtStackLine, i);
        g_autofree char *name = ht_stack_line_name(recording, line);
        g_autofree char *place =
            line.framework ? g_strdup("") : ht_frame_place(recording, line.frame);
        g_autofree char *safe_name = ht_text_fit(name, NAME_WIDTH);
        g_autofree char *safe_place = ht_text_fit(place, NAME_WIDTH);
        g_string_append_printf(text, "%s%s  %s", i ? "\n← " : "", safe_name, safe_place);
    }
    if (lines->len > most)
        g_string_append_printf(text, "\n← %u more", lines->len - most);
    return g_string_free(text, FALSE);
}

static AdwActionRow *add_row(GtkListBox *list, const char *title, const char *stacks)
{
    g_autofree char *printable = ht_text_printable(title);
    AdwActionRow *row = ht_action_row_new(printable, stacks, false);
    gtk_list_box_append(list, GTK_WIDGET(row));
    return row;
}

static void add_error(GtkListBox *list, const char *title, const char *stacks, bool is_warning)
{
    AdwActionRow *row = add_row(list, title, stacks);
    GtkWidget *icon = gtk_image_new_from_icon_name(is_warning ? "dialog-warning-symbolic"
                                                              : "dialog-error-symbolic");
    gtk_widget_add_css_class(icon, is_warning ? "warning" : "error");
    g_object_set(icon, "valign", GTK_ALIGN_START, "margin-top", 10, NULL);
    adw_action_row_add_prefix(row, icon);
}

static void add_bad_call(GtkListBox *list, const HtRecording *recording, const HtFinding *finding)
{
    g_autofree char *tests = ht_finding_describe_tests(recording, finding);
    g_autofree char *context = ht_finding_describe_context(recording, finding);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s%s%s", tests ?: "", tests ? ", " : "", context);
    HtBadCallStack stacks[HT_BAD_CALL_STACKS];
    size_t count = ht_bad_call_stacks(recording, &finding->bad_call->call, stacks);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label = ht_text_printable(stacks[i].label);
        g_autofree char *stack = describe_stack(
            recording, ht_origin_site_cursor(recording, stacks[i].origin), FRAMES_OF_A_CALL);
        g_string_append_printf(text, "\n\n%s in %s", label, stack);
    }
    g_autofree char *title =
        g_strconcat(finding->is_warning ? "Warning: " : "Error: ", finding->message, NULL);
    add_error(list, title, text->str, finding->is_warning);
}

static void add_bad_calls(GtkListBox *list, const HtRecording *recording, const HtVerdict *verdict)
{
    g_auto(HtFindings) findings =
        ht_check_bad_calls(&(HtCheckReport){recording, verdict, .top = LISTED_CALLS});
    for (unsigned i = 0; i < findings.list->len; i++)
        add_bad_call(list, recording, &g_array_index(findings.list, HtFinding, i));
    uint32_t omitted = findings.omitted + findings.omitted_warnings;
    if (omitted) {
        g_autofree char *rest =
            g_strdup_printf("%u more; the Leaks page lists all in its Bad Frees tab", omitted);
        add_row(list, rest, NULL);
    }
}

static void add_deaths(GtkListBox *list, const HtRecording *recording, const HtSelection *selection)
{
    g_autofree bool *selected = ht_select_processes(recording, selection);
    uint32_t count = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        if (!selected[id] || !process->fatal_stack || count++ >= LISTED_PROCESSES)
            continue;
        g_autofree char *death = ht_process_describe_death(process);
        g_autofree char *stack =
            describe_stack(recording, ht_cursor_at(recording, process->fatal_stack), LISTED_FRAMES);
        add_error(list, death, stack, false);
    }
    if (count > LISTED_PROCESSES) {
        g_autofree char *rest = g_strdup_printf("%u more killed; select a process to see its stack",
                                                count - LISTED_PROCESSES);
        add_row(list, rest, NULL);
    }
}

void ht_errors_show(GtkListBox *list, const HtRecording *recording, const HtSelection *selection,
                    const HtVerdict *verdict)
{
    ht_list_box_clear(list);
    add_bad_calls(list, recording, verdict);
    add_deaths(list, recording, selection);
    gtk_widget_set_visible(GTK_WIDGET(list), gtk_list_box_get_row_at_index(list, 0) != NULL);
}
