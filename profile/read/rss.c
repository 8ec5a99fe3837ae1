#include "profile/read/rss.h"

#include "profile/read/private.h"

/* No address space is larger, and sums of a few such figures cannot wrap around. */
#define MOST_BYTES (UINT64_C(1) << 57)

bool ht_recording_has_rss(const HtRecording *recording)
{
    for (uint32_t id = 1; id <= recording->scan_count; id++) {
        if (recording->scans[id].has_rss)
            return true;
    }
    return false;
}

bool ht_load_rss(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "rss"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(
        loader->database, loader->cancellable,
        "scan, occasion, allocator, live, overhead, pinned, returnable, stacks, other, files, "
        "recording",
        "rss", " ");
    while (ht_rows_next(&rows)) {
        HtScan *scan = (HtScan *)&recording->scans[ht_rows_id(&rows, recording->scan_count)];
        scan->has_rss = true;
        scan->occasion = HT_ROWS_KIND(&rows, ht_scan_occasion_name, HT_OCCASION_COUNT);
        scan->allocator = ht_loader_text_or_null(loader, &rows);
        for (HtRssPart part = 0; part < HT_RSS_PART_COUNT; part++)
            scan->rss[part] = ht_rows_at_most(&rows, MOST_BYTES);
    }
    return ht_rows_finish(&rows, error);
}

static void read_origins(const HtRecording *recording, uint32_t scan, HtRows *rows, GArray *uses)
{
    g_auto(HtColumnReader) column = {0};
    if (!ht_rows_open_column(rows, &column, uses->len))
        return;
    for (uint32_t i = 0, origin = 0; i < uses->len; i++) {
        uint64_t step = ht_column_read(&column);
        if (!ht_rows_require(rows, step && step <= recording->origin_count - origin,
                             "an origin is out of range"))
            return;
        g_array_index(uses, HtOriginUse, i).origin = origin += (uint32_t)step;
        ht_rows_require(rows,
                        ht_origin_process(recording, origin) == recording->scans[scan].process,
                        "an origin is not of the process that was scanned");
    }
    ht_rows_finish_column(rows, &column);
}

static void read_figures(HtRows *rows, HtUse use, GArray *uses)
{
    g_auto(HtColumnReader) column = {0};
    if (!ht_rows_open_column(rows, &column, uses->len))
        return;
    uint64_t room = MOST_BYTES;
    for (uint32_t i = 0; i < uses->len; i++) {
        uint64_t figure = ht_column_read(&column);
        if (!ht_rows_require(rows, figure <= room, "a figure is out of range"))
            return;
        room -= g_array_index(uses, HtOriginUse, i).figures[use] = figure;
    }
    ht_rows_finish_column(rows, &column);
}

GArray *ht_origin_uses_read(const HtRecording *recording, uint32_t scan, GCancellable *cancellable,
                            GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    if (!database)
        return NULL;
    g_auto(HtRows) rows =
        ht_rows_select(database, cancellable,
                       "count, origins, bytes, blocks, resident, pinned_shares, pinned_alone, "
                       "untouched, duplicate, duplicate_blocks",
                       "rss", "WHERE scan = %u", scan);
    g_autoptr(GArray) uses = g_array_new(false, true, sizeof(HtOriginUse));
    if (ht_rows_require(&rows, ht_rows_next(&rows), "a scan is missing")) {
        g_array_set_size(uses, (unsigned)ht_rows_at_most(&rows, recording->origin_count));
        read_origins(recording, scan, &rows, uses);
        for (HtUse use = 0; use < HT_USE_COUNT; use++)
            read_figures(&rows, use, uses);
    }
    return ht_rows_finish(&rows, error) ? g_steal_pointer(&uses) : NULL;
}
