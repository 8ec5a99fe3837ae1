#include "gui/models/run.h"

#include "profile/error.h"
#include "profile/text.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>

/* Returns the descriptor of a new log, whose name is free for the recording too. */
static int choose_names(HtRecorderRun *run, const char *folder, const char *program, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *stem = g_strconcat(folder, "/heaptrack.", program, ".", time, NULL);
    run->recording = g_strconcat(stem, ".db", NULL);
    run->log = g_strconcat(stem, ".log", NULL);
    int log = g_open(run->log, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "cannot write in %s: %s", folder,
                    g_strerror(errno));
    return log;
}

static GStrv recorder_words(const HtRecorderRun *run, const HtRunRequest *request, GStrv target)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: "");
    g_autofree char *recorder = g_build_filename(folder, "heaptrack-c", NULL);
    g_autoptr(GString) output = g_string_new(run->recording);
    g_string_replace(output, "%", "%%", 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, recorder, "record", "-q", "-o", output->str, NULL);
    if (request->mappings)
        g_strv_builder_add(words, "--mmap");
    g_strv_builder_add(words, request->pid ? "-p" : "--");
    g_strv_builder_addv(words, (const char **)target);
    return g_strv_builder_end(words);
}

HtRecorderRun *ht_recorder_run_start(const HtRunRequest *request, GError **error)
{
    const char *folder = request->folder;
    g_autofree char *pid = g_strdup_printf("%d", request->pid);
    g_auto(GStrv) program = NULL;
    if (!g_shell_parse_argv(request->pid ? pid : request->command, NULL, &program, error))
        return NULL;
    HtRecorderRun *run = g_new0(HtRecorderRun, 1);
    run->attached = request->pid;
    run->name = run->attached ? g_strconcat("Process ", pid, NULL)
                              : ht_text_fit(ht_text_base_name(program[0]), 60);
    int log = choose_names(run, folder, ht_text_base_name(program[0]), error);
    if (log >= 0) {
        g_autoptr(GSubprocessLauncher) launcher =
            g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_MERGE);
        g_subprocess_launcher_take_stdout_fd(launcher, log);
        g_subprocess_launcher_set_cwd(launcher, folder);
        g_auto(GStrv) words = recorder_words(run, request, program);
        if ((run->recorder =
                 g_subprocess_launcher_spawnv(launcher, (const char *const *)words, error)))
            return run;
        g_unlink(run->log);
    }
    ht_recorder_run_free(run);
    return NULL;
}

void ht_recorder_run_free(HtRecorderRun *run)
{
    if (run->attached && run->recorder && !run->asked_to_stop)
        ht_recorder_run_stop(run);
    g_clear_object(&run->recorder);
    g_free(run->name);
    g_free(run->recording);
    g_free(run->log);
    g_free(run);
}

void ht_recorder_run_stop(HtRecorderRun *run)
{
    g_subprocess_send_signal(run->recorder, run->asked_to_stop ? SIGINT : SIGTERM);
    run->asked_to_stop = true;
}

bool ht_recorder_run_finish(HtRecorderRun *run, GError **error)
{
    g_autoptr(GMappedFile) log = g_mapped_file_new(run->log, false, NULL);
    size_t size = log ? g_mapped_file_get_length(log) : 0;
    if (!size)
        g_unlink(run->log);
    if (g_file_test(run->recording, G_FILE_TEST_EXISTS))
        return true;
    if (!size)
        return ht_fail(error, HT_ERROR_FAILED, "the recorder ended without a recording");
    const char *text = g_mapped_file_get_contents(log), *newline = memrchr(text, '\n', size - 1);
    const char *line = newline ? newline + 1 : text;
    g_autofree char *words = g_strchomp(g_strndup(line, MIN(text + size - line, 1000)));
    if (!newline)
        g_unlink(run->log);
    const char *prefix = "heaptrack-c: ";
    return ht_fail(error, HT_ERROR_FAILED, "%s",
                   words + (g_str_has_prefix(words, prefix) ? strlen(prefix) : 0));
}
