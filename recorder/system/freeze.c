#include "recorder/system/freeze.h"

#include "preload/wire/cpu.h"
#include "recorder/system/procfs.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

bool ht_freeze_get_registers(int tid, HtGeneralRegisters *general)
{
    return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){general, sizeof *general}) ==
           0;
}

bool ht_freeze_set_registers(int tid, HtGeneralRegisters *general)
{
    return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){general, sizeof *general}) ==
           0;
}

HtSystemCall ht_freeze_read_call(int tid)
{
    g_autoptr(GString) text = ht_proc_read(tid, "syscall");
    char *next;
    HtSystemCall call = {strtoll(text->str, &next, 0), .result = 1};
    for (size_t i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = strtoull(next, &next, 0);
    call.stack_pointer = strtoull(next, &next, 0);
    call.return_address = strtoull(next, &next, 0);
    return call;
}

static bool waits_for_all(uint64_t flags)
{
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_TRUNC)) == MSG_WAITALL;
}

bool ht_freeze_is_in_transfer(const HtSystemCall *call)
{
    if (call->result <= 0)
        return false;
    const uint64_t *with = call->arguments, moved = (uint64_t)call->result;
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return moved < with[2];
    case SYS_sendfile:
        return moved < with[3];
    case SYS_getrandom:
        return moved < with[1];
    case SYS_writev:
    case SYS_sendmsg:
        return true;
    case SYS_pwritev2:
        return (int64_t)with[3] == -1; /* without an offset, as for a pipe */
    case SYS_recvfrom:
        return moved < with[2] && waits_for_all(with[3]);
    case SYS_recvmsg:
        return waits_for_all(with[2]);
    default:
        return false;
    }
}

bool ht_freeze_is_in_read(const HtSystemCall *call)
{
    return call->result > 0 && (uint64_t)call->result < call->arguments[2] &&
           (call->number == SYS_read || (call->number == SYS_recvfrom && !call->arguments[3]));
}

void ht_freeze_undo_interruption(int tid, HtInterrupt *interrupt, uint64_t finish_transfer)
{
    HtGeneralRegisters general = {0};
    ht_freeze_get_registers(tid, &general);
    HtSystemCall call = ht_interrupt_call(tid, &general, interrupt);
    if (call.number >= 0 && call.number != SYS_close && call.result == -EINTR) {
        ht_interrupt_restart(tid, &general, &call);
        ht_freeze_get_registers(tid, &general);
        call = ht_interrupt_call(tid, &general, interrupt);
    }
    if (finish_transfer && (ht_freeze_is_in_transfer(&call) || ht_freeze_is_in_read(&call))) {
        ht_registers_redirect(&general, &call, finish_transfer);
        ht_freeze_set_registers(tid, &general);
    }
}

void ht_freeze_set_counter(int tid, uint64_t address)
{
    HtGeneralRegisters general;
    if (!ht_freeze_get_registers(tid, &general))
        return;
    ht_registers_set_counter(&general, address);
    ht_freeze_set_registers(tid, &general);
}

static void read_registers(HtStoppedThread *thread)
{
    HtGeneralRegisters general = {0};
    ht_freeze_get_registers(thread->tid, &general);
    ptrace(PTRACE_GETREGSET, thread->tid, ht_registers_vector_set(),
           &(struct iovec){thread->vectors, sizeof thread->vectors});
    thread->registers = ht_registers_by_number(&general);
    ht_registers_read_floats(thread->tid, thread->floats);
    thread->thread_pointer = ht_registers_thread_pointer(thread->tid, &general);
}

int ht_freeze_seize(int tid, HtInterrupt *interrupt)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) < 0)
        return errno;
    *interrupt = (HtInterrupt){0};
    ht_interrupt_send(tid, interrupt);
    return 0;
}

static bool is_cpu_sample(const siginfo_t *signal)
{
    return signal->si_signo == HT_SAMPLE_SIGNAL && signal->si_code == SI_TIMER;
}

static bool has_pending_sample(int tid)
{
    siginfo_t first;
    uint64_t blocked = 0;
    return ptrace(PTRACE_PEEKSIGINFO, tid, &(struct __ptrace_peeksiginfo_args){.nr = 1}, &first) ==
               1 &&
           is_cpu_sample(&first) && ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) == 0 &&
           !(blocked >> (HT_SAMPLE_SIGNAL - 1) & 1);
}

bool ht_freeze_go_to_sample(int tid, HtInterrupt *interrupt)
{
    /* First, as the sample may be withdrawn meanwhile, or become due in a restart. */
    ht_freeze_undo_interruption(tid, interrupt, 0);
    return has_pending_sample(tid) && ptrace(PTRACE_CONT, tid, NULL, NULL) == 0;
}

bool ht_freeze_is_at_sample(int tid)
{
    siginfo_t stop;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) == 0 && is_cpu_sample(&stop);
}

bool ht_freeze_poll(int tid, HtInterrupt *interrupt, uint64_t finish_transfer,
                    HtStoppedThread *thread)
{
    if (!ht_interrupt_send(tid, interrupt))
        return false;
    siginfo_t stop;
    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) < 0) {
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL); /* the sample below may have been withdrawn */
        return false;
    }
    bool for_signal = stop.si_code >> 8 != PTRACE_EVENT_STOP;
    if (!for_signal && stop.si_signo == SIGTRAP && ht_freeze_go_to_sample(tid, interrupt))
        return false;
    if (is_cpu_sample(&stop)) {
        for_signal = false;
        stop.si_signo = SIGTRAP;
    }
    *thread = (HtStoppedThread){tid, .traced = true, for_signal ? stop.si_signo : 0, true};
    read_registers(thread);
    /* A signal of the program's, or a job's stop, would have cut the call short anyway. */
    if (HT_STOP_SHOWS_CALL || !for_signal)
        ht_freeze_undo_interruption(tid, interrupt,
                                    !for_signal && stop.si_signo == SIGTRAP ? finish_transfer : 0);
    return true;
}

void ht_freeze_release(const HtStoppedThread *thread)
{
    if (thread->traced)
        ptrace(PTRACE_DETACH, thread->tid, NULL, (long)thread->signal);
}
