/* Preloaded into heaptrack-c, makes its operations on the files under a folder fail.
 *
 *   FAIL_FOLDER   the folder
 *   FAIL_AT       the number of the operation that fails, from 1; with FAIL_ON, all later ones too
 *   FAIL_COUNT    a file that gets the number of operations, at the exit
 *   FAIL_PAUSE    a FIFO that is read to its end when a path is first resolved
 *   FAIL_LIKE     "share" refuses shared mappings, as the folders that a virtual machine shares do;
 *                 "nfs" turns flock() into a lock on all bytes, and lacks O_TMPFILE and rename's
 * flags; "lockless" has no locks that belong to an open file
 *
 * The recorded program is left alone. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *folder, *like = "";
static long fail_at;
static bool fail_on;
static atomic_long count;

__attribute__((constructor)) static void start(void)
{
    if (strcmp(program_invocation_short_name, "heaptrack-c") != 0)
        return;
    folder = getenv("FAIL_FOLDER");
    like = getenv("FAIL_LIKE") ?: "";
    fail_at = strtol(getenv("FAIL_AT") ?: "0", NULL, 10);
    fail_on = getenv("FAIL_ON");
}

__attribute__((destructor)) static void finish(void)
{
    FILE *file = folder && getenv("FAIL_COUNT") ? fopen(getenv("FAIL_COUNT"), "w") : NULL;
    if (file) {
        fprintf(file, "%ld", count);
        fclose(file);
    }
}

static bool is_inside(const char *path)
{
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_open_inside(int file)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    int before = errno;
    bool inside = folder && readlink(link, path, sizeof path - 1) > 0 && is_inside(path);
    errno = before;
    return inside;
}

static bool fails(bool inside)
{
    long number = inside ? ++count : 0;
    if (!fail_at || number < fail_at || (number > fail_at && !fail_on))
        return false;
    errno = EIO;
    return true;
}

static bool refuses(const char *kind, bool inside, int cause)
{
    if (!inside || strcmp(like, kind) != 0)
        return false;
    errno = cause;
    return true;
}

#define FAILING(type, name, inside, parameters, arguments)                                         \
    type name parameters                                                                           \
    {                                                                                              \
        return fails(inside) ? -1 : REAL(name) arguments;                                          \
    }
#define ALSO_AS(name, other) __asm__(".globl " #other "\n.set " #other ", " #name)

/* clang-format off */
FAILING(ssize_t, write, is_open_inside(file), (int file, const void *data, size_t size), (file, data, size))
FAILING(ssize_t, pwrite, is_open_inside(file), (int file, const void *data, size_t size, off_t at), (file, data, size, at))
FAILING(ssize_t, pread, is_open_inside(file), (int file, void *data, size_t size, off_t at), (file, data, size, at))
FAILING(int, ftruncate, is_open_inside(file), (int file, off_t size), (file, size))
FAILING(int, fstat, is_open_inside(file), (int file, struct stat *status), (file, status))
FAILING(int, fchmod, is_open_inside(file), (int file, mode_t mode), (file, mode))
FAILING(int, fchown, is_open_inside(file), (int file, uid_t user, gid_t group), (file, user, group))
FAILING(int, fsync, is_open_inside(file), (int file), (file))
FAILING(int, fdatasync, is_open_inside(file), (int file), (file))
FAILING(int, stat, is_inside(path), (const char *path, struct stat *status), (path, status))
FAILING(int, access, is_inside(path), (const char *path, int mode), (path, mode))
FAILING(int, unlink, is_inside(path), (const char *path), (path))
FAILING(int, mkdir, is_inside(path), (const char *path, mode_t mode), (path, mode))
FAILING(int, mknod, is_inside(path), (const char *path, mode_t mode, dev_t device), (path, mode, device))
FAILING(int, rename, is_inside(to), (const char *from, const char *to), (from, to))
/* clang-format on */

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    return refuses("nfs", flags && is_inside(to), EINVAL) || fails(is_inside(to))
               ? -1
               : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    return refuses("nfs", nameless && is_inside(path), EOPNOTSUPP) || fails(is_inside(path))
               ? -1
               : REAL(open)(path, flags, mode);
}

char *realpath(const char *path, char *resolved)
{
    static atomic_flag paused;
    const char *fifo = folder ? getenv("FAIL_PAUSE") : NULL;
    FILE *file =
        fifo && is_inside(path) && !atomic_flag_test_and_set(&paused) ? fopen(fifo, "r") : NULL;
    if (file) {
        fgetc(file);
        fclose(file);
    }
    /* dlsym() may give glibc's oldest version, which needs a buffer. */
    char *buffer = resolved ?: malloc(PATH_MAX), *result = REAL(realpath)(path, buffer);
    if (!result && !resolved)
        free(buffer);
    return result;
}

int close(int file)
{
    bool inside = is_open_inside(file);
    int result = REAL(close)(file);
    return fails(inside) ? -1 : result;
}

int fcntl(int file, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool inside = is_open_inside(file);
    bool of_open_file = command == F_OFD_SETLK || command == F_OFD_GETLK;
    /* SQLite would wait for seconds on a lock that can never be taken, or was not released. */
    bool spared = fail_on || (command == F_SETLK && ((struct flock *)argument)->l_type == F_UNLCK);
    return refuses("lockless", inside && of_open_file, ENOLCK) || fails(inside && !spared)
               ? -1
               : REAL(fcntl)(file, command, argument);
}

int flock(int file, int how)
{
    bool inside = is_open_inside(file);
    if (inside && strcmp(like, "nfs") == 0) {
        struct flock all = {.l_type = how & LOCK_UN ? F_UNLCK : how & LOCK_EX ? F_WRLCK : F_RDLCK};
        return REAL(fcntl)(file, how & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &all);
    }
    return refuses("lockless", inside, ENOLCK) || fails(inside) ? -1 : REAL(flock)(file, how);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t at)
{
    bool inside = file >= 0 && is_open_inside(file);
    return refuses("share", inside && (flags & MAP_SHARED), ENODEV) || fails(inside)
               ? MAP_FAILED
               : REAL(mmap)(address, size, protection, flags, file, at);
}

ALSO_AS(open, open64);
ALSO_AS(pwrite, pwrite64);
ALSO_AS(pread, pread64);
ALSO_AS(ftruncate, ftruncate64);
ALSO_AS(fstat, fstat64);
ALSO_AS(stat, stat64);
ALSO_AS(fcntl, fcntl64);
ALSO_AS(mmap, mmap64);
