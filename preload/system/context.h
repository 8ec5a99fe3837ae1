/* What depends on how the processor and the kernel lay out a thread's state. */
#pragma once

#include "preload/wire/scan.h"

#include <ucontext.h>

/* SA_RESTORER, where a handler needs code of libc's to return to. On arm64 the kernel has some. */
enum {
    HT_RESTORER_FLAG = HT_HAS_LINK_REGISTER ? 0 : 0x04000000
};

/* Fills in the registers of the code that a signal has interrupted. */
void ht_context_describe(const ucontext_t *context, HtWaitingThread *thread);

/* Whether these words look like the context that the kernel saves for a signal handler, of code
 * whose stack pointer was at most `limit`. They must be readable up to there. */
bool ht_context_is_at(const uintptr_t *words, uintptr_t limit);

/* Takes the registers that unwinding needs, as they are in the function that this is inlined into.
 * Unlike getcontext, it makes no system call. */
static inline __attribute__((always_inline)) void ht_context_capture(HtRegisters *registers)
{
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbx, 3*8(%0)\n mov %%rbp, 6*8(%0)\n mov %%rsp, 7*8(%0)\n"
                     "mov %%r12, 12*8(%0)\n mov %%r13, 13*8(%0)\n mov %%r14, 14*8(%0)\n"
                     "mov %%r15, 15*8(%0)\n lea 0(%%rip), %%rax\n mov %%rax, 16*8(%0)"
                     :
                     : "D"(registers)
                     : "rax", "memory");
#else
    __asm__ volatile("stp x19, x20, [%0, 19*8]\n stp x21, x22, [%0, 21*8]\n"
                     "stp x23, x24, [%0, 23*8]\n stp x25, x26, [%0, 25*8]\n"
                     "stp x27, x28, [%0, 27*8]\n stp x29, x30, [%0, 29*8]\n"
                     "mov x9, sp\n adr x10, .\n stp x9, x10, [%0, 31*8]"
                     :
                     : "r"(registers)
                     : "x9", "x10", "memory");
#endif
}

/* The same, with all that a scan needs of a thread that is in a call. */
static inline __attribute__((always_inline)) void ht_context_describe_here(HtWaitingThread *thread)
{
    ht_context_capture(&thread->registers);
#if defined(__aarch64__)
    __asm__ volatile("stp d8, d9, [%0]\n stp d10, d11, [%0, 16]\n"
                     "stp d12, d13, [%0, 32]\n stp d14, d15, [%0, 48]"
                     :
                     : "r"(thread->floats)
                     : "memory");
#endif
}
