#include "profile/read/cpu.h"

#include "profile/read/private.h"

/* Thousands of years of one core. Sums of a few such figures cannot wrap around. */
#define MOST_CPU (UINT64_C(1) << 57)

static void place_locations(HtRecording *recording)
{
    for (uint32_t id = 1; id <= recording->location_count; id++) {
        HtLocation *location = (HtLocation *)&recording->locations[id];
        for (HtCpuPlace place = HT_CPU_OWN; place < HT_CPU_PLACE_COUNT; place++) {
            if (g_strcmp0(location->allocator, ht_cpu_place_name(place)) != 0)
                continue;
            location->cpu_place = place;
            location->allocator = NULL;
        }
    }
}

bool ht_load_cpu(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!(recording->run.known_costs & HT_KNOWN_CPU))
        return true;
    place_locations(recording);
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "process, reason, threads, cpu", "unsampled_threads", " ");
    GArray *all = g_array_new(false, false, sizeof(HtUnsampled));
    for (uint64_t room = MOST_CPU; ht_rows_next(&rows);) {
        HtUnsampled unsampled = {ht_rows_id(&rows, recording->process_count)};
        unsampled.kind =
            HT_KIND_OF_WORD(ht_rows_text(&rows), ht_unsampled_kind_name, HT_THREAD_UNSEEN);
        unsampled.threads = ht_rows_at_most(&rows, UINT32_MAX);
        room -= unsampled.cpu = ht_rows_at_most(&rows, room);
        g_array_append_val(all, unsampled);
    }
    recording->unsampled = ht_loader_keep_list(loader, all, &recording->unsampled_count);
    return ht_rows_finish(&rows, error);
}

/* Leaves out the origins that are newer than the recording, whose file may still be growing. */
static void read_origins(const HtRecording *recording, HtRows *rows, GArray *list, uint64_t *room)
{
    uint64_t most = recording->run.finished ? recording->origin_count : UINT32_MAX;
    uint64_t count = ht_rows_at_most(rows, MIN(most, recording->origin_count + HT_ROW_MAX_IDS));
    g_auto(HtColumnReader) origins = {0}, times = {0};
    g_array_set_size(list, 0);
    if (!ht_rows_open_column(rows, &origins, count) || !ht_rows_open_column(rows, &times, count))
        return;
    for (uint64_t origin = 0; count--;) {
        uint64_t step = ht_column_read(&origins), cpu = ht_column_read(&times);
        if (!ht_rows_require(rows, step && step <= most - origin, "an origin is out of range") ||
            !ht_rows_require(rows, cpu <= *room, "a time is out of range"))
            return;
        origin += step;
        *room -= cpu;
        if (origin <= recording->origin_count)
            g_array_append_vals(list, &(HtOriginCpu){(uint32_t)origin, cpu}, 1);
    }
    ht_rows_finish_column(rows, &origins);
    ht_rows_finish_column(rows, &times);
}

bool ht_cpu_slices_visit(const HtRecording *recording, uint64_t from, uint64_t to,
                         void (*visit)(const HtCpuSlice *slice, void *data), void *data,
                         GCancellable *cancellable, GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    if (!database)
        return false;
    g_auto(HtRows) rows = ht_rows_select(database, cancellable,
                                         "start_time, time, count, origins, times", "cpu_slices",
                                         "WHERE time >= %" G_GUINT64_FORMAT
                                         " AND start_time <= %" G_GUINT64_FORMAT " ORDER BY rowid",
                                         from, to);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(HtOriginCpu));
    for (uint64_t room = MOST_CPU; ht_rows_next(&rows);) {
        HtCpuSlice slice = {ht_rows_number(&rows)};
        slice.time = ht_rows_number(&rows);
        read_origins(recording, &rows, list, &room);
        slice.origins = (const HtOriginCpu *)list->data;
        slice.count = list->len;
        if (ht_rows_require(&rows, slice.start_time <= slice.time, "time runs backward"))
            visit(&slice, data);
    }
    return ht_rows_finish(&rows, error);
}
