#include "recorder/system/registers.h"

#include <elf.h>
#include <glib.h>
#include <sys/ptrace.h>

HtRegisters ht_registers_by_number(const HtGeneralRegisters *general)
{
#define FIELD(lower, upper) general->lower
    return (HtRegisters){HT_DWARF_REGISTERS(FIELD)};
}

uint64_t ht_registers_thread_pointer(G_GNUC_UNUSED int tid, const HtGeneralRegisters *general)
{
    return general->fs_base;
}

void ht_registers_read_floats(G_GNUC_UNUSED int tid, G_GNUC_UNUSED uint64_t *floats)
{
}

int ht_registers_vector_set(void)
{
    return NT_X86_XSTATE;
}

void ht_registers_redirect(HtGeneralRegisters *general, const HtSystemCall *call,
                           uint64_t finish_transfer)
{
    general->rcx = call->return_address;
    general->r11 = (uint64_t)call->number;
    general->rip = finish_transfer;
    general->orig_rax = UINT64_MAX;
}

void ht_registers_set_counter(HtGeneralRegisters *general, uint64_t address)
{
    general->rip = address;
}

bool ht_registers_enter(int tid, HtGeneralRegisters *general, uint64_t function,
                        const uint64_t arguments[2], uint64_t top, uint64_t return_address)
{
    enum {
        DIRECTION_FLAG = 1 << 10
    };
    general->rip = function;
    general->rsp = top - sizeof return_address;
    general->rdi = arguments[0];
    general->rsi = arguments[1];
    general->orig_rax = UINT64_MAX; /* no call to restart */
    general->eflags &= ~(uint64_t)DIRECTION_FLAG;
    return ptrace(PTRACE_POKEDATA, tid, general->rsp, return_address) == 0;
}

void ht_registers_replace_call(int tid, long number)
{
    ptrace(PTRACE_POKEUSER, tid, offsetof(HtGeneralRegisters, orig_rax), number);
}

/* The kernel has taken it for the call's number. */
uint64_t ht_registers_returned(const HtGeneralRegisters *general)
{
    return general->orig_rax;
}

void ht_registers_adopt_number(HtGeneralRegisters *general, const HtGeneralRegisters *entering)
{
    general->rax = entering->orig_rax;
}
