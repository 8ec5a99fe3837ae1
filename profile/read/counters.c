#include "profile/read/counters.h"

#include "profile/read/private.h"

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
