#include "profile/read/database.h"

#include "profile/base/error.h"

bool ht_rows_require(HtRows *rows, bool sound, const char *otherwise)
{
    if (!sound && !rows->error) {
        bool own =
            !g_str_has_prefix(rows->table, "pragma_") && !g_str_has_prefix(rows->table, "sqlite_");
        g_autofree char *how = g_strdup_printf("in table %s, %s", rows->table, otherwise);
        ht_fail_damaged(&rows->error, rows->database->name, own ? how : otherwise);
    }
    return !rows->error;
}

bool ht_rows_take_error(HtRows *rows, GError **cause)
{
    if (*cause)
        ht_rows_require(rows, false, (*cause)->message);
    g_clear_error(cause);
    return !rows->error;
}

static void fail_sqlite(HtRows *rows, int result)
{
    if (result == SQLITE_ERROR)
        ht_rows_require(rows, false, "the layout is not that of a recording");
    else if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_TOOBIG)
        ht_rows_require(rows, false, "SQLite finds its pages malformed");
    else
        g_set_error(&rows->error, HT_ERROR, HT_ERROR_FAILED, "cannot read %s: %s",
                    rows->database->name, sqlite3_errstr(result));
}

HtRows ht_rows_select(HtDatabase *database, GCancellable *cancellable, const char *columns,
                      const char *table, const char *rest, ...)
{
    va_list arguments;
    va_start(arguments, rest);
    g_autofree char *clauses = g_strdup_vprintf(rest, arguments);
    va_end(arguments);
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM %s %s", columns, table, clauses);

    HtRows rows = {ht_database_ref(database), table, .cancellable = cancellable};
    int result = sqlite3_prepare_v2(database->connection, sql, -1, &rows.statement, NULL);
    if (result != SQLITE_OK)
        fail_sqlite(&rows, result);
    return rows;
}

bool ht_database_has_table(HtDatabase *database, const char *table)
{
    g_auto(HtRows) rows = ht_rows_select(database, NULL, "1", "sqlite_schema",
                                         "WHERE name = '%s' AND type = 'table'", table);
    return ht_rows_next(&rows);
}

void ht_rows_clear(HtRows *rows)
{
    g_clear_pointer(&rows->statement, sqlite3_finalize);
    g_clear_pointer(&rows->database, ht_database_unref);
    g_clear_error(&rows->error);
}

bool ht_rows_next(HtRows *rows)
{
    if (rows->error || g_cancellable_set_error_if_cancelled(rows->cancellable, &rows->error))
        return false;
    int result = sqlite3_step(rows->statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fail_sqlite(rows, result);
    rows->column = 0;
    rows->count += result == SQLITE_ROW;
    return result == SQLITE_ROW;
}

bool ht_rows_finish(HtRows *rows, GError **error)
{
    if (rows->error)
        g_propagate_error(error, g_error_copy(rows->error));
    return !rows->error;
}

bool ht_rows_is_null(const HtRows *rows)
{
    return sqlite3_column_type(rows->statement, rows->column) == SQLITE_NULL;
}

uint64_t ht_rows_bits(HtRows *rows)
{
    /* The value's own accessors take no lock, and only this thread has the statement. */
    sqlite3_value *value = sqlite3_column_value(rows->statement, rows->column++);
    int type = sqlite3_value_type(value);
    bool sound = ht_rows_require(rows, type == SQLITE_INTEGER || type == SQLITE_NULL,
                                 "a number is no integer");
    return sound ? (uint64_t)sqlite3_value_int64(value) : 0;
}

uint64_t ht_rows_at_most(HtRows *rows, uint64_t most)
{
    uint64_t number = ht_rows_bits(rows);
    return ht_rows_require(rows, number <= most, "an id or a number is out of range") ? number : 0;
}

uint64_t ht_rows_number(HtRows *rows)
{
    return ht_rows_at_most(rows, INT64_MAX);
}

uint32_t ht_rows_id(HtRows *rows, uint32_t count)
{
    uint64_t id = ht_rows_at_most(rows, count);
    ht_rows_require(rows, id != 0, "an id is missing");
    return (uint32_t)id;
}

void ht_rows_own_id(HtRows *rows)
{
    ht_rows_require(rows, ht_rows_bits(rows) == rows->count, "the ids have a gap");
}

const char *ht_rows_text(HtRows *rows)
{
    return (const char *)sqlite3_column_text(rows->statement, rows->column++);
}

unsigned ht_rows_check_kind(HtRows *rows, unsigned kind, unsigned count)
{
    return ht_rows_require(rows, kind < count, "a kind is unknown") ? kind : 0;
}

HtBlob ht_rows_blob(HtRows *rows)
{
    int column = rows->column++;
    const void *data = sqlite3_column_blob(rows->statement, column);
    return (HtBlob){data, data ? (size_t)sqlite3_column_bytes(rows->statement, column) : 0};
}

bool ht_rows_open_column(HtRows *rows, HtColumnReader *reader, uint64_t count)
{
    HtBlob blob = ht_rows_blob(rows);
    GError *cause = NULL;
    if (!rows->error && ht_column_reader_open(reader, blob.data, blob.size, count, &cause))
        ht_rows_require(rows, (uint64_t)(reader->end - reader->next) >= count,
                        "a column has too few numbers");
    return ht_rows_take_error(rows, &cause);
}

bool ht_rows_finish_column(HtRows *rows, const HtColumnReader *reader)
{
    GError *cause = NULL;
    ht_column_reader_finish(reader, &cause);
    return ht_rows_take_error(rows, &cause);
}
