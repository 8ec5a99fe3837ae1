#include "recorder/attach/attach.h"

#include "preload/wire/entries.h"
#include "preload/wire/protocol.h"
#include "profile/base/error.h"
#include "recorder/attach/filters.h"
#include "recorder/attach/patches.h"
#include "recorder/attach/remote.h"
#include "recorder/attach/target.h"
#include "recorder/system/children.h"
#include "recorder/system/library.h"
#include "recorder/system/mappings.h"
#include "recorder/system/memory.h"
#include "recorder/system/procfs.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_MESSAGE = 1024,
    /* Its hooks pass calls on already, so the rest of a detach need not be waited for. */
    DETACH_TIMEOUT_MS = 1000,
    /* Over all processes. One alone misses the child of a process that forks and ends meanwhile. */
    QUIET_PASSES = 3,
    MOST_PASSES = 100,
    TURN_TIMEOUT = 15000000, /* microseconds */
    TURN_PAUSE = 1000,
};

typedef struct {
    HtTarget target;
    const char *library, *value;
    bool samples_cpu;
    uint64_t detach_function, finish_transfer, patches, is_attaching, attached_with;
    uint64_t library_inode;
} Tracer;

/* The program's errno must come out as it went in. */
static uint64_t call_keeping_errno(const Tracer *tracer, HtRemote *remote, uint64_t function,
                                   uint64_t first, uint64_t second)
{
    uint64_t address = ht_remote_call(remote, tracer->target.errno_location, 0, 0);
    uint64_t before = ht_remote_peek(remote, address);
    uint64_t result = ht_remote_call(remote, function, first, second);
    ht_remote_poke(remote, address,
                   (ht_remote_peek(remote, address) & ~(uint64_t)UINT32_MAX) | (uint32_t)before);
    return result;
}

static uint64_t look_up(const Tracer *tracer, HtRemote *remote, uint64_t handle, const char *name)
{
    if (!handle)
        return 0;
    return call_keeping_errno(tracer, remote, tracer->target.dlsym, handle,
                              ht_remote_put_text(remote, name));
}

static uint64_t call_with_value(const Tracer *tracer, HtRemote *remote, uint64_t function)
{
    return call_keeping_errno(tracer, remote, function, ht_remote_put_text(remote, tracer->value),
                              0);
}

static uint64_t inode_at(int pid, uint64_t address)
{
    g_autoptr(GArray) mappings = ht_proc_read_mappings(pid);
    const HtMapping *mapping = ht_mapping_at(mappings, address);
    return mapping ? mapping->inode : 0;
}

static bool load_and_join(Tracer *tracer, HtRemote *remote, GError **error)
{
    const HtTarget *target = &tracer->target;
    uint64_t handle = call_keeping_errno(tracer, remote, target->dlopen,
                                         ht_remote_put_text(remote, tracer->library), RTLD_NOW);
    uint64_t attach = look_up(tracer, remote, handle, G_STRINGIFY(HT_ATTACH_FUNCTION));
    uint64_t detach = look_up(tracer, remote, handle, G_STRINGIFY(HT_DETACH_FUNCTION));
    tracer->finish_transfer = look_up(tracer, remote, handle, G_STRINGIFY(HT_FINISH_TRANSFER));
    tracer->patches = look_up(tracer, remote, handle, G_STRINGIFY(HT_PATCHES));
    tracer->is_attaching = look_up(tracer, remote, handle, G_STRINGIFY(HT_IS_ATTACHING));
    tracer->attached_with = look_up(tracer, remote, handle, G_STRINGIFY(HT_ATTACHED_WITH));
    ht_remote_set_finish_transfer(remote, tracer->finish_transfer);
    uint32_t result = attach ? (uint32_t)call_with_value(tracer, remote, attach) : 0;

    if (ht_remote_failed(remote))
        return ht_fail(error, HT_ERROR_FAILED,
                       "it ended, or forbade a call, while heaptrack-c's library was being loaded");
    if (!handle)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it cannot load %s; install heaptrack-c where that process can read it",
                       tracer->library);
    if (!attach)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it has the library of another version of heaptrack-c; restart it");
    if (result == HT_ATTACH_ALREADY_RECORDED)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it is being recorded already; read that recording, or end it first");
    if (result != HT_ATTACHED)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it could not reach the recorder; run heaptrack-c in its network namespace");
    tracer->detach_function = detach;
    tracer->library_inode = inode_at(target->pid, detach);
    return true;
}

static HtPatchTarget patch_target(const Tracer *tracer)
{
    return (HtPatchTarget){tracer->target.pid, tracer->patches, tracer->finish_transfer};
}

static bool set_patches(const Tracer *tracer, bool patched, GError **error)
{
    HtPatchTarget target = patch_target(tracer);
    return ht_patches_set(&target, patched, error);
}

/* After an exit or an exec, `memory` takes no bytes, which is no error. */
static bool end_attaching(const Tracer *tracer, int memory, GError **error)
{
    return pwrite(memory, &(bool){false}, sizeof(bool), (off_t)tracer->is_attaching) >= 0 ||
           ht_fail(error, HT_ERROR_FAILED, "its memory could not be written to");
}

/* A thread has only one tracer, and an earlier recorder's may still be detaching. Closing the
 * result ends the turn. Anyone can take that lock, so the wait is bounded. */
static int await_turn(const Tracer *tracer)
{
    int folder = ht_proc_open(tracer->target.pid, ".");
    int64_t deadline = g_get_monotonic_time() + TURN_TIMEOUT;
    while (flock(folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
           g_get_monotonic_time() < deadline)
        g_usleep(TURN_PAUSE);
    return folder;
}

static bool attach_to(Tracer *tracer, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autoptr(HtRemote) remote =
        ht_remote_borrow(tracer->target.pid, tracer->target.system_call, 0, &refusal);
    if (remote) {
        g_autofree char *path = g_strdup_printf("/proc/%d/mem", ht_remote_tid(remote));
        int memory = open(path, O_WRONLY | O_CLOEXEC);
        bool joined = ht_filters_check_harmless(tracer->target.pid, ht_remote_tid(remote),
                                                tracer->samples_cpu, error) &&
                      load_and_join(tracer, remote, error);
        g_clear_pointer(&remote, ht_remote_return);
        bool attached =
            joined && set_patches(tracer, true, error) && end_attaching(tracer, memory, error);
        close(memory);
        return attached;
    }
    HtProcStatus status;
    if (!ht_proc_status(tracer->target.pid, &status) || status.state == 'Z')
        return ht_fail(error, HT_ERROR_FAILED, "it has ended");
    if (g_error_matches(refusal, G_FILE_ERROR, G_FILE_ERROR_PERM))
        return ht_target_fail_for_permission(tracer->target.pid, error);
    return ht_fail(error, HT_ERROR_FAILED, "%s", refusal->message);
}

/* It may have ended or called exec at any time. */
static bool is_same_image(const Tracer *tracer)
{
    HtTarget now;
    return ht_target_examine(&now, tracer->target.pid, NULL) &&
           now.dlopen == tracer->target.dlopen &&
           inode_at(now.pid, tracer->detach_function) == tracer->library_inode;
}

/* Not after an exec, nor once another recorder has come. */
static bool is_ours(const Tracer *tracer)
{
    if (inode_at(tracer->target.pid, tracer->detach_function) != tracer->library_inode)
        return false;
    g_auto(HtOpenMemory) memory = ht_memory_open(tracer->target.pid);
    char value[HT_VALUE_LENGTH];
    return memory.memory.read(&memory.memory, tracer->attached_with, value, sizeof value) &&
           memcmp(value, tracer->value, sizeof value) == 0;
}

/* By its memory, as a daemon has left its parent. */
static bool is_our_fork(const Tracer *child, uint64_t earliest_start)
{
    HtProcStatus status;
    return ht_proc_status(child->target.pid, &status) && status.start_time >= earliest_start &&
           is_ours(child);
}

/* Appends their Tracers. A child can pass the patches on until they are out of it, so this goes on
 * until it has found none that had them. */
static void unpatch_forks(const Tracer *tracer, GArray *forks)
{
    HtProcStatus own = {0};
    ht_proc_status(getpid(), &own);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GINT_TO_POINTER(tracer->target.pid));
    for (unsigned pass = 0, quiet = 0; quiet < QUIET_PASSES && pass < MOST_PASSES;
         pass++, quiet++) {
        g_autoptr(GArray) pids = ht_proc_all();
        for (size_t i = 0; i < pids->len; i++) {
            Tracer child = *tracer;
            child.target.pid = g_array_index(pids, int, i);
            if (!g_hash_table_add(seen, GINT_TO_POINTER(child.target.pid)) ||
                !is_our_fork(&child, own.start_time))
                continue;
            HtPatchTarget target = patch_target(&child);
            quiet = ht_patches_are_in(&target) ? 0 : quiet;
            ht_patches_set(&target, false, NULL);
            g_array_append_val(forks, child);
        }
    }
}

/* A child may have put itself into a sandbox that the parent is not in. */
static void call_detach(const Tracer *tracer, bool is_fork)
{
    const HtTarget *target = &tracer->target;
    g_autoptr(HtRemote) remote =
        is_same_image(tracer)
            ? ht_remote_borrow(target->pid, target->system_call, tracer->finish_transfer, NULL)
            : NULL;
    if (remote && is_same_image(tracer) &&
        (!is_fork ||
         ht_filters_check_harmless(target->pid, ht_remote_tid(remote), tracer->samples_cpu, NULL)))
        call_with_value(tracer, remote, tracer->detach_function);
}

/* The code comes first, as that needs no thread at a safe point. */
static void detach_from(const Tracer *tracer)
{
    int turn = await_turn(tracer);
    bool has_parent = is_ours(tracer);
    if (has_parent)
        set_patches(tracer, false, NULL);
    g_autoptr(GArray) forks = g_array_new(false, false, sizeof(Tracer));
    unpatch_forks(tracer, forks);
    if (has_parent)
        call_detach(tracer, false);
    close(turn);
    for (size_t i = 0; i < forks->len; i++) {
        const Tracer *child = &g_array_index(forks, Tracer, i);
        turn = await_turn(child);
        if (is_ours(child))
            call_detach(child, true);
        close(turn);
    }
}

static G_NORETURN void run_tracer(Tracer *tracer, int channel)
{
    setsid();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    ht_close_all_but(channel);
    GError *error = NULL;
    if (read(channel, &(char){0}, 1) == 1) {
        int turn = await_turn(tracer);
        bool attached = attach_to(tracer, &error);
        close(turn);
        const char *message = attached ? "" : error->message;
        send(channel, message, strlen(message) + 1, MSG_NOSIGNAL);
        if (attached && read(channel, &(char){0}, 1) <= 0)
            detach_from(tracer);
    }
    _exit(EXIT_SUCCESS);
}

bool ht_attach_prepare(HtAttach *attach, int pid, const char *setting, bool samples_cpu,
                       GError **error)
{
    g_autofree char *library = ht_find_library(error);
    Tracer tracer = {
        .library = library, .value = setting + sizeof HT_VARIABLE, .samples_cpu = samples_cpu};
    if (!library)
        return false;
    if (!ht_target_examine(&tracer.target, pid, error) || !ht_filters_check_readable(pid, error)) {
        g_prefix_error(error, "cannot attach to %d: ", pid);
        return false;
    }
    *attach = (HtAttach){pid};
    attach->tracer = ht_fork_with_channel(&attach->channel, error);
    if (attach->tracer == 0)
        run_tracer(&tracer, attach->channel);
    return attach->tracer > 0;
}

void ht_attach_begin(const HtAttach *attach)
{
    send(attach->channel, "", 1, MSG_NOSIGNAL);
}

bool ht_attach_result(const HtAttach *attach, GError **error)
{
    char message[LONGEST_MESSAGE + 1] = "";
    ssize_t length = recv(attach->channel, message, LONGEST_MESSAGE, 0);
    return (length > 0 && !*message) ||
           ht_fail(error, HT_ERROR_FAILED, "cannot attach to %d: %s", attach->pid,
                   length > 0 ? message : "heaptrack-c's helper process died; try again");
}

void ht_attach_end(HtAttach *attach)
{
    shutdown(attach->channel, SHUT_WR);
    poll(&(struct pollfd){attach->channel, POLLRDHUP}, 1, DETACH_TIMEOUT_MS);
    close(attach->channel);
}
