#include "recorder/system/interrupt.h"

#include "recorder/system/freeze.h"

#include <sys/ptrace.h>

bool ht_interrupt_send(int tid, HtInterrupt *interrupt)
{
    if (!interrupt->is_sent)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    interrupt->is_sent = true;
    return true;
}

HtSystemCall ht_interrupt_call(G_GNUC_UNUSED int tid, const HtGeneralRegisters *general,
                               G_GNUC_UNUSED HtInterrupt *interrupt)
{
    return (HtSystemCall){
        (int64_t)general->orig_rax,
        {general->rdi, general->rsi, general->rdx, general->r10, general->r8, general->r9},
        general->rsp,
        general->rip,
        (int64_t)general->rax};
}

void ht_interrupt_restart(int tid, HtGeneralRegisters *general,
                          G_GNUC_UNUSED const HtSystemCall *call)
{
    general->rax = (uint64_t)-HT_RESTART_UNLESS_HANDLED;
    ht_freeze_set_registers(tid, general);
}

/* The registers say it all. */
void ht_interrupt_resume_call(G_GNUC_UNUSED int tid)
{
}
