#include "gui/models/labels.h"

#include "profile/analysis/names.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/changes.h"
#include "profile/present/frames.h"
#include "profile/present/run.h"
#include "profile/present/selection.h"
#include "profile/present/times.h"
#include "profile/read/kept.h"

#define LEAST_RANGE_BY_CLOCK (10 * HT_SECOND) /* as clock times have whole seconds */

char *ht_label_figure(const HtView *view, HtCost cost, uint64_t value)
{
    return ht_cost_describe_figure(view->recording, &view->chosen.selection, cost, value);
}

static void add_growth_note(GString *text, HtComparedSide side, HtComparedSide other)
{
    g_autofree char *note = ht_compared_growth_note(side, other);
    if (note)
        g_string_append_printf(text, " (%c%s)", g_ascii_tolower(*note), note + 1);
}

char *ht_label_compared_totals(const HtView *view)
{
    HtCost cost = view->chosen.cost;
    HtComparedSide old = ht_results_side(view->selected.baseline, cost);
    HtComparedSide new = ht_results_side(view->selected.own, cost);
    g_autofree char *figure = ht_label_figure(view, cost, new.costs->totals[cost]);
    g_autoptr(GString) text = g_string_new(figure);
    add_growth_note(text, new, old);
    g_string_append_printf(text, "; before, %s",
                           ht_format_cost(cost, old.costs->totals[cost]).text);
    add_growth_note(text, old, new);
    return ht_text_printable(text->str);
}

/* With as many decimals as it takes to tell the ends of a narrow range apart. */
static HtFigure format_end(const HtRun *run, uint64_t time, uint64_t length)
{
    if (ht_run_axis_start(run) && length >= LEAST_RANGE_BY_CLOCK)
        return ht_format_moment(run, time);
    if (length >= time / 50)
        return ht_format_duration(time);
    int decimals = 0;
    for (uint64_t unit = HT_SECOND; unit > 1 && unit * 10 > length; unit /= 10)
        decimals++;
    HtFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f s", decimals, (double)time / HT_SECOND);
    return figure;
}

char *ht_label_times(const HtView *view)
{
    const HtRun *run = &view->recording->run;
    uint64_t from, to;
    ht_view_times(view, &from, &to);
    bool rounded = ht_kept_lacks_time(ht_recording_kept(view->recording), from ?: to);
    if (ht_view_is_range(view))
        return g_strdup_printf("From %s to %s%s", format_end(run, from, to - from).text,
                               format_end(run, to, to - from).text,
                               rounded ? ", widened to kept moments" : "");
    if (!ht_view_is_instant(view))
        return g_strdup("Whole run");
    bool at_peak = view->chosen.selection.at.kind == HT_MOMENT_POSITION;
    return g_strdup_printf("At %s%s",
                           at_peak   ? "the peak, "
                           : rounded ? "the nearest kept moment, "
                                     : "",
                           ht_format_moment(run, to).text);
}

static void add_filter(GString *text, const char *noun, char *name)
{
    g_string_append_printf(text, " · %s %s", noun, name);
    g_free(name);
}

char *ht_label_filters(const HtView *view, bool with_search)
{
    const HtSelection *selection = &view->chosen.selection;
    g_autoptr(GString) text = g_string_new(NULL);
    if (selection->process_id)
        add_filter(text, "process", ht_label_process(view->recording, selection->process_id));
    if (selection->thread_id)
        add_filter(text, "thread", ht_label_thread(view->recording, selection->thread_id));
    HtSelection unsearched = *selection;
    unsearched.search = NULL;
    g_autofree char *others = ht_selection_describe_filters(&unsearched);
    if (others)
        g_string_append_printf(text, " · %s", others);
    if (selection->search && with_search)
        g_string_append_printf(text, " · stacks with “%s”", selection->search);
    return ht_text_printable(text->str);
}

char *ht_label_scope(const HtView *view, const HtCosts *costs, bool with_search)
{
    g_autofree char *times = ht_label_times(view);
    g_autofree char *filters = ht_label_filters(view, with_search);
    /* A live file may have given up more since the times were chosen. */
    if (costs && costs->rounded) {
        g_free(times);
        times = ht_selection_describe_times(view->recording, &view->chosen.selection, costs);
    }
    const HtRun *run = &view->recording->run;
    HtCost cost = view->chosen.cost;
    if (costs && !costs->instant && (cost == HT_COST_PEAK || cost == HT_COST_PEAK_BLOCKS) &&
        costs->values[cost])
        return g_strconcat(times, " · peak at ", ht_format_moment(run, costs->peak_time).text,
                           filters, NULL);
    const HtKept *kept = ht_recording_kept(view->recording);
    if (costs && cost == HT_COST_CPU && ht_kept_splits_cpu(kept, costs->from_time, costs->to_time))
        return g_strconcat(times, " · shared out from steps of ",
                           ht_format_duration(kept->cpu_slice_length).text, filters, NULL);
    if (costs && !costs->instant && cost == HT_COST_MAPPED)
        return g_strconcat(times, " · highest at ", ht_format_moment(run, costs->mapped_time).text,
                           filters, NULL);
    return g_strconcat(times, filters, NULL);
}

char *ht_label_picture(const HtView *view, char *scope)
{
    const HtRun *run = &view->recording->run;
    const HtDocument *baseline = view->chosen.baseline;
    g_autofree char *text =
        g_strconcat(ht_text_base_name(view->recording->path), baseline ? " against " : "",
                    baseline ? ht_text_base_name(baseline->recording->path) : "",
                    run->sample_interval ? " · estimates" : "", " · ", scope,
                    *run->command ? " · " : "", run->command, NULL);
    g_free(scope);
    return ht_text_fit(text, 600);
}

char *ht_label_sentence(const char *message)
{
    g_autofree char *text = ht_text_printable(message);
    /* A message may begin with a file's name, whose case matters. */
    if (text[strspn(text, "abcdefghijklmnopqrstuvwxyz")] == ' ')
        text[0] = g_ascii_toupper(text[0]);
    return g_strconcat(text, g_str_has_suffix(text, ".") ? "" : ".", NULL);
}

static char *name_with_id(const char *name, int id, uint64_t members)
{
    g_autofree char *printable = ht_text_printable(name);
    return g_strdup_printf("%s (%s)", printable, ht_format_owner_id(id, members).text);
}

char *ht_label_process(const HtRecording *recording, uint32_t process)
{
    return name_with_id(recording->processes[process].run_name, recording->processes[process].pid,
                        recording->processes[process].members);
}

char *ht_label_thread(const HtRecording *recording, uint32_t thread)
{
    return name_with_id(recording->threads[thread].name, recording->threads[thread].tid,
                        recording->threads[thread].members);
}

char *ht_label_place(const HtRecording *recording, uint32_t frame)
{
    const HtFrame *call = &recording->frames[frame];
    if (!call->file)
        return ht_text_printable(
            recording->modules[recording->functions[call->function].module].name);
    g_autofree char *place = ht_frame_place(recording, frame);
    return ht_text_printable(place);
}

char *ht_label_node_place(const HtRecording *recording, const HtTreeNode *node)
{
    if (!recording->frames[node->frame].file)
        return ht_label_place(recording, node->frame);
    g_autofree char *place =
        ht_frame_place_of_sum(recording, node->frame, node->line_value, node->value);
    return ht_text_printable(place);
}

const char *ht_label_cycle_member(const HtRecording *recording, const HtLostSite *site)
{
    return site->type ?: ht_function_short_name(recording, recording->frames[site->frame].function);
}
