#include "profile/present/cpu.h"

#include "profile/analysis/cpu.h"
#include "profile/base/text.h"

enum {
    LEAST_PERCENT = 2 /* for the kinds that most runs have a little of */
};

static const char *const reasons[HT_UNSAMPLED_KIND_COUNT] = {
    [HT_THREAD_BRIEF] = "too little for a sample",
    [HT_THREAD_NO_SIGNAL] = "as the timer's signal was blocked or taken",
    [HT_THREAD_NO_TIMER] = "for lack of a timer; raise 'ulimit -i'",
    [HT_THREAD_SIGNAL_STACK] = "as the signal stack is too small, freed, or a local array",
    [HT_THREAD_SECCOMP] = "as a seccomp filter forbids it",
    [HT_THREAD_DROPPED] = "as the recorder had fallen behind",
    [HT_THREAD_CUT_OFF] = "from the threads' last samples to a detach or an end without exit()",
    [HT_THREAD_UNSEEN] = "not started by the program's pthread_create",
};

void ht_unsampled_sum(const HtRecording *recording, const bool *processes,
                      HtUnsampledSum sums[HT_UNSAMPLED_KIND_COUNT])
{
    memset(sums, 0, HT_UNSAMPLED_KIND_COUNT * sizeof *sums);
    for (uint32_t i = 0; i < recording->unsampled_count; i++) {
        const HtUnsampled *unsampled = &recording->unsampled[i];
        if (processes && !processes[unsampled->process])
            continue;
        sums[unsampled->kind].threads += unsampled->threads;
        sums[unsampled->kind].cpu += unsampled->cpu;
    }
}

void ht_unsampled_describe(const HtRecording *recording, const HtCosts *costs, GPtrArray *lines)
{
    HtUnsampledSum sums[HT_UNSAMPLED_KIND_COUNT];
    ht_unsampled_sum(recording, NULL, sums);
    uint64_t least = costs->totals[HT_COST_CPU] / 100 * LEAST_PERCENT;
    for (HtUnsampledKind kind = 0; kind < HT_UNSAMPLED_KIND_COUNT; kind++) {
        HtUnsampledSum sum = sums[kind];
        bool is_usual = kind == HT_THREAD_BRIEF || kind == HT_THREAD_CUT_OFF;
        if ((!sum.threads && !sum.cpu) ||
            (is_usual && (sum.cpu < least || !costs->values[HT_COST_CPU])))
            continue;
        if (kind == HT_THREAD_CUT_OFF) {
            g_ptr_array_add(lines,
                            g_strdup_printf("Not sampled: at least %s of CPU time, %s",
                                            ht_format_duration(sum.cpu).text, reasons[kind]));
            continue;
        }
        /* A thread that is counted under one kind may have lost time to another. */
        g_autofree char *threads =
            ht_describe_count(UINT64_MAX, MAX(sum.threads, 1), "thread", "threads");
        g_autofree char *time =
            sum.cpu ? g_strdup_printf(" with %s of CPU time%s", ht_format_duration(sum.cpu).text,
                                      sum.threads > 1 ? " in all" : "")
                    : NULL;
        g_ptr_array_add(lines,
                        g_strconcat("Not sampled: ", threads, time ?: "", ", ",
                                    kind == HT_THREAD_BRIEF && sum.threads > 1 ? "each " : "",
                                    reasons[kind], NULL));
    }
}

char *ht_allocator_time_describe(const HtRecording *recording, const HtCosts *costs)
{
    uint64_t time;
    g_free(ht_cpu_in_allocator(recording, costs->values[HT_COST_CPU], &time));
    return time
               ? g_strconcat(ht_format_share((double)time, (double)costs->totals[HT_COST_CPU]).text,
                             " in malloc and free", NULL)
               : g_strdup("");
}
