#include "cli/memcheck/log_file.h"

#include "cli/common/output.h"
#include "profile/base/error.h"
#include "profile/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* `at` is past "%q". Returns the place of the closing brace, or NULL. */
static const char *append_variable(GString *name, const char *at, GError **error)
{
    const char *end = *at == '{' ? strchr(at, '}') : NULL;
    g_autofree char *variable = end ? g_strndup(at + 1, (size_t)(end - at - 1)) : NULL;
    const char *value = variable ? g_getenv(variable) : NULL;
    if (value)
        g_string_append(name, value);
    else if (variable)
        g_set_error(error, HT_ERROR, HT_ERROR_USAGE, "--log-file: the variable %s is not set",
                    variable);
    else
        g_set_error(error, HT_ERROR, HT_ERROR_USAGE,
                    "--log-file: %%q needs a variable's name; write %%q{VARIABLE}");
    return value ? end : NULL;
}

static char *expand_name(const char *pattern, int pid, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            g_string_append_c(name, *at);
        } else if (*at == 'p' || *at == 'n') {
            g_string_append_printf(name, "%d", *at == 'p' ? pid : 1);
        } else if (*at != 'q') {
            g_set_error(error, HT_ERROR, HT_ERROR_USAGE,
                        "--log-file: a %% must be followed by p, q{VARIABLE}, n or %%");
            return NULL;
        } else if (!(at = append_variable(name, at + 1, error))) {
            return NULL;
        }
    }
    return g_string_free(g_steal_pointer(&name), FALSE);
}

static bool fail_to_write(const char *what, GError **error)
{
    return ht_fail(error, HT_ERROR_FAILED, "cannot write the log to %s: %s", what,
                   g_strerror(errno));
}

/* Above the standard streams, which the recorder replaces, and closed for the program. */
static bool keep_descriptor(HtLogFile *log, int descriptor, const char *what, GError **error)
{
    log->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return log->descriptor >= 0 || fail_to_write(what, error);
}

static bool open_file(HtLogFile *log, const char *name, GError **error)
{
    char **program = log->options->program;
    g_autofree char *path = g_str_equal(name, "-") ? g_strdup("./-") : g_strdup(name);
    FILE *stream = ht_output_open(path, program ? *program : NULL, error);
    if (!stream)
        return false;
    bool kept = keep_descriptor(log, fileno(stream), name, error);
    fclose(stream);
    return kept;
}

bool ht_log_file_open(HtLogFile *log, const HtMemcheckOptions *options, GError **error)
{
    *log = (HtLogFile){options, getpid(), g_string_new(NULL), -1};
    if (!options->log_file)
        return keep_descriptor(log, (int)options->log_descriptor, "its descriptor", error);
    g_autofree char *name = expand_name(options->log_file, log->pid, error);
    g_autofree char *other = expand_name(options->log_file, 0, NULL);
    if (!name || g_str_equal(name, other))
        return name && open_file(log, name, error);
    g_autofree char *folder = g_path_get_dirname(name);
    return access(folder, W_OK) == 0 || fail_to_write(folder, error);
}

void ht_log_file_add(HtLogFile *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = ht_text_printable(text);
    g_string_append_printf(log->text, "==%d== %s\n", log->pid, printable);
}

void ht_log_file_add_blank(HtLogFile *log)
{
    ht_log_file_add(log, "%s", "");
}

bool ht_log_file_is_for_ctest(const HtLogFile *log)
{
    return g_str_has_prefix(ht_text_base_name(log->options->log_file ?: ""), "MemoryChecker.");
}

bool ht_log_file_close(HtLogFile *log, GError **error)
{
    g_autoptr(GString) text = g_steal_pointer(&log->text);
    const char *pattern = log->options->log_file;
    if (log->descriptor < 0 && pattern) {
        g_autofree char *name = expand_name(pattern, log->pid, error);
        if (!name || !open_file(log, name, error))
            return false;
    }
    size_t done = 0;
    for (ssize_t count = 0; count >= 0 && done < text->len; done += (size_t)MAX(count, 0))
        count = TEMP_FAILURE_RETRY(write(log->descriptor, text->str + done, text->len - done));
    bool written = done == text->len || fail_to_write(pattern ?: "its descriptor", error);
    close(log->descriptor);
    return written;
}
