/* Where signals killed the judged processes. */
#include "cli/commands/check/check.h"

#include "profile/analysis/names.h"
#include "profile/base/units.h"
#include "profile/present/frames.h"
#include "profile/present/run.h"
#include "profile/present/source_places.h"

enum {
    MOST_STACKS = 3,
    NAME_WIDTH = 80,
};

static void append_death(GString *text, const HtProcess *process)
{
    g_autofree char *death = ht_process_describe_death(process);
    g_autofree char *safe = ht_text_fit(death, 2 * (size_t)NAME_WIDTH);
    g_string_append(text, safe);
}

static void append_in_full(GString *text, const HtCheckReport *report, const HtProcess *process,
                           const HtColours *colours)
{
    g_string_append(text, colours->bold);
    append_death(text, process);
    g_string_append_printf(text, "%s\n", colours->reset);
    ht_check_append_stack(text, report, ht_cursor_at(report->recording, process->fatal_stack),
                          ht_frame_of_death(report->recording, process->fatal_stack), colours);
    g_string_append_c(text, '\n');
}

static void append_in_brief(GString *text, const HtCheckReport *report, const HtProcess *first,
                            uint32_t others)
{
    const HtRecording *recording = report->recording;
    uint32_t frame = ht_frame_of_death(recording, first->fatal_stack);
    g_autofree char *function = ht_text_fit(
        ht_function_short_name(recording, recording->frames[frame].function), NAME_WIDTH);
    g_autofree char *place = ht_source_place(&report->sources, frame);
    g_autofree char *safe_place = ht_text_printable(place);
    append_death(text, first);
    g_string_append_printf(text, " in %s%s%s", function, *place ? ", " : "", safe_place);
    if (others)
        g_string_append_printf(text, "; signals killed %s more, whose stacks --format json gives",
                               ht_format_count(others).text);
    g_string_append(text, ".\n");
}

char *ht_check_describe_deaths(const HtCheckReport *report, const HtColours *colours)
{
    const HtRecording *recording = report->recording;
    const bool *judged = report->verdict->leaks->judged;
    GString *text = g_string_new(NULL);
    /* A judged process that starts another sees how it ends. In a death test, it expects just that.
     */
    g_autofree bool *watched = g_new0(bool, recording->process_count + 1ul);
    const HtProcess *first_brief = NULL;
    uint32_t full = 0, brief = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        watched[id] = watched[process->parent] ||
                      (judged[process->parent] && process->began != HT_START_EXEC);
        if (!judged[id] || !process->fatal_stack || process->ended != HT_END_SIGNAL)
            continue;
        if (!watched[id] && full++ < MOST_STACKS)
            append_in_full(text, report, process, colours);
        else if (!brief++)
            first_brief = process;
    }
    if (first_brief)
        append_in_brief(text, report, first_brief, brief - 1);
    return g_string_free(text, FALSE);
}
