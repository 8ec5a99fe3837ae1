#include "preload/cpu/switch.h"

#include "preload/cpu/assembly.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#define THUNK_SIZE 16

/* As the handler begins: a field of the context, and a register that is saved there. */
#define CONTEXT(offset) "8+" #offset "(%rsp)"
#define SAVED(index) CONTEXT(40 + 8 * index)

_Static_assert(offsetof(ucontext_t, uc_stack.ss_flags) == 24 &&
                   offsetof(ucontext_t, uc_mcontext.gregs) == 40 &&
                   offsetof(ucontext_t, uc_mcontext.fpregs) == 224 &&
                   offsetof(ucontext_t, uc_sigmask) == 296 && FP_XSTATE_MAGIC1 == 0x46505853 &&
                   REG_R10 == 2 && REG_RDI == 8 && REG_RSI == 9 && REG_RDX == 12 && REG_RAX == 13 &&
                   REG_RCX == 14 && REG_RSP == 15 && REG_RIP == 16 && REG_EFL == 17,
               "the assembly is outdated");

// clang-format off
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl ht_switch_on_signal\n"
        ".hidden ht_switch_on_signal\n"
        ".type ht_switch_on_signal, @function\n"
        "ht_switch_on_signal:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    cmpl $-2, 8(%rsi)\n"
        "    jne ht_cpu_on_other_signal\n"
        "    lea 4f(%rip), %rax\n"
        "    cmp " SAVED(16) ", %rax\n"
        "    cmove " SAVED(15) ", %rsp\n"
        "    je 2f\n"
        "    cmpq $-" HT_NUMBER(EINTR) ", " SAVED(13) "\n"
        "    jne 0f\n"
        "    .cfi_remember_state\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov 24(%rsi), %rsp\n"
        "    push %rsi; push %rsi; push %r8; push %r9\n"
        "    mov %rdx, %rdi\n"
        "    call ht_cpu_resume_sleep\n"
        "    pop %r9; pop %r8; pop %rsi\n"
        "    leave\n"
        "    .cfi_restore_state\n"
        "0:  cmpq $" HT_NUMBER(SYS_restart_syscall) ", " SAVED(13) "\n"
        "    je 2f\n"
        "1:  .cfi_remember_state\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov 24(%rsi), %rdi\n"
        "    mov %rbp, %rsi\n"
        "    mov %rdi, %rsp\n"
        "    call ht_switch_arrive\n"
        "    mov %rbp, %rdi\n"
        "    mov %rdx, %rcx\n"
        "    mov %rax, %rsp\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    .cfi_restore %rbp\n"
        "    xor %eax, %eax\n"
        "    rep stosb\n"
        "    ret\n"

        /* After a stop, the thread is about to resume a call that sleeps. sigreturn would make the
         * kernel forget that call, which would then fail with EINTR. So this takes no sample, and
         * goes back by itself; the call overwrites rcx and r11 anyway. */
        "2:  .cfi_restore_state\n"
        "    mov " SAVED(14) ", %rax\n" /* rcx points right behind the instruction */
        "    sub " SAVED(16) ", %rax\n"
        "    cmp $2, %rax\n"
        "    jne 1b\n"
        "    xor %eax, %eax\n" /* only sigreturn restores a shadow stack */
        "    rdsspq %rax\n"
        "    test %rax, %rax\n"
        "    jnz 1b\n"
        "    cmpl $0, " CONTEXT(24) "\n" /* or a signal stack with SS_AUTODISARM */
        "    js 1b\n"
        "    mov " CONTEXT(224) ", %rcx\n"
        "    jrcxz 1b\n"
        "    cmpl $0x46505853, 464(%rcx)\n"
        "    jne 1b\n"
        "    mov 472(%rcx), %eax\n"
        "    mov 476(%rcx), %edx\n"
        "    xrstor64 (%rcx)\n"
        "    mov $" HT_NUMBER(SYS_rt_sigprocmask) ", %eax\n"
        "    mov $" HT_NUMBER(SIG_SETMASK) ", %edi\n"
        "    lea " CONTEXT(296) ", %rsi\n"
        "    xor %edx, %edx\n"
        "    mov $8, %r10d\n"
        "    syscall\n"
        /* A further sample that has come meanwhile arrives here. It drops its own frame, and begins
         * this return again. */
        "4:  mov " SAVED(2) ", %r10\n"
        "    mov " SAVED(8) ", %rdi\n"
        "    mov " SAVED(9) ", %rsi\n"
        "    mov " SAVED(12) ", %rdx\n"
        "    mov " SAVED(13) ", %rax\n"
        "    mov " SAVED(16) ", %rcx\n"
        "    pushq " SAVED(17) "\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    popfq\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    mov " SAVED(15) ", %rsp\n"
        "    .cfi_undefined %rip\n"
        "    jmp *%rcx\n"
        "    .cfi_endproc\n"
        ".size ht_switch_on_signal, . - ht_switch_on_signal\n"

        ".balign " HT_NUMBER(THUNK_SIZE) "\n"
        ".type ht_switch_routine_thunks, @function\n"
        "ht_switch_routine_thunks:\n"
        "    .cfi_startproc\n"
        ".set index, 0\n"
        ".rept " HT_NUMBER(HT_ROUTINE_THUNKS) "\n"
        "    endbr64\n"
        "    mov $index, %esi\n"
        "    jmp 1f\n"
        "    .balign " HT_NUMBER(THUNK_SIZE) "\n"
        "    .set index, index + 1\n"
        ".endr\n"
        "1:  push %rdi\n"
        "    .cfi_def_cfa_offset 16\n"
        "    mov %rsi, %rdi\n"
        "    call ht_cpu_begin_routine\n"
        "    pop %rdi\n"
        "    .cfi_def_cfa_offset 8\n"
        "    movq $0, -8(%rsp)\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size ht_switch_routine_thunks, . - ht_switch_routine_thunks\n"
        ".popsection\n");
// clang-format on

void *ht_switch_routine_thunk(size_t index)
{
    return ht_switch_routine_thunks + index * THUNK_SIZE;
}

/* The vector registers come last in a signal's frame. */
static const char *end_of_frame(const ucontext_t *context)
{
    enum {
        LEGACY_BYTES = 512,
        DESCRIPTION = 464,
    };
    const char *vectors = (const char *)context->uc_mcontext.fpregs;
    struct _fpx_sw_bytes description;
    memcpy(&description, vectors + DESCRIPTION, sizeof description);
    return vectors +
           (description.magic1 == FP_XSTATE_MAGIC1 ? description.extended_size : LEGACY_BYTES);
}

/* The frame has every register. Left in the program's memory, it would keep blocks reachable that
 * have been lost since. So the thread returns through a copy, which no scan reads. */
__attribute__((used)) HtDeparture ht_switch_arrive(HtSampler *sampler, void *const *frame)
{
    enum {
        ALIGNMENT = 64
    };
    ucontext_t *context = (ucontext_t *)&frame[2];
    ht_cpu_on_sample(sampler, frame, context);
    HtDeparture in_place = {&frame[1]};
    if ((uintptr_t)frame - (uintptr_t)sampler->signal_stack < HT_SIGNAL_STACK ||
        !context->uc_mcontext.fpregs)
        return in_place;
    size_t size = (size_t)(end_of_frame(context) - (const char *)frame);
    if (size > sizeof sampler->moved_frame - ALIGNMENT)
        return in_place;
    void **copy = memcpy(sampler->moved_frame + (uintptr_t)frame % ALIGNMENT, frame, size);
    mcontext_t *saved = &((ucontext_t *)&copy[2])->uc_mcontext;
    saved->fpregs = (void *)((char *)copy + ((char *)saved->fpregs - (const char *)frame));
    return (HtDeparture){&copy[1], size};
}

void *const *ht_switch_first_signal(void *const *frame)
{
    enum {
        KERNEL_CONTEXT_SIZE = 304
    };
    for (;;) {
        const greg_t *registers = ((const ucontext_t *)&frame[2])->uc_mcontext.gregs;
        void *const *top = (void *const *)registers[REG_RSP];
        greg_t context = (greg_t)(top + 1);
        /* A handler's arguments point right above its return address, which is ours too. */
        if (registers[REG_RDX] != context || registers[REG_RSI] != context + KERNEL_CONTEXT_SIZE ||
            registers[REG_RAX] || *top != frame[1])
            return frame;
        frame = top - 1;
    }
}

HtCallForm ht_switch_read_call(uintptr_t return_address, void *const **slot)
{
    const uint8_t *end = (const uint8_t *)return_address;
    if (end == (const uint8_t *)ht_call_forwarded)
        return HT_CALLED_ENTRY;
    if (end[-6] == 0xff && end[-5] == 0x15) { /* call *distance(%rip) */
        int32_t distance;
        memcpy(&distance, end - sizeof distance, sizeof distance);
        *slot = (void *const *)(end + distance);
        return HT_CALLED_BY_SLOT;
    }
    /* call *%register, call *(%register) or call *distance(%register) */
    return (end[-2] == 0xff && ((end[-1] & 0xf8) == 0xd0 || (end[-1] & 0xf8) == 0x10)) ||
                   (end[-3] == 0xff && (end[-2] & 0xf8) == 0x50)
               ? HT_CALLED_BY_REGISTER
               : HT_CALLED_DIRECTLY;
}
