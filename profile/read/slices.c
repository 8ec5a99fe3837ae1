#include "profile/read/slices.h"

#include "profile/read/private.h"

#include <inttypes.h>

static bool decode_slice(HtRows *rows, uint32_t origin_count, uint32_t count, uint32_t *origins,
                         uint64_t *changes)
{
    g_auto(HtColumnReader) gaps = {0}, differences = {0};
    if (!ht_rows_open_column(rows, &gaps, count) || !ht_rows_open_column(rows, &differences, count))
        return false;
    for (uint32_t i = 0, origin = 0; i < count; i++) {
        uint64_t gap = ht_column_read(&gaps);
        if (gap - 1 >= origin_count - origin)
            return ht_rows_require(rows, false, "an origin is out of range");
        origins[i] = origin += (uint32_t)gap;
        changes[i] = (uint64_t)ht_unzigzag(ht_column_read(&differences));
    }
    return ht_rows_finish_column(rows, &gaps) && ht_rows_finish_column(rows, &differences);
}

bool ht_slices_visit(const HtRecording *recording, uint64_t until, HtSliceFunc visit, void *data,
                     GCancellable *cancellable, GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    if (!database)
        return false;
    g_auto(HtRows) rows =
        ht_rows_select(database, cancellable, "time, count, origins, changes", "slices",
                       "WHERE position <= %" PRIu64 " ORDER BY position", recording->run.events);
    g_autofree uint32_t *origins = g_new(uint32_t, recording->origin_count);
    g_autofree uint64_t *changes = g_new(uint64_t, recording->origin_count);
    HtSlice slice = {.origins = origins, .changes = changes};
    while (ht_rows_next(&rows)) {
        uint64_t time = ht_rows_at_most(&rows, recording->run.duration);
        if (!ht_rows_require(&rows, time >= slice.time, "time runs backward") || time > until)
            break;
        slice.time = time;
        slice.count = (uint32_t)ht_rows_at_most(&rows, recording->origin_count);
        if (decode_slice(&rows, recording->origin_count, slice.count, origins, changes))
            visit(&slice, data);
    }
    return ht_rows_finish(&rows, error);
}
