#include "recorder/family.h"

#include "recorder/obstacles.h"
#include "recorder/procfs.h"
#include "recorder/shared_memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_UNKNOWN = -1,
    BIRTH_PATIENCE = 60000000,
};

typedef struct {
    HtProcessStart start; /* its texts are owned */
    HtObstacle obstacle;
} Expected;

typedef struct {
    HtFamily *family;
    int pid;
    HtWatch death;      /* a pidfd */
    HtWatch exec;       /* the connection of an exec that is under way */
    Expected *expected; /* NULL for none */
    uint32_t image;     /* the latest one's id, 0 before the first */
    HtProcess *process; /* of that image, while it is recorded */
    bool unrecorded;    /* that image is running without being recorded */
    bool dead;
    int wait_status;
} Life;

struct HtFamily {
    HtRun *run;
    HtPoller *poller;
    int run_file, first_pid;
    GHashTable *lives;      /* by pid */
    GHashTable *last_calls; /* the time of each pid's latest hello */
    GPtrArray *processes;
    bool any_recorded;
    const char *first_obstacle;
};

static void unwatch(Life *life, HtWatch *watch)
{
    if (watch->file >= 0) {
        ht_poller_remove(life->family->poller, watch);
        close(watch->file);
    }
    watch->file = -1;
}

static void forget_expected(Life *life)
{
    if (life->expected) {
        g_free((char *)life->expected->start.executable);
        g_free((char *)life->expected->start.command);
    }
    g_clear_pointer(&life->expected, g_free);
}

static void free_life(void *data)
{
    Life *life = data;
    unwatch(life, &life->death);
    unwatch(life, &life->exec);
    forget_expected(life);
    g_free(life);
}

HtFamily *ht_family_new(HtRun *run, HtPoller *poller, int run_file, int first_pid)
{
    HtFamily *family = g_new(HtFamily, 1);
    *family = (HtFamily){run,
                         poller,
                         run_file,
                         first_pid,
                         g_hash_table_new_full(NULL, NULL, NULL, free_life),
                         g_hash_table_new(NULL, NULL),
                         g_ptr_array_new()};
    return family;
}

void ht_family_free(HtFamily *family)
{
    g_hash_table_unref(family->lives);
    g_hash_table_unref(family->last_calls);
    g_ptr_array_unref(family->processes);
    g_free(family);
}

const GPtrArray *ht_family_processes(const HtFamily *family)
{
    return family->processes;
}

const char *ht_family_why_empty(const HtFamily *family)
{
    return family->any_recorded ? NULL : family->first_obstacle;
}

static Life *find_life(const HtFamily *family, int pid)
{
    return g_hash_table_lookup(family->lives, GINT_TO_POINTER(pid));
}

HtProcess *ht_family_find_process(const HtFamily *family, int pid)
{
    const Life *life = find_life(family, pid);
    return life && !life->dead ? life->process : NULL;
}

bool ht_family_is_alive(const HtFamily *family, int pid)
{
    return find_life(family, pid);
}

static void end_image(Life *life, const char *ended, int status)
{
    HtRun *run = life->family->run;
    if (life->process) {
        ht_process_drain_all(life->process);
        if (!life->process->exited)
            ht_writer_set_time(run->writer, run->now);
        g_ptr_array_remove_fast(life->family->processes, life->process);
        ht_process_end(g_steal_pointer(&life->process), ended, status);
    } else if (life->unrecorded) {
        ht_writer_set_time(run->writer, run->now);
        ht_writer_end_process(run->writer, life->image,
                              &(HtProcessEnd){ended, status, .not_scanned = "it was not recorded"});
    }
    life->unrecorded = false;
}

static void add_unrecorded(Life *life, HtProcessStart start, const char *reason)
{
    start.not_recorded = reason;
    life->image = ht_writer_add_process(life->family->run->writer, &start);
    life->unrecorded = true;
    life->family->first_obstacle = life->family->first_obstacle ?: reason;
}

/* The expected image has begun. Unless `waiting` for its hello, it is not recorded. */
static void begin_expected(Life *life, bool waiting)
{
    Expected *expected = life->expected;
    if (!expected)
        return;
    end_image(life, "exec", -1);
    if (waiting && !expected->obstacle)
        return;
    add_unrecorded(life, expected->start,
                   ht_obstacle_reason(expected->obstacle ?: HT_OBSTACLE_NEVER_CONNECTED));
    forget_expected(life);
}

/* Also called when the process shows that the exec is over, though the connection is still open
 * in a child that another thread forked at that moment. */
static void settle_exec(Life *life)
{
    if (life->exec.file < 0)
        return;
    bool failed = recv(life->exec.file, &(char){0}, 1, MSG_DONTWAIT) == 1;
    unwatch(life, &life->exec);
    if (failed)
        forget_expected(life);
    else
        begin_expected(life, true);
}

static void on_exec_over(HtWatch *watch)
{
    settle_exec(watch->data);
}

static void end_life(Life *life, bool running)
{
    if (life->process)
        ht_process_drain_all(life->process);
    int status = life->wait_status;
    if (status == STATUS_UNKNOWN && life->process && life->process->exited)
        status = W_EXITCODE((int)life->process->layout[HT_LAYOUT_EXIT_STATUS] & 0xff, 0);
    if (status == STATUS_UNKNOWN)
        end_image(life, running ? "running" : "unknown", -1);
    else if (WIFSIGNALED(status))
        end_image(life, "signal", WTERMSIG(status));
    else
        end_image(life, "exit", WEXITSTATUS(status));
    g_hash_table_remove(life->family->lives, GINT_TO_POINTER(life->pid));
}

static void note_death(Life *life)
{
    settle_exec(life);
    begin_expected(life, false);
    if (life->process)
        ht_process_look(life->process);
    if (life->wait_status == STATUS_UNKNOWN)
        life->wait_status = ht_proc_wait_status(life->pid, life->death.file);
    unwatch(life, &life->death);
    life->dead = true;
    /* Records that are left go first, in their turn among those of other processes. */
    if (!life->process || !life->process->waiting->len)
        end_life(life, false);
}

static void on_death(HtWatch *watch)
{
    note_death(watch->data);
}

void ht_family_note_drained(HtFamily *family, HtProcess *process)
{
    Life *life = find_life(family, process->pid);
    if (life->dead)
        end_life(life, false);
}

void ht_family_note_reaped(HtFamily *family, int pid, int wait_status)
{
    Life *life = find_life(family, pid);
    if (life) {
        life->wait_status = wait_status;
        note_death(life);
    }
}

static Life *get_life(HtFamily *family, int pid)
{
    Life *life = find_life(family, pid);
    if (life && life->dead)
        end_life(g_steal_pointer(&life), false); /* its pid has been used again */
    if (life)
        return life;
    life = g_new(Life, 1);
    *life = (Life){family, pid, .death = {(int)syscall(SYS_pidfd_open, pid, 0), on_death, life},
                   .exec = {-1, on_exec_over, life}, .wait_status = STATUS_UNKNOWN};
    if (life->death.file >= 0)
        ht_poller_add(family->poller, &life->death);
    g_hash_table_insert(family->lives, GINT_TO_POINTER(pid), life);
    return life;
}

static void expect(Life *life, const HtCall *call)
{
    size_t path_size = MIN(strnlen(call->text, call->text_length) + 1, call->text_length);
    g_autofree char *path = g_strndup(call->text, path_size);
    life->expected = g_new(Expected, 1);
    *life->expected = (Expected){
        .start = {.pid = life->pid,
                  .parent = life->image ?: call->request.image,
                  .began = life->image ? "exec" : "spawn",
                  .executable = ht_proc_resolve_path(call->pid, path),
                  .command =
                      ht_join_arguments(call->text + path_size, call->text_length - path_size),
                  .start_time = life->family->run->now},
        .obstacle = call->request.obstacle,
    };
}

static void handle_exec(Life *life, HtCall *call)
{
    settle_exec(life);
    begin_expected(life, false);
    expect(life, call);
    ht_call_answer(call, &(HtWelcome){0}, NULL, 0);
    life->exec.file = call->connection;
    call->connection = -1;
    ht_poller_add(life->family->poller, &life->exec);
}

static void handle_spawned(HtFamily *family, const HtCall *call)
{
    int child = call->request.spawned.child;
    uint64_t last_call =
        GPOINTER_TO_SIZE(g_hash_table_lookup(family->last_calls, GINT_TO_POINTER(child)));
    bool came_already =
        last_call + (uint64_t)family->run->start >= call->request.spawned.clock && last_call;
    if (came_already || call->request.own_pid != call->pid || find_life(family, child))
        return;
    Life *life = get_life(family, child);
    expect(life, call);
    begin_expected(life, true);
}

static HtBirth *claim_birth(HtFamily *family, const HtRequest *hello)
{
    /* The parent wrote its note before the fork, but that may not have been read yet. */
    for (size_t i = 0; i < family->processes->len; i++) {
        HtProcess *parent = family->processes->pdata[i];
        if (parent->id == hello->image)
            ht_process_drain_all(parent);
    }
    return ht_births_claim(family->run->births,
                           ht_birth_key(hello->image, hello->hello.fork_number));
}

static void find_descent(const Life *life, const HtRequest *hello, HtProcessStart *start)
{
    HtProcStatus status;
    if (hello->image) {
        start->parent = hello->image;
        start->began = "fork";
    } else if (life->expected) {
        start->parent = life->expected->start.parent;
        start->began = life->expected->start.began;
    } else if (life->image || life->pid == life->family->first_pid) {
        start->parent = life->image;
        start->began = life->image ? "exec" : life->family->run->attached ? "attach" : "launch";
    } else {
        const Life *parent =
            ht_proc_status(life->pid, &status) ? find_life(life->family, status.parent) : NULL;
        start->parent = parent ? parent->image : 0;
        start->began = "spawn";
    }
}

static void welcome(Life *life, HtCall *call, const HtProcessStart *start, HtBirth *birth)
{
    HtFamily *family = life->family;
    HtRun *run = family->run;
    HtWelcome answer = {.options = run->options};
    int files[] = {-1, family->run_file};
    HtStreamHeader *stream = call->request.obstacle ? NULL : ht_stream_create(&answer, &files[0]);
    if (!stream) {
        add_unrecorded(life, *start,
                       ht_obstacle_reason(call->request.obstacle ?: HT_OBSTACLE_NO_RESOURCES));
        ht_call_answer(call, &answer, NULL, 0);
        return;
    }
    /* The answer goes first: all that follows can be done while the program runs on. */
    answer.image = life->image = ht_writer_totals(run->writer).processes + 1;
    answer.suppressions_function =
        ht_modules_suppressions_function(run->modules, call->files[HT_FILE_EXE]);
    ht_call_answer(call, &answer, files, G_N_ELEMENTS(files));
    close(files[0]);
    life->process = ht_process_new(run, start, stream, &answer, call->files, birth);
    life->process->inheritance_unknown =
        birth ? birth->inheritance_unknown : call->request.image != 0;
    g_ptr_array_add(family->processes, life->process);
    family->any_recorded = true;
}

static void handle_hello(Life *life, HtCall *call)
{
    HtFamily *family = life->family;
    settle_exec(life);
    end_image(life, "exec", -1);
    g_autoptr(HtBirth) birth = call->request.image ? claim_birth(family, &call->request) : NULL;
    g_autoptr(GString) arguments = birth ? NULL : ht_proc_read(life->pid, "cmdline");
    g_autofree char *command = birth ? NULL : ht_join_arguments(arguments->str, arguments->len);
    g_autofree char *executable = birth ? NULL : ht_proc_path_of(call->files[HT_FILE_EXE]);
    HtProcessStart start = {
        .pid = life->pid,
        .executable = birth ? birth->executable : executable ?: arguments->str,
        .command = birth ? birth->command : command,
        .start_time = family->run->now,
    };
    find_descent(life, &call->request, &start);
    welcome(life, call, &start, birth);
    forget_expected(life);
}

void ht_family_handle_call(HtFamily *family, HtCall *call)
{
    HtRun *run = family->run;
    ht_run_clock(run);
    if (call->request.image > ht_writer_totals(run->writer).processes)
        return;
    if (!(run->options & HT_OPTION_CHILDREN) && call->pid != family->first_pid) {
        ht_call_answer(call, &(HtWelcome){0}, NULL, 0);
    } else if (call->request.kind == HT_REQUEST_SPAWNED) {
        handle_spawned(family, call);
    } else {
        g_hash_table_insert(family->last_calls, GINT_TO_POINTER(call->pid),
                            GSIZE_TO_POINTER(run->now));
        Life *life = get_life(family, call->pid);
        (call->request.kind == HT_REQUEST_HELLO ? handle_hello : handle_exec)(life, call);
    }
}

static void add_missed(HtFamily *family, const HtMissed *missed)
{
    Life passing = {family, missed->pid}, *life = &passing;
    for (size_t i = 0; i < family->processes->len && missed->replaces_image; i++) {
        const HtProcess *process = family->processes->pdata[i];
        life = process->id == missed->image ? find_life(family, process->pid) : life;
    }
    g_autofree char *name = g_strndup(missed->path, sizeof missed->path);
    g_autofree char *path =
        *name ? ht_proc_resolve_path(life->pid, name) : g_strdup("(a shell command)");
    end_image(life, "exec", -1);
    add_unrecorded(life,
                   (HtProcessStart){life->pid, missed->image,
                                    missed->replaces_image ? "exec" : "spawn", path, path,
                                    family->run->now},
                   ht_obstacle_reason(missed->obstacle));
    end_image(&passing, "unknown", -1);
}

void ht_family_collect_missed(HtFamily *family, HtRunPage *page)
{
    for (size_t i = 0; i < HT_MISSED_SLOTS; i++) {
        uint64_t state = page->missed[i].state;
        if (state == 0 || state == HT_MISSED_CLAIMED)
            continue;
        HtMissed missed;
        memcpy(&missed, &page->missed[i], sizeof missed);
        page->missed[i].state = 0;
        if (state == HT_MISSED_WRITTEN && missed.obstacle && missed.obstacle < HT_OBSTACLE_COUNT &&
            missed.image <= ht_writer_totals(family->run->writer).processes)
            add_missed(family, &missed);
    }
}

void ht_family_expire_births(HtFamily *family, bool all)
{
    HtRun *run = family->run;
    GHashTableIter births;
    g_hash_table_iter_init(&births, run->births);
    for (HtBirth *birth; g_hash_table_iter_next(&births, NULL, (void **)&birth);) {
        bool gone = birth->pid && kill(birth->pid, 0) < 0 && errno == ESRCH;
        if (!all && run->now - birth->time < (gone ? G_TIME_SPAN_SECOND : BIRTH_PATIENCE))
            continue;
        /* Without a pid, the parent was cut off in the fork, which may never have happened. */
        if (birth->pid) {
            Life life = {family, birth->pid};
            add_unrecorded(&life,
                           (HtProcessStart){birth->pid, birth->parent, "fork", birth->executable,
                                            birth->command, birth->time},
                           ht_obstacle_reason(HT_OBSTACLE_NEVER_CONNECTED));
            end_image(&life, "unknown", -1);
        }
        g_hash_table_iter_remove(&births);
    }
}

void ht_family_list_living(const HtFamily *family, GHashTable *pids)
{
    GHashTableIter lives;
    g_hash_table_iter_init(&lives, family->lives);
    for (void *pid; g_hash_table_iter_next(&lives, &pid, NULL);)
        g_hash_table_add(pids, pid);
}

void ht_family_find_silent_deaths(HtFamily *family)
{
    g_autoptr(GList) lives = g_hash_table_get_values(family->lives);
    for (const GList *link = lives; link; link = link->next) {
        Life *life = link->data;
        if (life->death.file < 0 && !life->dead && kill(life->pid, 0) < 0 && errno == ESRCH)
            note_death(life);
    }
}

void ht_family_leave(HtFamily *family)
{
    g_autoptr(GList) lives = g_hash_table_get_values(family->lives);
    for (const GList *link = lives; link; link = link->next) {
        Life *life = link->data;
        begin_expected(life, false);
        end_life(life, !life->dead);
    }
    ht_family_expire_births(family, true);
}
