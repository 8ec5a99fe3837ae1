#include "profile/write/store.h"

#include "profile/error.h"
#include "profile/write/target.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    WAKE_BYTES = 128 << 10, /* small rows gather, as waking the thread costs more than they do */
    QUEUE_LIMIT_BYTES = 64 << 20,
    READER_PATIENCE_MS = 3000,
};

typedef struct Row {
    struct Row *next;
    const char *sql;
    size_t count;
    HtValue values[];
} Row;

struct HtStore {
    char *path;
    int lock;
    sqlite3 *db;
    GHashTable *statements; /* by the address of their text */
    GThread *thread;
    GError *error;
    atomic_bool failed;

    GMutex mutex; /* guards the rest */
    GCond work, room;
    Row *first, **last;
    size_t queued_bytes;
    bool urgent, closing;
};

static const char commit_sql[] = "COMMIT; BEGIN";

static void check(HtStore *store, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || store->failed)
        return;
    int cause = (result & 0xff) == SQLITE_IOERR ? sqlite3_system_errno(store->db) : 0;
    g_set_error(&store->error, HT_ERROR, HT_ERROR_FAILED, "cannot write %s: %s", store->path,
                cause ? g_strerror(cause) : sqlite3_errmsg(store->db));
    store->failed = true;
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

static void store_row(HtStore *store, const Row *row)
{
    if (row->sql == commit_sql) {
        check(store, sqlite3_exec(store->db, commit_sql, NULL, NULL, NULL));
        return;
    }
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, row->sql);
    if (!statement) {
        check(store, sqlite3_prepare_v2(store->db, row->sql, -1, &statement, NULL));
        g_hash_table_insert(store->statements, (char *)row->sql, statement);
    }
    for (size_t i = 0; i < row->count && !store->failed; i++)
        check(store, bind(statement, (int)i + 1, &row->values[i]));
    if (!store->failed)
        check(store, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static void free_row(Row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->values[i].type == HT_VALUE_TEXT)
            g_free(row->values[i].text);
        else if (row->values[i].type == HT_VALUE_COLUMN)
            ht_column_clear(&row->values[i].column);
    }
    g_free(row);
}

/* Waits for rows, and takes them all. Returns NULL once the store is closing and has none. */
static Row *take_rows(HtStore *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->mutex);
    while (!store->urgent && !store->closing)
        g_cond_wait(&store->work, &store->mutex);
    Row *rows = g_steal_pointer(&store->first);
    store->last = &store->first;
    store->queued_bytes = 0;
    store->urgent = false;
    g_cond_broadcast(&store->room);
    return rows;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void *store_rows(void *data)
{
    HtStore *store = data;
    check(store, sqlite3_open_v2(store->path, &store->db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_busy_timeout(store->db, READER_PATIENCE_MS);
    /* Commits must outlive the recorder, not the machine, so nothing waits for the disk. */
    check(store, sqlite3_exec(store->db, "PRAGMA synchronous = OFF; BEGIN", NULL, NULL, NULL));
    for (Row *row; (row = take_rows(store));) {
        for (Row *next; row; row = next) {
            next = row->next;
            if (!store->failed)
                store_row(store, row);
            free_row(row);
        }
    }
    g_hash_table_remove_all(store->statements);
    return NULL;
}

HtStore *ht_store_create(const char *path, const char *first_sql, GError **error)
{
    int lock = ht_target_create(path, first_sql, error);
    if (lock < 0)
        return NULL;
    HtStore *store = g_new0(HtStore, 1);
    /* Absolute, so that SQLite takes no name for a URI or for ":memory:". */
    g_autofree char *folder = g_get_current_dir();
    store->path = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    store->lock = lock;
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->last = &store->first;
    store->thread = g_thread_new("store", store_rows, store);
    return store;
}

void ht_store_put_values(HtStore *store, const char *sql, HtValue *values, size_t count)
{
    size_t bytes = sizeof(Row) + count * sizeof *values;
    Row *row = g_malloc(bytes);
    *row = (Row){.sql = sql, .count = count};
    for (size_t i = 0; i < count; i++) {
        row->values[i] = values[i];
        bytes += values[i].type == HT_VALUE_COLUMN ? values[i].column.length : 0;
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->mutex);
    while (store->queued_bytes > QUEUE_LIMIT_BYTES)
        g_cond_wait(&store->room, &store->mutex);
    *store->last = row;
    store->last = &row->next;
    store->queued_bytes += bytes;
    if (!store->urgent && (store->queued_bytes >= WAKE_BYTES || sql == commit_sql)) {
        store->urgent = true;
        g_cond_signal(&store->work);
    }
}

void ht_store_commit(HtStore *store)
{
    ht_store_put_values(store, commit_sql, NULL, 0);
}

bool ht_store_failed(HtStore *store)
{
    return store->failed;
}

static void stop_thread(HtStore *store)
{
    if (!store->thread)
        return;
    g_mutex_lock(&store->mutex);
    store->closing = true;
    g_cond_signal(&store->work);
    g_mutex_unlock(&store->mutex);
    g_thread_join(g_steal_pointer(&store->thread));
}

/* Leaving WAL mode needs the file to itself, and does not wait for it. With a reader that stays,
 * the file remains in that mode, checkpointed, and the last to close it removes the log. */
static void leave_wal_mode(HtStore *store)
{
    int64_t deadline = g_get_monotonic_time() + READER_PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    int result = sqlite3_exec(store->db, "COMMIT; PRAGMA wal_checkpoint(FULL)", NULL, NULL, NULL);
    while (result == SQLITE_OK) {
        result = sqlite3_exec(store->db, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
        if (result != SQLITE_BUSY || g_get_monotonic_time() > deadline)
            break;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        result = SQLITE_OK;
    }
    check(store, result == SQLITE_BUSY ? SQLITE_OK : result);
}

bool ht_store_finish(HtStore *store, GError **error)
{
    stop_thread(store);
    if (!store->failed)
        leave_wal_mode(store);
    if (store->failed)
        g_propagate_error(error, g_error_copy(store->error));
    return !store->failed;
}

void ht_store_free(HtStore *store)
{
    stop_thread(store);
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    close(store->lock); /* only now: closing any descriptor of a file drops SQLite's locks on it */
    g_clear_error(&store->error);
    g_free(store->path);
    g_free(store);
}
