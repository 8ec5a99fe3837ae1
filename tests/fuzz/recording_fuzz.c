/* Damages a good recording as the input says, then reads it in every way.
 *
 * The first byte chooses the recording, and each edit after it changes one cell. Checksums would
 * reject random bytes at once, so most edits of a blob unpack it, change its numbers and pack it
 * again. */
#include "profile/open/open.h"
#include "tests/fuzz/edits.h"
#include "tests/fuzz/reading.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/small_run.h"

#include <sqlite3.h>

enum {
    MOST_EDITS = 8,
    ROWS_PER_TABLE = 4
};

typedef enum {
    EXACT,
    SAMPLED,
    CAPPED,
    ORIGINAL_COUNT
} OriginalKind;

typedef struct {
    const char *table, *column;
    int64_t row;
} Cell;

typedef struct {
    void *bytes;
    sqlite3_int64 size;
    GArray *cells;
} Original;

static Original originals[ORIGINAL_COUNT];

static GArray *list_cells(sqlite3 *db)
{
    sqlite3_stmt *columns, *rows;
    sqlite3_prepare_v2(db,
                       "SELECT t.name, c.name, c.type = 'BLOB' FROM pragma_table_list t, "
                       "pragma_table_info(t.name) c"
                       " WHERE t.type = 'table' AND NOT wr AND t.name NOT LIKE 'sqlite%'"
                       " AND t.name NOT IN ('leak_nodes', 'function_costs') ORDER BY 1, 2",
                       -1, &columns, NULL);
    GArray *cells = g_array_new(false, false, sizeof(Cell));
    while (sqlite3_step(columns) == SQLITE_ROW) {
        Cell cell = {g_intern_string((const char *)sqlite3_column_text(columns, 0)),
                     g_intern_string((const char *)sqlite3_column_text(columns, 1))};
        g_autofree char *sql = g_strdup_printf("SELECT rowid FROM %s LIMIT %d", cell.table,
                                               sqlite3_column_int(columns, 2) ? ROWS_PER_TABLE : 2);
        sqlite3_prepare_v2(db, sql, -1, &rows, NULL);
        while (sqlite3_step(rows) == SQLITE_ROW) {
            cell.row = sqlite3_column_int64(rows, 0);
            g_array_append_val(cells, cell);
        }
        sqlite3_finalize(rows);
    }
    sqlite3_finalize(columns);
    return cells;
}

/* A run this short has no checkpoint, so it gets one of zeros that the edits can fill. */
static void add_checkpoint(sqlite3 *db)
{
    g_auto(HtColumn) one = {0}, zero = {0};
    ht_column_add(&one, 1);
    ht_column_add(&zero, 0);
    g_autoptr(GBytes) origins = ht_column_compress(&one), zeros = ht_column_compress(&zero);
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(
        db, "INSERT INTO checkpoints SELECT max(position), 1, ?1, ?2, ?2, ?2, ?2, ?2 FROM chunks",
        -1, &insert, NULL);
    sqlite3_bind_blob(insert, 1, g_bytes_get_data(origins, NULL), (int)g_bytes_get_size(origins),
                      NULL);
    sqlite3_bind_blob(insert, 2, g_bytes_get_data(zeros, NULL), (int)g_bytes_get_size(zeros), NULL);
    sqlite3_step(insert);
    sqlite3_finalize(insert);
}

/* Nor does it reach a cap. */
static const char add_cap[] =
    "INSERT INTO cap VALUES (10000000, 1000, 1000, 60000);"
    "INSERT INTO kept_moments SELECT max(position), start_time, first_allocation, heap FROM chunks;"
    "DELETE FROM chunks WHERE position < (SELECT position FROM kept_moments);"
    "INSERT INTO leftovers VALUES (1, 24, 3);"
    "INSERT INTO shared_processes VALUES (2, 3); INSERT INTO shared_threads VALUES (2, 3)";

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    for (OriginalKind kind = 0; kind < ORIGINAL_COUNT; kind++) {
        g_autofree char *path = small_run_write("original.db", kind == SAMPLED, false);
        sqlite3 *db;
        sqlite3_open(path, &db);
        add_checkpoint(db);
        g_assert(kind != CAPPED || sqlite3_exec(db, add_cap, NULL, NULL, NULL) == SQLITE_OK);
        originals[kind].cells = list_cells(db);
        originals[kind].bytes = sqlite3_serialize(db, "main", &originals[kind].size, 0);
        sqlite3_close(db);
        g_autoptr(GError) error = NULL;
        HtRecording *recording = ht_recording_open(path, NULL, &error);
        g_assert_no_error(error);
        ht_recording_unref(recording);
    }
    return 0;
}

static GBytes *edit_column(const void *blob, size_t size, const Edit *edit)
{
    g_auto(HtColumnReader) reader = {0};
    if (edit->kind == EDIT_OTHER || !ht_column_reader_open(&reader, blob, size, 1 << 16, NULL))
        return g_bytes_new(edit->bytes, edit->size);
    g_autoptr(GString) numbers =
        g_string_new_len((const char *)reader.next, reader.end - reader.next);
    apply_edit(edit, numbers, edit->offset);
    return ht_column_compress(&(HtColumn){(uint8_t *)numbers->str, numbers->len});
}

static void edit_cell(sqlite3 *db, const Cell *cell, const Edit *edit)
{
    g_autofree char *select_sql =
        g_strdup_printf("SELECT \"%s\" FROM %s WHERE rowid = ?", cell->column, cell->table);
    g_autofree char *update_sql =
        g_strdup_printf("UPDATE %s SET \"%s\" = ?2 WHERE rowid = ?1", cell->table, cell->column);
    sqlite3_stmt *select, *update;
    sqlite3_prepare_v2(db, select_sql, -1, &select, NULL);
    sqlite3_prepare_v2(db, update_sql, -1, &update, NULL);
    sqlite3_bind_int64(select, 1, cell->row);
    sqlite3_bind_int64(update, 1, cell->row);
    int type = sqlite3_step(select) == SQLITE_ROW ? sqlite3_column_type(select, 0) : SQLITE_NULL;
    if (type == SQLITE_BLOB) {
        g_autoptr(GBytes) blob = edit_column(sqlite3_column_blob(select, 0),
                                             (size_t)sqlite3_column_bytes(select, 0), edit);
        sqlite3_bind_blob(update, 2, g_bytes_get_data(blob, NULL) ?: "",
                          (int)g_bytes_get_size(blob), SQLITE_TRANSIENT);
    } else if (type == SQLITE_TEXT) {
        sqlite3_bind_text(update, 2, (const char *)edit->bytes, (int)edit->size, SQLITE_STATIC);
    } else if (edit->kind != EDIT_REMOVE) {
        uint64_t number = 0, before = type == SQLITE_INTEGER && edit->kind == EDIT_INSERT
                                          ? (uint64_t)sqlite3_column_int64(select, 0) - 128
                                          : 0;
        memcpy(&number, edit->bytes, MIN(edit->size, sizeof number));
        sqlite3_bind_int64(update, 2, (int64_t)(before + number));
    }
    sqlite3_finalize(select);
    sqlite3_step(update);
    sqlite3_finalize(update);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size--)
        return 0;
    const Original *original = &originals[*data++ % ORIGINAL_COUNT];
    g_autofree char *path = scratch_write("damaged.db", original->bytes, (size_t)original->size);
    sqlite3 *db;
    sqlite3_open(path, &db);
    sqlite3_exec(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", NULL, NULL,
                 NULL);
    Edit edit;
    for (int i = 0; i < MOST_EDITS && take_edit(&data, &size, &edit); i++)
        edit_cell(db, &g_array_index(original->cells, Cell, edit.place % original->cells->len),
                  &edit);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);

    g_autoptr(HtRecording) recording = ht_recording_open(path, NULL, NULL);
    if (recording)
        read_in_every_way(recording);
    return 0;
}
