#include "cli/common/recording.h"

#include "cli/common/naming.h"
#include "cli/common/server.h"
#include "cli/terminal/live.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/status.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/leaks/scan_check.h"
#include "profile/open/open.h"
#include "recorder/entries/spec.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_LISTED = 10,
    LISTED_WIDTH = 80,
    STATUS_OF_SIGNALS = 128,
};

/* What the recorder's callbacks get. */
typedef struct {
    const HtRecordFlags *flags;
    const HtRecordOptions *options;
    HtLive *live;
    HtServer *server;
} Watch;

/* Until then, the terminal is the program's. */
static atomic_bool program_has_ended;

/* Even with --quiet: without it, heaptrack-c would seem to hang. */
static void tell_of_linger(const GPtrArray *processes, void *data)
{
    const HtRecordOptions *options = ((Watch *)data)->options;
    g_autofree char *limit =
        options->linger == HT_FOR_EVER
            ? g_strdup("")
            : g_strconcat(" up to ", ht_format_duration(options->linger).text, NULL);
    ht_print_note("the program has ended; waiting%s for %u of its descendants (Ctrl-C or --linger "
                  "ends the wait):",
                  limit, processes->len);
    for (size_t i = 0; i < MIN(processes->len, MOST_LISTED); i++) {
        g_autofree char *line = ht_text_fit(processes->pdata[i], LISTED_WIDTH);
        fprintf(stderr, "  %s\n", line);
    }
    if (processes->len > MOST_LISTED)
        fprintf(stderr, "  and %u more\n", processes->len - MOST_LISTED);
}

static void tell_of_full_file(const char *problem)
{
    ht_print_warning("%s", problem);
}

static void start_watching(const char *path, void *data)
{
    Watch *watch = data;
    if (watch->options->pid && !watch->flags->quiet)
        ht_print_note("recording process %d into %s; Ctrl-C detaches", watch->options->pid, path);
    if (watch->flags->live)
        watch->live = ht_live_start(path);
    if (watch->server)
        ht_server_give_file(watch->server, path);
}

static void start_server(Watch *watch, GError **error)
{
    const HtServer *server = watch->server = ht_server_start(watch->flags->serve, error);
    if (!server)
        g_prefix_error(error, "--serve: ");
    else if (!watch->flags->quiet)
        ht_print_note("serving %s%s", server->url,
                      server->is_public ? " to anyone who can reach it, without authentication"
                                        : "");
}

/* The file must have no reader when it is finished, and the terminal no panel. */
static void stop_watching(void *data)
{
    g_clear_pointer(&((Watch *)data)->live, ht_live_stop);
    g_clear_pointer(&((Watch *)data)->server, ht_server_stop);
    program_has_ended = true;
}

/* Where the rules cannot be applied, the lost blocks stand. */
static bool has_leaked(const char *path, uint32_t scan, const char *own_rules, void *data)
{
    g_autoptr(HtRecording) recording = ht_recording_open(path, NULL, NULL);
    bool leaked;
    return !recording ||
           !ht_scan_check(recording, scan, own_rules, ((Watch *)data)->flags->rule_files, &leaked,
                          NULL) ||
           leaked;
}

static void show_fetch(const char *module, uint64_t done, uint64_t total)
{
    if (program_has_ended)
        ht_progress_show_fetch(module, done, total);
}

static int status_of_failure(const GError *error)
{
    if (g_error_matches(error, HT_ERROR, HT_ERROR_NOT_FOUND))
        return HT_EXIT_NOT_FOUND;
    return g_error_matches(error, HT_ERROR, HT_ERROR_CANNOT_RUN) ? HT_EXIT_CANNOT_RUN
                                                                 : HT_EXIT_TOOL_FAILED;
}

bool ht_run_recording(const HtRecordFlags *flags, char *const *arguments, uint64_t usual_linger,
                      HtRecordResult *result, int *status)
{
    Watch watch = {flags};
    HtRecordOptions options = {
        .arguments = arguments,
        .on_fetch = flags->quiet ? NULL : show_fetch,
        .on_file = start_watching,
        .on_full = tell_of_full_file,
        .on_end = stop_watching,
        .linger = usual_linger,
        .on_linger = tell_of_linger,
        .on_progress = !flags->quiet && isatty(STDERR_FILENO) ? ht_progress_show_naming : NULL,
        .has_leaked = has_leaked,
        .data = &watch,
    };
    watch.options = &options;
    *result = (HtRecordResult){.wait_status = -1};
    g_autoptr(GError) error = NULL;
    ht_record_flags_apply(flags, &options, &error);
    g_autoptr(GArray) allocators = error ? NULL : ht_entry_specs_parse(flags->allocators, &error);
    options.allocators = allocators;
    if (!error && flags->debuginfod)
        ht_naming_check_debuginfod();
    if (!error && flags->serve)
        start_server(&watch, &error);
    bool recorded = !error && ht_record(&options, result, &error);
    g_clear_pointer(&watch.server, ht_server_stop);

    if (!recorded) {
        ht_print_error("%s", error->message);
        *status = status_of_failure(error);
        return false;
    }
    if (result->saved_again && !flags->quiet)
        ht_print_note("%s was removed during the run, and has been saved there again",
                      result->path);
    for (char **warning = result->warnings; warning && *warning; warning++)
        ht_print_warning("%s", *warning);
    int ended = result->wait_status;
    *status = WIFSIGNALED(ended) ? STATUS_OF_SIGNALS + WTERMSIG(ended) : WEXITSTATUS(ended);
    return true;
}
