/* heaptrack-c-memcheck: `check` for test runners that expect valgrind. */
#include "cli/common/command.h"
#include "cli/common/recording.h"
#include "cli/memcheck/children.h"
#include "cli/memcheck/log.h"
#include "cli/memcheck/scratch.h"
#include "cli/terminal/status.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/open/open.h"

#include <locale.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* What meson and automake make of a test's status. A hard error fails even a test that is expected
 * to fail, where 24 or 125 would pass it. */
enum {
    STATUS_SKIPPED = 77,
    STATUS_HARD_ERROR = 99,
};

/* How we end. All zero means no verdict. */
typedef struct {
    bool settled; /* there is a verdict, or the test has skipped itself */
    int status, signal;
} Ending;

static Ending choose_ending(const HtMemcheckReport *report, int wait_status)
{
    unsigned gaps = report->verdict->gaps->len, error_status = report->options->error_status;
    bool skipped = wait_status == W_EXITCODE(STATUS_SKIPPED, 0) && report->errors == gaps;
    if (gaps)
        return skipped ? (Ending){true, STATUS_SKIPPED} : (Ending){0};
    if (WIFSIGNALED(wait_status))
        return (Ending){true, STATUS_HARD_ERROR, WTERMSIG(wait_status)};
    return (Ending){true,
                    report->errors && error_status ? (int)error_status : WEXITSTATUS(wait_status)};
}

static Ending judge(HtLogFile *log, HtSuppressions *rules, const HtRecordResult *result,
                    GError **error)
{
    g_autoptr(HtRecording) recording = ht_recording_open(result->path, NULL, error);
    if (!recording)
        return (Ending){0};
    log->pid = ht_recording_main_process(recording)->pid ?: log->pid;
    HtMemcheckReport report = {log, log->options, recording};
    g_autoptr(HtVerdict) verdict =
        ht_memcheck_judge(recording, log->options, rules, &report.alone, error);
    report.verdict = verdict;
    if (!verdict || !ht_memcheck_write(&report, error))
        return (Ending){0};
    /* The runner shows standard error beside the failed test, but not the log. */
    if (verdict->gaps->len && log->options->log_file) {
        const HtGap *gap = &g_array_index(verdict->gaps, HtGap, 0);
        ht_print_error("no verdict: %.*s", (int)(strlen(gap->reason) - gap->advice_length),
                       gap->reason);
    }
    return choose_ending(&report, result->wait_status);
}

static Ending check_program(HtLogFile *log, GError **error)
{
    const HtMemcheckOptions *options = log->options;
    const char *const *rule_files = (const char *const *)options->rule_files->pdata;
    g_autoptr(HtSuppressions) rules = ht_suppressions_load(rule_files, error);
    g_autoptr(HtScratch) scratch = rules ? ht_scratch_new(error) : NULL;
    if (!scratch)
        return (Ending){0};
    g_autoptr(GString) output = g_string_new(scratch->path);
    g_string_replace(output, "%", "%%", 0);
    HtRecordFlags flags = {g_string_append(output, "/run.db")->str,
                           .quiet = true,
                           .no_scan = options->leak_check == HT_LEAK_CHECK_NO,
                           .clear = true,
                           .prints_nothing = true,
                           .rule_files = rule_files};
    g_auto(HtRecordResult) result = {0};
    int status;
    bool recorded = ht_run_recording(&flags, options->program, HT_CHECK_LINGER, &result, &status);
    if (recorded && result.path)
        return judge(log, rules, &result, error);
    ht_memcheck_write_failure(log, recorded ? "the program was killed before it could be recorded"
                                            : "the program was not recorded; see standard error");
    return (Ending){.status = !recorded && status != HT_EXIT_TOOL_FAILED ? status : 0};
}

/* Runners tell a crash from a failure, and valgrind dies with its program. Only the program's core
 * file is of use. */
static void die_by(int number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
}

static int run(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(HtMemcheckOptions) options = {0};
    g_autoptr(GError) error = NULL;
    /* Autoconf takes the success of --tool=NAME --help to mean that the tool exists. */
    if (ht_memcheck_options_parse(&options, argv, &error) && (options.help || options.version)) {
        if (options.help)
            ht_memcheck_print_help();
        else
            puts(HT_MEMCHECK_NAME " " HT_VERSION);
        return HT_EXIT_DONE;
    }
    if (!error && !options.program)
        g_set_error(&error, HT_ERROR, HT_ERROR_USAGE,
                    "name a program to check; see '" HT_MEMCHECK_NAME " --help'");
    HtLogFile log;
    ht_log_file_open(&log, &options, error ? NULL : &error);
    Ending ending = error ? (Ending){0} : check_program(&log, &error);
    if (error && options.log_file)
        ht_memcheck_write_failure(&log, error->message);
    ht_log_file_close(&log, error ? NULL : &error);
    if (error) {
        ht_print_error("%s", error->message);
        ending = (Ending){0};
    }
    /* CTest has no hard error: only a signal fails a test with WILL_FAIL or
     * PASS_REGULAR_EXPRESSION. */
    if (!ending.settled && ht_log_file_is_for_ctest(&log))
        ending.signal = SIGTERM;
    if (ending.signal)
        die_by(ending.signal);
    return ending.settled ? ending.status : ending.status ?: STATUS_HARD_ERROR;
}

int main(int argc, char **argv)
{
    static const HtCommand command = {HT_MEMCHECK_NAME, run, .runs_program = true,
                                      .writes_recording = true};
    setlocale(LC_CTYPE, "");
    return ht_command_resume(argc, argv) ? STATUS_HARD_ERROR : ht_command_run(&command, argc, argv);
}
