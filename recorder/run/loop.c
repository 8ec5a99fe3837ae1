#include "recorder/run/loop.h"

#include "recorder/processes/drain_pass.h"
#include "recorder/run/answers.h"
#include "recorder/run/output.h"
#include "recorder/symbols/debuginfod.h"
#include "recorder/system/procfs.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

enum {
    IDLE_MILLISECONDS = 10,
    SAMPLING_IDLE_MILLISECONDS = 50, /* waking up is then most of the recorder's work */
    COMMIT_INTERVAL = 1000000,
    COMMIT_ALLOCATIONS = 1 << 20, /* SQLite then reuses a short log, which stays in the caches */
    RESIDENT_INTERVAL = 10000,
    RESIDENT_INTERVAL_PER_PROCESS = 500,
    LINGER_SILENTLY = 300000,
    LINGER_WHEN_TOLD_TO_END = 2000000,
};

static void on_request(HtReceived *received, void *data)
{
    HtRecorder *recorder = data;
    if (received->request.kind == HT_REQUEST_SNAPSHOT || received->request.kind == HT_REQUEST_MARK)
        ht_answers_take_snapshot(recorder, received);
    else if (recorder->run.writer || (!recorder->error && ht_output_create(recorder)))
        ht_process_tree_handle_request(recorder->tree, received);
}

static void on_bell(HtWatch *watch)
{
    eventfd_read(watch->file, &(eventfd_t){0});
}

static void on_attach_result(HtWatch *watch)
{
    HtRecorder *recorder = watch->data;
    ht_poller_remove(recorder->poller, watch);
    if (ht_attach_result(&recorder->attach, recorder->error ? NULL : &recorder->error) &&
        recorder->run.writer)
        ht_output_announce(recorder);
    recorder->attaching = false;
    recorder->result->wait_status = 0;
    recorder->deadline = ht_clock_update(&recorder->run.clock);
    recorder->deadline += MIN(recorder->options->duration, UINT64_MAX - recorder->deadline);
}

static void on_program_end(HtRecorder *recorder, int wait_status)
{
    uint64_t now = ht_clock_update(&recorder->run.clock), linger = recorder->options->linger;
    if (recorder->signals.told_to_end)
        linger = MIN(linger, LINGER_WHEN_TOLD_TO_END);
    recorder->result->wait_status = wait_status;
    recorder->linger_notice_due = now + LINGER_SILENTLY;
    recorder->deadline = now + MIN(linger, UINT64_MAX - now);
    recorder->signals.program = recorder->stop_signal = 0;
    recorder->signals.told_to_stop = 0;
    recorder->signals.told_to_end = false;
}

static int wait_status_of(const siginfo_t *change)
{
    if (change->si_code == CLD_EXITED)
        return W_EXITCODE(change->si_status, 0);
    return change->si_status | (change->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

static void on_signal(HtWatch *watch)
{
    HtRecorder *recorder = watch->data;
    /* An inspection waits for debug files, and a program that is ending waits for its inspection.
     */
    if (ht_signals_receive(&recorder->signals) && recorder->run.scans_under_way)
        ht_debuginfod_cancel_if_waiting();
    /* This also reaps the threads that a scan has seized. An exec waits for that, while the scan's
     * own thread may be waiting for the exec. */
    const int changes = WEXITED | WSTOPPED | WCONTINUED | WNOHANG | __WALL;
    for (siginfo_t change = {0}; waitid(P_ALL, 0, &change, changes) == 0 && change.si_pid;) {
        bool is_program = change.si_pid == recorder->signals.program;
        if (change.si_code == CLD_STOPPED || change.si_code == CLD_CONTINUED) {
            if (is_program)
                recorder->stop_signal = change.si_code == CLD_STOPPED ? change.si_status : 0;
        } else if (change.si_code != CLD_TRAPPED) {
            ht_process_tree_on_reaped(recorder->tree, change.si_pid, wait_status_of(&change));
            if (is_program)
                on_program_end(recorder, wait_status_of(&change));
        }
    }
}

static void scan_before_leaving(HtRecorder *recorder)
{
    HtRunContext *run = &recorder->run;
    while (run->writer && !ht_writer_failed(run->writer) && !ht_writer_is_full(run->writer) &&
           !ht_scan_before_leaving(recorder->tree)) {
        poll(&(struct pollfd){run->bell, POLLIN}, 1, 1);
        on_bell(&recorder->bell);
        ht_poll_streams(recorder->tree, run);
        ht_drain_streams(recorder->tree, run);
        ht_answers_send(recorder, false);
    }
}

/* Every program that is still running goes on unrecorded. */
static void stop_recording(HtRecorder *recorder)
{
    if (!recorder->listener)
        return;
    if (ht_listener_has_refused(recorder->listener))
        recorder->problem = "the recorder ran out of file descriptors, so some processes are "
                            "missing; raise 'ulimit -Hn'";
    g_clear_pointer(&recorder->listener, ht_listener_close);
    scan_before_leaving(recorder);
    ht_clock_update(&recorder->run.clock);
    ht_process_tree_leave(recorder->tree);
    ht_answers_send(recorder, true);
    ht_run_memory_close(&recorder->memory);
}

static void commit(HtRecorder *recorder)
{
    HtRunContext *run = &recorder->run;
    ht_process_tree_expire_forks(recorder->tree, false);
    ht_process_tree_find_silent_deaths(recorder->tree);
    ht_writer_set_time(run->writer, run->clock.now);
    ht_writer_commit(run->writer);
    recorder->commit_due = run->clock.now + COMMIT_INTERVAL;
    recorder->commit_number = ht_writer_next_number(run->writer) + COMMIT_ALLOCATIONS;
}

static void stop_when_full(HtRecorder *recorder)
{
    if (!recorder->listener)
        return;
    recorder->problem = HT_FULL_PROBLEM;
    stop_recording(recorder);
    commit(recorder);
    if (recorder->options->on_full)
        recorder->options->on_full(recorder->problem);
}

static void do_what_is_due(HtRecorder *recorder)
{
    HtRunContext *run = &recorder->run;
    /* First, as a sample moves the clock past events that are still in the rings. */
    if (run->clock.now >= recorder->commit_due ||
        ht_writer_next_number(run->writer) >= recorder->commit_number)
        commit(recorder);
    uint64_t by_count =
        RESIDENT_INTERVAL_PER_PROCESS * (uint64_t)ht_process_tree_images(recorder->tree)->len;
    /* Later samples are compared with RSS at an inspection, which may be far from the last one. */
    if (run->clock.now >= recorder->resident_due ||
        (run->has_inspected && by_count <= RESIDENT_INTERVAL)) {
        ht_sample_resident(recorder->tree, run);
        run->has_inspected = false;
        recorder->resident_due = run->clock.now + MAX(MAX(RESIDENT_INTERVAL, by_count),
                                                      ht_writer_sample_interval(run->clock.now));
    }
}

static void follow_stop(HtRecorder *recorder)
{
    HtSignals *signals = &recorder->signals;
    int signal = recorder->stop_signal;
    /* An attached process is no part of our job, and would only hang on its full rings. */
    if ((signal || !signals->program) && !recorder->run.attached &&
        ht_signals_should_follow_stop(signals, signal)) {
        ht_signals_stop_self(signals, signal == SIGTTIN || signal == SIGTTOU ? signal : SIGTSTP);
        recorder->stop_signal = 0;
    }
}

/* The processes that we know, and orphans that have yet to join or never will. */
static GHashTable *list_descendants(const HtRecorder *recorder)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    if (!recorder->options->children || !recorder->listener)
        return pids;
    g_autoptr(GArray) children = ht_proc_own_children();
    for (size_t i = 0; i < children->len; i++)
        g_hash_table_add(pids, GINT_TO_POINTER(g_array_index(children, int, i)));
    for (size_t i = 0; i < recorder->older_children->len; i++)
        g_hash_table_remove(pids, GINT_TO_POINTER(g_array_index(recorder->older_children, int, i)));
    g_hash_table_remove(pids, GINT_TO_POINTER(recorder->signals.probe));
    ht_process_tree_list_living(recorder->tree, pids);
    return pids;
}

static void give_linger_notice(const HtRecorder *recorder, GHashTable *pids)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pids);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        g_autofree char *command = ht_proc_command(GPOINTER_TO_INT(key));
        g_ptr_array_add(lines, g_strdup_printf("%d %s", GPOINTER_TO_INT(key), command));
    }
    recorder->options->on_linger(lines, recorder->options->data);
}

static bool is_over(HtRecorder *recorder)
{
    if (recorder->run.attached)
        return !recorder->attaching && (!recorder->listener || recorder->signals.told_to_end ||
                                        recorder->run.clock.now >= recorder->deadline ||
                                        !ht_process_tree_is_alive(recorder->tree, recorder->pid));
    if (recorder->signals.program)
        return false;
    g_autoptr(GHashTable) pids = list_descendants(recorder);
    if (!g_hash_table_size(pids) || recorder->signals.told_to_end ||
        recorder->run.clock.now >= recorder->deadline) {
        recorder->result->still_running = g_hash_table_size(pids);
        return true;
    }
    if (recorder->run.clock.now >= recorder->linger_notice_due) {
        give_linger_notice(recorder, pids);
        recorder->linger_notice_due = UINT64_MAX;
    }
    return false;
}

static void watch_all(HtRecorder *recorder)
{
    recorder->run.bell = recorder->memory.bell;
    recorder->bell = (HtWatch){recorder->memory.bell, on_bell};
    recorder->signal_watch = (HtWatch){recorder->signals.file, on_signal, recorder};
    ht_poller_add(recorder->poller, &recorder->bell);
    ht_poller_add(recorder->poller, &recorder->signal_watch);
    ht_listener_start(recorder->listener, recorder->poller, on_request, recorder);
    if (recorder->attaching) {
        recorder->attach_watch = (HtWatch){recorder->attach.channel, on_attach_result, recorder};
        ht_poller_add(recorder->poller, &recorder->attach_watch);
    }
}

void ht_loop_run(HtRecorder *recorder)
{
    watch_all(recorder);
    recorder->commit_due = COMMIT_INTERVAL / 4;
    recorder->commit_number = COMMIT_ALLOCATIONS;
    HtRunContext *run = &recorder->run;
    for (bool hurry = false; !is_over(recorder);) {
        if (!hurry && ht_run_memory_begin_sleep(&recorder->memory))
            ht_poller_wait(recorder->poller,
                           run->sample_interval ? SAMPLING_IDLE_MILLISECONDS : IDLE_MILLISECONDS);
        ht_run_memory_end_sleep(&recorder->memory);
        ht_clock_update(&run->clock);
        if (run->writer && recorder->listener)
            ht_process_tree_collect_missed(recorder->tree, recorder->memory.page);
        if (recorder->listener)
            ht_listener_accept(recorder->listener);
        hurry = ht_poll_streams(recorder->tree, run);
        ht_poller_dispatch(recorder->poller);
        if (recorder->error || (run->writer && ht_writer_failed(run->writer))) {
            stop_recording(recorder);
        } else if (run->writer && ht_writer_is_full(run->writer)) {
            stop_when_full(recorder);
        } else if (run->writer) {
            hurry |= ht_drain_streams(recorder->tree, run);
            ht_answers_send(recorder, false);
            do_what_is_due(recorder);
        }
        if (recorder->listener)
            ht_listener_dispatch_accepted(recorder->listener);
        follow_stop(recorder);
    }
    stop_recording(recorder);
}
