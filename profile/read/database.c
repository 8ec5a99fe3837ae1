#include "profile/read/database.h"

#include "profile/base/data.h"
#include "profile/base/error.h"
#include "profile/format/format.h"
#include "profile/format/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Offsets in the header of a SQLite file. */
enum {
    HEADER_PAGE_SIZE = 16,
    HEADER_WRITE_VERSION = 18,
    HEADER_PAGE_COUNT = 28,
    HEADER_APPLICATION_ID = 68,
    HEADER_SIZE = 100,
    WRITE_VERSION_WAL = 2,
    BUSY_TIMEOUT_MS = 5000,
    LOCK_POLL_MS = 10,
    MOST_REOPENINGS = 2, /* some file systems give a file no lasting inode */
};

typedef struct {
    uint8_t bytes[HEADER_SIZE];
    uint64_t file_size;
    ino_t inode;
    bool locked;
} Header;

bool ht_fail_damaged(GError **error, const char *name, const char *how)
{
    return ht_fail(error, HT_ERROR_DAMAGED, "%s is damaged: %s; copy or record it again", name,
                   how);
}

void ht_database_await_recorder(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    for (int waited = 0; waited < BUSY_TIMEOUT_MS && ht_lock_has_writer(file);
         waited += LOCK_POLL_MS)
        g_usleep(LOCK_POLL_MS * G_TIME_SPAN_MILLISECOND);
    close(file);
}

static bool read_header(const char *path, const char *name, Header *header, GError **error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    header->locked = file >= 0 && ht_lock_has_writer(file);
    struct stat status;
    bool readable = file >= 0 && fstat(file, &status) == 0 &&
                    (!S_ISREG(status.st_mode) || read(file, header->bytes, HEADER_SIZE) >= 0);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!readable)
        return ht_fail(error, HT_ERROR_FAILED, "cannot read %s: %s", name, g_strerror(cause));
    if (S_ISDIR(status.st_mode))
        return ht_fail(error, HT_ERROR_FAILED, "%s is a folder, not a recording", name);
    if (!S_ISREG(status.st_mode))
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is a pipe or a device; save the recording as a file first", name);
    header->file_size = (uint64_t)status.st_size;
    header->inode = status.st_ino;
    return true;
}

static uint64_t header_number(const Header *header, size_t offset, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | header->bytes[offset + i];
    return number;
}

static bool check_header(const Header *header, const char *name, bool has_log, GError **error)
{
    static const char magic[] = "SQLite format 3";
    if (header->file_size == 0)
        return ht_fail(error, HT_ERROR_FAILED, "%s is empty: nothing was recorded into it", name);
    if (memcmp(header->bytes, magic, MIN(sizeof magic, header->file_size)) != 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is not a heaptrack-c recording; 'heaptrack-c -o FILE PROGRAM' makes one",
                       name);
    bool whole_header = header->file_size >= HEADER_SIZE;
    if (whole_header && header_number(header, HEADER_APPLICATION_ID, 4) != HT_APPLICATION_ID)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is a SQLite database, but not a heaptrack-c recording", name);
    uint64_t page_size = header_number(header, HEADER_PAGE_SIZE, 2);
    uint64_t size =
        (page_size == 1 ? 65536 : page_size) * header_number(header, HEADER_PAGE_COUNT, 4);
    /* While a log is being copied into the file, the header may be ahead of the pages. */
    if (!whole_header || (header->file_size < size && !has_log))
        return ht_fail(error, HT_ERROR_DAMAGED,
                       "%s is cut short after %" PRIu64 " bytes; copy or record it again", name,
                       header->file_size);
    return true;
}

/* Returns -1 if there is no such file. */
static int64_t companion_size(const char *path, const char *suffix)
{
    g_autofree char *companion = g_strconcat(path, suffix, NULL);
    struct stat status;
    return stat(companion, &status) == 0 ? status.st_size : -1;
}

/* Where a folder refuses shared mappings, the recorder has no FILE-shm, and leaves its log as it is
 * while readers hold this lock. Returns a descriptor with it, or -1. */
static int lock_private_log(const char *path)
{
    int file = companion_size(path, "-shm") < 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0 || (ht_lock_is_held(file, HT_LOCK_PRIVATE_LOG) &&
                     ht_lock_share(file, HT_LOCK_LOG_READERS, BUSY_TIMEOUT_MS)))
        return file;
    close(file);
    return -1;
}

static void await_open_log(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    for (int waited = 0; waited < BUSY_TIMEOUT_MS && ht_lock_is_held(file, HT_LOCK_OPENING_LOG);
         waited += LOCK_POLL_MS)
        g_usleep(LOCK_POLL_MS * G_TIME_SPAN_MILLISECOND);
    close(file);
}

static int connect_to(HtDatabase *database, const char *path, const char *parameters,
                      const char *start)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, parameters, NULL);
    int result =
        sqlite3_open_v2(uri, &database->connection,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_FULLMUTEX, NULL);
    if (result != SQLITE_OK)
        return result;
    sqlite3 *connection = database->connection;
    sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0,
                      NULL); /* until they are checked */
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    result = sqlite3_exec(connection, start, NULL, NULL, NULL);
    return result ? result
                  : sqlite3_exec(connection, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

/* Indexes the log in our own memory. */
static int connect_privately(HtDatabase *database, const char *path)
{
    return connect_to(database, path, "?vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE; BEGIN");
}

/* A file in WAL mode needs FILE-wal and FILE-shm. Where one is missing, SQLite must be kept from
 * creating it, which litters, and fails on read-only media. */
static int open_connection(HtDatabase *database, const char *path, bool own)
{
    /* A locked file may be about to be replaced, and its successor's log is not for it. */
    if (!database->shared)
        return connect_to(database, path, database->locked ? "?immutable=1" : "", "BEGIN");
    /* In this order: the recorder takes its lock before it creates the log. */
    bool has_log = own || companion_size(path, "-wal") >= 0;
    if (database->locked && !own)
        await_open_log(path);
    if (database->locked && (database->log_lock = lock_private_log(path)) >= 0)
        return connect_privately(database, path);
    if (!has_log)
        return connect_to(database, path, "?immutable=1", "BEGIN");
    if (!database->locked && companion_size(path, "-shm") < 0)
        return connect_privately(database, path);
    int result = connect_to(database, path, "", "BEGIN");
    if (result != SQLITE_OK || database->locked ||
        sqlite3_exec(database->connection, "PRAGMA user_version", NULL, NULL, NULL) != SQLITE_IOERR)
        return result;
    /* A dead recorder's files have been copied to a folder that refuses shared mappings. */
    sqlite3_close(database->connection);
    return connect_privately(database, path);
}

static bool check_version(HtDatabase *database, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(database, NULL, "*", "pragma_user_version", " ");
    uint64_t version = ht_rows_next(&rows) ? ht_rows_number(&rows) : 0;
    ht_rows_require(&rows, version > 0, "the format's version is missing");
    if (version > HT_FORMAT_VERSION)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is too new: it has format %" PRIu64 ", and heaptrack-c " HT_VERSION
                       " reads up to format %d; upgrade heaptrack-c",
                       database->name, version, HT_FORMAT_VERSION);
    database->version = (uint32_t)version;
    return ht_rows_finish(&rows, error);
}

/* A view, a virtual table or a computed column can make a plain SELECT run without end. Views are
 * for users alone, so only one in the place of a table matters. */
static bool check_tables(HtDatabase *database, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(
        database, NULL, "1", "pragma_table_list",
        "AS t WHERE CASE t.type WHEN 'view' THEN instr(lower(?), 'create table ' || lower(t.name) "
        "|| ' ')"
        " WHEN 'table' THEN EXISTS (SELECT 1 FROM pragma_table_xinfo(t.name) WHERE hidden)"
        " ELSE 1 END UNION ALL SELECT 1 FROM sqlite_schema WHERE name LIKE 'pragma%%'");
    sqlite3_bind_text(rows.statement, 1, ht_data_text("schema.sql"), -1, SQLITE_STATIC);
    ht_rows_require(&rows, !ht_rows_next(&rows), "one of its tables is computed, not stored");
    return ht_rows_finish(&rows, error);
}

static void clear_database(void *data)
{
    HtDatabase *database = data;
    sqlite3_close_v2(database->connection);
    if (database->log_lock >= 0)
        close(database->log_lock);
    g_free(database->name);
}

/* Reads nothing of the tables yet. */
static HtDatabase *open_database(const char *path, const char *name, const Header *header, bool own,
                                 GError **error)
{
    g_autofree char *real_path = realpath(path, NULL); /* the log lies beside a link's target */
    if (!real_path) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "cannot read %s: %s", name,
                    g_strerror(errno));
        return NULL;
    }
    uint64_t log_size = (uint64_t)MAX(companion_size(real_path, "-wal"), 0);
    if (!own && !check_header(header, name, log_size > 0, error))
        return NULL;

    g_autoptr(HtDatabase) database = g_atomic_rc_box_new0(HtDatabase);
    database->name = g_strdup(name);
    database->log_lock = -1;
    database->file_size = header->file_size + log_size;
    database->shared = own || header->bytes[HEADER_WRITE_VERSION] == WRITE_VERSION_WAL;
    database->locked = header->locked;
    int result = open_connection(database, real_path, own);
    if (result != SQLITE_OK) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "cannot read %s: %s", name,
                    sqlite3_errstr(result));
        return NULL;
    }
    return g_steal_pointer(&database);
}

/* Takes `opened`, which may be NULL. */
static HtDatabase *check_database(HtDatabase *opened, GError **error)
{
    g_autoptr(HtDatabase) database = opened;
    if (!database || !check_version(database, error) || !check_tables(database, error))
        return NULL;
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 1, NULL);
    return g_steal_pointer(&database);
}

/* A recorder may replace the file after its header was read, and the header says how to open it. */
HtDatabase *ht_database_open(const char *path, const char *name, GError **error)
{
    for (int reopenings = 0;; reopenings++) {
        Header header = {0};
        if (!read_header(path, name, &header, error))
            return NULL;
        HtDatabase *database = open_database(path, name, &header, false, error);
        struct stat status;
        if (!database || reopenings == MOST_REOPENINGS || stat(path, &status) < 0 ||
            status.st_ino == header.inode)
            return check_database(database, error);
        ht_database_unref(database);
    }
}

HtDatabase *ht_database_open_own(const char *path, const char *name, GError **error)
{
    struct stat status;
    Header header = {.file_size = stat(path, &status) == 0 ? (uint64_t)status.st_size : 0,
                     .locked = true};
    return check_database(open_database(path, name, &header, true, error), error);
}

HtDatabase *ht_database_adopt(sqlite3 *connection, const char *name)
{
    HtDatabase *database = g_atomic_rc_box_new0(HtDatabase);
    database->connection = connection;
    database->name = g_strdup(name);
    database->log_lock = -1;
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    g_auto(HtRows) rows =
        ht_rows_select(database, NULL, "page_count * page_size, user_version",
                       "pragma_page_count, pragma_page_size, pragma_user_version", " ");
    ht_rows_next(&rows);
    database->file_size = ht_rows_number(&rows);
    database->version = (uint32_t)ht_rows_at_most(&rows, HT_FORMAT_VERSION) ?: HT_FORMAT_VERSION;
    return database;
}

HtDatabase *ht_database_ref(HtDatabase *database)
{
    return g_atomic_rc_box_acquire(database);
}

void ht_database_unref(HtDatabase *database)
{
    g_atomic_rc_box_release_full(database, clear_database);
}
