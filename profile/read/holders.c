#include "profile/read/holders.h"

#include "profile/read/private.h"

enum {
    PARENTS,
    NAMES,
    ORIGINS,
    BLOCKS,
    PART_NODES,
    PART_RETAINERS,
    PART_BYTES,
    COLUMNS,
};

static bool load_names(HtLoader *loader, GArray *names, GError **error)
{
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable, "id, kind, name, file, line",
                       "holder_names", "ORDER BY id");
    while (ht_rows_next(&rows)) {
        HtHolderName name;
        ht_rows_own_id(&rows);
        name.kind = HT_ROWS_KIND(&rows, ht_holder_kind_name, HT_HOLDER_KIND_COUNT);
        name.name = ht_loader_text(loader, &rows);
        name.file = ht_loader_text_or_null(loader, &rows);
        name.line = (uint32_t)ht_rows_at_most(&rows, UINT32_MAX);
        g_array_append_val(names, name);
    }
    return ht_rows_finish(&rows, error);
}

static bool mark_scans(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable, "scan", "holder_trees", " ");
    while (ht_rows_next(&rows))
        ((HtScan *)&recording->scans[ht_rows_id(&rows, recording->scan_count)])->has_holders = true;
    return ht_rows_finish(&rows, error);
}

bool ht_load_holders(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    GArray *names = ht_loader_new_array(sizeof(HtHolderName));
    bool loaded = !ht_database_has_table(loader->database, "holder_trees") ||
                  (load_names(loader, names, error) && mark_scans(loader, error));
    recording->holder_names = ht_loader_keep(loader, names, &recording->holder_name_count);
    return loaded;
}

static bool decode_nodes(const HtRecording *recording, HtColumnReader *columns,
                         HtStoredHolders *holders)
{
    for (uint32_t id = 1; id <= holders->node_count; id++) {
        uint64_t back = ht_column_read(&columns[PARENTS]), name = ht_column_read(&columns[NAMES]);
        uint64_t origin = ht_column_read(&columns[ORIGINS]);
        if (back >= id || name > recording->holder_name_count || origin > recording->origin_count)
            return false;
        bool names_root = name && recording->holder_names[name].kind != HT_HOLDER_BLOCKS;
        uint32_t parent = back ? id - (uint32_t)back : 0;
        holders->nodes[id] = (HtHolderNode){parent, (uint32_t)name, (uint32_t)origin,
                                            (uint32_t)ht_column_read(&columns[BLOCKS])};
        holders->levels[id] = parent ? holders->levels[parent] + 1 : 0;
        if (names_root != !parent || !origin != !parent || holders->levels[id] == HT_HOLDER_LEVELS)
            return false;
    }
    return true;
}

static bool decode_parts(const HtScan *scan, HtColumnReader *columns, HtStoredHolders *holders)
{
    uint64_t node = 0, left = scan->reachable + scan->possible;
    for (uint32_t i = 0; i < holders->part_count; i++) {
        node += (uint64_t)ht_unzigzag(ht_column_read(&columns[PART_NODES]));
        HtHolderPart part = {(uint32_t)node};
        part.retainers = (uint32_t)ht_column_read(&columns[PART_RETAINERS]);
        part.bytes = ht_column_read(&columns[PART_BYTES]);
        if (node - 1 >= holders->node_count || !holders->nodes[node].parent || part.bytes > left)
            return false;
        holders->parts[i] = part;
        left -= part.bytes;
    }
    return true;
}

static void read_tree(const HtRecording *recording, uint32_t scan, HtRows *rows,
                      HtColumnReader *columns, HtStoredHolders *holders)
{
    /* There is at most a node and a root for each block. */
    uint64_t most = 2 * MIN(recording->run.totals.allocations, INT32_MAX);
    uint64_t nodes = ht_rows_at_most(rows, MAX(most, UINT16_MAX)),
             parts = ht_rows_at_most(rows, most);
    for (int i = 0; i < COLUMNS; i++) {
        if (!ht_rows_open_column(rows, &columns[i], i < PART_NODES ? nodes : parts))
            return;
    }
    *holders =
        (HtStoredHolders){g_try_new0(HtHolderNode, nodes + 1), g_try_new0(uint8_t, nodes + 1),
                          g_try_new(HtHolderPart, parts + 1), (uint32_t)nodes, (uint32_t)parts};
    if (!holders->nodes || !holders->levels || !holders->parts) {
        ht_rows_require(rows, false, "the tree does not fit in memory");
        return;
    }
    ht_rows_require(rows,
                    decode_nodes(recording, columns, holders) &&
                        decode_parts(&recording->scans[scan], columns, holders),
                    "the tree makes no sense");
    for (int i = 0; i < COLUMNS; i++)
        ht_rows_finish_column(rows, &columns[i]);
}

HtStoredHolders *ht_stored_holders_read(const HtRecording *recording, uint32_t scan, GError **error)
{
    g_autoptr(HtDatabase) database = ht_recording_connect(recording, error);
    if (!database)
        return NULL;
    g_auto(HtRows) rows = ht_rows_select(
        database, NULL,
        "nodes, parts, parents, names, origins, blocks, part_nodes, part_retainers, part_bytes",
        "holder_trees", "WHERE scan = %u", scan);
    g_autoptr(HtStoredHolders) holders = g_new0(HtStoredHolders, 1);
    HtColumnReader columns[COLUMNS] = {0};
    if (ht_rows_require(&rows, ht_rows_next(&rows), "a tree is missing"))
        read_tree(recording, scan, &rows, columns, holders);
    for (int i = 0; i < COLUMNS; i++)
        ht_column_reader_clear(&columns[i]);
    return ht_rows_finish(&rows, error) ? g_steal_pointer(&holders) : NULL;
}

void ht_stored_holders_free(HtStoredHolders *holders)
{
    g_free(holders->nodes);
    g_free(holders->levels);
    g_free(holders->parts);
    g_free(holders);
}
