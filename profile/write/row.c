#include "profile/write/row.h"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const statements[HT_ROW_KIND_COUNT] = {
    [HT_ROW_RUN] = "INSERT INTO run (command, directory, host, started_at, tool_version, source,"
                   " known_costs, cleared) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_PROCESS] =
        "INSERT INTO processes (id, pid, parent, began, executable, command, start_time,"
        " not_recorded, allocations, allocated, temporary, unfreed, peak, peak_position)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, 0)",
    [HT_ROW_PROCESS_TOTALS] =
        "UPDATE processes SET allocations = ?, allocated = ?, temporary = ?, unfreed = ?,"
        " peak = ?, peak_position = ? WHERE id = ?",
    [HT_ROW_PROCESS_END] = "UPDATE processes SET end_time = ?, ended = ?, status = ?,"
                           " problem = ifnull(?, problem),"
                           " not_scanned = ?, suppressions = ?, end_position = ? WHERE id = ?",
    [HT_ROW_THREAD] = "INSERT INTO threads VALUES (?, ?, ?, ?)",
    [HT_ROW_THREAD_NAME] = "UPDATE threads SET name = ? WHERE id = ?",
    [HT_ROW_MODULE] = "INSERT INTO modules (id, path, build_id) VALUES (?, ?, ?)",
    [HT_ROW_MODULE_TIME] = "UPDATE modules SET modified = ? WHERE id = ?",
    [HT_ROW_PROCESS_MODULE] = "INSERT OR IGNORE INTO process_modules VALUES (?, ?, ?)",
    [HT_ROW_LOCATION] = "INSERT INTO locations VALUES (?, ?, ?, ?)",
    [HT_ROW_LOCATION_MODULE] = "UPDATE locations SET module = ? WHERE id = ?",
    [HT_ROW_FUNCTION] = "INSERT INTO functions VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_FILE] = "INSERT INTO files VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_FRAME] = "INSERT INTO frames VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_RUNTIME_MODULE] = "INSERT OR REPLACE INTO runtime_modules VALUES (?, ?, ?, ?)",
    [HT_ROW_RUNTIME_FRAME] = "INSERT INTO runtime_frames VALUES (?, ?, ?, ?)",
    [HT_ROW_FUNCTION_COSTS] = "INSERT INTO function_costs VALUES (?, ?, ?, ?, ?, ?)",
    [HT_ROW_RESIDENT] = "INSERT OR REPLACE INTO resident VALUES (?, ?, ?)",
    [HT_ROW_TIMELINE] = "INSERT INTO timeline VALUES (?, ?, ?, ?, ?, ?)",
    [HT_ROW_RUN_TOTALS] = "UPDATE run SET duration = ?, events = ?, allocations = ?, allocated = ?,"
                          " temporary = ?, unfreed = ?, peak = ?, peak_time = ?, peak_position = ?",
    [HT_ROW_RUN_END] = "UPDATE run SET finished = 1, complete = ?, problem = ?",
    [HT_ROW_STACK_NODES] = "INSERT INTO stack_nodes VALUES (?, ?, ?, ?)",
    [HT_ROW_ORIGINS] = "INSERT INTO origins VALUES (?, ?, ?, ?)",
    [HT_ROW_ORIGIN_COSTS] = "INSERT INTO origin_costs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_CHUNK] = "INSERT INTO chunks VALUES (?,?,?,?,?,?,?,?,?,?,?, ?,?,?,?,?,?,?,?)",
    [HT_ROW_CHECKPOINT] = "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_SLICE] = "INSERT INTO slices VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_SCAN] = "INSERT INTO scans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_LEAK] = "INSERT INTO leaks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_LEAK_NODE] = "INSERT INTO leak_nodes VALUES (?, ?, ?)",
    [HT_ROW_MARK] = "INSERT INTO marks SELECT ?, ?, ?, ?, ifnull(max(rowid), 0) FROM mappings",
    [HT_ROW_MAPPING] = "INSERT INTO mappings VALUES (?, ?, ?, ?)",
    [HT_ROW_CPU_SLICE] = "INSERT INTO cpu_slices VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_UNSAMPLED] =
        "INSERT INTO unsampled_threads VALUES (?, ?, ?, ?) ON CONFLICT (process, reason)"
        " DO UPDATE SET threads = threads + excluded.threads, cpu = cpu + excluded.cpu",
    [HT_ROW_TEST] = "INSERT INTO tests VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_PROCESS_TEST] = "INSERT INTO process_tests VALUES (?, ?)",
    [HT_ROW_THREAD_TEST] = "INSERT INTO thread_tests VALUES (?, ?, ?)",
    [HT_ROW_LEAK_TEST] = "INSERT INTO leak_tests VALUES (?, ?)",
    [HT_ROW_UNACCOUNTED] = "INSERT INTO unaccounted VALUES (?, ?)",
    [HT_ROW_PYTHON_SCAN] = "INSERT INTO python_scans VALUES (?, ?, ?)",
    [HT_ROW_RSS] = "INSERT INTO rss VALUES (?,?,?, ?,?,?,?,?,?,?,?, ?,?, ?,?,?,?,?,?,?,?)",
    [HT_ROW_HOLDER_NAME] = "INSERT INTO holder_names VALUES (?, ?, ?, ?, ?)",
    [HT_ROW_HOLDER_TREE] = "INSERT INTO holder_trees VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [HT_ROW_BAD_CALL] = "INSERT INTO bad_calls VALUES (NULL, ?,?,?,?,?,?,?, ?,?, ?,?, ?,?, ?)",
    [HT_ROW_SAMPLING] = "INSERT OR REPLACE INTO sampling VALUES (?, ?)",
    [HT_ROW_SAMPLED_ORIGIN] = "INSERT OR REPLACE INTO sampled_origins VALUES (?, ?)",
    [HT_ROW_FATAL_STACK] = "INSERT INTO fatal_stacks VALUES (?, ?)",
    [HT_ROW_CAP] = "INSERT INTO cap VALUES (?, 0, 0, 0)",
    [HT_ROW_SHARED_PROCESS] = "INSERT INTO shared_processes VALUES (?, 1)"
                              " ON CONFLICT (process) DO UPDATE SET count = count + 1",
    [HT_ROW_LEFTOVERS] = "INSERT OR REPLACE INTO leftovers VALUES (?, ?, ?)",
    [HT_ROW_SHARED_THREAD] = "INSERT INTO shared_threads VALUES (?, 1)"
                             " ON CONFLICT (thread) DO UPDATE SET count = count + 1",
    [HT_ROW_PROCESS_AGAIN] = "UPDATE processes SET end_time = NULL, ended = NULL, status = NULL,"
                             " end_position = NULL WHERE id = ?",
    [HT_ROW_MERGED_CPU_SLICE] =
        "INSERT INTO cpu_slices (rowid, start_time, time, count, origins, times)"
        " VALUES (?, ?, ?, ?, ?, ?)",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

void ht_row_clear(const HtRow *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->values[i].type == HT_VALUE_TEXT)
            g_free(row->values[i].text);
        else if (row->values[i].type == HT_VALUE_COLUMN)
            ht_column_clear(&row->values[i].column);
    }
}

static int bind(sqlite3_stmt *statement, int index, const HtValue *value)
{
    switch (value->type) {
    case HT_VALUE_NUMBER:
        return sqlite3_bind_int64(statement, index, (int64_t)value->number);
    case HT_VALUE_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case HT_VALUE_COLUMN: {
        size_t size;
        void *blob = g_bytes_unref_to_data(ht_column_compress(&value->column), &size);
        return blob ? sqlite3_bind_blob64(statement, index, blob, size, g_free)
                    : sqlite3_bind_zeroblob(statement, index, 0);
    }
    default:
        return sqlite3_bind_null(statement, index);
    }
}

int ht_row_execute(const HtRow *row, sqlite3 *db, sqlite3_stmt **statement)
{
    int result =
        *statement ? SQLITE_OK : sqlite3_prepare_v2(db, statements[row->kind], -1, statement, NULL);
    if (result == SQLITE_OK && row->count != (size_t)sqlite3_bind_parameter_count(*statement))
        return SQLITE_RANGE;
    for (size_t i = 0; i < row->count && result == SQLITE_OK; i++)
        result = bind(*statement, (int)i + 1, &row->values[i]);
    if (result == SQLITE_OK)
        result = sqlite3_step(*statement);
    sqlite3_reset(*statement);
    return result == SQLITE_DONE ? SQLITE_OK : result;
}
