#include "profile/analysis/inspections.h"

#include "profile/analysis/scope.h"
#include "profile/analysis/sites.h"
#include "profile/base/compare.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/read/holders.h"
#include "profile/read/timeline.h"

/* How many trees are read to find the best one. */
enum {
    MOST_TRIED = 24,
    MOST_TRIED_FOR_A_SITE = 3,
};

bool ht_recording_has_holders(const HtRecording *recording)
{
    uint32_t id = recording->scan_count;
    while (id && !recording->scans[id].has_holders)
        id--;
    return id;
}

typedef struct {
    uint32_t scan;
    uint64_t distance; /* the nearer, the better */
} Candidate;

static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a, *right = b;
    return HT_COMPARE(left->distance, right->distance) ?: HT_COMPARE(right->scan, left->scan);
}

static GArray *list_by_time(const HtRecording *recording, uint32_t process, uint64_t time)
{
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        const HtScan *scan = &recording->scans[id];
        if (scan->has_holders && scan->process == process)
            g_array_append_vals(candidates,
                                &(Candidate){id, MAX(scan->time, time) - MIN(scan->time, time)}, 1);
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static uint64_t held_bytes(const HtScan *scan)
{
    return scan->reachable + scan->possible;
}

/* With `living`, only those of the processes that ran at the scope's instant, or in its range. */
static GArray *list_by_size(const HtScope *scope, bool living)
{
    const HtRecording *recording = scope->recording;
    g_autofree bool *has_selected = g_new0(bool, recording->process_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++)
        has_selected[ht_origin_process(recording, origin)] |= scope->origins[origin];
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        const HtScan *scan = &recording->scans[id];
        const HtProcess *process = &recording->processes[scan->process];
        bool lives = process->start_time <= scope->to_time &&
                     process->end_time >= (scope->instant ? scope->to_time : scope->from_time);
        if (scan->has_holders && has_selected[scan->process] && (lives || !living))
            g_array_append_vals(candidates, &(Candidate){id, UINT64_MAX - held_bytes(scan)}, 1);
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static uint64_t sum_selected(const HtStoredHolders *stored, const bool *origins)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < stored->part_count; i++)
        bytes += origins[stored->nodes[stored->parts[i].node].origin] ? stored->parts[i].bytes : 0;
    return bytes;
}

/* Of the first few candidates, of which there must be one. */
static HtStoredHolders *find_fullest(const HtRecording *recording, const GArray *candidates,
                                     uint32_t tried, const bool *origins, uint32_t *scan,
                                     GError **error)
{
    g_autoptr(HtStoredHolders) best = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < MIN(candidates->len, tried); i++) {
        uint32_t id = g_array_index(candidates, Candidate, i).scan;
        uint64_t lost = ht_lost_at_scan(recording, id, origins);
        if (best && held_bytes(&recording->scans[id]) + lost <= most)
            continue;
        g_autoptr(HtStoredHolders) stored = ht_stored_holders_read(recording, id, error);
        if (!stored)
            return NULL;
        uint64_t bytes = sum_selected(stored, origins) + lost;
        if (!best || bytes > most) {
            g_clear_pointer(&best, ht_stored_holders_free);
            best = g_steal_pointer(&stored);
            most = bytes;
            *scan = id;
        }
    }
    return g_steal_pointer(&best);
}

static bool choose_by_time(const HtScope *scope, const HtSelection *selection,
                           HtInspectionChoice *choice, GError **error)
{
    const HtRecording *recording = scope->recording;
    uint32_t process = recording->scans[choice->scan].process;
    g_autoptr(GArray) near_end = list_by_time(recording, process, scope->to_time);
    choice->count = near_end->len;
    if (scope->instant || ht_selection_is_range(selection))
        choice->scan = g_array_index(near_end, Candidate, 0).scan;
    if (!ht_selection_is_range(selection))
        return true;
    g_autoptr(GArray) near_start = list_by_time(recording, process, scope->from_time);
    choice->old_scan = g_array_index(near_start, Candidate, 0).scan;
    return choice->old_scan != choice->scan ||
           ht_fail(error, HT_ERROR_FAILED,
                   "the inspection at %s is the nearest to both ends of that range; widen it, or "
                   "take snapshots at the times that matter",
                   ht_format_duration(recording->scans[choice->scan].time).text);
}

bool ht_choose_inspection(const HtRecording *recording, const HtSelection *selection,
                          HtInspectionChoice *choice, GError **error)
{
    *choice = (HtInspectionChoice){0};
    if (!ht_recording_has_holders(recording))
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s does not say what holds its blocks; record with --inspect, or run "
                       "'heaptrack-c snapshot PID' while it is recorded",
                       recording->path);
    if (ht_selection_has_sizes(selection))
        return ht_fail(
            error, HT_ERROR_USAGE,
            "holders do not keep the sizes of single blocks; leave out --min-size and --max-size");
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, NULL, error);
    if (!scope)
        return false;
    g_autoptr(GArray) candidates = list_by_size(scope, true);
    if (!candidates->len) {
        g_array_unref(candidates);
        candidates = list_by_size(scope, false);
    }
    if (!candidates->len)
        return ht_fail(error, HT_ERROR_FAILED,
                       "no process that allocated such blocks was inspected");
    g_autoptr(HtStoredHolders) fullest =
        find_fullest(recording, candidates, scope->filtered ? MOST_TRIED : 1, scope->origins,
                     &choice->scan, error);
    return fullest && choose_by_time(scope, selection, choice, error);
}

static int compare_shares(const void *a, const void *b)
{
    const HtRootShare *left = a, *right = b;
    return HT_COMPARE(right->bytes, left->bytes);
}

uint64_t ht_lost_at_scan(const HtRecording *recording, uint32_t scan, const bool *origins)
{
    uint64_t bytes = 0;
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        bytes += leak->scan == scan && leak->kind <= HT_LEAK_INDIRECT && origins[leak->origin]
                     ? leak->bytes
                     : 0;
    }
    return bytes;
}

/* If the heap has been under `least` in between, an inspection has seen other blocks. */
static bool drop_those_past_a_dip(const HtRecording *recording, GArray *candidates, uint64_t time,
                                  uint64_t least, GError **error)
{
    g_autoptr(HtHeapTimeline) timeline = ht_heap_timeline_read(recording, NULL, error);
    if (!timeline)
        return false;
    uint64_t from = 0, to = UINT64_MAX;
    for (size_t i = 0; i < timeline->interval_count; i++) {
        const HtInterval *interval = &timeline->intervals[i];
        if (interval->heap < least && interval->time < time)
            from = interval->time;
        else if (interval->heap < least && interval->time > time)
            to = MIN(to, interval->time);
    }
    for (unsigned i = candidates->len; i--;) {
        uint64_t scanned = recording->scans[g_array_index(candidates, Candidate, i).scan].time;
        if (scanned < from || scanned > to)
            g_array_remove_index(candidates, i);
    }
    return true;
}

static void list_roots(const HtStoredHolders *stored, const bool *origins, GArray *roots)
{
    g_autofree uint64_t *bytes = g_new0(uint64_t, stored->node_count + 1ul);
    for (uint32_t i = 0; i < stored->part_count; i++) {
        const HtHolderPart *part = &stored->parts[i];
        bytes[part->node] += origins[stored->nodes[part->node].origin] ? part->bytes : 0;
    }
    for (uint32_t id = stored->node_count; id; id--) {
        bytes[stored->nodes[id].parent] += bytes[id];
        if (!stored->nodes[id].parent && bytes[id])
            g_array_append_vals(roots, &(HtRootShare){stored->nodes[id].name, bytes[id]}, 1);
    }
}

GArray *ht_roots_of_site(const HtRecording *recording, const uint64_t *values, uint32_t site,
                         uint32_t process, uint64_t time, GError **error)
{
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(HtRootShare));
    g_autoptr(GArray) candidates = list_by_time(recording, process, time);
    const uint32_t *sites = ht_origin_sites(recording);
    g_autofree bool *origins = g_new0(bool, recording->origin_count + 1ul);
    uint64_t bytes = 0;
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        origins[origin] = values[origin] && sites[origin] == site;
        bytes += origins[origin] ? values[origin] : 0;
    }
    if (!drop_those_past_a_dip(recording, candidates, time, bytes / 2, error))
        return NULL;
    if (!candidates->len)
        return g_steal_pointer(&roots);
    uint32_t scan;
    g_autoptr(HtStoredHolders) stored =
        find_fullest(recording, candidates, MOST_TRIED_FOR_A_SITE, origins, &scan, error);
    if (!stored)
        return NULL;
    list_roots(stored, origins, roots);
    HtRootShare lost = {0, ht_lost_at_scan(recording, scan, origins)};
    g_array_append_vals(roots, &lost, lost.bytes > 0);
    g_array_sort(roots, compare_shares);
    return g_steal_pointer(&roots);
}
