/* The recorder's start, loop and finish. */
#include "recorder/recorder.h"

#include "profile/error.h"
#include "recorder/attach/attach.h"
#include "recorder/launch.h"
#include "recorder/output_name.h"
#include "recorder/procfs.h"
#include "recorder/rounds.h"
#include "recorder/scan/freeze.h"
#include "recorder/shared_memory.h"
#include "recorder/signals.h"
#include "recorder/snapshot.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    IDLE_MILLISECONDS = 10,
    COMMIT_INTERVAL = 1000000,
    RESIDENT_INTERVAL = 10000,
    RESIDENT_INTERVAL_PER_PROCESS = 500,
    LINGER_SILENTLY = 300000,
    LINGER_WHEN_TOLD_TO_END = 2000000,
    FINISH_SILENTLY = 1000000,
    PROGRESS_INTERVAL = 100000,
};

typedef struct {
    const HtRecordOptions *options;
    HtRecordResult *result;
    GError *error;
    HtRun run;
    int64_t started_at;
    char *path, *command;
    int pid;          /* of the program */
    const char *name; /* likewise */
    HtLaunch launch;
    HtAttach attach;
    bool attaching;
    HtSignals signals;
    HtRunMemory memory;
    HtPoller *poller;
    HtDoor *door; /* NULL once nothing more is recorded */
    HtFamily *family;
    HtWatch bell, signal_watch, attach_watch;
    GArray *older_children; /* a shell that execs us may leave us its own */
    const char *problem;

    int stop_signal; /* while the program is stopped */
    uint64_t commit_due, resident_due, linger_notice_due, deadline;
} Recorder;

static char *join_command(char *const *arguments)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (; *arguments; arguments++)
        g_string_append_len(words, *arguments, (gssize)strlen(*arguments) + 1);
    return ht_join_arguments(words->str, words->len);
}

/* Only once a process has come, so that a program that fails to load replaces no recording. */
static bool create_file(Recorder *recorder)
{
    HtRun *run = &recorder->run;
    g_autofree char *folder =
        run->attached ? ht_proc_resolve_path(recorder->pid, ".") : g_get_current_dir();
    HtRunRow row = {.command = recorder->command,
                    .directory = folder,
                    .host = g_get_host_name(),
                    .source = run->attached ? "attach" : "launch",
                    .known_costs =
                        recorder->options->mappings ? HT_ALL_COSTS " mapped" : HT_ALL_COSTS,
                    .started_at = recorder->started_at,
                    .cleared = recorder->options->clear};
    bool raw = recorder->options->raw;
    run->writer =
        (raw ? ht_writer_create_raw : ht_writer_create)(recorder->path, &row, &recorder->error);
    if (!run->writer)
        return false;
    run->symbols = ht_symbol_worker_new(raw ? NULL : run->writer);
    run->modules = ht_modules_new(run->writer, run->symbols);
    recorder->result->path = g_strdup(recorder->path);
    if (recorder->options->on_file)
        recorder->options->on_file(recorder->path, recorder->options->data);
    return true;
}

static void on_call(HtCall *call, void *data)
{
    Recorder *recorder = data;
    if (call->request.kind == HT_REQUEST_SNAPSHOT)
        ht_snapshot_serve(call, ht_family_find_process(recorder->family, call->request.own_pid),
                          recorder->path);
    else if (recorder->run.writer || (!recorder->error && create_file(recorder)))
        ht_family_handle_call(recorder->family, call);
}

static void on_bell(HtWatch *watch)
{
    eventfd_read(watch->file, &(eventfd_t){0});
}

static void on_attach_result(HtWatch *watch)
{
    Recorder *recorder = watch->data;
    ht_poller_remove(recorder->poller, watch);
    ht_attach_result(&recorder->attach, recorder->error ? NULL : &recorder->error);
    recorder->attaching = false;
    recorder->result->wait_status = 0;
    recorder->deadline = ht_run_clock(&recorder->run);
    recorder->deadline += MIN(recorder->options->duration, UINT64_MAX - recorder->deadline);
}

static void note_program_end(Recorder *recorder, int wait_status)
{
    uint64_t now = ht_run_clock(&recorder->run), linger = recorder->options->linger;
    if (recorder->signals.told_to_end)
        linger = MIN(linger, LINGER_WHEN_TOLD_TO_END);
    recorder->result->wait_status = wait_status;
    recorder->linger_notice_due = now + LINGER_SILENTLY;
    recorder->deadline = now + MIN(linger, UINT64_MAX - now);
    recorder->signals.program = recorder->stop_signal = 0;
    recorder->signals.told_to_stop = 0;
    recorder->signals.told_to_end = false;
}

static void on_signal(HtWatch *watch)
{
    Recorder *recorder = watch->data;
    ht_signals_receive(&recorder->signals);
    int status;
    for (int pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        bool is_program = pid == recorder->signals.program;
        if (WIFSTOPPED(status) && ht_freeze_release_latecomer(pid, status))
            continue;
        if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
            if (is_program)
                recorder->stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
            continue;
        }
        ht_family_note_reaped(recorder->family, pid, status);
        if (is_program)
            note_program_end(recorder, status);
    }
}

/* Every program that is still running goes on unrecorded. */
static void stop_recording(Recorder *recorder)
{
    if (!recorder->door)
        return;
    if (ht_door_turned_away(recorder->door))
        recorder->problem = "the recorder ran out of descriptors, and turned processes away";
    g_clear_pointer(&recorder->door, ht_door_close);
    ht_run_clock(&recorder->run);
    ht_family_leave(recorder->family);
    ht_run_memory_close(&recorder->memory);
}

static void commit(Recorder *recorder)
{
    HtRun *run = &recorder->run;
    ht_family_expire_births(recorder->family, false);
    ht_family_find_silent_deaths(recorder->family);
    ht_writer_set_time(run->writer, run->now);
    ht_writer_commit(run->writer);
    recorder->commit_due = run->now + COMMIT_INTERVAL;
}

static void do_what_is_due(Recorder *recorder)
{
    HtRun *run = &recorder->run;
    if (run->now >= recorder->resident_due) {
        ht_round_sample_resident(recorder->family, run);
        uint64_t by_count =
            RESIDENT_INTERVAL_PER_PROCESS * (uint64_t)ht_family_processes(recorder->family)->len;
        recorder->resident_due =
            run->now + MAX(MAX(RESIDENT_INTERVAL, by_count), ht_writer_sample_interval(run->now));
    }
    if (run->now >= recorder->commit_due)
        commit(recorder);
}

static void follow_stop(Recorder *recorder)
{
    HtSignals *signals = &recorder->signals;
    int signal = recorder->stop_signal;
    if ((signal || !signals->program) && ht_signals_should_follow_stop(signals, signal)) {
        ht_signals_stop_self(signals, signal == SIGTTIN || signal == SIGTTOU ? signal : SIGTSTP);
        recorder->stop_signal = 0;
    }
}

/* The processes that we know, and orphans that have yet to say hello or never will. */
static GHashTable *list_descendants(const Recorder *recorder)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    if (!recorder->options->children || !recorder->door)
        return pids;
    g_autoptr(GArray) children = ht_proc_own_children();
    for (size_t i = 0; i < children->len; i++)
        g_hash_table_add(pids, GINT_TO_POINTER(g_array_index(children, int, i)));
    for (size_t i = 0; i < recorder->older_children->len; i++)
        g_hash_table_remove(pids, GINT_TO_POINTER(g_array_index(recorder->older_children, int, i)));
    g_hash_table_remove(pids, GINT_TO_POINTER(recorder->signals.witness));
    ht_family_list_living(recorder->family, pids);
    return pids;
}

static void give_linger_notice(const Recorder *recorder, GHashTable *pids)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pids);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        g_autoptr(GString) arguments = ht_proc_read(GPOINTER_TO_INT(key), "cmdline");
        g_autofree char *command = ht_join_arguments(arguments->str, arguments->len);
        g_ptr_array_add(lines, g_strdup_printf("%d %s", GPOINTER_TO_INT(key), command));
    }
    recorder->options->on_linger(lines, recorder->options->data);
}

static bool is_over(Recorder *recorder)
{
    if (recorder->run.attached)
        return !recorder->attaching && (!recorder->door || recorder->signals.told_to_end ||
                                        recorder->run.now >= recorder->deadline ||
                                        !ht_family_is_alive(recorder->family, recorder->pid));
    if (recorder->signals.program)
        return false;
    g_autoptr(GHashTable) pids = list_descendants(recorder);
    if (!g_hash_table_size(pids) || recorder->signals.told_to_end ||
        recorder->run.now >= recorder->deadline) {
        recorder->result->still_running = g_hash_table_size(pids);
        return true;
    }
    if (recorder->run.now >= recorder->linger_notice_due) {
        give_linger_notice(recorder, pids);
        recorder->linger_notice_due = UINT64_MAX;
    }
    return false;
}

static void run_to_the_end(Recorder *recorder)
{
    HtRun *run = &recorder->run;
    for (bool hurry = false; !is_over(recorder);) {
        if (!hurry && ht_run_memory_doze(&recorder->memory))
            ht_poller_wait(recorder->poller, IDLE_MILLISECONDS);
        ht_run_memory_wake(&recorder->memory);
        ht_run_clock(run);
        if (run->writer && recorder->door)
            ht_family_collect_missed(recorder->family, recorder->memory.page);
        hurry = ht_round_look(recorder->family);
        ht_poller_dispatch(recorder->poller);
        if (recorder->error || (run->writer && ht_writer_failed(run->writer))) {
            stop_recording(recorder);
        } else if (run->writer) {
            ht_round_drain(recorder->family, run);
            do_what_is_due(recorder);
        }
        follow_stop(recorder);
    }
    stop_recording(recorder);
}

/* Ctrl-C gives up on the names that are still missing, but not on the file. */
static void wait_for_symbols(Recorder *recorder)
{
    const HtRecordOptions *options = recorder->options;
    recorder->signals.told_to_end = false;
    size_t total, left = ht_symbol_worker_wait(recorder->run.symbols, FINISH_SILENTLY, &total);
    while (left) {
        if (options->on_progress)
            options->on_progress(left, total, options->data);
        left = ht_symbol_worker_wait(recorder->run.symbols, PROGRESS_INTERVAL, &total);
        ht_signals_receive(&recorder->signals);
        if (recorder->signals.told_to_end)
            left = 0;
        if (!left && options->on_progress)
            options->on_progress(0, total, options->data);
    }
}

static bool finish_file(Recorder *recorder, GError **error)
{
    HtRun *run = &recorder->run;
    HtRecordResult *result = recorder->result;
    ht_writer_commit(run->writer);
    if (!ht_writer_failed(run->writer))
        wait_for_symbols(recorder);
    g_clear_pointer(&run->symbols, ht_symbol_worker_free);
    bool finished = ht_writer_finish(run->writer, recorder->problem, error);
    result->totals = ht_writer_totals(run->writer);
    result->problem = g_strdup(recorder->problem ?: result->totals.problem);
    result->totals.problem = NULL;
    result->stacks_verified = run->stacks_verified;
    result->stacks_differing = run->stacks_differing;
    ht_modules_free(run->modules);
    ht_writer_free(run->writer);
    return finished;
}

static bool conclude(Recorder *recorder, GError **error)
{
    const char *program = recorder->name;
    int status = recorder->result->wait_status;
    if (recorder->error) {
        if (recorder->run.writer)
            finish_file(recorder, NULL);
        g_propagate_error(error, recorder->error);
        return false;
    }
    if (recorder->run.writer) {
        const char *why_empty = ht_family_why_empty(recorder->family);
        return finish_file(recorder, error) &&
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
static bool equip(Recorder *recorder, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Orphans stay our descendants: we learn how they end, and may still ptrace them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    ht_launch_let_go_of_streams(recorder->options->keeps_output);

    const HtRecordOptions *options = recorder->options;
    recorder->path = ht_output_name(options->output, recorder->name, recorder->pid,
                                    options->raw ? "raw.zst" : "db");
    if (!(options->raw ? ht_writer_check_raw_path : ht_writer_check_path)(recorder->path, error) ||
        !ht_run_memory_init(&recorder->memory, ht_door_setting(recorder->door), error))
        return false;
    recorder->family =
        ht_family_new(&recorder->run, recorder->poller, recorder->memory.file, recorder->pid);
    recorder->bell = (HtWatch){recorder->memory.bell, on_bell};
    recorder->signal_watch = (HtWatch){recorder->signals.file, on_signal, recorder};
    ht_poller_add(recorder->poller, &recorder->bell);
    ht_poller_add(recorder->poller, &recorder->signal_watch);
    ht_door_listen(recorder->door, recorder->poller, on_call, recorder);
    return true;
}

static void start_clock(Recorder *recorder)
{
    recorder->started_at = g_get_real_time();
    recorder->run.start = g_get_monotonic_time();
}

static bool record_launched(Recorder *recorder, GError **error)
{
    char *const *arguments = recorder->options->arguments;
    if (!ht_launch_prepare(&recorder->launch, arguments, ht_door_setting(recorder->door), error))
        return false;
    recorder->pid = recorder->launch.pid;
    recorder->name = arguments[0];
    recorder->command = join_command(arguments);
    ht_signals_init(&recorder->signals, recorder->pid);
    if (!equip(recorder, error)) {
        ht_launch_cancel(&recorder->launch);
        return false;
    }
    start_clock(recorder);
    if (!ht_launch_release(&recorder->launch, error))
        return false;
    run_to_the_end(recorder);
    return conclude(recorder, error);
}

static bool record_attached(Recorder *recorder, GError **error)
{
    recorder->pid = recorder->options->pid;
    if (!ht_attach_prepare(&recorder->attach, recorder->pid, ht_door_setting(recorder->door),
                           error))
        return false;
    g_autoptr(GString) arguments = ht_proc_read(recorder->pid, "cmdline");
    g_autoptr(GString) name = ht_proc_read(recorder->pid, "comm");
    recorder->name = g_strchomp(name->str);
    recorder->command = ht_join_arguments(arguments->str, arguments->len);
    ht_signals_init(&recorder->signals, 0);
    recorder->attaching = equip(recorder, error);
    bool equipped = recorder->attaching;
    if (equipped) {
        recorder->attach_watch = (HtWatch){recorder->attach.channel, on_attach_result, recorder};
        ht_poller_add(recorder->poller, &recorder->attach_watch);
        start_clock(recorder);
        ht_attach_begin(&recorder->attach);
        run_to_the_end(recorder);
    }
    ht_attach_end(&recorder->attach);
    return equipped && conclude(recorder, error);
}

static uint32_t options_for_programs(const HtRecordOptions *options)
{
    return (options->children ? HT_OPTION_CHILDREN : 0) |
           (options->scan && !options->pid ? HT_OPTION_SCAN : 0) |
           (options->clear ? HT_OPTION_CLEAR : 0) |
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
    occupy_standard_streams();
    g_autoptr(GArray) older_children = ht_proc_own_children();
    g_autoptr(GHashTable) births = ht_births_new();
    Recorder recorder = {options, result, .older_children = older_children, .run.births = births,
                         .commit_due = COMMIT_INTERVAL / 4};
    recorder.run.options = options_for_programs(options);
    recorder.run.attached = options->pid;
    recorder.door = ht_door_open(error);
    if (!recorder.door)
        return false;
    recorder.poller = ht_poller_new();
    bool recorded = (options->pid ? record_attached : record_launched)(&recorder, error);
    if (recorder.command) {
        ht_run_memory_clear(&recorder.memory);
        ht_signals_clear(&recorder.signals);
    }
    g_clear_pointer(&recorder.door, ht_door_close);
    g_clear_pointer(&recorder.family, ht_family_free);
    ht_poller_free(recorder.poller);
    g_free(recorder.path);
    g_free(recorder.command);
    return recorded;
}

void ht_record_result_clear(HtRecordResult *result)
{
    g_clear_pointer(&result->path, g_free);
    g_clear_pointer(&result->problem, g_free);
}
