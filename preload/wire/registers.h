/* A thread's general registers, numbered as DWARF does, with the program counter last. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
enum {
    HT_REGISTER_FP = 6,
    HT_REGISTER_SP = 7,
    HT_REGISTER_PC = 16,
    HT_HAS_LINK_REGISTER = 0,
    HT_RED_ZONE = 128, /* the bytes below the stack pointer that a leaf function may use */
    HT_CALLEE_SAVED_FLOATS = 0,
};
#define HT_AUDIT_ARCH AUDIT_ARCH_X86_64
#define HT_CALLEE_SAVED UINT64_C(0xf048)
#define HT_FIRST_TWO_ARGUMENTS UINT64_C(0x30)

/* An initialiser in that order, from a macro that reads a register by its name in either case. */
#define HT_DWARF_REGISTERS(X)                                                                      \
    {                                                                                              \
        X(rax, RAX), X(rdx, RDX), X(rcx, RCX), X(rbx, RBX), X(rsi, RSI), X(rdi, RDI), X(rbp, RBP), \
            X(rsp, RSP), X(r8, R8), X(r9, R9), X(r10, R10), X(r11, R11), X(r12, R12), X(r13, R13), \
            X(r14, R14), X(r15, R15), X(rip, RIP)                                                  \
    }

static inline uint64_t ht_without_signature(uint64_t return_address)
{
    return return_address;
}
#elif defined(__aarch64__)
enum {
    HT_REGISTER_FP = 29,
    HT_REGISTER_LINK = 30,
    HT_REGISTER_SP = 31,
    HT_REGISTER_PC = 32,
    /* A call leaves its return address in a register, and the callee saves that anywhere in its
     * frame, or not at all. */
    HT_HAS_LINK_REGISTER = 1,
    HT_RED_ZONE = 0,
    HT_CALLEE_SAVED_FLOATS = 8, /* from d8 on; gcc keeps pointers there when registers run out */
    HT_FIRST_CALLEE_SAVED_FLOAT = 8,
};
#define HT_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define HT_CALLEE_SAVED UINT64_C(0x7ff80000)
#define HT_FIRST_TWO_ARGUMENTS UINT64_C(0x3)

/* mov x8, #SYS_rt_sigreturn; svc #0. Signal handlers return to this, and it has no unwind table. */
#define HT_SIGNAL_RETURN_CODE UINT64_C(0xd4000001d2801168)

/* Pointer authentication signs a return address in the bits that the kernel's addresses leave
 * free. This is xpaclri, which does nothing on a processor without that. */
static inline uint64_t ht_without_signature(uint64_t return_address)
{
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link));
    return link;
}
#else
#error "Describe this processor's registers."
#endif

enum {
    HT_REGISTER_COUNT = HT_REGISTER_PC + 1,
    /* Of the vector registers, as the kernel saves them: memmove may hold the only copy of a
     * pointer in one. */
    HT_VECTOR_WORDS = 336,
};

typedef struct {
    uint64_t values[HT_REGISTER_COUNT];
} HtRegisters;
