/* Adds a process image to the tree when it connects, or when its parent reports a child that never
 * will. */
#include "recorder/processes/tracked.h"

#include "recorder/system/procfs.h"

#include <unistd.h>

enum {
    DEAD_CHILD_TIMEOUT = 1000000,
    LIVING_CHILD_TIMEOUT = 60000000,
    REMEMBERED_REQUESTS = 32768, /* pids may go up to four million */
};

static void expect(HtTrackedProcess *process, const HtReceived *received)
{
    size_t path_size =
        MIN(strnlen(received->text, received->text_length) + 1, received->text_length);
    g_autofree char *path = g_strndup(received->text, path_size);
    process->expected = g_new(HtExpected, 1);
    *process->expected = (HtExpected){
        .start = {.pid = process->pid,
                  .parent = process->image ?: received->request.image,
                  .began = process->image ? HT_START_EXEC : HT_START_SPAWN,
                  .executable = ht_proc_resolve_path(received->pid, path),
                  .command = ht_join_arguments(received->text + path_size,
                                               received->text_length - path_size),
                  .start_time = process->tree->run->clock.now},
        .unrecordable = received->request.unrecordable,
    };
    HtProcessStart *start = &process->expected->start;
    start->test =
        ht_cases_test_of_any_thread(ht_suite_cases(process->tree->run->suite, start->parent));
}

static void handle_exec(HtTrackedProcess *process, HtReceived *received)
{
    ht_tracked_settle_exec(process);
    ht_tracked_begin_expected(process, false);
    expect(process, received);
    if (process->recorded)
        ht_scanner_set_in_exec(ht_image_scanner(process->recorded), true);
    ht_request_reply(received, &(HtReply){0}, NULL, 0);
    ht_tracked_watch_exec(process, received->connection);
    received->connection = -1;
}

static void handle_spawned(HtProcessTree *tree, const HtReceived *received)
{
    int child = received->request.spawned.child;
    uint64_t last_request =
        GPOINTER_TO_SIZE(g_hash_table_lookup(tree->last_requests, GINT_TO_POINTER(child)));
    bool came_already =
        last_request + (uint64_t)tree->run->clock.start >= received->request.spawned.clock &&
        last_request;
    if (came_already || received->request.own_pid != received->pid || ht_tracked_find(tree, child))
        return;
    HtTrackedProcess *process = ht_tracked_get(tree, child);
    expect(process, received);
    ht_tracked_begin_expected(process, true);
}

/* The parent wrote its record before the fork, so the listener has seen to it that it has been
 * read. To read on in the parent's stream here would take its events out of their turn. */
static HtPendingFork *claim_fork(const HtProcessTree *tree, const HtRequest *request)
{
    return ht_pending_forks_claim(tree->run->pending_forks,
                                  ht_pending_fork_key(request->image, request->join.fork_number));
}

/* Under a debugger, the first process is the debugger, which may run the program many times. */
static bool is_program(const HtProcessTree *tree, int pid)
{
    HtProcStatus status;
    return tree->run->in_debugger ? ht_proc_status(pid, &status) && status.parent == tree->first_pid
                                  : pid == tree->first_pid;
}

static void find_descent(const HtTrackedProcess *process, const HtRequest *request,
                         HtProcessStart *start)
{
    HtProcStatus status;
    if (request->image) {
        start->parent = request->image;
        start->began = HT_START_FORK;
    } else if (process->expected) {
        start->parent = process->expected->start.parent;
        start->began = process->expected->start.began;
        start->test = process->expected->start.test;
    } else if (process->image || is_program(process->tree, process->pid)) {
        start->parent = process->image;
        start->began = process->image                 ? HT_START_EXEC
                       : process->tree->run->attached ? HT_START_ATTACH
                                                      : HT_START_LAUNCH;
    } else {
        const HtTrackedProcess *parent = ht_proc_status(process->pid, &status)
                                             ? ht_tracked_find(process->tree, status.parent)
                                             : NULL;
        start->parent = parent ? parent->image : 0;
        start->began = HT_START_SPAWN;
        start->test =
            ht_cases_claim_shell(ht_suite_cases(process->tree->run->suite, start->parent));
    }
}

static void start_image(HtTrackedProcess *process, HtReceived *received, HtProcessStart *start,
                        HtPendingFork *pending)
{
    HtProcessTree *tree = process->tree;
    HtRunContext *run = tree->run;
    HtReply reply = {.options = run->options,
                     .cpu_period = run->cpu_period,
                     .sample_interval = run->sample_interval};
    /* Each thread adds its number, so the seeds of two images must lie far apart. */
    reply.sample_seed = run->sample_seed = run->sample_seed * 0xd1342543de82ef95 + 1;
    if (pending)
        reply.options |= HT_OPTION_INHERITS;
    else if (ht_proc_status_number(process->pid, "TracerPid"))
        reply.options |= HT_OPTION_TRACED;
    int files[] = {-1, tree->run_file};
    bool refused = received->request.unrecordable || process->out_of_descriptors;
    HtStream *stream = refused ? NULL : ht_stream_new(&reply, &files[0]);
    if (!stream) {
        ht_tracked_begin_unrecorded(process, *start,
                                    received->request.unrecordable ?: HT_UNRECORDABLE_NO_RESOURCES);
        ht_request_reply(received, &reply, NULL, 0);
        return;
    }
    ht_tracked_place_image(run, start);
    if (start->is_shared)
        reply.options &= ~(HT_OPTION_SCAN | HT_OPTION_INSPECT);
    /* The reply goes first: all that follows can be done while the program runs on. */
    reply.image = start->reused_row ?: ht_writer_totals(run->writer).processes + 1;
    ht_module_registry_find_lsan_functions(run->modules, received->files[HT_FILE_EXE], &reply);
    bool is_answered = ht_request_reply(received, &reply, files, G_N_ELEMENTS(files));
    close(files[0]);
    if (!is_answered && run->sample_interval) {
        ht_stream_free(stream);
        ht_tracked_begin_placed_unrecorded(process, *start, HT_UNRECORDABLE_STALLED);
        return;
    }
    ht_tracked_begin_recorded(process, ht_image_new(run, start, stream, received, pending));
}

static void handle_join(HtTrackedProcess *process, HtReceived *received)
{
    HtProcessTree *tree = process->tree;
    ht_tracked_settle_exec(process);
    ht_tracked_end_image(process, HT_END_EXEC, -1);
    g_autoptr(HtPendingFork) pending =
        received->request.image ? claim_fork(tree, &received->request) : NULL;
    g_autoptr(GString) arguments = pending ? NULL : ht_proc_arguments(process->pid);
    g_autofree char *command = pending ? NULL : ht_join_arguments(arguments->str, arguments->len);
    g_autofree char *executable = pending ? NULL : ht_proc_path_of(received->files[HT_FILE_EXE]);
    HtProcessStart start = {
        .pid = process->pid,
        .executable = pending ? pending->executable : executable ?: arguments->str,
        .command = pending ? pending->command : command,
        .start_time = tree->run->clock.now,
        .test = pending ? pending->test : 0,
    };
    find_descent(process, &received->request, &start);
    start_image(process, received, &start, pending);
    ht_tracked_forget_expected(process);
}

void ht_process_tree_handle_request(HtProcessTree *tree, HtReceived *received)
{
    HtRunContext *run = tree->run;
    ht_clock_update(&run->clock);
    if (received->request.image > ht_writer_totals(run->writer).processes)
        return;
    if (!(run->options & HT_OPTION_CHILDREN) && !is_program(tree, received->pid)) {
        ht_request_reply(received, &(HtReply){0}, NULL, 0);
    } else if (received->request.kind == HT_REQUEST_SPAWNED) {
        handle_spawned(tree, received);
    } else {
        g_hash_table_insert(tree->last_requests, GINT_TO_POINTER(received->pid),
                            GSIZE_TO_POINTER(run->clock.now));
        HtTrackedProcess *process = ht_tracked_get(tree, received->pid);
        (received->request.kind == HT_REQUEST_JOIN ? handle_join : handle_exec)(process, received);
    }
}

/* Lists a process of which nothing more will be known. */
static void add_unrecorded(HtProcessTree *tree, HtProcessStart start, HtUnrecordable unrecordable)
{
    HtTrackedProcess process = {tree, start.pid};
    ht_tracked_begin_unrecorded(&process, start, unrecordable);
    ht_tracked_end_image(&process, HT_END_UNKNOWN, -1);
}

static void add_missed(HtProcessTree *tree, const HtMissed *missed)
{
    HtTrackedProcess *process =
        missed->replaces_image ? ht_tracked_find_image(tree, missed->image) : NULL;
    int pid = process ? process->pid : missed->pid;
    g_autofree char *name = g_strndup(missed->path, sizeof missed->path);
    g_autofree char *path = *name ? ht_proc_resolve_path(pid, name) : g_strdup("(a shell command)");
    HtStartKind began = missed->replaces_image ? HT_START_EXEC : HT_START_SPAWN;
    HtProcessStart start = {pid, missed->image, began, path, path, tree->run->clock.now};
    if (process) {
        ht_tracked_end_image(process, HT_END_EXEC, -1);
        ht_tracked_begin_unrecorded(process, start, missed->unrecordable);
    } else {
        add_unrecorded(tree, start, missed->unrecordable);
    }
}

void ht_process_tree_collect_missed(HtProcessTree *tree, HtRunPage *page)
{
    for (size_t i = 0; i < HT_MISSED_SLOTS; i++) {
        uint64_t state = page->missed[i].state;
        if (state == 0 || state == HT_MISSED_CLAIMED)
            continue;
        HtMissed missed;
        memcpy(&missed, &page->missed[i], sizeof missed);
        page->missed[i].state = 0;
        if (state == HT_MISSED_WRITTEN && missed.unrecordable &&
            missed.unrecordable < HT_UNRECORDABLE_COUNT &&
            missed.image <= ht_writer_totals(tree->run->writer).processes)
            add_missed(tree, &missed);
    }
    if (page->more_missed && atomic_exchange(&page->more_missed, 0) == HT_MISSED_WRITTEN) {
        const char *name = "(further programs)";
        add_unrecorded(tree,
                       (HtProcessStart){0, 0, HT_START_SPAWN, name, name, tree->run->clock.now},
                       HT_UNRECORDABLE_STALLED);
    }
}

static gboolean is_old_request(G_GNUC_UNUSED void *pid, void *time, void *run)
{
    return ((HtRunContext *)run)->clock.now - GPOINTER_TO_SIZE(time) >= LIVING_CHILD_TIMEOUT;
}

void ht_process_tree_expire_forks(HtProcessTree *tree, bool all)
{
    HtRunContext *run = tree->run;
    if (g_hash_table_size(tree->last_requests) > REMEMBERED_REQUESTS)
        g_hash_table_foreach_remove(tree->last_requests, is_old_request, run);
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->pending_forks);
    for (HtPendingFork *pending; g_hash_table_iter_next(&each, NULL, (void **)&pending);) {
        uint64_t timeout = pending->pid && ht_proc_is_gone(pending->pid) ? DEAD_CHILD_TIMEOUT
                                                                         : LIVING_CHILD_TIMEOUT;
        if (!all && run->clock.now - pending->time < timeout)
            continue;
        HtProcessStart start = {pending->pid,         pending->parent,  HT_START_FORK,
                                pending->executable,  pending->command, pending->time,
                                .test = pending->test};
        /* Without a pid, the parent was cut off in the fork, which may never have happened. */
        if (pending->pid)
            add_unrecorded(tree, start, HT_UNRECORDABLE_NEVER_CONNECTED);
        g_hash_table_iter_remove(&each);
    }
}
