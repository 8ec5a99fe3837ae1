#include "profile/write/target.h"

#include "profile/data.h"
#include "profile/error.h"
#include "profile/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Places in the header of a SQLite file. */
enum {
    WRITE_VERSION_AT = 18,
    READ_VERSION_AT = 19,
    APPLICATION_ID_AT = 68,
    WAL_MODE = 2,
};

static bool refuse(const char *path, const char *cause, GError **error)
{
    return ht_fail(error, HT_ERROR_FAILED, "cannot write %s: %s; choose another file with -o", path,
                   cause);
}

/* Returns why an existing file must stay, or NULL. */
static const char *reason_to_keep(const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return S_ISDIR(status->st_mode) ? "it is a folder" : "it is not a regular file";
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return g_strerror(errno);
    uint32_t id = 0;
    bool ours = pread(file, &id, sizeof id, APPLICATION_ID_AT) == sizeof id &&
                GUINT32_FROM_BE(id) == HT_APPLICATION_ID;
    bool busy = flock(file, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(file);
    if (busy)
        return "another heaptrack-c is writing it";
    return ours || status->st_size == 0 ? NULL : "it exists and is not a recording";
}

/* A symbolic link is written through, not replaced. */
static char *resolve(const char *path)
{
    return realpath(path, NULL) ?: g_strdup(path);
}

bool ht_target_check(const char *path, GError **error)
{
    struct stat status;
    const char *cause = NULL;
    if (stat(path, &status) == 0)
        cause = reason_to_keep(path, &status);
    else if (errno != ENOENT || !*path)
        cause = g_strerror(errno);
    if (cause)
        return refuse(path, cause, error);

    g_autofree char *resolved = resolve(path);
    g_autofree char *folder = g_path_get_dirname(resolved);
    g_autofree char *probe = g_build_filename(folder, ".heaptrack-c-XXXXXX", NULL);
    /* access() would tell root that /proc is writable. */
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0 && (file = g_mkstemp(probe)) >= 0)
        unlink(probe);
    if (file < 0)
        return refuse(path, g_strerror(errno), error);
    close(file);
    return true;
}

static GBytes *build_image(const char *first_sql)
{
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN; %s%s; COMMIT",
        HT_APPLICATION_ID, HT_FORMAT_VERSION, ht_data_text("schema.sql"), first_sql);
    sqlite3 *db;
    sqlite3_int64 size = 0;
    unsigned char *image = NULL;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK ||
        sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK ||
        !(image = sqlite3_serialize(db, "main", &size, 0)))
        g_error("cannot make the schema: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
    image[WRITE_VERSION_AT] = image[READ_VERSION_AT] = WAL_MODE;
    return g_bytes_new_with_free_func(image, (size_t)size, sqlite3_free, image);
}

int ht_target_create(const char *path, const char *first_sql, GError **error)
{
    if (!ht_target_check(path, error))
        return -1;
    g_autofree char *resolved = resolve(path);
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *old = g_strconcat(resolved, suffixes[i], NULL);
        unlink(old);
    }

    /* By way of a rename, so that no moment of death leaves a file that does not open. */
    g_autoptr(GBytes) image = build_image(first_sql);
    if (!g_file_set_contents_full(
            resolved, g_bytes_get_data(image, NULL), (gssize)g_bytes_get_size(image),
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error))
        return -1;
    int lock = open(resolved, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        refuse(path, g_strerror(errno), error);
    else
        flock(lock, LOCK_EX);
    return lock;
}
