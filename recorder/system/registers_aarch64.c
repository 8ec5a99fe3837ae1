#include "recorder/system/registers.h"

#include <elf.h>
#include <glib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    CALL_NUMBER = 8 /* the register that has it */
};

HtRegisters ht_registers_by_number(const HtGeneralRegisters *general)
{
    HtRegisters registers;
    memcpy(&registers, general, sizeof registers);
    return registers;
}

uint64_t ht_registers_thread_pointer(int tid, G_GNUC_UNUSED const HtGeneralRegisters *general)
{
    uint64_t pointer = 0;
    ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){&pointer, sizeof pointer});
    return pointer;
}

void ht_registers_read_floats(int tid, uint64_t *floats)
{
    struct user_fpsimd_struct all = {0};
    ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &(struct iovec){&all, sizeof all});
    for (size_t i = 0; i < HT_CALLEE_SAVED_FLOATS; i++)
        floats[i] = (uint64_t)all.vregs[HT_FIRST_CALLEE_SAVED_FLOAT + i];
}

int ht_registers_vector_set(void)
{
    return getauxval(AT_HWCAP) & HWCAP_SVE ? NT_ARM_SVE : NT_PRFPREG;
}

void ht_registers_redirect(HtGeneralRegisters *general, const HtSystemCall *call,
                           uint64_t finish_transfer)
{
    general->regs[16] = call->arguments[0];
    general->regs[17] = call->return_address;
    general->pc = finish_transfer;
}

void ht_registers_set_counter(HtGeneralRegisters *general, uint64_t address)
{
    general->pc = address;
}

bool ht_registers_enter(G_GNUC_UNUSED int tid, HtGeneralRegisters *general, uint64_t function,
                        const uint64_t arguments[2], uint64_t top, uint64_t return_address)
{
    enum {
        BRANCH_TYPE = 3 << 10 /* which would ask for a landing pad */
    };
    general->pc = function;
    general->sp = top;
    general->regs[0] = arguments[0];
    general->regs[1] = arguments[1];
    general->regs[HT_REGISTER_LINK] = return_address;
    general->pstate &= ~(uint64_t)BRANCH_TYPE;
    return true;
}

void ht_registers_replace_call(int tid, long number)
{
    ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
           &(struct iovec){&(int){(int)number}, sizeof(int)});
}

uint64_t ht_registers_returned(const HtGeneralRegisters *general)
{
    return general->regs[0];
}

void ht_registers_adopt_number(HtGeneralRegisters *general, const HtGeneralRegisters *entering)
{
    general->regs[CALL_NUMBER] = entering->regs[CALL_NUMBER];
}
