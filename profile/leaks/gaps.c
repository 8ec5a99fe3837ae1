#include "profile/leaks/gaps.h"

#include "profile/base/units.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/programs.h"

#include <string.h>

static void clear_gap(void *data)
{
    g_free(((HtGap *)data)->reason);
}

void ht_gaps_add(GArray *gaps, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    HtGap gap = {.reason = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(gaps, gap);
}

/* `advice` names flags of the command line, which the viewer leaves out. */
static void add_advised_gap(GArray *gaps, uint32_t process, bool allowed, const char *reason,
                            const char *advice)
{
    HtGap gap = {process, g_strconcat(reason, advice, NULL), strlen(advice), allowed};
    g_array_append_val(gaps, gap);
}

/* What is missing of a judged process, as the end of a sentence about it; or NULL. */
static char *find_gap(const HtRecording *recording, const HtProcess *process, bool has_successor,
                      bool needs_scan, const char **advice)
{
    if (process->not_recorded)
        return g_strconcat("was not recorded: ", process->not_recorded, NULL);
    if (process->members)
        return g_strdup_printf(
            "stands for %s processes under --max-file-size, which are not judged one by one",
            ht_format_count(process->members).text);
    if (ht_process_ended_in_exec(process))
        return has_successor ? NULL : g_strdup("executed a program that was not recorded");
    if (process->final_scan)
        return NULL;
    if (!needs_scan) {
        bool cut_short = ht_process_is_running(process) && process->began != HT_START_ATTACH;
        return cut_short ? g_strdup("was still running") : NULL;
    }
    if (recording->run.imported_from) {
        *advice = "; use --fail-on unfreed";
        return g_strdup_printf("was not scanned: a file from %s does not tell lost blocks from "
                               "reachable ones",
                               recording->run.imported_from);
    }
    if (recording->run.attached) {
        *advice = "; use --fail-on none with --max-growth, or --fail-on unfreed";
        return g_strdup(
            "was attached to, so its older blocks are unknown and it cannot be scanned");
    }
    if (process->latest_scan)
        return g_strdup_printf(
            "has no scan after the snapshot at %s, and may have lost more since",
            ht_format_duration(recording->scans[process->latest_scan].time).text);
    if (process->live)
        return g_strdup_printf("is still running; 'heaptrack-c snapshot %d' scans it",
                               process->pid);
    g_autofree char *end = ht_process_describe_end(process);
    return g_strconcat("was not scanned: ", process->not_scanned ?: end, NULL);
}

static void add_process_gap(GArray *gaps, const HtRecording *recording, uint32_t id,
                            const char *what, const char *advice, bool allowed)
{
    const HtProcess *process = &recording->processes[id];
    g_autofree char *reason =
        process->pid ? g_strdup_printf("%s (pid %d) %s", process->run_name, process->pid, what)
                     : g_strdup_printf("%s %s", process->run_name, what);
    add_advised_gap(gaps, id, allowed, reason, advice);
}

static void add_judged_gaps(GArray *gaps, const HtRecording *recording, const bool *judged,
                            const bool *has_successor, const HtVerdictOptions *options)
{
    bool needs_scan = options->fail_on < HT_FAIL_ON_UNFREED || options->budgets[HT_BUDGET_LOST].set;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const char *advice = "";
        g_autofree char *what = judged[id] ? find_gap(recording, &recording->processes[id],
                                                      has_successor[id], needs_scan, &advice)
                                           : NULL;
        if (what)
            add_process_gap(gaps, recording, id, what, advice, options->allow_unscanned);
    }
}

/* Then no process that is missing from the recording can be one to judge. */
static bool names_only_pids(const char *const *patterns)
{
    for (const char *const *pattern = patterns; pattern && *pattern; pattern++) {
        if ((*pattern)[strspn(*pattern, "0123456789")])
            return false;
    }
    return patterns && *patterns;
}

static bool may_hide_programs(const HtRecording *recording, const HtProcess *process)
{
    HtProgram program = ht_program_of(recording, process);
    /* A fork keeps its parent's hooks, which report its execs even if it cannot be recorded. Most
     * often it was killed at once, as by `sleep 9 & kill $!`. */
    if (process->not_recorded && process->began == HT_START_FORK && !program.interpreter)
        return false;
    return !program.self_contained &&
           !ht_program_of(recording, &recording->processes[process->parent]).self_contained;
}

/* What an unrecorded process starts may leave no trace, so one that is not judged is a gap too. */
static void add_unseen_gaps(GArray *gaps, const HtRecording *recording, const bool *judged,
                            const bool *has_successor, const HtVerdictOptions *options)
{
    if (names_only_pids(options->leaks.processes))
        return;
    g_autofree bool *ignored = ht_named_processes(recording, options->leaks.ignored);
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        bool vanished = ht_process_ended_in_exec(process) && !has_successor[id];
        if (judged[id] || ignored[id] || !(process->not_recorded || vanished) ||
            !may_hide_programs(recording, process))
            continue;
        g_autofree char *what =
            process->not_recorded
                ? g_strconcat("may have started your programs unseen, as it was not recorded: ",
                              process->not_recorded, NULL)
                : g_strdup("may have started your programs unseen, as it executed one that was not "
                           "recorded");
        add_process_gap(gaps, recording, id, what, "; if it ran none, use --ignore-process",
                        options->allow_unscanned);
    }
}

/* A run in which nothing was judged proves nothing. */
static void add_idle_gap(GArray *gaps, const HtRecording *recording, const bool *judged,
                         const HtLeakOptions *options)
{
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        if (judged[id] && !ht_process_ended_in_exec(&recording->processes[id]))
            return;
    }
    if (options->ignored && *options->ignored) {
        ht_gaps_add(gaps, "no process is left to judge, besides those that are ignored");
    } else if (ht_any_selected(judged, recording->process_count)) {
        ht_gaps_add(gaps, "each judged process ended in an exec, so none was scanned");
    } else {
        g_autofree char *name = ht_first_program_name(recording);
        g_autofree char *reason = g_strconcat(name, " ran none of your code", NULL);
        add_advised_gap(gaps, 0, false, reason, "; --process NAME judges any program that it ran");
    }
}

static void add_process_gaps(GArray *gaps, const HtRecording *recording, const bool *judged,
                             const HtVerdictOptions *options)
{
    g_autofree bool *has_successor = g_new0(bool, recording->process_count + 1ul);
    for (uint32_t id = 1; id <= recording->process_count; id++)
        has_successor[recording->processes[id].parent] |=
            recording->processes[id].began == HT_START_EXEC;
    add_judged_gaps(gaps, recording, judged, has_successor, options);
    add_unseen_gaps(gaps, recording, judged, has_successor, options);
    if (!gaps->len)
        add_idle_gap(gaps, recording, judged, &options->leaks);
}

GArray *ht_find_gaps(const HtRecording *recording, const bool *judged,
                     const HtVerdictOptions *options)
{
    GArray *gaps = g_array_new(false, false, sizeof(HtGap));
    g_array_set_clear_func(gaps, clear_gap);
    if (!recording->run.complete)
        ht_gaps_add(gaps, "the recording is incomplete: %s", recording->run.problem);
    if (!recording->process_count)
        ht_gaps_add(gaps, "the recording holds no process");
    if (recording->run.dropped_samples)
        ht_gaps_add(gaps, "the recorder was too slow for some samples, so the estimates are low");
    if (options->fail_on != HT_FAIL_ON_NONE && recording->run.sample_interval)
        add_advised_gap(gaps, 0, false,
                        "a sample of the blocks cannot show leaks; record without --sample",
                        ", or use --fail-on none with --max-growth");
    else if (options->fail_on != HT_FAIL_ON_NONE && !ht_recording_knows(recording, HT_COST_UNFREED))
        ht_gaps_add(gaps, "a file from %s does not tell what was never freed",
                    recording->run.imported_from ?: "the recorder");
    else
        add_process_gaps(gaps, recording, judged, options);
    return gaps;
}
