/* The parts into which scans divide the unfreed bytes. A block is unfreed by the process that
 * allocated it, so it counts for that one even if a child's scan found it lost. */
#include "profile/costs/measure.h"

#include "profile/read/scans.h"

HtCost ht_cost_of_leak_kind(HtLeakKind kind)
{
    static const HtCost costs[] = {
        [HT_LEAK_DIRECT] = HT_COST_LOST,         [HT_LEAK_INDIRECT] = HT_COST_LOST,
        [HT_LEAK_POSSIBLE] = HT_COST_POSSIBLE,   [HT_LEAK_UNKNOWN] = HT_COST_UNKNOWN,
        [HT_LEAK_REACHABLE] = HT_COST_REACHABLE,
    };
    return costs[kind];
}

static bool any_scanned(const HtScope *scope, bool finally)
{
    for (uint32_t id = 1; id <= scope->recording->process_count; id++) {
        const HtProcess *process = &scope->recording->processes[id];
        if (scope->processes[id] && (finally ? process->final_scan : process->latest_scan))
            return true;
    }
    return false;
}

static const char *why_absent(const HtScope *scope, HtCost cost)
{
    const HtRun *run = &scope->recording->run;
    if (!ht_scope_is_whole_run(scope))
        return "a scan covers the whole run, and cannot be narrowed to a time";
    if (cost != HT_COST_UNKNOWN && !any_scanned(scope, false)) {
        if (run->attached)
            return "a process that was attached to cannot be scanned; see 'growth' and 'unfreed'";
        return run->live ? "no process has been scanned for leaks yet; 'heaptrack-c snapshot PID' "
                           "does that"
                         : "no process was scanned";
    }
    if (cost == HT_COST_REACHABLE && !any_scanned(scope, true))
        return "a snapshot keeps only the lost and possibly lost blocks";
    return NULL;
}

static bool any_inherited(const HtRecording *recording)
{
    for (uint32_t id = 1; recording->process_count > 1 && id <= recording->leak_count; id++) {
        if (ht_leak_is_inherited(recording, &recording->leaks[id]))
            return true;
    }
    return false;
}

/* A snapshot's leaks are taken out of unknown, and inherited ones out of reachable. Those two are
 * what is left of unfreed. */
static HtCostSet inputs(const HtScope *scope, HtCostSet wanted)
{
    HtCostSet costs =
        ht_recording_last_snapshot(scope->recording) ? HT_COST_BIT(HT_COST_UNKNOWN) : 0;
    if (ht_size_range_is_all(scope->sizes) && any_inherited(scope->recording))
        costs |= HT_COST_BIT(HT_COST_REACHABLE) | HT_COST_BIT(HT_COST_POSSIBLE);
    if ((wanted | costs) & (HT_COST_BIT(HT_COST_REACHABLE) | HT_COST_BIT(HT_COST_UNKNOWN)))
        costs |= HT_COST_BIT(HT_COST_UNFREED);
    return costs;
}

static void add_leak(HtCostValues values, const HtLeak *leak, uint64_t bytes)
{
    ht_values_add(values, ht_cost_of_leak_kind(leak->kind), leak->origin, bytes);
    ht_values_add(values, HT_COST_REACHABLE, leak->origin, -bytes);
}

/* Since the snapshot, the program may have freed any block that it could still reach. */
static void add_snapshot_leak(HtCostValues values, const HtLeak *leak)
{
    HtCost cost = ht_cost_of_leak_kind(leak->kind);
    if (cost != HT_COST_LOST && cost != HT_COST_POSSIBLE)
        return;
    uint64_t *unknown = &values[HT_COST_UNKNOWN][leak->origin];
    uint64_t bytes = MIN(leak->bytes, *unknown);
    *unknown -= bytes;
    ht_values_add(values, cost, leak->origin, bytes);
}

/* Several children may each have lost their copy of one block, which is unfreed only once. Its
 * owner may have had it as possibly lost. */
static void add_inherited_leak(HtCostValues values, const HtLeak *leak)
{
    uint64_t reachable = MIN(leak->bytes, values[HT_COST_REACHABLE][leak->origin]);
    uint64_t possible = MIN(leak->bytes - reachable, values[HT_COST_POSSIBLE][leak->origin]);
    ht_values_add(values, HT_COST_POSSIBLE, leak->origin, -possible);
    ht_values_add(values, HT_COST_REACHABLE, leak->origin, possible);
    add_leak(values, leak, reachable + possible);
}

static bool add_leaks_by_size(const HtScope *scope, uint32_t scan, HtCostValues values,
                              GError **error)
{
    g_autoptr(HtBlockGraph) graph =
        ht_block_graph_read(scope->recording, scan, scope->cancellable, error);
    for (uint32_t block = 0; graph && block < graph->block_count; block++) {
        if (ht_size_range_holds(scope->sizes, graph->sizes[block]))
            add_leak(values, &scope->recording->leaks[graph->leaks[block]], graph->sizes[block]);
    }
    return graph != NULL;
}

static bool fill_by_size(const HtScope *scope, HtCostValues values, GError **error)
{
    const HtRecording *recording = scope->recording;
    g_autofree bool *read = g_new0(bool, recording->scan_count + 1ul);
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        const HtProcess *process = &recording->processes[recording->scans[leak->scan].process];
        if (read[leak->scan] || process->latest_scan != leak->scan || !scope->origins[leak->origin])
            continue;
        read[leak->scan] = true;
        if (!add_leaks_by_size(scope, leak->scan, values, error))
            return false;
    }
    return true;
}

static bool fill(HtScope *scope, HtCostValues values, G_GNUC_UNUSED HtCosts *costs, GError **error)
{
    const HtRecording *recording = scope->recording;
    if (!ht_size_range_is_all(scope->sizes))
        return fill_by_size(scope, values, error);
    for (uint32_t origin = 1; values[HT_COST_UNFREED] && origin <= recording->origin_count;
         origin++) {
        if (!values[HT_COST_UNFREED][origin])
            continue;
        bool scanned = recording->processes[ht_origin_process(recording, origin)].final_scan;
        ht_values_set(values, scanned ? HT_COST_REACHABLE : HT_COST_UNKNOWN, origin,
                      values[HT_COST_UNFREED][origin]);
    }
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        const HtProcess *process = &recording->processes[recording->scans[leak->scan].process];
        if (ht_leak_is_inherited(recording, leak))
            continue;
        if (process->final_scan == leak->scan)
            add_leak(values, leak, leak->bytes);
        else if (process->latest_scan == leak->scan)
            add_snapshot_leak(values, leak);
    }
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        if (ht_leak_is_inherited(recording, &recording->leaks[id]))
            add_inherited_leak(values, &recording->leaks[id]);
    }
    return true;
}

static void fill_by_process(const HtRecording *recording, HtCost cost, uint64_t *totals)
{
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        uint32_t process = recording->scans[leak->scan].process;
        uint32_t owner = ht_origin_process(recording, leak->origin);
        uint64_t most = owner == process ? UINT64_MAX : recording->processes[owner].totals.unfreed;
        if (recording->processes[process].latest_scan == leak->scan &&
            ht_cost_of_leak_kind(leak->kind) == cost)
            totals[owner] = MIN(totals[owner] + leak->bytes, most);
    }
}

HT_DEFINE_MEASURE(scans, fill, .inputs = inputs, .why_absent = why_absent,
                  .fill_by_process = fill_by_process);
