#include "recorder/attach/remote.h"

#include "profile/base/error.h"
#include "recorder/attach/patches.h"
#include "recorder/attach/safe_point.h"
#include "recorder/system/freeze.h"
#include "recorder/system/mappings.h"
#include "recorder/system/procfs.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

struct HtRemote {
    int tid;
    uint64_t system_call, finish_transfer;
    bool is_in_transfer; /* that the stop has cut short */
    uint64_t stack;      /* below all that must be kept */
    bool failed;
    HtGeneralRegisters registers;
    HtInterrupt interrupt;
    HtSystemCall call; /* that the stop has ended or interrupted */
    bool has_run;
    uint64_t signal_mask;
    struct iovec vector_state;
    char vector_room[16384];
};

void ht_remote_set_finish_transfer(HtRemote *remote, uint64_t finish_transfer)
{
    remote->finish_transfer = finish_transfer;
}

int ht_remote_tid(const HtRemote *remote)
{
    return remote->tid;
}

bool ht_remote_failed(const HtRemote *remote)
{
    return remote->failed;
}

uint64_t ht_remote_peek(HtRemote *remote, uint64_t address)
{
    errno = 0;
    long word = remote->failed ? 0 : ptrace(PTRACE_PEEKDATA, remote->tid, address, NULL);
    remote->failed |= errno != 0;
    return remote->failed ? 0 : (uint64_t)word;
}

void ht_remote_poke(HtRemote *remote, uint64_t address, uint64_t word)
{
    remote->failed = remote->failed || ptrace(PTRACE_POKEDATA, remote->tid, address, word) < 0;
}

uint64_t ht_remote_put_text(HtRemote *remote, const char *text)
{
    size_t size = strlen(text) + 1;
    remote->stack = (remote->stack - size - sizeof(uint64_t)) & -(uint64_t)sizeof(uint64_t);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text + at, MIN(sizeof word, size - at));
        ht_remote_poke(remote, remote->stack + at, word);
    }
    return remote->stack;
}

enum {
    TIMEOUT = 10000000,
    PAUSE = 200,
    OTHER_THREADS_TIMEOUT = 200000,
    OUR_STOP = PTRACE_EVENT_STOP << 8 | SIGTRAP,
};

static int wait_for_stop(int tid)
{
    int status;
    return waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status) ? status >> 8 : -1;
}

/* Returns the thread's stop once no CPU sample is pending. That of a sample counts as ours, so its
 * signal is not passed on. */
static int drop_sample(int tid, HtInterrupt *interrupt, int stop)
{
    while (stop == OUR_STOP && ht_freeze_go_to_sample(tid, interrupt)) {
        g_usleep(PAUSE);
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL); /* the sample may have been withdrawn */
        stop = wait_for_stop(tid);
    }
    return ht_freeze_is_at_sample(tid) ? OUR_STOP : stop;
}

/* Returns 0 with the thread stopped, EAGAIN if it is not at a safe point, or why ptrace refuses. */
static int try_thread(HtRemote *remote, const HtSurvey *survey, bool is_last_choice)
{
    int tid = remote->tid;
    HtSystemCall call = ht_freeze_read_call(tid);
    if (!remote->finish_transfer && ht_call_must_be_spared(&call, survey->mappings, is_last_choice))
        return EAGAIN;
    HtInterrupt *interrupt = &remote->interrupt;
    int refusal = ht_freeze_seize(tid, interrupt);
    if (refusal)
        return refusal;
    while (!ht_interrupt_send(tid, interrupt))
        g_usleep(PAUSE);
    int stop = drop_sample(tid, interrupt, wait_for_stop(tid));
    bool ours = stop == OUR_STOP;
    if (ours)
        ht_freeze_undo_interruption(tid, interrupt, 0);
    if (ours && ht_freeze_get_registers(tid, &remote->registers)) {
        remote->call = ht_interrupt_call(tid, &remote->registers, interrupt);
        /* The loader and the allocator read too, under their locks, but never wait for that. */
        remote->is_in_transfer =
            ht_freeze_is_in_transfer(&remote->call) ||
            (ht_freeze_is_in_read(&remote->call) && ht_freeze_is_in_read(&call) &&
             call.stack_pointer == remote->call.stack_pointer);
        HtCandidate candidate = {tid, &remote->registers, &remote->call, remote->is_in_transfer};
        if (ht_is_at_safe_point(&candidate, survey))
            return 0;
        ht_freeze_undo_interruption(tid, interrupt, remote->finish_transfer);
    }
    ptrace(PTRACE_DETACH, tid, NULL, (long)(stop >> 8 ? 0 : stop));
    return EAGAIN;
}

static void save_state(HtRemote *remote)
{
    remote->vector_state = (struct iovec){remote->vector_room, sizeof remote->vector_room};
    remote->stack = remote->call.stack_pointer - HT_RED_ZONE;
    /* Signals wait until the thread is itself again. A fault's cannot be made to. */
    uint64_t blocked = ~(1u << (SIGSEGV - 1) | 1u << (SIGBUS - 1) | 1u << (SIGILL - 1) |
                         (uint64_t)1 << (SIGSYS - 1));
    remote->failed =
        ptrace(PTRACE_GETREGSET, remote->tid, ht_registers_vector_set(), &remote->vector_state) <
            0 ||
        ptrace(PTRACE_GETSIGMASK, remote->tid, sizeof blocked, &remote->signal_mask) < 0 ||
        ptrace(PTRACE_SETSIGMASK, remote->tid, sizeof blocked, &blocked) < 0;
}

HtRemote *ht_remote_borrow(int pid, uint64_t system_call, uint64_t finish_transfer, GError **error)
{
    g_autofree HtRemote *remote = g_new0(HtRemote, 1);
    remote->system_call = system_call;
    remote->finish_transfer = finish_transfer;
    g_autoptr(GArray) allocator_code = ht_find_allocator_code(pid);
    g_auto(HtOpenMemory) memory = ht_memory_open(pid);
    int64_t start = g_get_monotonic_time();
    for (int64_t waited; (waited = g_get_monotonic_time() - start) < TIMEOUT; g_usleep(PAUSE)) {
        g_autoptr(GArray) threads = ht_proc_threads(pid), mappings = ht_proc_read_mappings(pid);
        HtSurvey survey = {mappings, allocator_code, &memory.memory,
                           waited > OTHER_THREADS_TIMEOUT};
        int refusal = ESRCH;
        for (size_t i = 0; i < threads->len; i++) {
            remote->tid = g_array_index(threads, int, i);
            int result =
                try_thread(remote, &survey, threads->len == 1 || waited > OTHER_THREADS_TIMEOUT);
            if (result == 0) {
                save_state(remote);
                return g_steal_pointer(&remote);
            }
            refusal = refusal == EAGAIN ? EAGAIN : result;
        }
        if (refusal != EAGAIN) {
            g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(refusal),
                                g_strerror(refusal));
            return NULL;
        }
    }
    g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                "for 10 s, each of its threads was stopped, inside libc or waiting for a lock; try "
                "again when it is doing something else");
    return NULL;
}

/* Without the library, a call that would move some of its bytes is better left to begin anew. */
static void resume_call(HtRemote *remote)
{
    HtSystemCall begun = remote->call;
    begun.result = 1;
    if (!ht_call_restarts(&remote->call) ||
        (!remote->finish_transfer && ht_freeze_is_in_transfer(&begun)))
        return;
    ht_interrupt_resume_call(remote->tid);
    ht_freeze_undo_interruption(remote->tid, &remote->interrupt, remote->finish_transfer);
}

void ht_remote_return(HtRemote *remote)
{
    /* The kernel restarts a system call on the way out of this kind of stop only. */
    int tid = remote->tid;
    if (remote->is_in_transfer && remote->finish_transfer)
        ht_registers_redirect(&remote->registers, &remote->call, remote->finish_transfer);
    ht_freeze_set_registers(tid, &remote->registers);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    ptrace(PTRACE_CONT, tid, NULL, NULL);
    int stop = wait_for_stop(tid);
    /* arm64 has undone a change to x7, with which it marks a system call's stop. */
    if (!HT_STOP_SHOWS_CALL)
        ht_freeze_set_registers(tid, &remote->registers);
    ptrace(PTRACE_SETREGSET, tid, ht_registers_vector_set(), &remote->vector_state);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof remote->signal_mask, &remote->signal_mask);
    if (stop == OUR_STOP)
        resume_call(remote);
    /* Its timer may have fired while it was borrowed. */
    stop = drop_sample(tid, &remote->interrupt, stop);
    ptrace(PTRACE_DETACH, tid, NULL, (long)(stop >> 8 ? 0 : stop));
    g_free(remote);
}

static bool is_fault(int tid, int signal)
{
    siginfo_t info = {0};
    return signal != SIGSTOP && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
           info.si_code > 0;
}

/* Lets the thread run to one system call instruction, and gives its registers there. The call
 * itself is replaced by a harmless one. */
static bool run_to_call(HtRemote *remote, uint64_t instruction, uint64_t stack_pointer,
                        HtGeneralRegisters *general)
{
    int tid = remote->tid;
    for (long signal = 0; !remote->failed;) {
        ptrace(PTRACE_SYSCALL, tid, NULL, signal);
        int stop = wait_for_stop(tid);
        signal = stop == HT_SYSTEM_CALL_STOP || stop >> 8 ? 0 : stop;
        remote->failed =
            stop < 0 || (signal && is_fault(tid, stop)) || !ht_freeze_get_registers(tid, general);
        HtRegisters now = ht_registers_by_number(general);
        if (stop == HT_SYSTEM_CALL_STOP && now.values[HT_REGISTER_SP] == stack_pointer &&
            now.values[HT_REGISTER_PC] == instruction + HT_SYSTEM_CALL_SIZE) {
            ht_registers_replace_call(tid, SYS_getpid);
            ptrace(PTRACE_SYSCALL, tid, NULL, NULL);
            remote->failed |= wait_for_stop(tid) != HT_SYSTEM_CALL_STOP;
            return true;
        }
    }
    return false;
}

/* Where the kernel has already wound the thread back, it has yet to say which call that is to make:
 * a sleep goes on by another, which knows the time that is left. */
static void await_restart(HtRemote *remote)
{
    uint64_t instruction = remote->call.return_address - HT_SYSTEM_CALL_SIZE;
    HtGeneralRegisters entering = remote->registers;
    if (run_to_call(remote, instruction, remote->call.stack_pointer, &entering))
        ht_registers_adopt_number(&remote->registers, &entering);
}

/* The function returns to a system call instruction, which stops the thread. A fault would do too,
 * but would disturb the program's handling of that signal. */
uint64_t ht_remote_call(HtRemote *remote, uint64_t function, uint64_t first, uint64_t second)
{
    if (!HT_STOP_SHOWS_CALL && !remote->has_run && ht_call_restarts(&remote->call))
        await_restart(remote);
    remote->has_run = true;
    uint64_t top = remote->stack & -(uint64_t)16;
    HtGeneralRegisters general = remote->registers;
    remote->failed = remote->failed ||
                     !ht_registers_enter(remote->tid, &general, function,
                                         (uint64_t[]){first, second}, top, remote->system_call) ||
                     !ht_freeze_set_registers(remote->tid, &general);
    return run_to_call(remote, remote->system_call, top, &general) ? ht_registers_returned(&general)
                                                                   : 0;
}
