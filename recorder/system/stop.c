#include "recorder/system/stop.h"

#include "profile/base/error.h"
#include "recorder/system/procfs.h"
#include "recorder/system/vectors.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    STOP_TIMEOUT = 5000000,
    SHORT_TIMEOUT = 300000,
    SIGNAL_TIMEOUT = 200000, /* after which a thread is taken to have the stop signal blocked */
    END_TIMEOUT = 2000000,
    FIRST_PAUSE = 30,
    LONGEST_PAUSE = 2000,
    MAX_THREADS = 1 << 22,
    IO_WORKER = 0x10, /* the kernel's PF_IO_WORKER: it runs no code of the program's */
};

typedef enum {
    RUNNING,
    SIGNALLED, /* by us, as ptrace is denied */
    SEIZED,
    SETTLED, /* stopped, or not one to stop */
} State;

typedef struct {
    const HtStopTarget *target;
    GArray *threads;
    GHashTable *states;     /* by tid */
    GHashTable *waiting;    /* the tids, as the process sees them, of those that hold still */
    GHashTable *seen;       /* the addresses of their HtWaitingThreads */
    GHashTable *interrupts; /* by tid: the HtInterrupt of a seized thread */
    bool has_own_numbers;   /* it is in a PID namespace */
    int64_t signal_deadline;
} Stopping;

static bool has_ended(int tid)
{
    HtProcStatus status;
    return !ht_proc_status(tid, &status) || status.state == 'Z' || status.state == 'X' ||
           status.flags & IO_WORKER;
}

/* Returns the address of the next in the list, or 0. */
static uint64_t add_waiting(Stopping *stopping, uint64_t address)
{
    HtMemory *memory = stopping->target->memory;
    HtWaitingThread waiting;
    if (!g_hash_table_add(stopping->seen, GSIZE_TO_POINTER(address)) ||
        !memory->read(memory, address, &waiting, sizeof waiting))
        return 0;
    HtStoppedThread thread = {(int)waiting.tid, .interrupted = waiting.vector_registers,
                              .thread_pointer = waiting.thread_pointer,
                              .registers = waiting.registers};
    memcpy(thread.floats, waiting.floats, sizeof thread.floats);
    if (thread.interrupted)
        ht_vectors_read_saved(memory, waiting.vector_registers, thread.vectors);
    g_array_append_val(stopping->threads, thread);
    g_hash_table_add(stopping->waiting, GINT_TO_POINTER(waiting.tid));
    return waiting.next;
}

static void collect_waiting(Stopping *stopping)
{
    const HtScanRequest *request = stopping->target->request;
    uint64_t address = request ? request->others : 0;
    ht_memory_forget(stopping->target->memory);
    while (address && stopping->threads->len < MAX_THREADS)
        address = add_waiting(stopping, address);
}

static bool is_waiting(const Stopping *stopping, int tid)
{
    int own = stopping->has_own_numbers ? ht_proc_own_number(tid) : tid;
    return g_hash_table_contains(stopping->waiting, GINT_TO_POINTER(own));
}

static State poll_seized(Stopping *stopping, int tid)
{
    HtStoppedThread thread;
    if (!ht_freeze_poll(tid, g_hash_table_lookup(stopping->interrupts, GINT_TO_POINTER(tid)),
                        stopping->target->finish_transfer, &thread))
        return has_ended(tid) ? SETTLED : SEIZED;
    /* The one that asks, if it could not give its number. It must be free to go on. */
    const HtStoppedThread *first = (const HtStoppedThread *)stopping->threads->data;
    if (g_hash_table_contains(stopping->waiting, GINT_TO_POINTER(-EPERM)) &&
        first->thread_pointer == thread.thread_pointer)
        ht_freeze_release(&thread);
    else
        g_array_append_val(stopping->threads, thread);
    return SETTLED;
}

/* Takes a thread one step further. Sets `refusal` if it cannot be stopped. */
static State advance(Stopping *stopping, int tid, State state, int *refusal)
{
    const HtStopTarget *target = stopping->target;
    if (state == SEIZED)
        return poll_seized(stopping, tid);
    if (is_waiting(stopping, tid) || (target->request && has_ended(tid)))
        return SETTLED;
    if (state == SIGNALLED || g_get_monotonic_time() < stopping->signal_deadline)
        return state;
    HtInterrupt *interrupt = g_new(HtInterrupt, 1);
    g_hash_table_insert(stopping->interrupts, GINT_TO_POINTER(tid), interrupt);
    int cause = ht_freeze_seize(tid, interrupt);
    if (!cause)
        return SEIZED;
    if (has_ended(tid))
        return SETTLED;
    if (target->request && target->request->takes_stop_signal &&
        tgkill(target->pid, tid, HT_STOP_SIGNAL) == 0)
        return SIGNALLED;
    *refusal = cause;
    return state;
}

/* It is done once a listing finds only threads that had stopped before it was made. */
static bool stop_others(Stopping *stopping, GError **error)
{
    int64_t deadline =
        g_get_monotonic_time() + (stopping->target->gives_up_soon ? SHORT_TIMEOUT : STOP_TIMEOUT);
    for (unsigned pause = FIRST_PAUSE;;) {
        collect_waiting(stopping);
        g_autoptr(GArray) tids = ht_proc_threads(stopping->target->pid);
        if (tids->len == 0)
            return ht_fail(error, HT_ERROR_FAILED, "its threads could not be listed");
        bool was_done = true, is_done = true;
        int refusal = 0;
        for (size_t i = 0; i < tids->len && !refusal; i++) {
            int tid = g_array_index(tids, int, i);
            State state =
                GPOINTER_TO_INT(g_hash_table_lookup(stopping->states, GINT_TO_POINTER(tid)));
            if (state == SETTLED)
                continue;
            state = advance(stopping, tid, state, &refusal);
            g_hash_table_insert(stopping->states, GINT_TO_POINTER(tid), GINT_TO_POINTER(state));
            was_done = false;
            is_done &= state == SETTLED;
        }
        if (was_done)
            return true;
        if (refusal)
            return ht_fail(error, HT_ERROR_FAILED, "ptrace may not stop its threads (%s)",
                           g_strerror(refusal));
        if (g_get_monotonic_time() > deadline)
            return ht_fail(error, HT_ERROR_FAILED, "one of its threads did not stop");
        if (!is_done) {
            g_usleep(pause);
            pause = MIN(2 * pause, LONGEST_PAUSE);
        }
    }
}

static bool is_uninterruptible(int tid)
{
    HtProcStatus status;
    return ht_proc_status(tid, &status) && status.state == 'D';
}

/* A thread in vfork, or in a slow file system, cannot stop. The others run on while this waits
 * until each has been seen outside such a call. */
static bool await_interruptible(int pid, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + SHORT_TIMEOUT;
    g_autoptr(GArray) tids = ht_proc_threads(pid);
    for (size_t i = 0; tids->len > 1 && i < tids->len; i++) {
        while (is_uninterruptible(g_array_index(tids, int, i))) {
            if (g_get_monotonic_time() > deadline)
                return ht_fail(error, HT_ERROR_FAILED,
                               "one of its threads was in a call that cannot be interrupted");
            g_usleep(LONGEST_PAUSE);
        }
    }
    return true;
}

/* After a failure, so that those that have stopped meanwhile get their calls and signals back. */
static void collect_seized(Stopping *stopping)
{
    int64_t deadline = g_get_monotonic_time() + SIGNAL_TIMEOUT;
    GHashTableIter each;
    g_hash_table_iter_init(&each, stopping->states);
    for (void *tid, *state; g_hash_table_iter_next(&each, &tid, &state);) {
        while (GPOINTER_TO_INT(state) == SEIZED &&
               poll_seized(stopping, GPOINTER_TO_INT(tid)) == SEIZED &&
               g_get_monotonic_time() < deadline)
            g_usleep(FIRST_PAUSE);
    }
}

static void release(void *thread)
{
    ht_freeze_release(thread);
}

GArray *ht_stop_threads(const HtStopTarget *target, GError **error)
{
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(HtStoppedThread));
    g_array_set_clear_func(threads, release);
    g_autoptr(GHashTable) states = g_hash_table_new(NULL, NULL),
                          seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) interrupts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Stopping stopping = {target, threads, states, waiting, seen, interrupts};
    if (target->request) {
        add_waiting(&stopping, target->request->requester);
        if (threads->len == 0) {
            g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "its memory could not be read");
            return NULL;
        }
        if (target->is_alone)
            return g_steal_pointer(&threads);
        stopping.has_own_numbers = ht_proc_own_number(target->pid) != target->pid;
        if (target->request->sent_stop_signal)
            stopping.signal_deadline = g_get_monotonic_time() + SIGNAL_TIMEOUT;
    }
    if (target->gives_up_soon && !await_interruptible(target->pid, error))
        return NULL;
    bool stopped = stop_others(&stopping, error);
    ht_memory_forget(target->memory);
    if (!stopped)
        collect_seized(&stopping);
    return stopped ? g_steal_pointer(&threads) : NULL;
}

void ht_stop_await_end(const GArray *threads)
{
    int64_t deadline = g_get_monotonic_time() + END_TIMEOUT;
    for (size_t i = 0; i < threads->len; i++) {
        const HtStoppedThread *thread = &g_array_index(threads, HtStoppedThread, i);
        while (thread->traced && !has_ended(thread->tid) && g_get_monotonic_time() < deadline)
            g_usleep(FIRST_PAUSE);
    }
}
