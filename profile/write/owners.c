/* The writer's processes, threads and origins. */
#include "profile/write/state.h"

#include "profile/base/assert.h"
#include "profile/base/keys.h"
#include "profile/base/pages.h"

/* A test is found by the id of its process or thread. */
static bool may_share(const HtWriter *writer)
{
    return writer->shared.own_rows && !writer->tests.ids;
}

static HtRowGroup *group_of(HtWriter *writer, const HtProcessStart *start)
{
    return ht_shared_rows_of_processes(&writer->shared, start->executable, start->not_recorded);
}

void ht_writer_place_process(HtWriter *writer, HtProcessStart *start)
{
    /* Mappings leave the level only with the end of a row. */
    if (!may_share(writer) || writer->has_mappings)
        return;
    HtRowGroup *group = group_of(writer, start);
    start->is_shared = group->count == writer->shared.own_rows;
    start->reused_row = GPOINTER_TO_UINT(g_queue_peek_head(&group->spare));
    group->count += !start->is_shared;
}

static uint32_t add_process_row(HtWriter *writer, const HtProcessStart *start)
{
    uint32_t id = ++writer->process_count;
    HT_PAGES_RESERVE(writer->processes, writer->process_capacity, id);
    writer->processes[id].recorded = !start->not_recorded;
    writer->processes[id].group = start->is_shared ? group_of(writer, start) : NULL;
    HT_STORE_PUT(writer->store, HT_ROW_PROCESS, ht_number(id),
                 ht_number(start->is_shared ? 0 : start->pid), ht_id(start->parent),
                 ht_text(ht_start_kind_name(start->began)), ht_text(start->executable),
                 ht_text(start->is_shared ? start->executable : start->command),
                 ht_number(start->start_time), ht_text(start->not_recorded));
    ht_test_rows_add_process(&writer->tests, writer->store, id, start->is_shared ? 0 : start->test);
    return id;
}

static uint32_t reuse_process_row(HtWriter *writer, uint32_t id)
{
    HtWriterProcess *process = &writer->processes[id];
    ht_assert(process->group && process->ended);
    g_queue_remove(&process->group->spare, GUINT_TO_POINTER(id));
    process->ended = false;
    writer->ended_count--;
    writer->rows_reused++;
    HT_STORE_PUT(writer->store, HT_ROW_PROCESS_AGAIN, ht_number(id));
    return id;
}

uint32_t ht_writer_add_process(HtWriter *writer, const HtProcessStart *start)
{
    ht_assert(start->parent <= writer->process_count);
    uint32_t id = start->reused_row ? reuse_process_row(writer, start->reused_row)
                                    : add_process_row(writer, start);
    *(start->not_recorded ? &writer->not_recorded : &writer->running_count) += 1;
    if (start->is_shared)
        HT_STORE_PUT(writer->store, HT_ROW_SHARED_PROCESS, ht_number(id));
    ht_writer_set_time(writer, start->start_time);
    return id;
}

void ht_writer_write_process_totals(HtWriter *writer, uint32_t id)
{
    HtWriterProcess *process = &writer->processes[id];
    const HtTotals *totals = &process->totals;
    if (memcmp(&process->written, &totals->tally, sizeof totals->tally) == 0)
        return;
    process->written = totals->tally;
    HT_STORE_PUT(writer->store, HT_ROW_PROCESS_TOTALS, ht_number(totals->tally.allocations),
                 ht_number(totals->tally.allocated), ht_number(totals->temporary),
                 ht_number(totals->tally.level + process->left), ht_number(totals->peak),
                 ht_number(totals->peak_position), ht_number(id));
}

void ht_writer_leave_block(HtWriter *writer, uint32_t process, const HtBlock *block)
{
    ht_assert(writer->processes[process].group);
    ht_writer_release(writer, process, block, HT_ACTOR_END, false);
    HtWeight weight = ht_block_weight(writer->weighing, block->size, block->number);
    ht_leftovers_add(&writer->leftovers, block->origin, weight);
    writer->processes[process].left += weight.bytes;
    writer->ended_bytes += weight.bytes;
}

void ht_writer_end_process(HtWriter *writer, uint32_t id, const HtProcessEnd *end)
{
    ht_assert(id && id <= writer->process_count);
    HtWriterProcess *process = &writer->processes[id];
    ht_assert(!process->ended);
    process->ended = true;
    writer->ended_count++;
    bool had_blocks = process->recorded && ht_writer_log_end(writer, id);
    writer->running_count -= process->recorded;
    if (process->group && !had_blocks)
        g_queue_push_tail(&process->group->spare, GUINT_TO_POINTER(id));
    process->written = (HtTally){0}; /* so that frees of empty blocks are not missed */
    ht_writer_write_process_totals(writer, id);
    HT_STORE_PUT(writer->store, HT_ROW_PROCESS_END, ht_number(writer->time),
                 ht_text(ht_end_kind_name(end->ended)), ht_number_if(end->status >= 0, end->status),
                 ht_text(end->problem), ht_text(end->not_scanned), ht_text(end->suppressions),
                 ht_number_if(process->recorded, writer->position), ht_number(id));
    writer->unscanned += end->not_scanned && end->ended != HT_END_EXEC;
    if (!writer->problem)
        writer->problem = g_strdup(end->problem);
}

static uint32_t add_thread_row(HtWriter *writer, uint32_t process, int tid, const char *name)
{
    uint32_t id = writer->thread_processes->len;
    g_array_append_val(writer->thread_processes, process);
    writer->processes[process].thread_count++;
    HT_STORE_PUT(writer->store, HT_ROW_THREAD, ht_number(id), ht_number(process), ht_number(tid),
                 ht_text(name));
    return id;
}

uint32_t ht_writer_add_thread(HtWriter *writer, uint32_t process, int tid, const char *name)
{
    ht_assert(process && process <= writer->process_count);
    const HtWriterProcess *owner = &writer->processes[process];
    if (!may_share(writer) || (!owner->group && owner->thread_count < writer->shared.own_rows))
        return add_thread_row(writer, process, tid, name);
    HtRowGroup *group = ht_shared_rows_of_threads(&writer->shared, process, name);
    uint32_t id = GPOINTER_TO_UINT(g_queue_pop_head(&group->spare))
                      ?: add_thread_row(writer, process, 0, group->name);
    g_hash_table_insert(writer->shared.threads, GUINT_TO_POINTER(id), group);
    HT_STORE_PUT(writer->store, HT_ROW_SHARED_THREAD, ht_number(id));
    return id;
}

/* NULL unless the row is shared. */
static HtRowGroup *group_of_thread(const HtWriter *writer, uint32_t thread)
{
    ht_assert(thread && thread < writer->thread_processes->len);
    return writer->cap ? g_hash_table_lookup(writer->shared.threads, GUINT_TO_POINTER(thread))
                       : NULL;
}

void ht_writer_end_thread(HtWriter *writer, uint32_t thread)
{
    HtRowGroup *group = group_of_thread(writer, thread);
    if (group)
        g_queue_push_tail(&group->spare, GUINT_TO_POINTER(thread));
}

void ht_writer_rename_thread(HtWriter *writer, uint32_t thread, const char *name)
{
    if (!group_of_thread(writer, thread))
        HT_STORE_PUT(writer->store, HT_ROW_THREAD_NAME, ht_text(name), ht_number(thread));
}

void ht_writer_map_module(HtWriter *writer, uint32_t process, uint32_t module, uint64_t base)
{
    if (writer->processes[process].group &&
        !g_hash_table_add(writer->shared.modules, ht_pair_key(process, module)))
        return;
    HT_STORE_PUT(writer->store, HT_ROW_PROCESS_MODULE, ht_number(process), ht_number(module),
                 ht_number(base));
}

uint32_t ht_writer_add_origin(HtWriter *writer, uint32_t thread, uint32_t stack)
{
    ht_assert(thread && thread < writer->thread_processes->len);
    ht_assert(stack <= writer->stacks.count);
    HtWriterProcess *process =
        &writer->processes[g_array_index(writer->thread_processes, uint32_t, thread)];
    void *key = ht_pair_key(thread, stack);
    uint32_t known =
        process->group ? GPOINTER_TO_UINT(g_hash_table_lookup(writer->shared.origins, key)) : 0;
    if (known)
        return known;
    process->last_origin =
        ht_counter_table_add_origin(&writer->counter_table, thread, stack, process->last_origin);
    if (process->group)
        g_hash_table_insert(writer->shared.origins, key, GUINT_TO_POINTER(process->last_origin));
    return process->last_origin;
}

void ht_writer_get_origin(const HtWriter *writer, uint32_t origin, uint32_t *thread,
                          uint32_t *stack)
{
    *thread = writer->counter_table.origins[origin].thread;
    *stack = writer->counter_table.origins[origin].stack;
}
