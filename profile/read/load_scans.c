/* Loads the scans and their leaks. */
#include "profile/read/private.h"

static bool load_scans(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable,
                       "id, process, time, final, reachable, reachable_blocks, graph_edges",
                       "scans", "ORDER BY id");
    GArray *scans = ht_loader_new_array(sizeof(HtScan));
    while (ht_rows_next(&rows)) {
        HtScan scan = {0};
        ht_rows_own_id(&rows);
        scan.process = ht_rows_id(&rows, recording->process_count);
        scan.time = ht_rows_number(&rows);
        scan.final = ht_rows_at_most(&rows, 1);
        scan.reachable = ht_rows_number(&rows);
        scan.reachable_blocks = ht_rows_number(&rows);
        scan.edge_count = ht_rows_number(&rows);
        /* Until the process has ended, its blocks may still change. */
        HtProcess *process = (HtProcess *)&recording->processes[scan.process];
        if (scan.final && process->ended != HT_END_NONE)
            process->final_scan = scans->len;
        g_array_append_val(scans, scan);
    }
    recording->scans = ht_loader_keep(loader, scans, &recording->scan_count);
    return ht_rows_finish(&rows, error);
}

/* A child that outlives its parent takes over the blocks that it has inherited. */
static bool can_have_found(const HtRecording *recording, const HtLeak *leak)
{
    const HtScan *scan = &recording->scans[leak->scan];
    uint32_t owner = ht_origin_process(recording, leak->origin);
    return owner == scan->process ||
           (owner < scan->process && scan->final && recording->processes[owner].final_scan);
}

static bool load_leaks(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable,
                       "id, scan, kind, origin, bytes, blocks", "leaks", "ORDER BY id");
    GArray *leaks = ht_loader_new_array(sizeof(HtLeak));
    while (ht_rows_next(&rows)) {
        HtLeak leak = {0};
        ht_rows_own_id(&rows);
        leak.scan = ht_rows_id(&rows, recording->scan_count);
        leak.kind = HT_ROWS_KIND(&rows, ht_leak_kind_name, HT_LEAK_REACHABLE);
        leak.origin = ht_rows_id(&rows, recording->origin_count);
        leak.bytes = ht_rows_at_most(&rows, recording->run.totals.allocated);
        leak.blocks = ht_rows_at_most(&rows, recording->run.totals.allocations);
        ht_rows_require(&rows, can_have_found(recording, &leak),
                        "a leak is not of the process that was scanned");
        if (leak.kind == HT_LEAK_POSSIBLE)
            ((HtScan *)&recording->scans[leak.scan])->possible += leak.bytes;
        if (leak.kind == HT_LEAK_INDIRECT)
            ((HtScan *)&recording->scans[leak.scan])->indirect_blocks += leak.blocks;
        g_array_append_val(leaks, leak);
    }
    recording->leaks = ht_loader_keep(loader, leaks, &recording->leak_count);
    return ht_rows_finish(&rows, error);
}

static bool load_fatal_stacks(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "fatal_stacks"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable, "process, stack",
                                         "fatal_stacks", " ");
    while (ht_rows_next(&rows)) {
        HtProcess *process =
            (HtProcess *)&recording->processes[ht_rows_id(&rows, recording->process_count)];
        process->fatal_stack = ht_rows_id(&rows, recording->stack_count);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_unaccounted(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "unaccounted"))
        return true;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable, "scan, bytes", "unaccounted", " ");
    while (ht_rows_next(&rows)) {
        HtScan *scan = (HtScan *)&recording->scans[ht_rows_id(&rows, recording->scan_count)];
        scan->unaccounted = ht_rows_number(&rows);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_python_scans(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "python_scans"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "scan, small_objects, containers", "python_scans", " ");
    while (ht_rows_next(&rows)) {
        HtScan *scan = (HtScan *)&recording->scans[ht_rows_id(&rows, recording->scan_count)];
        scan->python.is_present = true;
        scan->python.small_objects = ht_rows_at_most(&rows, 1);
        scan->python.containers = ht_rows_at_most(&rows, 1);
    }
    return ht_rows_finish(&rows, error);
}

/* The user has not chosen the moments of --inspect, at which a pointer may well be hidden. */
static bool is_snapshot(const HtScan *scan)
{
    return !scan->has_rss || scan->occasion == HT_OCCASION_SNAPSHOT;
}

bool ht_load_scans(HtLoader *loader, GError **error)
{
    if (!load_scans(loader, error) || !load_leaks(loader, error) ||
        !load_fatal_stacks(loader, error) || !load_unaccounted(loader, error) ||
        !load_python_scans(loader, error) || !ht_load_rss(loader, error) ||
        !ht_load_holders(loader, error))
        return false;
    const HtRecording *recording = loader->recording;
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        HtProcess *process = (HtProcess *)&recording->processes[recording->scans[id].process];
        if (is_snapshot(&recording->scans[id]))
            process->latest_scan = process->final_scan ?: id;
    }
    return true;
}

const HtScan *ht_recording_last_snapshot(const HtRecording *recording)
{
    for (uint32_t id = recording->scan_count; id; id--) {
        const HtScan *scan = &recording->scans[id];
        if (is_snapshot(scan) && !recording->processes[scan->process].final_scan)
            return scan;
    }
    return NULL;
}

const HtScan *ht_recording_most_unaccounted(const HtRecording *recording, const bool *chosen)
{
    const HtScan *most = NULL;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        uint32_t latest = !chosen || chosen[id] ? recording->processes[id].latest_scan : 0;
        if (latest && recording->scans[latest].unaccounted > (most ? most->unaccounted : 0))
            most = &recording->scans[latest];
    }
    return most;
}
