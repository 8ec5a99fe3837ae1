#include "profile/present/run.h"

#include "profile/base/text.h"
#include "profile/present/cpu.h"
#include "profile/present/estimates.h"
#include "profile/present/times.h"
#include "profile/read/kept.h"

/* Another tool's file does not say how the run ended. */
static char *describe_time_and_end(const HtRecording *recording, const char *before_time,
                                   const char *separator)
{
    const HtRun *run = &recording->run;
    g_autofree char *time =
        run->timeless ? g_strdup("one moment")
                      : g_strconcat(before_time, ht_format_duration(run->duration).text, NULL);
    g_autofree char *end = run->imported_from
                               ? g_strconcat("imported from ", run->source_text, NULL)
                               : ht_process_describe_end(ht_recording_main_process(recording));
    return g_strconcat(time, separator, end, NULL);
}

static uint64_t count_members(uint32_t rows, HtSharing sharing)
{
    return rows - sharing.rows + sharing.members;
}

HtFigure ht_format_owner_id(int id, uint64_t members)
{
    HtFigure figure = {"-"};
    if (members)
        g_snprintf(figure.text, sizeof figure.text, "×%s", ht_format_count(members).text);
    else if (id)
        g_snprintf(figure.text, sizeof figure.text, "%d", id);
    return figure;
}

char *ht_run_summary(const HtRecording *recording)
{
    g_autofree char *outcome = describe_time_and_end(recording, "", ", ");
    if (recording->run.imported_from)
        return g_steal_pointer(&outcome);
    g_autofree char *processes = ht_describe_count(
        UINT64_MAX, count_members(recording->process_count, recording->run.shared_processes),
        "process", "processes");
    g_autofree char *threads = ht_describe_count(
        UINT64_MAX, count_members(recording->thread_count, recording->run.shared_threads), "thread",
        "threads");
    return g_strjoin(", ", outcome, processes, threads, NULL);
}

char *ht_run_facts(const HtRecording *recording, uint64_t peak_rss)
{
    const HtRun *run = &recording->run;
    GString *facts = g_string_new(NULL);
    g_autofree char *outcome = describe_time_and_end(recording, "ran for ", " · ");
    g_string_printf(facts, "%s · %s", ht_text_base_name(recording->path), outcome);
    if (recording->process_count > 1)
        g_string_append_printf(
            facts, " · %s processes",
            ht_format_count(count_members(recording->process_count, run->shared_processes)).text);
    if (recording->thread_count > recording->process_count)
        g_string_append_printf(
            facts, " · %s threads",
            ht_format_count(count_members(recording->thread_count, run->shared_threads)).text);
    if (peak_rss)
        g_string_append_printf(facts, " · RSS up to %s", ht_format_size(peak_rss).text);
    g_autoptr(GDateTime) start =
        run->started_at ? g_date_time_new_from_unix_local(run->started_at / G_USEC_PER_SEC) : NULL;
    g_autofree char *date = start ? g_date_time_format(start, " · %-d %b %Y, %H:%M") : NULL;
    g_string_append(facts, date ?: "");
    return g_string_free(facts, FALSE);
}

const char *ht_unaccounted_advice(bool has_mappings)
{
    return has_mappings ? "if an allocator mapped it, name that with --allocator"
                        : "record with --mmap to see who mapped it";
}

static char *describe_cap(const HtRecording *recording)
{
    const HtKept *kept = ht_recording_kept(recording);
    if (ht_kept_is_all(kept))
        return NULL;
    return g_strdup_printf("Capped at %s: before %s it has only sums, so sizes, lifetimes and "
                           "advice need a later range",
                           ht_format_size(recording->run.max_file_size).text,
                           ht_format_moment(&recording->run, ht_kept_log_start(kept)->time).text);
}

char *ht_run_describe_merged_cpu(const HtRecording *recording, uint64_t from_time, uint64_t to_time)
{
    const HtKept *kept = ht_recording_kept(recording);
    if (!ht_kept_splits_cpu(kept, from_time, to_time))
        return NULL;
    return g_strdup_printf(
        "CPU time before %s is kept in steps of up to %s, and is shared out evenly "
        "where the range cuts one",
        ht_format_moment(&recording->run, kept->cpu_merged_until).text,
        ht_format_duration(kept->cpu_slice_length).text);
}

char *ht_run_describe_sharing(const HtRun *run)
{
    if (!run->shared_processes.members)
        return NULL;
    g_autofree char *processes =
        ht_describe_count(UINT64_MAX, run->shared_processes.members, "process", "processes");
    return g_strdup_printf("Shared rows: %s went unscanned, and are shown together", processes);
}

void ht_run_add_limits(const HtRecording *recording, GPtrArray *lines)
{
    if (recording->run.sample_interval)
        g_ptr_array_add(lines, ht_sampling_notice(&recording->run));
    if (recording->run.attached)
        g_ptr_array_add(
            lines,
            g_strdup(
                "Attached: older blocks are unknown, so there is growth and unfreed, but no lost"));
    char *cap = describe_cap(recording);
    if (cap)
        g_ptr_array_add(lines, cap);
    char *sharing = ht_run_describe_sharing(&recording->run);
    if (sharing)
        g_ptr_array_add(lines, sharing);
}

GStrv ht_run_notices(const HtRecording *recording, const HtCosts *costs)
{
    GPtrArray *lines = g_ptr_array_new();
    if (!recording->run.complete)
        g_ptr_array_add(lines, g_strconcat("Incomplete: ", recording->run.problem, NULL));
    ht_run_add_limits(recording, lines);
    char *cpu = ht_run_describe_merged_cpu(recording, costs->from_time, costs->to_time);
    if (cpu)
        g_ptr_array_add(lines, cpu);
    const HtScan *snapshot = ht_recording_last_snapshot(recording);
    if (snapshot && costs->values[HT_COST_LOST])
        g_ptr_array_add(lines,
                        g_strconcat("Lost bytes are as of the snapshot at ",
                                    ht_format_moment(&recording->run, snapshot->time).text, NULL));
    const HtScan *unaccounted = ht_recording_most_unaccounted(recording, NULL);
    if (unaccounted)
        g_ptr_array_add(lines, g_strdup_printf("Unaccounted: %s held %s outside the heap; %s",
                                               recording->processes[unaccounted->process].run_name,
                                               ht_format_size(unaccounted->unaccounted).text,
                                               ht_unaccounted_advice(
                                                   ht_recording_knows(recording, HT_COST_MAPPED))));
    ht_unsampled_describe(recording, costs, lines);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

char *ht_process_describe_death(const HtProcess *process)
{
    g_autofree char *end = ht_process_describe_end(process);
    return g_strdup_printf("%s (pid %d) was %s", process->run_name, process->pid,
                           process->ended == HT_END_SIGNAL ? end : "killed by a signal");
}
