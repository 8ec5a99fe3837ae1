#include "cli/commands/commands.h"

#include "cli/commands/check/check.h"
#include "cli/commands/check/options.h"
#include "cli/commands/check/rule_file.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/open/open.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    const char *name, *summary;
    void (*write)(const HtCheckReport *report);
    uint32_t top, depth; /* unless the options say otherwise */
    bool has_summary;    /* it ends with the verdict, in a line for people */
} Format;

/* The first is the default, and the one for the log. */
static const Format formats[] = {
    {"text", "for people (the default)", ht_check_write_text, 20, 24, true},
    {"json", "for scripts", ht_check_write_json, 1000, 128},
    {"junit", "JUnit XML, for GitLab and Jenkins", ht_check_write_junit, 1000, 64},
    {"sarif", "SARIF 2.1.0, for code scanning", ht_check_write_sarif, 1000, 64},
    {"github", "annotations for GitHub Actions", ht_check_write_github, 10, 24, true},
    {"markdown", "for a job's summary or a pull request", ht_check_write_markdown, 20, 24},
};

/* All that can be read, and found wrong, before a program runs. */
typedef struct {
    HtCheckOptions options;
    const Format *format;
    uint32_t top, depth; /* 0 for the format's own */
    char *root;
    HtVerdictOptions rules;
    HtRecording *baseline;
} Check;

static void clear_check(Check *check)
{
    ht_check_options_clear(&check->options);
    free(check->root);
    g_clear_pointer(&check->rules.leaks.suppressions, ht_suppressions_unref);
    g_clear_pointer(&check->baseline, ht_recording_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, clear_check)

static bool read_rules(Check *check, GError **error)
{
    const HtCheckOptions *options = &check->options;
    HtVerdictOptions *rules = &check->rules;
    rules->allow_unscanned = options->allow_unscanned;
    rules->leaks = (HtLeakOptions){.processes = (const char *const *)options->processes,
                                   .ignored = (const char *const *)options->ignored,
                                   .no_default_rules = options->no_default_rules};
    if (!ht_check_options_read_limits(options, rules, error))
        return false;
    rules->leaks.suppressions =
        ht_suppressions_load((const char *const *)options->suppressions, error);
    if (!rules->leaks.suppressions)
        return false;
    if (!options->baseline)
        return true;
    HtOpenOptions how = {.wrappers = (const char *const *)options->input.wrappers};
    rules->baseline = check->baseline = ht_recording_open(options->baseline, &how, error);
    return check->baseline && ht_verdict_check_baseline(check->baseline, rules->fail_on, error);
}

static bool prepare(Check *check, int argc, char **argv, GError **error)
{
    const HtCheckOptions *options = &check->options;
    g_autoptr(GString) help = g_string_new("Formats:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(help, "  %-8s %s\n", formats[i].name, formats[i].summary);
    if (!ht_check_options_parse(&check->options, argc, argv, help->str, error))
        return false;
    int index = ht_options_choose("--format", options->format, formats, error);
    if (index < 0)
        return false;
    check->format = &formats[index];
    if (!(check->root = realpath(options->root ?: ".", NULL)))
        return ht_fail(error, HT_ERROR_FAILED, "cannot use the folder %s: %s", options->root ?: ".",
                       g_strerror(errno));
    return ht_options_parse_limit("--top", options->top, &check->top, error) &&
           ht_options_parse_limit("--depth", options->depth, &check->depth, error) &&
           ht_check_options_check_outputs(options, error) && read_rules(check, error);
}

/* Whether the program crashed after a bad free that fails, as it does when the allocator notices.
 */
static bool died_of_bad_free(const HtCheckReport *report)
{
    const HtRecording *recording = report->recording;
    const HtProcess *program = ht_recording_main_process(recording);
    if (program->ended != HT_END_SIGNAL ||
        (program->status != SIGABRT && program->status != SIGSEGV && program->status != SIGBUS))
        return false;
    const HtLeakList *list = report->verdict->leaks;
    for (uint32_t i = 0; i < list->bad_call_count; i++) {
        for (uint32_t k = 0; k < list->bad_calls[i].process_count; k++) {
            if (report->verdict->bad_calls[i] == HT_STANDING_FAILS &&
                &recording->processes[list->bad_calls[i].processes[k]] == program)
                return true;
        }
    }
    return false;
}

int ht_check_status(const HtCheckReport *report)
{
    static const int statuses[] = {HT_EXIT_DONE, HT_EXIT_LEAKS, HT_EXIT_NO_VERDICT};
    return report->program_status && !died_of_bad_free(report) ? report->program_status
                                                               : statuses[report->verdict->outcome];
}

static void write_as(const Check *check, const Format *format, HtCheckReport report, FILE *stream)
{
    report.top = check->top ?: format->top;
    report.depth = check->depth ?: format->depth;
    report.stream = stream;
    report.follows_program = check->options.program && (stream == stdout || stream == stderr);
    format->write(&report);
}

static bool publish(const Check *check, const HtCheckReport *report, GError **error)
{
    const char *path = check->options.report_file, *rule_file = check->options.rule_file;
    /* Rules on standard output are meant to be saved, so nothing else may go there. */
    FILE *log = g_strcmp0(rule_file, "-") == 0 ? stderr : stdout;
    if (path && !g_str_equal(path, "-")) {
        write_as(check, &formats[0], *report, log);
        fflush(log);
        FILE *stream = ht_output_open(path, report->recording->path, error);
        if (!stream)
            return false;
        write_as(check, check->format, *report, stream);
        if (!ht_output_close(stream, path, error))
            return false;
    } else {
        write_as(check, check->format, *report, log);
        fflush(log);
        g_autofree char *summary = ht_check_summary(report);
        if (!check->format->has_summary && report->verdict->outcome != HT_OUTCOME_CLEAN)
            ht_print_note("%s", summary);
    }
    return !rule_file || ht_rule_file_write(rule_file, report->recording, report->verdict, error);
}

/* Returns the exit status, or -1 with an error. */
static int judge(const Check *check, const char *path, int program_status, bool *clean,
                 GError **error)
{
    g_auto(HtInput) input = {0};
    if (!ht_input_open(&input, &check->options.input, path, error))
        return -1;
    HtVerdictOptions rules = check->rules;
    rules.leaks.selection = &input.selection;
    g_autoptr(HtVerdict) verdict = ht_verdict_query(input.recording, &rules, NULL, error);
    if (!verdict)
        return -1;
    for (unsigned i = 0; i < verdict->warnings->len; i++)
        ht_print_warning("%s", (const char *)verdict->warnings->pdata[i]);
    HtCheckReport report = {
        input.recording, verdict, program_status, {input.recording, check->root}};
    report.show_unused_rules = check->options.show_unused_rules;
    *clean = verdict->outcome == HT_OUTCOME_CLEAN;
    return publish(check, &report, error) ? ht_check_status(&report) : -1;
}

static int check_file(const Check *check, GError **error)
{
    const char *path = check->options.file;
    bool clean = false;
    g_autoptr(GError) cause = NULL;
    int status = judge(check, path, 0, &clean, &cause);
    g_autofree char *program = cause ? g_find_program_in_path(path) : NULL;
    if (program && !g_str_has_suffix(path, ".db"))
        g_set_error(error, HT_ERROR, HT_ERROR_USAGE,
                    "%s; to run it, write 'heaptrack-c check -- %s'", cause->message, path);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return status;
}

/* Without -o, the recording goes to a folder of its own, and stays only if it has something to
 * show: a leak that came once in a long run may not come again. */
static int check_program(Check *check, GError **error)
{
    HtRecordFlags *flags = &check->options.record;
    flags->clear = true;
    flags->rule_files = (const char *const *)check->options.suppressions;
    g_autofree char *folder = NULL;
    if (!flags->output) {
        if (!(folder = g_dir_make_tmp("heaptrack-c-XXXXXX", error)))
            return -1;
        g_autoptr(GString) name = g_string_new(folder);
        g_string_replace(name, "%", "%%", 0);
        flags->output = g_build_filename(name->str, "check.db", NULL);
    }
    g_auto(HtRecordResult) result = {0};
    bool clean = false;
    int status;
    if (ht_run_recording(flags, check->options.program, HT_CHECK_LINGER, &result, &status))
        status = judge(check, result.path, status, &clean, error);
    if (folder && result.path && clean)
        unlink(result.path);
    if (folder && rmdir(folder) != 0 && result.path)
        ht_print_note("the recording is kept as %s; use -o to choose another place", result.path);
    return status;
}

int ht_command_check(int argc, char **argv)
{
    g_auto(Check) check = {0};
    g_autoptr(GError) error = NULL;
    int status = !prepare(&check, argc, argv, &error) ? -1
                 : check.options.program              ? check_program(&check, &error)
                                                      : check_file(&check, &error);
    if (status >= 0)
        return status;
    ht_print_error("%s", error->message);
    return HT_EXIT_TOOL_FAILED;
}
