#include "gui/models/owners.h"

#include "profile/present/run.h"

static bool offers_thread(const HtView *view, uint32_t id)
{
    uint32_t process = view->chosen.selection.process_id;
    return !process || view->recording->threads[id].process == process;
}

HtCostSet ht_owner_costs(HtOwnerKind kind)
{
    return ht_costs_flagged(HT_FLAG_OWNERS) &
           ~(kind == HT_OWNER_THREAD ? HT_COST_BIT(HT_COST_PEAK) : 0);
}

/* Depth first. One that never allocated, as most do between fork and exec, gives its place to its
 * children. A parent has a lower id than its child. */
static void list_processes(const HtRecording *recording, HtOwner *by_id, GArray *rows)
{
    uint32_t count = recording->process_count;
    g_autofree uint32_t *first_child = g_new0(uint32_t, count + 1ul),
                        *next = g_new0(uint32_t, count + 1ul),
                        *parents = g_new0(uint32_t, count + 1ul);
    for (uint32_t id = count; id; id--) {
        parents[id] = recording->processes[id].parent < id ? recording->processes[id].parent : 0;
        next[id] = first_child[parents[id]];
        first_child[parents[id]] = id;
    }
    g_array_append_val(rows, by_id[0]);
    for (uint32_t id = first_child[0]; id;) {
        const HtProcess *process = &recording->processes[id];
        HtOwner *row = &by_id[id];
        row->id = id;
        row->name = process->run_name;
        row->command = process->command;
        row->depth =
            by_id[parents[id]].depth + (recording->processes[parents[id]].totals.allocations > 0);
        g_strlcpy(row->number, ht_format_owner_id(process->pid, process->members).text,
                  sizeof row->number);
        if (process->totals.allocations)
            g_array_append_val(rows, *row);
        uint32_t following = first_child[id];
        for (; !following && id; id = parents[id])
            following = next[id];
        id = following;
    }
}

static void list_threads(const HtView *view, HtOwner *by_id, GArray *rows)
{
    const HtRecording *recording = view->recording;
    for (uint32_t id = 0; id <= recording->thread_count; id++) {
        const HtRecordedThread *thread = &recording->threads[id];
        HtOwner *row = &by_id[id];
        row->id = id;
        row->name = thread->name;
        row->command = recording->processes[thread->process].command;
        g_strlcpy(row->number, ht_format_owner_id(thread->tid, thread->members).text,
                  sizeof row->number);
        if (!id || offers_thread(view, id))
            g_array_append_val(rows, *row);
    }
}

bool ht_owners_find(void *data, GCancellable *cancellable, GError **error)
{
    HtOwners *owners = data;
    const HtRecording *recording = owners->view->recording;
    bool threads = owners->kind == HT_OWNER_THREAD;
    HtSelection selection = {.process_id = threads ? owners->view->chosen.selection.process_id : 0};
    g_autoptr(HtCosts) costs =
        ht_costs_query(recording, &selection, ht_owner_costs(owners->kind), cancellable, error);
    if (!costs)
        return false;
    uint32_t count = threads ? recording->thread_count : recording->process_count;
    g_autofree HtOwner *by_id = g_new0(HtOwner, count + 1ul);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!costs->values[cost])
            continue;
        g_autofree uint64_t *totals = threads ? ht_threads_sum(recording, costs->values[cost])
                                              : ht_process_totals(recording, cost);
        for (uint32_t id = 1; totals && id <= count; id++)
            by_id[id].values[cost] = totals[id];
        by_id[0].values[cost] = costs->totals[cost];
    }
    if (threads)
        list_threads(owners->view, by_id, owners->rows);
    else
        list_processes(recording, by_id, owners->rows);
    return true;
}

void ht_owners_free(void *data)
{
    HtOwners *owners = data;
    ht_view_unref(owners->view);
    g_array_unref(owners->rows);
    g_free(owners);
}

uint32_t ht_owner_count(const HtView *view, HtOwnerKind kind)
{
    const HtRecording *recording = view->recording;
    uint32_t processes = 0, threads = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++)
        processes += recording->processes[id].totals.allocations > 0;
    for (uint32_t id = 1; id <= recording->thread_count; id++)
        threads += offers_thread(view, id);
    /* With one thread a process, the other list says it all. */
    bool alike = !view->chosen.selection.process_id && !view->chosen.selection.thread_id &&
                 threads == processes;
    return kind == HT_OWNER_PROCESS ? processes : alike ? 0 : threads;
}
