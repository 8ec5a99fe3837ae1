/* A thread that has stopped right behind a system call instruction has the call's number and result
 * in its registers, but not its first argument. /proc shows that while the thread sleeps, so the
 * stop waits for such a moment, unless the thread runs on and on.
 *
 * Older kernels also give the argument away afterwards. But a thread looks the same on its way back
 * from a signal handler, and they then give whatever the handler has left in x0. No handler begins
 * unseen once the thread is seized, and the wait outlasts any return that was under way. A handler
 * that was still running shows in the signals that were blocked. */
#include "recorder/system/interrupt.h"

#include "recorder/system/freeze.h"
#include "recorder/system/procfs.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum {
    CALL_NUMBER = 8, /* the register that has it */
    NO_CALL = -1,
    TIMEOUT = 100000,
    PAUSE = 20,
    LONG_RUN = 5000000, /* nanoseconds of CPU time */
};

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

static uint64_t read_signals(int tid, const char *label)
{
    g_autoptr(GString) status = ht_proc_read(tid, "status");
    const char *line = strstr(status->str, label);
    return line ? strtoull(line + strlen(label), NULL, 16) : UINT64_MAX;
}

static uint64_t read_run_time(int tid)
{
    g_autoptr(GString) text = ht_proc_read(tid, "schedstat");
    return strtoull(text->str, NULL, 10);
}

/* A stop counts as one. */
static int count_sleeps(int tid)
{
    return ht_proc_status_number(tid, "voluntary_ctxt_switches");
}

/* Whether they have succeeded or not; 0 if the kernel does not count them. */
static uint64_t count_writes(int tid)
{
    static const char label[] = "syscw:";
    g_autofree char *name = g_strdup_printf("task/%d/io", tid);
    g_autoptr(GString) text = ht_proc_read(tid, name);
    const char *line = strstr(text->str, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static bool sleeps_in_call(int tid, HtSystemCall *call)
{
    *call = ht_freeze_read_call(tid);
    return call->return_address && call->number != SYS_rt_sigreturn;
}

static bool has_run(int tid, HtInterrupt *interrupt)
{
    uint64_t now = read_run_time(tid);
    if (!interrupt->has_new_run_time && now != interrupt->run_time) {
        interrupt->has_new_run_time = true;
        interrupt->run_time = now;
    }
    return now > interrupt->run_time + LONG_RUN;
}

static bool is_due(int tid, HtInterrupt *interrupt)
{
    interrupt->is_past_return |= has_run(tid, interrupt);
    HtSystemCall call;
    bool has_slept = sleeps_in_call(tid, &call);
    int sleeps = count_sleeps(tid);
    uint64_t writes = has_slept ? count_writes(tid) : 0;
    /* Again, so that the counts are of this sleep, and nothing comes between it and the stop. */
    if (has_slept && sleeps_in_call(tid, &call)) {
        interrupt->call = call;
        interrupt->sleeps = sleeps;
        interrupt->writes = writes;
        return interrupt->is_past_return = true;
    }
    return (interrupt->is_past_return && sleeps == interrupt->first_sleeps) ||
           g_get_monotonic_time() > interrupt->deadline;
}

static bool is_for_signal(const siginfo_t *stop)
{
    return stop->si_code >> 8 != PTRACE_EVENT_STOP;
}

static bool is_ignored(int tid, int signal)
{
    uint64_t by_default = BIT_OF(SIGCHLD) | BIT_OF(SIGCONT) | BIT_OF(SIGURG) | BIT_OF(SIGWINCH);
    return BIT_OF(signal) & ~read_signals(tid, "\nSigCgt:") &
           (by_default | read_signals(tid, "\nSigIgn:"));
}

bool ht_interrupt_send(int tid, HtInterrupt *interrupt)
{
    if (!interrupt->deadline) {
        interrupt->deadline = g_get_monotonic_time() + TIMEOUT;
        interrupt->blocked = read_signals(tid, "\nSigBlk:");
        interrupt->first_sleeps = count_sleeps(tid);
        interrupt->run_time = read_run_time(tid);
    }
    siginfo_t stop;
    bool has_stopped = ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) == 0;
    if (has_stopped && is_for_signal(&stop) && is_ignored(tid, stop.si_signo)) {
        /* It wakes only a thread that is traced. Our stop takes its place. */
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
        ptrace(PTRACE_CONT, tid, NULL, NULL);
        interrupt->is_past_return = true;
        interrupt->sleeps++;
    }
    if (!has_stopped && !interrupt->is_sent) {
        if (!is_due(tid, interrupt))
            return false;
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    }
    return interrupt->is_sent = true;
}

static bool follows_call(int tid, uint64_t address)
{
    long code = ptrace(PTRACE_PEEKTEXT, tid, address - HT_SYSTEM_CALL_SIZE, NULL);
    return memcmp(&code, HT_SYSTEM_CALL_CODE, HT_SYSTEM_CALL_SIZE) == 0;
}

/* The kernel shows it only of a thread that it takes to be in a call. Later kernels, such as
 * 6.1.195, overwrite the argument with the result when they are told so. */
static bool read_first_argument(int tid, HtSystemCall *call)
{
    ht_registers_replace_call(tid, call->number);
    HtSystemCall shown = ht_freeze_read_call(tid);
    ht_registers_replace_call(tid, NO_CALL);
    call->arguments[0] = shown.arguments[0];
    return shown.return_address == call->return_address &&
           shown.arguments[0] != (uint64_t)call->result;
}

static bool is_out_of_handlers(int tid, const HtInterrupt *interrupt)
{
    uint64_t blocked;
    return interrupt->is_past_return &&
           ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) == 0 &&
           !(interrupt->blocked & ~blocked);
}

static bool is_alike(const HtSystemCall *a, const HtSystemCall *b)
{
    return a->number == b->number && a->stack_pointer == b->stack_pointer &&
           a->return_address == b->return_address &&
           memcmp(&a->arguments[1], &b->arguments[1], sizeof a->arguments - sizeof *a->arguments) ==
               0;
}

/* The thread may have woken since the last look, and made the same call for another file. For most
 * calls, only a further sleep tells. An event loop has many, but blocks on one descriptor only. */
static bool has_same_file(int tid, const HtInterrupt *interrupt)
{
    int64_t number = interrupt->call.number;
    if (interrupt->is_confirmed || number == SYS_epoll_pwait || number == SYS_epoll_pwait2)
        return true;
    bool is_counted = number == SYS_write || number == SYS_writev || number == SYS_pwritev2 ||
                      number == SYS_sendfile;
    uint64_t writes = is_counted ? count_writes(tid) : 0;
    return writes ? writes == interrupt->writes + 1 : count_sleeps(tid) == interrupt->sleeps + 1;
}

static bool find_first_argument(int tid, HtSystemCall *call, const HtInterrupt *interrupt)
{
    bool has_slept_here = is_alike(call, &interrupt->call);
    if (read_first_argument(tid, call))
        return (has_slept_here && call->arguments[0] == interrupt->call.arguments[0]) ||
               is_out_of_handlers(tid, interrupt);
    call->arguments[0] = interrupt->call.arguments[0];
    return has_slept_here && has_same_file(tid, interrupt);
}

HtSystemCall ht_interrupt_call(int tid, const HtGeneralRegisters *general, HtInterrupt *interrupt)
{
    HtSystemCall call = {(int64_t)general->regs[CALL_NUMBER], .stack_pointer = general->sp,
                         .return_address = general->pc, .result = (int64_t)general->regs[0]};
    memcpy(call.arguments, general->regs, sizeof call.arguments);
    HtSystemCall wound_back = call;
    bool forks = call.number == SYS_clone || call.number == SYS_clone3;
    wound_back.return_address += HT_SYSTEM_CALL_SIZE;
    wound_back.result = forks ? -HT_RESTART_ALWAYS : -HT_FIRST_RESTART;
    if (is_alike(&wound_back, &interrupt->call))
        call = wound_back;
    else if (!follows_call(tid, general->pc) || !find_first_argument(tid, &call, interrupt))
        return (HtSystemCall){NO_CALL, .stack_pointer = general->sp};
    interrupt->is_confirmed = true;
    return interrupt->call = call;
}

/* Returns false if the thread has ended. It polls, as the thread that reaps may wait too. */
static bool await_stop(int tid, siginfo_t *stop)
{
    while (ptrace(PTRACE_GETSIGINFO, tid, NULL, stop) < 0) {
        g_usleep(PAUSE);
        HtProcStatus status;
        if (!ht_proc_status(tid, &status) || status.state == 'Z' || status.state == 'X' ||
            !ht_proc_status_number(tid, "TracerPid"))
            return false;
    }
    return true;
}

/* To where it enters or leaves a call. Returns false if its job is stopped first, or if it ends. */
static bool go_to_call_stop(int tid)
{
    siginfo_t stop;
    for (long signal = 0;; signal = is_for_signal(&stop) ? stop.si_signo : 0) {
        if (ptrace(PTRACE_SYSCALL, tid, NULL, signal) < 0 || !await_stop(tid, &stop) ||
            (!is_for_signal(&stop) && stop.si_signo != SIGTRAP))
            return false;
        if (stop.si_signo == SIGTRAP && stop.si_code == HT_SYSTEM_CALL_STOP)
            return true;
    }
}

/* A handler would find the thread just before the call, which would then wait as if no signal had
 * come. So the thread makes the call, with signals held back until it is in there, and is
 * interrupted at once. On the way out, the kernel's code for a restart can still be changed. */
void ht_interrupt_resume_call(int tid)
{
    uint64_t blocked, all = UINT64_MAX;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) < 0)
        return;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof all, &all);
    bool has_entered = go_to_call_stop(tid);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked);
    HtGeneralRegisters general;
    if (!has_entered || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0 || !go_to_call_stop(tid) ||
        !ht_freeze_get_registers(tid, &general))
        return;
    if ((int64_t)general.regs[0] == -EINTR && general.regs[CALL_NUMBER] != SYS_close) {
        general.regs[0] = (uint64_t)-HT_RESTART_UNLESS_HANDLED;
        ht_freeze_set_registers(tid, &general);
    }
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL); /* any stop uses up the last request */
    ptrace(PTRACE_CONT, tid, NULL, NULL);
    await_stop(tid, &(siginfo_t){0});
}

void ht_interrupt_restart(int tid, HtGeneralRegisters *general, const HtSystemCall *call)
{
    general->regs[0] = call->arguments[0];
    general->pc -= HT_SYSTEM_CALL_SIZE;
    if (ht_freeze_set_registers(tid, general))
        ht_interrupt_resume_call(tid);
}
