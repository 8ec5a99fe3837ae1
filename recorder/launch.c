#include "recorder/launch.h"

#include "preload/wire/environment.h"
#include "preload/wire/executable.h"
#include "profile/error.h"
#include "recorder/obstacles.h"
#include "recorder/symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char *find_library(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *built = g_build_filename(folder, "preload", HT_LIBRARY_NAME, NULL);
    g_autofree char *installed =
        g_canonicalize_filename(HT_PRELOAD_FOLDER "/" HT_LIBRARY_NAME, folder);
    const char *path = access(built, R_OK) == 0 ? built : installed;
    if (access(path, R_OK) < 0) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "cannot read %s: %s; install heaptrack-c again", path, g_strerror(errno));
        return NULL;
    }
    if (!strpbrk(path, " :"))
        return g_strdup(path);
    /* LD_PRELOAD has no quoting, so the library goes by a descriptor that stays open for good. */
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), open(path, O_RDONLY | O_CLOEXEC));
}

static HtObstacle find_obstacle(const char *path)
{
    HtObstacle obstacle = ht_executable_inspect(AT_FDCWD, path);
    int file = obstacle ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return obstacle;
    if (ht_elf_find_function(file, "malloc", true))
        obstacle = ht_elf_find_function(file, "__sanitizer_print_stack_trace", true)
                       ? HT_OBSTACLE_SANITIZER
                       : HT_OBSTACLE_OWN_MALLOC;
    close(file);
    return obstacle;
}

static bool check_program(const char *name, GError **error)
{
    char buffer[PATH_MAX];
    const char *path = ht_executable_search(name, g_getenv("PATH"), buffer);
    /* What cannot be run at all is left for the exec to say. */
    HtObstacle obstacle = path && access(path, X_OK) == 0 ? find_obstacle(path) : HT_RECORDABLE;
    return !obstacle || ht_fail(error, HT_ERROR_FAILED, "cannot record %s: %s; %s", name,
                                ht_obstacle_reason(obstacle), ht_obstacle_remedy(obstacle));
}

static G_NORETURN void become_program(int channel, char *const *arguments, char **environment)
{
    if (read(channel, &(char){0}, 1) == 1) {
        execvpe(arguments[0], arguments, environment);
        send(channel, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool ht_launch_prepare(HtLaunch *launch, char *const *arguments, const char *setting,
                       GError **error)
{
    g_autofree char *library = find_library(error);
    if (!library || !check_program(arguments[0], error))
        return false;
    g_autofree char **environment = g_new(char *, ht_environment_room(environ, library));
    ht_environment_rewrite(environ, library, setting, environment);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return ht_fail(error, HT_ERROR_FAILED, "cannot open a socket: %s", g_strerror(errno));
    *launch = (HtLaunch){fork(), ends[0], arguments};
    int cause = errno;
    close(ends[launch->pid ? 1 : 0]);
    if (launch->pid == 0)
        become_program(ends[1], arguments, environment);
    if (launch->pid > 0)
        return true;
    close(ends[0]);
    return ht_fail(error, HT_ERROR_FAILED, "cannot start a process: %s", g_strerror(cause));
}

void ht_launch_cancel(HtLaunch *launch)
{
    shutdown(launch->channel, SHUT_RDWR);
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

static bool fail_to_run(const char *name, int cause, GError **error)
{
    bool exists = g_file_test(name, G_FILE_TEST_EXISTS);
    if (cause != ENOENT)
        return ht_fail(error, HT_ERROR_CANNOT_RUN, "cannot run %s: %s", name,
                       g_file_test(name, G_FILE_TEST_IS_DIR) ? "it is a folder"
                                                             : g_strerror(cause));
    if (strchr(name, '/'))
        return ht_fail(error, HT_ERROR_NOT_FOUND, "cannot run %s: %s", name,
                       exists ? "its interpreter was not found; check its #! line, also for a CRLF"
                              : "there is no such file");
    if (g_str_has_suffix(name, ".db") && exists)
        return ht_fail(error, HT_ERROR_NOT_FOUND,
                       "%s is no command; to read it, write 'heaptrack-c report %s'", name, name);
    if (exists)
        return ht_fail(error, HT_ERROR_NOT_FOUND,
                       "%s was not found in PATH; write ./%s for the file in this folder", name,
                       name);
    return ht_fail(error, HT_ERROR_NOT_FOUND,
                   "%s was not found in PATH, and is no command of heaptrack-c's", name);
}

bool ht_launch_release(HtLaunch *launch, GError **error)
{
    int cause = 0;
    send(launch->channel, "", 1, MSG_NOSIGNAL);
    if (recv(launch->channel, &cause, sizeof cause, 0) <= 0) {
        close(launch->channel);
        return true;
    }
    ht_launch_cancel(launch);
    return fail_to_run(launch->arguments[0], cause, error);
}

void ht_launch_let_go_of_streams(bool keep_output)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    if (!keep_output)
        dup2(nothing, STDOUT_FILENO);
    close(nothing);
    g_autoptr(GDir) files = keep_output ? NULL : g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        int file = atoi(name);
        if (file > STDERR_FILENO && fcntl(file, F_GETFD) == 0) /* ours all close on exec */
            close(file);
    }
}
