/* The recorder's start and finish. */
#include "recorder/run/record.h"

#include "profile/base/error.h"
#include "profile/base/pages.h"
#include "recorder/run/last_resort.h"
#include "recorder/run/loop.h"
#include "recorder/run/output.h"
#include "recorder/system/cpu_timers.h"
#include "recorder/system/procfs.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char *join_command(char *const *arguments)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (; *arguments; arguments++)
        g_string_append_len(words, *arguments, (gssize)strlen(*arguments) + 1);
    return ht_join_arguments(words->str, words->len);
}

static bool conclude(HtRecorder *recorder, GError **error)
{
    const char *program = recorder->name;
    int status = recorder->result->wait_status;
    if (recorder->error) {
        if (recorder->run.writer)
            ht_output_finish(recorder, NULL);
        g_propagate_error(error, recorder->error);
        return false;
    }
    if (recorder->run.writer) {
        const char *why_empty = ht_process_tree_why_empty(recorder->tree);
        return ht_output_finish(recorder, error) &&
               (!why_empty ||
                ht_fail(error, HT_ERROR_FAILED, "%s was not recorded: %s", program, why_empty));
    }
    /* 127 is how the loader ends a program whose libraries are missing, after saying so itself. */
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        return ht_fail(error, HT_ERROR_NOT_FOUND, "%s did not start, so nothing was recorded",
                       program);
    return WIFSIGNALED(status) || ht_fail(error, HT_ERROR_FAILED,
                                          "%s was not recorded: it never loaded heaptrack-c's "
                                          "library, or could not reach the recorder",
                                          program);
}

/* What only the recorder should have, and so must follow the fork. */
static bool prepare_recorder(HtRecorder *recorder, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    ht_pages_reuse_freed();
    /* Orphans stay our descendants: we learn how they end, and may still ptrace them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    ht_launch_close_inherited(recorder->options->keeps_output);
    if (recorder->options->debuginfod)
        ht_debuginfod_allow(recorder->options->on_fetch);
    else
        ht_debuginfod_forbid();

    if (!ht_output_prepare(recorder, error) ||
        !ht_run_memory_init(&recorder->memory, ht_listener_setting(recorder->listener),
                            !recorder->run.sample_interval, error))
        return false;
    recorder->tree =
        ht_process_tree_new(&recorder->run, recorder->poller, recorder->memory.file, recorder->pid);
    return true;
}

static void start_clock(HtRecorder *recorder)
{
    recorder->started_at = g_get_real_time();
    recorder->run.clock.start = g_get_monotonic_time();
}

static bool record_launched(HtRecorder *recorder, GError **error)
{
    char *const *arguments = recorder->options->arguments;
    if (!ht_launch_prepare(&recorder->launch, arguments, ht_listener_setting(recorder->listener),
                           recorder->options->debug, error))
        return false;
    recorder->pid = recorder->launch.pid;
    recorder->name = arguments[0];
    recorder->command = join_command(arguments);
    ht_signals_init(&recorder->signals, recorder->pid);
    if (!prepare_recorder(recorder, error)) {
        ht_launch_cancel(&recorder->launch);
        return false;
    }
    ht_last_resort_prepare(recorder->pid);
    start_clock(recorder);
    if (!ht_launch_release(&recorder->launch, error))
        return false;
    ht_loop_run(recorder);
    return conclude(recorder, error);
}

static bool record_attached(HtRecorder *recorder, GError **error)
{
    recorder->pid = recorder->options->pid;
    if (!ht_attach_prepare(&recorder->attach, recorder->pid,
                           ht_listener_setting(recorder->listener), recorder->run.cpu_period,
                           error))
        return false;
    g_autoptr(GString) name = ht_proc_read(recorder->pid, "comm");
    recorder->name = g_strchomp(name->str);
    recorder->command = ht_proc_command(recorder->pid);
    ht_signals_init(&recorder->signals, 0);
    recorder->attaching = prepare_recorder(recorder, error);
    bool prepared = recorder->attaching;
    if (prepared) {
        start_clock(recorder);
        ht_attach_begin(&recorder->attach);
        ht_loop_run(recorder);
    }
    ht_attach_end(&recorder->attach);
    return prepared && conclude(recorder, error);
}

static uint32_t options_for_programs(const HtRecordOptions *options)
{
    return (options->children ? HT_OPTION_CHILDREN : 0) |
           (options->scan && !options->pid && !options->sample_interval ? HT_OPTION_SCAN : 0) |
           (options->inspect ? HT_OPTION_INSPECT : 0) | (options->clear ? HT_OPTION_CLEAR : 0) |
           (options->verify_stacks ? HT_OPTION_VERIFY : 0) |
           (options->paused ? HT_OPTION_PAUSED : 0) | (options->mappings ? HT_OPTION_MAPPINGS : 0);
}

/* If we were started without a standard stream, no file of ours may take its number. The program
 * still starts without. */
static void occupy_standard_streams(void)
{
    int file;
    while ((file = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && file <= STDERR_FILENO)
        continue;
    close(file);
}

bool ht_record(const HtRecordOptions *options, HtRecordResult *result, GError **error)
{
    *result = (HtRecordResult){.wait_status = -1};
    if (options->cpu_frequency && !ht_cpu_timers_check(error))
        return false;
    occupy_standard_streams();
    g_autoptr(GArray) older_children = ht_proc_own_children();
    g_autoptr(GHashTable) pending_forks = ht_pending_forks_new();
    HtRecorder recorder = {options, result, .older_children = older_children,
                           .run.pending_forks = pending_forks};
    recorder.run.options = options_for_programs(options);
    recorder.run.cpu_period = options->cpu_frequency ? G_USEC_PER_SEC / options->cpu_frequency : 0;
    recorder.run.sample_interval = options->sample_interval;
    recorder.run.sample_seed = options->sample_seed;
    recorder.run.attached = options->pid;
    recorder.run.in_debugger = options->debug;
    recorder.listener = ht_listener_open(options->sample_interval, error);
    if (!recorder.listener)
        return false;
    recorder.poller = ht_poller_new();
    bool recorded = (options->pid ? record_attached : record_launched)(&recorder, error);
    ht_last_resort_prepare(0);
    if (recorder.command) {
        ht_run_memory_clear(&recorder.memory);
        ht_signals_clear(&recorder.signals);
    }
    g_clear_pointer(&recorder.listener, ht_listener_close);
    g_clear_pointer(&recorder.tree, ht_process_tree_free);
    ht_poller_free(recorder.poller);
    result->inspection_problem = recorder.run.inspection_problem;
    g_free(recorder.path);
    g_free(recorder.command);
    return recorded;
}

void ht_record_result_clear(HtRecordResult *result)
{
    g_clear_pointer(&result->path, g_free);
    g_clear_pointer(&result->problem, g_free);
    g_clear_pointer(&result->inspection_problem, g_free);
    g_clear_pointer(&result->warnings, g_strfreev);
}
