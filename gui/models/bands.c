#include "gui/models/bands.h"

#include "gui/models/labels.h"
#include "profile/analysis/cpu.h"
#include "profile/analysis/largest.h"
#include "profile/analysis/names.h"
#include "profile/analysis/rate.h"
#include "profile/analysis/sites.h"

/* Returns a new array by origin. */
static uint32_t *find_groups(const HtRecording *recording, HtStacking stacking, uint32_t *count)
{
    const uint32_t *sites = ht_origin_sites(recording);
    uint32_t *groups = g_new0(uint32_t, recording->origin_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++)
        groups[origin] = stacking == HT_STACK_BY_SITE     ? sites[origin]
                         : stacking == HT_STACK_BY_THREAD ? recording->origins[origin].thread
                         : stacking == HT_STACK_BY_PROCESS
                             ? ht_origin_process(recording, origin)
                             : recording->functions[sites[origin]].module;
    const uint32_t counts[] = {recording->function_count, recording->thread_count,
                               recording->process_count, recording->module_count};
    *count = counts[stacking];
    return groups;
}

static char *name_of(const HtRecording *recording, HtStacking stacking, uint32_t id)
{
    return stacking == HT_STACK_BY_SITE      ? g_strdup(ht_function_short_name(recording, id))
           : stacking == HT_STACK_BY_THREAD  ? ht_label_thread(recording, id)
           : stacking == HT_STACK_BY_PROCESS ? ht_label_process(recording, id)
                                             : g_strdup(recording->modules[id].name);
}

static HtSelection in_sight(const HtBands *bands, const HtResults *results)
{
    HtSelection selection = *ht_results_selection(results);
    selection.min_size = selection.size_below = 0;
    selection.at = (HtMoment){0};
    selection.from = (HtMoment){HT_MOMENT_TIME, bands->from};
    selection.to = (HtMoment){HT_MOMENT_TIME, bands->to};
    return selection;
}

/* Sites keep the bands of the whole run, whose curves other pages share. Threads and processes come
 * and go, so theirs are the largest in sight. */
static bool find_series(HtBands *bands, const HtSelection *selection, GCancellable *cancellable,
                        GError **error)
{
    const HtRecording *recording = bands->view->recording;
    if (bands->stacking == HT_STACK_BY_SITE) {
        if (!(bands->series = ht_results_series(bands->view->whole_run, cancellable, error)))
            return false;
        bands->count = ht_largest_curves(bands->series, bands->ids, HT_MOST_BANDS);
        if (!bands->zoomed)
            return true;
    }
    HtGroups groups;
    g_autofree uint32_t *by_origin = find_groups(recording, bands->stacking, &groups.count);
    groups.by_origin = by_origin;
    bool chosen = bands->count > 0;
    uint32_t points = ht_points_for_curves(chosen ? bands->count : groups.count + 1);
    bands->series = bands->own_series =
        ht_series_query_groups(recording, selection, points, groups, chosen ? bands->ids : NULL,
                               bands->count, cancellable, error);
    if (bands->series && !chosen)
        bands->count = ht_largest_curves(bands->series, bands->ids, HT_MOST_BANDS);
    return bands->series != NULL;
}

static bool follow_filter(HtBands *bands, const HtSelection *selection, GCancellable *cancellable,
                          GError **error)
{
    const HtView *view = bands->view;
    const HtRun *run = &view->recording->run;
    bands->processes = ht_select_processes(view->recording, selection);
    if (run->known_costs & HT_KNOWN_EVENTS && !run->summarised &&
        !(bands->rate = ht_rate_query(view->recording, view->chosen.document->timeline, selection,
                                      bands->from, bands->to, cancellable, error)))
        return false;
    if (!view->chosen.baseline || bands->from >= view->chosen.baseline->recording->run.duration)
        return true;
    HtSelection old = in_sight(bands, view->selected.baseline);
    bands->old_series = ht_series_query(view->chosen.baseline->recording, &old,
                                        ht_points_for_curves(1), bands->ids, 0, cancellable, error);
    return bands->old_series != NULL;
}

bool ht_bands_find(void *data, GCancellable *cancellable, GError **error)
{
    HtBands *bands = data;
    const HtRecording *recording = bands->view->recording;
    HtSelection selection = in_sight(bands, bands->view->whole_run);
    bands->filtered = ht_selection_has_filter(&selection);
    if (!find_series(bands, &selection, cancellable, error))
        return false;
    for (uint32_t i = 0; i < bands->count; i++)
        bands->names[i] = name_of(recording, bands->stacking, bands->ids[i]);
    if (recording->run.known_costs & HT_KNOWN_CPU) {
        bands->cpu = g_new(uint64_t, HT_CPU_PARTS);
        if (!ht_cpu_curve(recording, &selection, bands->from, bands->to, bands->cpu, HT_CPU_PARTS,
                          cancellable, error))
            return false;
    }
    return !bands->filtered || follow_filter(bands, &selection, cancellable, error);
}

void ht_bands_free(void *data)
{
    HtBands *bands = data;
    for (uint32_t i = 0; i < bands->count; i++)
        g_free(bands->names[i]);
    g_clear_pointer(&bands->own_series, ht_series_free);
    g_clear_pointer(&bands->old_series, ht_series_free);
    g_clear_pointer(&bands->rate, ht_heap_timeline_free);
    g_free(bands->cpu);
    g_free(bands->processes);
    ht_view_unref(bands->view);
    g_free(bands);
}
