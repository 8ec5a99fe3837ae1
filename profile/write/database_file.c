#include "profile/write/database_file.h"

#include "profile/base/error.h"
#include "profile/format/format.h"
#include "profile/format/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Places in the header of a SQLite file. */
enum {
    VERSIONS_AT = 18,
    APPLICATION_ID_AT = 68,
};

enum {
    READER_TIMEOUT_MS = 3000,
    READER_POLL_MS = 10,
    CHECKPOINT_PAGES = 1000, /* as SQLite has it */
};

static const uint8_t wal_versions[] = {2, 2};
static const char *const companion_suffixes[] = {"-wal", "-shm"};

/* One of the two files that SQLite keeps beside a database in WAL mode. */
typedef struct {
    char *path;
    ino_t inode; /* of the one that we have made, or 0 */
} Companion;

struct HtDatabaseFile {
    HtDestination *destination;
    sqlite3 *db;
    enum {
        UNPUBLISHED,
        PUBLISHED,
        DISPLACED /* before it could be published */
    } state;
    bool private_log; /* see HT_LOCK_PRIVATE_LOG */
    off_t size;       /* when it was last verified */
    Companion companions[G_N_ELEMENTS(companion_suffixes)];
};

static bool is_recording(int file)
{
    uint32_t id = 0;
    return pread(file, &id, sizeof id, APPLICATION_ID_AT) == sizeof id &&
           GUINT32_FROM_BE(id) == HT_APPLICATION_ID;
}

const HtFileKind ht_database_kind = {is_recording, "it exists and is not a recording", true};

static int execute(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

const char *ht_database_cause(sqlite3 *db, int result)
{
    bool from_system = (result & 0xff) == SQLITE_IOERR || (result & 0xff) == SQLITE_CANTOPEN;
    int number = from_system && db ? sqlite3_system_errno(db) : 0;
    return number ? g_strerror(number) : sqlite3_errstr(result);
}

int ht_database_copy(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup)
        return sqlite3_errcode(to) ?: SQLITE_NOMEM;
    int step = sqlite3_backup_step(backup, -1);
    return sqlite3_backup_finish(backup) ?: step == SQLITE_DONE ? SQLITE_OK : step;
}

static const char *copy_database(sqlite3 *from, const char *path)
{
    sqlite3 *to;
    int result = sqlite3_open_v2(path, &to, SQLITE_OPEN_READWRITE, "unix-none")
                     ?: execute(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    if (result == SQLITE_OK)
        result = ht_database_copy(from, to);
    const char *cause = result ? ht_database_cause(to, result) : NULL;
    sqlite3_close(to);
    return cause;
}

static const char *set_versions(int file, const uint8_t versions[2])
{
    return pwrite(file, versions, 2, VERSIONS_AT) == 2 ? NULL : g_strerror(errno);
}

static const char *write_finished_copy(int file, const char *path, void *db)
{
    return copy_database(db, path) ?: set_versions(file, (const uint8_t[]){1, 1});
}

static const char *write_growing_copy(int file, const char *path, void *db)
{
    return copy_database(db, path) ?: set_versions(file, wal_versions);
}

HtContents ht_database_contents(sqlite3 *db)
{
    return (HtContents){write_finished_copy, db};
}

static ino_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Publishing should add no name to the folder: `rm -r` may have listed it by then, and would fail.
 * SQLite ignores these while they are empty. */
static void reserve_companions(HtDatabaseFile *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++) {
        Companion *companion = &file->companions[i];
        if (mknod(companion->path, S_IFREG | S_IRUSR | S_IWUSR, 0) == 0)
            companion->inode = inode_of(companion->path);
    }
}

/* Another recorder may have the path by now, and companions of its own. */
static void remove_own_companions(HtDatabaseFile *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++) {
        Companion *companion = &file->companions[i];
        if (companion->inode && companion->inode == inode_of(companion->path))
            unlink(companion->path);
        companion->inode = 0;
    }
}

static bool has_lost_a_companion(const HtDatabaseFile *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++) {
        if (file->companions[i].inode && !inode_of(file->companions[i].path))
            return true;
    }
    return false;
}

HtDatabaseFile *ht_database_file_claim(const char *path, GError **error)
{
    HtDestination *destination = ht_destination_claim(path, &ht_database_kind, error);
    if (!destination)
        return NULL;
    HtDatabaseFile *file = g_new0(HtDatabaseFile, 1);
    file->destination = destination;
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++)
        file->companions[i].path =
            g_strconcat(ht_destination_path(destination), companion_suffixes[i], NULL);
    if (ht_destination_is_occupied(destination))
        reserve_companions(file);
    /* The cache is large enough that the first commit seldom needs a temporary file. */
    int result =
        sqlite3_open_v2("", &file->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)
            ?: execute(file->db,
                       "PRAGMA page_size = " G_STRINGIFY(
                           HT_PAGE_SIZE) "; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768");
    if (ht_database_file_check(file, result, error))
        return file;
    ht_database_file_free(file);
    return NULL;
}

static bool has_log_to_itself(const HtDatabaseFile *file)
{
    return !file->private_log ||
           ht_lock_take(ht_destination_file(file->destination), HT_LOCK_LOG_READERS);
}

void ht_database_file_free(HtDatabaseFile *file)
{
    if (file->state != PUBLISHED)
        remove_own_companions(file);
    else if (file->db && ht_destination_is_in_place(file->destination) &&
             ht_database_file_verify(file, NULL) && has_log_to_itself(file))
        sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_close(file->db);
    /* Only now: closing any descriptor of a file drops SQLite's locks on it. */
    ht_destination_free(file->destination);
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++)
        g_free(file->companions[i].path);
    g_free(file);
}

sqlite3 *ht_database_file_connection(const HtDatabaseFile *file)
{
    return file->db;
}

bool ht_database_file_is_occupied(const HtDatabaseFile *file)
{
    return ht_destination_is_occupied(file->destination);
}

bool ht_database_file_awaits_publishing(const HtDatabaseFile *file)
{
    return file->state == UNPUBLISHED;
}

bool ht_database_file_check(HtDatabaseFile *file, int result, GError **error)
{
    if (result == SQLITE_OK)
        return true;
    const char *cause = ht_database_cause(file->db, result);
    /* SQLite may be the first to stumble over what another has written. */
    return ht_database_file_verify(file, error) &&
           ht_fail(error, HT_ERROR_FAILED, "cannot write %s: %s",
                   ht_destination_path(file->destination), cause);
}

const char *ht_database_file_path(const HtDatabaseFile *file)
{
    return ht_destination_path(file->destination);
}

uint64_t ht_database_file_log_size(const HtDatabaseFile *file)
{
    sqlite3_file *log = NULL;
    sqlite3_int64 size = 0;
    if (file->state == PUBLISHED)
        sqlite3_file_control(file->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log && log->pMethods)
        log->pMethods->xFileSize(log, &size);
    return (uint64_t)size;
}

/* SQLite cannot know of the readers of a private log. They are safe while it is only added to. */
int ht_database_file_empty_log(HtDatabaseFile *file)
{
    if (!has_log_to_itself(file))
        return SQLITE_OK;
    sqlite3_busy_timeout(file->db, 0);
    int result =
        sqlite3_wal_checkpoint_v2(file->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(file->db, READER_TIMEOUT_MS);
    if (file->private_log)
        ht_lock_release(ht_destination_file(file->destination), HT_LOCK_LOG_READERS);
    return result == SQLITE_BUSY ? SQLITE_OK : result;
}

static int on_private_commit(void *file, G_GNUC_UNUSED sqlite3 *db, G_GNUC_UNUSED const char *name,
                             int pages)
{
    return pages < CHECKPOINT_PAGES ? SQLITE_OK : ht_database_file_empty_log(file);
}

/* Reading the version opens the log, and maps its index. */
static int connect_to(const char *path, bool private_log, sqlite3 **db)
{
    int result = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result != SQLITE_OK)
        return result;
    sqlite3_busy_timeout(*db, READER_TIMEOUT_MS);
    /* By then the file, or its log's name, may be someone else's. */
    sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return execute(*db, private_log ? "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version"
                                    : "PRAGMA user_version");
}

/* The log's index is a shared mapping, which the folders that a virtual machine shares refuse. */
static int connect_to_published(HtDatabaseFile *file, sqlite3 **db)
{
    const char *path = ht_destination_path(file->destination);
    int result = connect_to(path, false, db);
    if (result == SQLITE_OK || !ht_destination_is_in_place(file->destination))
        return result;
    sqlite3_close(*db);
    file->private_log = true;
    ht_lock_take(ht_destination_file(file->destination), HT_LOCK_PRIVATE_LOG);
    unlink(file->companions[1].path);
    result = connect_to(path, true, db);
    if (result == SQLITE_OK)
        sqlite3_wal_hook(*db, on_private_commit, file);
    return result;
}

static bool is_displaced(const HtDatabaseFile *file)
{
    return ht_destination_file(file->destination) >= 0 &&
           !ht_destination_is_in_place(file->destination);
}

bool ht_database_file_publish(HtDatabaseFile *file, GError **error)
{
    if (is_displaced(file) || has_lost_a_companion(file)) {
        file->state = DISPLACED;
        return true;
    }
    if (!ht_destination_replace(file->destination, (HtContents){write_growing_copy, file->db},
                                error))
        return false;
    sqlite3 *db;
    ht_lock_take(ht_destination_file(file->destination), HT_LOCK_OPENING_LOG);
    int result = connect_to_published(file, &db);
    ht_lock_release(ht_destination_file(file->destination), HT_LOCK_OPENING_LOG);
    file->state = is_displaced(file) ? DISPLACED : PUBLISHED;
    for (size_t i = 0; i < G_N_ELEMENTS(file->companions); i++)
        file->companions[i].inode =
            file->state == PUBLISHED ? inode_of(file->companions[i].path) : 0;
    if (file->state == DISPLACED) {
        sqlite3_close(db);
        return true;
    }
    sqlite3_close(file->db);
    file->db = db;
    return ht_database_file_check(file, result, error) && ht_database_file_verify(file, error);
}

/* Our file never shrinks, and stays in WAL mode until it is finished. */
bool ht_database_file_verify(HtDatabaseFile *file, GError **error)
{
    if (file->state != PUBLISHED)
        return true;
    int descriptor = ht_destination_file(file->destination);
    struct stat status;
    uint8_t versions[sizeof wal_versions] = {0};
    if (fstat(descriptor, &status) < 0 ||
        pread(descriptor, versions, sizeof versions, VERSIONS_AT) < 0)
        return ht_destination_refuse(ht_destination_path(file->destination), g_strerror(errno),
                                     error);
    if (status.st_size >= file->size && memcmp(versions, wal_versions, sizeof versions) == 0) {
        file->size = status.st_size;
        return true;
    }
    remove_own_companions(file);
    return ht_destination_refuse(ht_destination_path(file->destination),
                                 "something else has written over it during the run", error);
}

/* Leaving WAL mode needs the file to itself, and does not wait for it. With a reader that stays,
 * the file remains in that mode, and keeps its log. */
static int leave_wal_mode(const HtDatabaseFile *file)
{
    int64_t deadline = g_get_monotonic_time() + READER_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;
    int result = file->private_log ? SQLITE_OK : execute(file->db, "PRAGMA wal_checkpoint(FULL)");
    while (result == SQLITE_OK) {
        result =
            has_log_to_itself(file) ? execute(file->db, "PRAGMA journal_mode = OFF") : SQLITE_BUSY;
        if (result != SQLITE_BUSY || g_get_monotonic_time() > deadline)
            break;
        g_usleep(READER_POLL_MS * G_TIME_SPAN_MILLISECOND);
        result = SQLITE_OK;
    }
    return result == SQLITE_BUSY ? SQLITE_OK : result;
}

bool ht_database_file_finish(HtDatabaseFile *file, bool *saved_again, GError **error)
{
    HtDestination *destination = file->destination;
    bool in_place = ht_destination_is_in_place(destination);
    if (file->state == PUBLISHED && in_place) {
        if (!ht_database_file_check(file, leave_wal_mode(file), error))
            return false;
        in_place = ht_destination_is_in_place(destination);
    } else if (file->state == PUBLISHED) {
        execute(file->db, "PRAGMA wal_checkpoint"); /* it may only have been moved */
    }

    *saved_again = !in_place;
    bool saved = true;
    if (!in_place) {
        remove_own_companions(file);
        saved = ht_destination_save_again(destination, ht_database_contents(file->db), error);
    } else if (file->state != PUBLISHED) {
        saved = ht_destination_replace(destination, ht_database_contents(file->db), error);
    }
    sqlite3_close(g_steal_pointer(&file->db));
    return saved && ht_destination_close(destination, error);
}
