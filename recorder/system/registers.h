/* The registers of a thread that ptrace has stopped. Each processor has a file of its own for
 * this. */
#pragma once

#include "preload/wire/registers.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/user.h>

#if defined(__x86_64__)
#define HT_SYSTEM_CALL_CODE "\x0f\x05"
#else
#define HT_SYSTEM_CALL_CODE "\x01\x00\x00\xd4"
#endif

enum {
    HT_SYSTEM_CALL_SIZE = sizeof HT_SYSTEM_CALL_CODE - 1,
    HT_SYSTEM_CALL_STOP = SIGTRAP | 0x80, /* with PTRACE_O_TRACESYSGOOD */
    /* The kernel's own codes for "restart", which a tracer sees. */
    HT_FIRST_RESTART = 512,
    HT_RESTART_ALWAYS = 513, /* fork's, which then holds all the allocator's locks */
    HT_RESTART_UNLESS_HANDLED = 514,
    HT_LAST_RESTART = 516,
};

typedef struct user_regs_struct HtGeneralRegisters;

typedef struct {
    int64_t number; /* negative for none */
    uint64_t arguments[6];
    uint64_t stack_pointer, return_address;
    int64_t result;
} HtSystemCall;

HtRegisters ht_registers_by_number(const HtGeneralRegisters *general);
uint64_t ht_registers_thread_pointer(int tid, const HtGeneralRegisters *general);

/* The HT_CALLEE_SAVED_FLOATS floating-point registers that a call preserves. */
void ht_registers_read_floats(int tid, uint64_t *floats);

/* The ptrace register set that has all of a thread's vector registers. */
int ht_registers_vector_set(void);

/* Has the thread finish a call that a stop has cut short; see preload/system/transfer.h. */
void ht_registers_redirect(HtGeneralRegisters *general, const HtSystemCall *call,
                           uint64_t finish_transfer);

void ht_registers_set_counter(HtGeneralRegisters *general, uint64_t address);

/* Has the thread call a function on the stack below `top`. Returns false if that is not writable.
 */
bool ht_registers_enter(int tid, HtGeneralRegisters *general, uint64_t function,
                        const uint64_t arguments[2], uint64_t top, uint64_t return_address);

/* For a thread that is stopped on its way into a system call. The first has it make another; the
 * second gives what a function has returned, if that has led straight here. */
void ht_registers_replace_call(int tid, long number);
uint64_t ht_registers_returned(const HtGeneralRegisters *general);

/* Has registers that are about to make a call make the one that `entering` is on its way into. */
void ht_registers_adopt_number(HtGeneralRegisters *general, const HtGeneralRegisters *entering);
