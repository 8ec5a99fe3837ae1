#include "recorder/run/launch.h"

#include "preload/wire/environment.h"
#include "preload/wire/executable.h"
#include "profile/base/error.h"
#include "recorder/processes/unrecordable.h"
#include "recorder/run/debugger.h"
#include "recorder/system/children.h"
#include "recorder/system/library.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool check_program(const char *name, GError **error)
{
    char buffer[PATH_MAX];
    const char *path = ht_executable_search(name, g_getenv("PATH"), buffer);
    /* What cannot be run at all is left for the exec to say. */
    HtUnrecordable unrecordable =
        path && access(path, X_OK) == 0 ? ht_unrecordable_of_program(path) : HT_RECORDABLE;
    return !unrecordable ||
           ht_fail(error, HT_ERROR_FAILED, "cannot record %s: %s; %s", name,
                   ht_unrecordable_reason(unrecordable), ht_unrecordable_remedy(unrecordable));
}

static bool fail_to_run(const char *name, int cause, GError **error)
{
    bool exists = g_file_test(name, G_FILE_TEST_EXISTS);
    if (cause != ENOENT)
        return ht_fail(error, HT_ERROR_CANNOT_RUN, "cannot run %s: %s", name,
                       g_file_test(name, G_FILE_TEST_IS_DIR) ? "it is a folder"
                                                             : g_strerror(cause));
    if (strchr(name, '/'))
        return ht_fail(
            error, HT_ERROR_NOT_FOUND, "cannot run %s: %s", name,
            exists ? "its interpreter was not found; check its #! line, which must not end in CRLF"
                   : "there is no such file");
    if (g_str_has_suffix(name, ".db") && exists)
        return ht_fail(error, HT_ERROR_NOT_FOUND,
                       "%s is not a command; to read it, write 'heaptrack-c report %s'", name,
                       name);
    if (exists)
        return ht_fail(error, HT_ERROR_NOT_FOUND,
                       "%s was not found in PATH; write ./%s for the file in this folder", name,
                       name);
    return ht_fail(error, HT_ERROR_NOT_FOUND,
                   "%s was not found in PATH, and is not a heaptrack-c command", name);
}

/* A debugger would open without the program. */
static bool check_found(const char *name, GError **error)
{
    char buffer[PATH_MAX];
    const char *path = ht_executable_search(name, g_getenv("PATH"), buffer);
    return (path && access(path, X_OK) == 0) || fail_to_run(name, path ? errno : ENOENT, error);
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
                       bool in_debugger, GError **error)
{
    g_autofree char *path = ht_find_library(error);
    if (!path || !check_program(arguments[0], error))
        return false;
    /* LD_PRELOAD has no quoting, so such a path goes by a descriptor that stays open for good. */
    g_autofree char *library =
        strpbrk(path, " :")
            ? g_strdup_printf("/proc/%d/fd/%d", getpid(), open(path, O_RDONLY | O_CLOEXEC))
            : g_strdup(path);
    g_autofree char **environment = g_new(char *, ht_environment_room(environ, library));
    ht_environment_rewrite(environ, library, in_debugger ? NULL : setting, environment);
    g_auto(GStrv) debugger = NULL;
    if (in_debugger) {
        if (!check_found(arguments[0], error) ||
            !(debugger = ht_debugger_command(arguments, library, error)))
            return false;
        /* The setting has a secret, which no command line may show. The room has a place for it. */
        size_t count = g_strv_length(environment);
        environment[count] = (char *)setting;
        environment[count + 1] = NULL;
    }

    *launch = (HtLaunch){.arguments = arguments};
    launch->pid = ht_fork_with_channel(&launch->channel, error);
    if (launch->pid == 0)
        become_program(launch->channel, debugger ?: arguments, environment);
    return launch->pid > 0;
}

void ht_launch_cancel(HtLaunch *launch)
{
    shutdown(launch->channel, SHUT_RDWR);
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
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

void ht_launch_close_inherited(bool keep_output)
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
