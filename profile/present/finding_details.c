#include "profile/present/finding_details.h"

#include "profile/analysis/names.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/bad_calls.h"
#include "profile/present/cycles.h"
#include "profile/present/frames.h"
#include "profile/present/tests.h"

enum {
    COMMAND_WIDTH = 80,
    NAME_WIDTH = 160,
    MOST_TESTS = 5, /* that one line names */
};

static void append_process(GString *text, const HtRecording *recording, const HtFinding *finding)
{
    const HtProcess *process = &recording->processes[finding->process];
    g_autofree char *command =
        ht_text_fit(*process->command ? process->command : process->executable, COMMAND_WIDTH);
    g_string_append_printf(text, "in %s", command);
    if (process->pid)
        g_string_append_printf(text, " (pid %d)", process->pid);
    uint32_t others = finding->row        ? finding->row->process_count - 1
                      : finding->bad_call ? finding->bad_call->process_count - 1
                                          : 0;
    if (others)
        g_string_append_printf(text, " and %s more process%s", ht_format_count(others).text,
                               others == 1 ? "" : "es");
}

/* The site's module, unless that is the program itself or the stack names it anyway; or NULL. */
static const char *library_of_site(const HtRecording *recording, const HtFinding *finding)
{
    const HtFrame *frame =
        &recording->frames[ht_origin_site_cursor(recording, finding->origin).frame];
    const char *name = recording->modules[recording->locations[frame->location].module].name;
    return frame->file && *name && !g_str_equal(name, recording->processes[finding->process].name)
               ? name
               : NULL;
}

char *ht_finding_describe_context(const HtRecording *recording, const HtFinding *finding)
{
    GString *text = g_string_new(NULL);
    append_process(text, recording, finding);
    if (finding->bad_call)
        return g_string_free(text, FALSE);
    const char *callee = ht_origin_callee_name(recording, finding->origin);
    /* A pool's objects are recorded under this name, which the user's code need never mention. */
    if (g_strcmp0(callee, "heaptrack_malloc") == 0) {
        g_string_append(text, ", allocated from a pool");
    } else if (callee) {
        g_autofree char *safe = ht_text_fit(callee, NAME_WIDTH);
        g_string_append_printf(text, ", allocated by %s", safe);
    }
    const char *library = library_of_site(recording, finding);
    if (library) {
        g_autofree char *safe = ht_text_fit(library, NAME_WIDTH);
        g_string_append_printf(text, ", from %s", safe);
    }
    return g_string_free(text, FALSE);
}

GPtrArray *ht_finding_test_names(const HtRecording *recording, const HtFinding *finding)
{
    return finding->row        ? ht_leak_test_names(recording, finding->row)
           : finding->bad_call ? ht_bad_call_test_names(recording, finding->bad_call)
                               : g_ptr_array_new();
}

bool ht_finding_is_outside_tests(const HtFinding *finding)
{
    return finding->row ? ht_leak_is_outside_tests(finding->row)
                        : !finding->bad_call || ht_bad_call_is_outside_tests(finding->bad_call);
}

char *ht_finding_describe_tests(const HtRecording *recording, const HtFinding *finding)
{
    g_autoptr(GPtrArray) names = ht_finding_test_names(recording, finding);
    if (!names->len)
        return NULL;
    const char *outside =
        ht_finding_is_outside_tests(finding) ? "; also where no test is known" : "";
    g_autofree char *list = ht_text_list(names, MOST_TESTS);
    g_autofree char *text =
        names->len == 1
            ? g_strconcat("in test ", list, outside, NULL)
            : g_strdup_printf("in %s tests: %s%s", ht_format_count(names->len).text, list, outside);
    return ht_text_printable(text);
}

void ht_leak_held_groups(const HtLeakRow *row, HtHeldGroup groups[HT_HELD_GROUP_COUNT])
{
    uint32_t tied = 0;
    while (tied < row->held_count && row->held[tied].in_cycle)
        tied++;
    uint32_t others = row->held_count - tied;
    groups[HT_HELD_CYCLE] = (HtHeldGroup){"the cycle", row->cycle, row->cycle_length};
    groups[HT_HELD_POINTING_BACK] = (HtHeldGroup){"also pointing back into it", row->held, tied};
    groups[HT_HELD_OTHER] = (HtHeldGroup){"holding", others ? row->held + tied : NULL, others};
}

char *ht_leak_describe_holder(const HtRecording *recording, const HtLeakRow *row)
{
    if (!row->holder_count)
        return NULL;
    const HtLeakRow *holder = row->holders[0].row;
    g_autofree char *name =
        holder->cycle ? ht_cycle_describe(recording, holder)
                      : ht_text_fit(ht_origin_site_name(recording, holder->origin), NAME_WIDTH);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "held by the %s %s", holder->cycle ? "cycle" : "leak from", name);
    if (row->holder_count > 1)
        g_string_append_printf(text, ", and by %s more",
                               ht_format_count(row->holder_count - 1).text);
    return g_string_free(text, FALSE);
}
