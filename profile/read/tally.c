#include "profile/read/tally.h"

#include "profile/pages.h"
#include "profile/read/private.h"

#include <inttypes.h>

struct HtTallies {
    const HtRecording *recording;
    HtLog *log;
    GCancellable *cancellable;
    HtSizeRange sizes;
    HtOriginTally *current;
    uint64_t position;
    HtOriginTally *base; /* the sum of the checkpoints so far, or NULL before the first */
    uint64_t base_position;
};

HtTallies *ht_tallies_new(const HtRecording *recording, HtLog *log, HtSizeRange sizes,
                          GCancellable *cancellable)
{
    HtTallies *tallies = g_new(HtTallies, 1);
    *tallies = (HtTallies){recording, log, cancellable, sizes,
                           ht_new_by_id(HtOriginTally, recording->origin_count)};
    return tallies;
}

void ht_tallies_free(HtTallies *tallies)
{
    g_free(tallies->current);
    g_free(tallies->base);
    g_free(tallies);
}

/* The columns of `checkpoints`. */
enum {
    ORIGINS,
    ALLOCATIONS,
    ALLOCATED,
    TEMPORARY,
    FREES,
    FREED,
    CHECKPOINT_COLUMNS
};

static void add_checkpoint(HtTallies *tallies, HtRows *rows, HtColumnReader *columns)
{
    uint32_t origin_count = tallies->recording->origin_count;
    uint64_t count = ht_rows_at_most(rows, origin_count);
    for (size_t i = 0; i < CHECKPOINT_COLUMNS; i++) {
        if (!ht_rows_open_column(rows, &columns[i], count))
            return;
    }
    for (uint64_t origin = 0; count; count--) {
        uint64_t gap = ht_column_read(&columns[ORIGINS]);
        if (!ht_rows_require(rows, gap - 1 < origin_count - origin, "an origin is out of range"))
            return;
        HtOriginTally *tally = &tallies->base[origin += gap];
        uint64_t allocations = ht_column_read(&columns[ALLOCATIONS]);
        uint64_t allocated = ht_column_read(&columns[ALLOCATED]);
        tally->allocations += allocations;
        tally->allocated += allocated;
        tally->temporary += ht_column_read(&columns[TEMPORARY]);
        tally->held_blocks += allocations - ht_column_read(&columns[FREES]);
        tally->held += allocated - ht_column_read(&columns[FREED]);
    }
    for (size_t i = 0; i < CHECKPOINT_COLUMNS; i++)
        ht_rows_finish_column(rows, &columns[i]);
}

static bool move_to_checkpoint(HtTallies *tallies, uint64_t position, GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(tallies->recording, error);
    if (!database)
        return false;
    size_t entries = tallies->recording->origin_count + 1ul;
    if (!tallies->base)
        tallies->base = g_new0(HtOriginTally, entries);
    g_auto(HtRows) rows = ht_rows_select(
        database, tallies->cancellable,
        "count, origins, allocations, allocated, temporary, frees, freed", "checkpoints",
        "WHERE position > %" PRIu64 " AND position <= %" PRIu64, tallies->base_position, position);
    HtColumnReader columns[CHECKPOINT_COLUMNS] = {0};
    while (ht_rows_next(&rows))
        add_checkpoint(tallies, &rows, columns);
    for (size_t i = 0; i < CHECKPOINT_COLUMNS; i++)
        ht_column_reader_clear(&columns[i]);
    memcpy(tallies->current, tallies->base, entries * sizeof *tallies->base);
    tallies->position = tallies->base_position = position;
    return ht_rows_finish(&rows, error);
}

static uint64_t last_checkpoint(const HtRecordingPrivate *inner, uint64_t position)
{
    uint32_t count = inner->checkpoint_count;
    while (count && inner->checkpoints[count - 1] > position)
        count--;
    return count ? inner->checkpoints[count - 1] : 0;
}

/* Without a branch on the kind, which is a coin toss. An end has origin 0, the blank entry. */
static void replay(HtTallies *tallies, const HtEventBatch *batch)
{
    HtSizeRange sizes = tallies->sizes;
    for (const HtEvent *event = batch->events; event < batch->events + batch->count; event++) {
        HtOriginTally *tally =
            &tallies->current[ht_size_range_holds(sizes, event->size) ? event->origin : 0];
        uint64_t allocates = event->kind == HT_EVENT_ALLOCATE, gained = event->size & -allocates;
        tally->allocations += allocates;
        tally->allocated += gained;
        tally->temporary += event->temporary;
        tally->held += 2 * gained - event->size;
        tally->held_blocks += 2 * allocates - 1;
    }
}

const HtOriginTally *ht_tallies_at(HtTallies *tallies, uint64_t position, GError **error)
{
    const HtRecording *recording = tallies->recording;
    uint64_t checkpoint = last_checkpoint(recording->private, position);
    if (ht_size_range_is_all(tallies->sizes) && checkpoint > tallies->position &&
        !move_to_checkpoint(tallies, checkpoint, error))
        return NULL;
    ht_log_seek(tallies->log, tallies->position, position);
    for (HtEventBatch batch; ht_log_read(tallies->log, &batch);)
        replay(tallies, &batch);
    tallies->position = position;
    tallies->current[0] = (HtOriginTally){0};
    return ht_log_finish(tallies->log, error) ? tallies->current : NULL;
}

static uint64_t read_counter(HtRows *rows, uint64_t *values, uint32_t count)
{
    g_auto(HtColumnReader) column = {0};
    uint64_t sum = 0;
    if (!ht_rows_open_column(rows, &column, count))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i] = ht_column_read(&column);
    ht_rows_finish_column(rows, &column);
    return sum;
}

bool ht_read_stored_counters(const HtRecording *recording,
                             uint64_t *const counters[HT_COUNTER_COUNT], GCancellable *cancellable,
                             GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    if (!database)
        return false;
    g_auto(HtRows) rows = ht_rows_select(database, cancellable,
                                         "first, count, allocations, allocated, temporary, unfreed,"
                                         " unfreed_blocks, peak, peak_blocks",
                                         "origin_costs", "ORDER BY 1");
    uint64_t sums[HT_COUNTER_COUNT] = {0};
    uint32_t done = 0;
    while (ht_rows_next(&rows)) {
        uint32_t count = ht_rows_id_range(&rows, done, recording->origin_count);
        for (size_t i = 0; i < HT_COUNTER_COUNT; i++) {
            if (counters[i])
                sums[i] += read_counter(&rows, counters[i] + done + 1, count);
            else
                rows.column++;
        }
        done += count;
    }
    ht_rows_require(&rows, done == recording->origin_count, "origins are missing");

    const HtStoredTotals *totals = &recording->run.totals;
    const uint64_t *const expected[HT_COUNTER_COUNT] = {
        [HT_COUNTER_ALLOCATIONS] = &totals->allocations,
        [HT_COUNTER_ALLOCATED] = &totals->allocated,
        [HT_COUNTER_TEMPORARY] = &totals->temporary,
        [HT_COUNTER_UNFREED] = &totals->unfreed,
        [HT_COUNTER_PEAK] = &totals->peak,
    };
    for (size_t i = 0; i < HT_COUNTER_COUNT; i++)
        ht_rows_require(&rows, !counters[i] || !expected[i] || sums[i] == *expected[i],
                        "the costs do not add up to the run's totals");
    return ht_rows_finish(&rows, error);
}
