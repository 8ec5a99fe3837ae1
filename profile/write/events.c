/* The writer's hot path: each event goes to the log, its origin's counters and the totals. */
#include "profile/write/state.h"

#include "profile/base/assert.h"
#include "profile/write/cap.h"

enum {
    TIMESTAMP_SPACING = 100,
    SHORTEST_SLICE = 1000,
    SLICES_PER_RUN = 100,
    CACHED_ORIGINS = 2048,     /* the counters of so few need no prefetch */
    MOST_BYTES_PER_EVENT = 16, /* in a chunk, on average */
    BYTES_PER_CHUNK = 200,     /* for its header, and the frames around its columns */
};

void ht_writer_set_cap(HtWriter *writer, uint64_t cap)
{
    writer->cap = cap;
    writer->chunk_events = HT_CHUNK_MAX_EVENTS;
    if (!cap)
        return;
    writer->chunk_events =
        MIN(ht_cap_share(cap, HT_SHARE_CHUNK) / MOST_BYTES_PER_EVENT, HT_CHUNK_MAX_EVENTS);
    ht_shared_rows_init(&writer->shared, cap);
    HT_STORE_PUT(writer->store, HT_ROW_CAP, ht_number(cap));
}

/* Under a cap, the log is dropped up to a checkpoint and after a commit, so both must come often.
 */
static bool is_due_for_cap(const HtWriter *writer, uint64_t bytes)
{
    return writer->cap && bytes >= ht_cap_share(writer->cap, HT_SHARE_COMMIT);
}

void ht_writer_commit_if_large(HtWriter *writer)
{
    if (is_due_for_cap(writer, ht_store_uncommitted_bytes(writer->store)))
        ht_writer_commit(writer);
}

void ht_writer_flush_log(HtWriter *writer)
{
    ht_stack_tree_write(&writer->stacks, writer->store);
    ht_counter_table_write_origins(&writer->counter_table, writer->store);
    const HtChunkHeader *header = &writer->log.header;
    if (header->events == 0)
        return;

    ht_assert(header->position + header->events == writer->position);
    ht_assert(header->events <= HT_CHUNK_MAX_EVENTS);
    enum {
        PLAIN = 11
    };
    HtValue values[PLAIN + HT_CHUNK_COLUMNS] = {
        ht_number(header->position),
        ht_number(header->events),
        ht_number(header->start_time),
        ht_number(header->end_time),
        ht_number(header->first_allocation),
        ht_number(header->highest_origin),
        ht_number(header->heap),
        ht_number(header->peak),
        ht_number(header->peak_position),
        ht_number(header->far_frees),
        ht_number_if(header->far_frees, header->oldest_freed),
    };
    uint64_t bytes = BYTES_PER_CHUNK;
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++) {
        bytes += writer->log.columns[i].length;
        values[PLAIN + i] = ht_take_column(&writer->log.columns[i]);
    }
    ht_store_put_values(writer->store, HT_ROW_CHUNK, values, G_N_ELEMENTS(values));
    writer->unchecked_bytes += bytes;
    if (ht_counter_table_end_chunk(&writer->counter_table, writer->position) ||
        is_due_for_cap(writer, writer->unchecked_bytes)) {
        ht_counter_table_write_checkpoint(&writer->counter_table, writer->store, writer->position);
        writer->unchecked_bytes = 0;
    }

    ht_chunk_encoder_begin(&writer->log);
    writer->log.header.heap = writer->log.header.peak = writer->totals.tally.level;
    writer->log.header.peak_position = writer->position;
}

static void write_slice(HtWriter *writer)
{
    ht_counter_table_write_slice(&writer->counter_table, writer->store, writer->position,
                                 writer->log.header.end_time);
}

void ht_writer_advance_timeline(HtWriter *writer)
{
    if (writer->time >= writer->timeline.due)
        ht_timeline_rows_advance(&writer->timeline, writer->store, writer->time,
                                 &writer->totals.tally);
}

/* What is due before an event because the chunk is full or time has passed. */
static void do_upkeep(HtWriter *writer)
{
    if (writer->log.header.events >= writer->chunk_events)
        ht_writer_flush_log(writer);
    ht_writer_commit_if_large(writer);
    uint64_t time = writer->time;
    if (time >= writer->log.header.end_time + TIMESTAMP_SPACING) {
        ht_writer_advance_timeline(writer);
        if (time >= writer->slice_due) {
            write_slice(writer);
            writer->slice_due = time + MAX(SHORTEST_SLICE, time / SLICES_PER_RUN);
        }
        ht_chunk_encode_time(&writer->log, time);
    }
    writer->upkeep_position = writer->log.header.position + writer->chunk_events;
}

/* Returns how many events may be added before the next call. */
static size_t prepare_for_events(HtWriter *writer)
{
    if (writer->position >= writer->upkeep_position)
        do_upkeep(writer);
    return writer->upkeep_position - writer->position;
}

void ht_writer_set_time(HtWriter *writer, uint64_t time)
{
    if (writer->ends_with_processes && writer->ended_count == writer->process_count)
        return;
    writer->time = MAX(writer->time, time);
    if (time >= writer->log.header.end_time + TIMESTAMP_SPACING)
        writer->upkeep_position = 0;
}

/* What a series of events has done. */
typedef struct {
    uint64_t allocations, allocated, temporary;
    uint64_t first_level, level, lowest, highest, highest_position;
} Effect;

/* One pass, so that each event's kind is guessed once. It is inlined so that the loop of an exact
 * recording knows nothing of weights, and that of a lone thread nothing of others. */
__attribute__((always_inline)) static inline Effect
count_and_log(HtWriter *writer, const HtEvent *events, size_t count, uint64_t interval, bool alone)
{
    HtCounterTable *table = &writer->counter_table;
    if (table->count > CACHED_ORIGINS) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&table->counters[events[i].origin], 1);
    }
    uint64_t level = writer->totals.tally.level, position = writer->position;
    Effect effect = {.first_level = level, .lowest = level, .highest = level};
    HtChunkCursor log = ht_chunk_begin_events(&writer->log, count);
    for (const HtEvent *event = events; event < events + count; event++) {
        HtCounters *counters = ht_counter_table_change(table, event->origin, ++position);
        if (event->kind == HT_EVENT_ALLOCATE) {
            HtWeight weight = ht_block_weight(interval, event->size, log.allocations);
            counters->allocations += weight.blocks;
            counters->allocated += weight.bytes;
            counters->blocks += weight.blocks;
            counters->live += weight.bytes;
            effect.allocations += weight.blocks;
            effect.allocated += weight.bytes;
            level += weight.bytes;
            if (level > effect.highest) {
                effect.highest = level;
                effect.highest_position = position;
                if (level > writer->totals.peak)
                    table->peak_position = position;
            }
            ht_chunk_put_allocation(&log, event->origin, event->size);
        } else {
            HtWeight weight = ht_block_weight(interval, event->size, event->number);
            ht_assert(counters->blocks && counters->live >= weight.bytes);
            counters->temporary += event->temporary;
            counters->blocks -= weight.blocks;
            counters->live -= weight.bytes;
            effect.temporary += event->temporary;
            level -= weight.bytes;
            effect.lowest = MIN(effect.lowest, level);
            bool own = alone || event->actor == table->origins[event->origin].thread;
            ht_chunk_put_free(&log, event, own ? 0 : event->actor);
        }
    }
    ht_chunk_end_events(log);
    effect.level = level;
    writer->position = position;
    return effect;
}

static G_GNUC_NO_INLINE Effect count_samples(HtWriter *writer, HtEvent *events, size_t count,
                                             bool alone)
{
    for (HtEvent *event = events; event < events + count; event++) {
        event->temporary = false; /* unsampled blocks may have come in between */
        if (event->kind == HT_EVENT_ALLOCATE)
            ht_sample_rows_add(&writer->samples, writer->store, event->origin, event->size);
    }
    return count_and_log(writer, events, count, writer->weighing, alone);
}

/* Returns whether there is a new peak. */
static bool add_to_totals(HtTotals *totals, const Effect *effect)
{
    uint64_t highest = totals->tally.level + (effect->highest - effect->first_level);
    totals->tally.allocations += effect->allocations;
    totals->tally.allocated += effect->allocated;
    totals->tally.level += effect->level - effect->first_level;
    totals->temporary += effect->temporary;
    if (highest <= totals->peak)
        return false;
    totals->peak = highest;
    totals->peak_position = effect->highest_position;
    return true;
}

/* For events that share a time and a chunk. */
static void add_events(HtWriter *writer, HtWriterProcess *process, HtEvent *events, size_t count)
{
    /* With one thread there is no need to fetch the origins, which are often cache misses. */
    bool alone = process->thread_count == 1 && !process->group;
    Effect effect = writer->weighing ? count_samples(writer, events, count, alone)
                    : alone          ? count_and_log(writer, events, count, 0, true)
                                     : count_and_log(writer, events, count, 0, false);
    add_to_totals(&process->totals, &effect);
    if (add_to_totals(&writer->totals, &effect))
        writer->peak_time = writer->log.header.end_time;
    writer->timeline.lowest = MIN(writer->timeline.lowest, effect.lowest);
    writer->timeline.highest = MAX(writer->timeline.highest, effect.highest);
    if (effect.highest > writer->log.header.peak) {
        writer->log.header.peak = effect.highest;
        writer->log.header.peak_position = effect.highest_position;
    }
}

void ht_writer_add_events(HtWriter *writer, uint32_t process, HtEvent *events, size_t count)
{
    ht_assert(process && process <= writer->process_count);
    ht_assert(!count || !writer->processes[process].ended);
    for (size_t part; count; events += part, count -= part) {
        part = prepare_for_events(writer);
        part = MIN(part, count);
        add_events(writer, &writer->processes[process], events, part);
    }
}

uint64_t ht_writer_next_number(const HtWriter *writer)
{
    return writer->log.allocations;
}

uint64_t ht_writer_allocate(HtWriter *writer, uint32_t process, uint32_t origin, uint64_t size)
{
    HtEvent event = {.kind = HT_EVENT_ALLOCATE, .size = size, .origin = origin};
    ht_writer_add_events(writer, process, &event, 1);
    return ht_writer_next_number(writer) - 1;
}

void ht_writer_release(HtWriter *writer, uint32_t process, const HtBlock *block, uint32_t thread,
                       bool temporary)
{
    HtEvent event = {0,      block->number, block->size, block->origin,
                     thread, HT_EVENT_FREE, temporary};
    ht_writer_add_events(writer, process, &event, 1);
}

void ht_writer_sum_up(HtWriter *writer)
{
    if (writer->position == writer->summed_position)
        return;
    write_slice(writer);
    ht_writer_advance_timeline(writer);
    if (writer->time > writer->timeline.written_time ||
        writer->log.header.end_time >= writer->timeline.written_time)
        ht_timeline_rows_cut(&writer->timeline, writer->store, writer->time, &writer->totals.tally);
}

bool ht_writer_log_end(HtWriter *writer, uint32_t process)
{
    /* If this is the run's end, the curves should stop at what it held, and not drop to zero. */
    bool alone = writer->running_count == 1;
    if (alone)
        ht_writer_sum_up(writer);
    const HtWriterProcess *ended = &writer->processes[process];
    prepare_for_events(writer);
    bool had_blocks = ht_counter_table_end_process(&writer->counter_table, ended->last_origin,
                                                   ++writer->position);
    ht_assert(ended->totals.tally.level <= writer->totals.tally.level);
    writer->totals.tally.level -= ended->totals.tally.level;
    writer->timeline.lowest = MIN(writer->timeline.lowest, writer->totals.tally.level);
    writer->ended_bytes += ended->totals.tally.level;
    ht_chunk_encode_end(&writer->log, process, ended->totals.tally.level);
    if (alone)
        writer->summed_position = writer->position;
    return had_blocks;
}
