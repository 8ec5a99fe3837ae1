/* The writer's hot path: each event goes to the log, its origin's account and the totals. */
#include "profile/write/state.h"

enum {
    MARK_SPACING = 100,
    SHORTEST_SLICE = 1000,
    SLICES_PER_RUN = 100,
};

void ht_writer_flush_log(HtWriter *writer)
{
    ht_stack_tree_write(&writer->stacks, writer->store);
    ht_ledger_write_origins(&writer->ledger, writer->store);
    const HtChunkHeader *header = &writer->log.header;
    if (header->events == 0)
        return;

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
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++)
        values[PLAIN + i] = ht_take_column(&writer->log.columns[i]);
    ht_store_put_values(writer->store, HT_ROW_CHUNK, values, G_N_ELEMENTS(values));
    ht_ledger_write_checkpoint_if_due(&writer->ledger, writer->store, writer->position);

    ht_chunk_encoder_begin(&writer->log);
    writer->log.header.heap = writer->log.header.peak = writer->totals.tally.level;
    writer->log.header.peak_position = writer->position;
}

static void write_slice(HtWriter *writer)
{
    ht_ledger_write_slice(&writer->ledger, writer->store, writer->position,
                          writer->log.header.end_time);
}

void ht_writer_advance_timeline(HtWriter *writer)
{
    if (writer->time >= writer->timeline.due)
        ht_timeline_advance(&writer->timeline, writer->store, writer->time, &writer->totals.tally);
}

/* What is due before an event because the chunk is full or time has passed. */
static void attend(HtWriter *writer)
{
    if (writer->log.header.events >= HT_CHUNK_MAX_EVENTS)
        ht_writer_flush_log(writer);
    uint64_t time = writer->time;
    if (time >= writer->log.header.end_time + MARK_SPACING) {
        ht_writer_advance_timeline(writer);
        if (time >= writer->slice_due) {
            write_slice(writer);
            writer->slice_due = time + MAX(SHORTEST_SLICE, time / SLICES_PER_RUN);
        }
        ht_chunk_encode_time(&writer->log, time);
    }
    writer->attention_position = writer->log.header.position + HT_CHUNK_MAX_EVENTS;
}

/* Returns the position after the event. */
static inline uint64_t begin_event(HtWriter *writer)
{
    if (G_UNLIKELY(writer->position >= writer->attention_position))
        attend(writer);
    return ++writer->position;
}

void ht_writer_set_time(HtWriter *writer, uint64_t time)
{
    writer->time = MAX(writer->time, time);
    if (time >= writer->log.header.end_time + MARK_SPACING)
        writer->attention_position = 0;
}

/* Returns whether the allocation sets a new peak. */
static inline bool count_allocation(HtTotals *totals, uint64_t size, uint64_t position)
{
    totals->tally.allocations++;
    totals->tally.allocated += size;
    totals->tally.level += size;
    if (totals->tally.level <= totals->peak)
        return false;
    totals->peak = totals->tally.level;
    totals->peak_position = position;
    return true;
}

uint64_t ht_writer_allocate(HtWriter *writer, uint32_t process, uint32_t origin, uint64_t size)
{
    uint64_t position = begin_event(writer);
    HtAccount *account = ht_ledger_change(&writer->ledger, origin, position);
    account->allocations++;
    account->allocated += size;
    account->live += size;
    account->blocks++;

    count_allocation(&writer->processes[process].totals, size, position);
    if (count_allocation(&writer->totals, size, position)) {
        writer->ledger.peak_position = position;
        writer->peak_time = writer->log.header.end_time;
    }
    uint64_t level = writer->totals.tally.level;
    writer->timeline.highest = MAX(writer->timeline.highest, level);
    if (level > writer->log.header.peak) {
        writer->log.header.peak = level;
        writer->log.header.peak_position = position;
    }
    return ht_chunk_encode_allocate(&writer->log, origin, size);
}

static inline void lower_level(HtWriter *writer, uint64_t bytes)
{
    writer->totals.tally.level -= bytes;
    writer->timeline.lowest = MIN(writer->timeline.lowest, writer->totals.tally.level);
}

void ht_writer_release(HtWriter *writer, uint32_t process, const HtBlock *block, uint32_t thread,
                       bool temporary)
{
    HtAccount *account = ht_ledger_change(&writer->ledger, block->origin, begin_event(writer));
    account->temporary += temporary;
    account->live -= block->size;
    account->blocks--;

    HtWriterProcess *owner = &writer->processes[process];
    owner->totals.temporary += temporary;
    owner->totals.tally.level -= block->size;
    writer->totals.temporary += temporary;
    lower_level(writer, block->size);
    /* With one thread there is no need to fetch the origin, which is often a cache miss. */
    bool foreign =
        owner->thread_count > 1 && thread != writer->ledger.origins[block->origin].thread;
    ht_chunk_encode_free(&writer->log, block, temporary, foreign ? thread : 0);
}

void ht_writer_sum_up(HtWriter *writer)
{
    if (writer->position == writer->summed_position)
        return;
    write_slice(writer);
    ht_writer_advance_timeline(writer);
    if (writer->time > writer->timeline.written_time ||
        writer->log.header.end_time >= writer->timeline.written_time)
        ht_timeline_cut(&writer->timeline, writer->store, writer->time, &writer->totals.tally);
}

void ht_writer_log_end(HtWriter *writer, uint32_t process)
{
    /* If this is the run's end, the curves should stop at what it held, and not drop to zero. */
    bool alone = writer->running_count == 1;
    if (alone)
        ht_writer_sum_up(writer);
    const HtWriterProcess *ended = &writer->processes[process];
    ht_ledger_end_process(&writer->ledger, ended->last_origin, begin_event(writer));
    lower_level(writer, ended->totals.tally.level);
    writer->ended_bytes += ended->totals.tally.level;
    ht_chunk_encode_end(&writer->log, process, ended->totals.tally.level);
    if (alone)
        writer->summed_position = writer->position;
}
