#include "recorder/runtimes/perf_file.h"

#include "profile/format/source_digest.h"
#include "recorder/system/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FOLDER "/tmp"

enum {
    TAIL_SIZE = 256,
    PIECE_SIZE = 1 << 16,
    MOST_AT_ONCE = 1 << 29,
    CLOCK_SLACK = 20000, /* microseconds: files and processes are dated by coarse clocks */
};

struct HtPerfFile {
    int pid;
    uid_t user;
    char name[sizeof "perf-2147483648.map"];
    struct stat first_folder; /* the process's, when it joined */
    bool has_looked, has_given_up;
    int folder, file; /* or -1 */

    /* What has been read or passed over. */
    struct stat seen;
    off_t offset;
    char tail[TAIL_SIZE]; /* the bytes before the offset */
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int open_folder(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root" FOLDER, pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The last number of the line is the user who gets the files that it creates. Nothing changes if
 * the process is gone. */
static void find_user(HtPerfFile *file)
{
    g_autoptr(GString) status = ht_proc_read(file->pid, "status");
    const char *users = strstr(status->str, "\nUid:\t");
    if (users)
        file->user = (uid_t)strtoul(memrchr(users, '\t', strcspn(users + 1, "\n")), NULL, 10);
}

static int open_map(const HtPerfFile *file, int folder)
{
    return openat(folder, file->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

static bool read_tail(int descriptor, off_t offset, char tail[TAIL_SIZE])
{
    off_t size = MIN(offset, TAIL_SIZE);
    memset(tail, 0, TAIL_SIZE);
    return pread(descriptor, tail, (size_t)size, offset - size) == size;
}

/* In microseconds since 1970. */
static int64_t start_time(int pid)
{
    HtProcStatus status = {0};
    ht_proc_status(pid, &status);
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t age = up.tv_sec * G_USEC_PER_SEC + up.tv_nsec / 1000 -
                  (int64_t)status.start_time * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    return g_get_real_time() - age;
}

static void pass_over_stale_lines(HtPerfFile *file, int folder, bool has_run)
{
    struct stat status;
    if (fstatat(folder, file->name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode) ||
        (has_run && ht_modified_time(&status) >= start_time(file->pid) - CLOCK_SLACK))
        return;
    file->seen = status;
    file->offset = status.st_size;
    int stale = open_map(file, folder);
    if (stale >= 0) {
        read_tail(stale, file->offset, file->tail);
        close(stale);
    }
}

HtPerfFile *ht_perf_file_new(HtProcessIds ids, bool has_run)
{
    HtPerfFile *file = g_new(HtPerfFile, 1);
    *file = (HtPerfFile){ids.pid, ids.user, .folder = -1, .file = -1};
    snprintf(file->name, sizeof file->name, "perf-%d.map", ids.own_pid);
    int folder = open_folder(ids.pid);
    if (folder >= 0) {
        fstat(folder, &file->first_folder);
        pass_over_stale_lines(file, folder, has_run);
        close(folder);
    }
    return file;
}

void ht_perf_file_free(HtPerfFile *file)
{
    if (file->folder >= 0)
        close(file->folder);
    if (file->file >= 0)
        close(file->file);
    g_free(file);
}

/* A short process may be gone by now. Our own folder will do if it was that one's too. */
static void find_folder(HtPerfFile *file)
{
    file->has_looked = true;
    file->folder = open_folder(file->pid);
    struct stat ours;
    if (file->folder < 0 && stat(FOLDER, &ours) == 0 && is_same_file(&ours, &file->first_folder))
        file->folder = open(FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_trusted(const HtPerfFile *file, const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == file->user && status->st_nlink == 1;
}

/* Opens the file if another has taken the name. One that has only been removed stays open. */
static void follow_name(HtPerfFile *file)
{
    struct stat status;
    if (fstatat(file->folder, file->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (file->file >= 0 && is_same_file(&status, &file->seen)))
        return;
    if (status.st_uid != file->user)
        find_user(file); /* it may have changed */
    int opened = is_trusted(file, &status) ? open_map(file, file->folder) : -1;
    if (opened < 0)
        return;
    bool trusted = fstat(opened, &status) == 0 && is_trusted(file, &status);
    int unwanted = trusted ? file->file : opened;
    if (unwanted >= 0)
        close(unwanted);
    if (trusted)
        file->file = opened;
}

static bool has_only_grown(const HtPerfFile *file, const struct stat *now)
{
    char tail[TAIL_SIZE];
    return is_same_file(now, &file->seen) && now->st_size >= file->offset &&
           read_tail(file->file, file->offset, tail) && memcmp(tail, file->tail, TAIL_SIZE) == 0;
}

static bool is_unchanged(const HtPerfFile *file, const struct stat *now)
{
    return is_same_file(now, &file->seen) && now->st_size == file->offset &&
           ht_modified_time(now) == ht_modified_time(&file->seen);
}

bool ht_perf_file_read(HtPerfFile *file, HtPerfTable *table, const HtPerfBatch *batch)
{
    if (!file->has_looked)
        find_folder(file);
    if (file->folder >= 0 && !file->has_given_up)
        follow_name(file);
    struct stat now;
    if (file->has_given_up || file->file < 0 || fstat(file->file, &now) < 0 ||
        is_unchanged(file, &now))
        return !file->has_given_up;
    if (!has_only_grown(file, &now)) {
        file->offset = 0;
        ht_perf_table_restart(table);
    }
    file->seen = now;
    file->has_given_up = now.st_size - file->offset > MOST_AT_ONCE;
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    while (!file->has_given_up && file->offset < now.st_size) {
        ssize_t count = pread(file->file, piece,
                              (size_t)MIN(now.st_size - file->offset, PIECE_SIZE), file->offset);
        if (count <= 0)
            break;
        ht_perf_table_feed(table, piece, (size_t)count, batch);
        file->offset += count;
    }
    read_tail(file->file, file->offset, file->tail);
    return !file->has_given_up;
}
