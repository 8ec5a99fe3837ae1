#include "preload/cpu/switch.h"

#include "preload/cpu/assembly.h"
#include "preload/wire/instructions_aarch64.h"

#include <string.h>

#define THUNK_SIZE 12

// clang-format off
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl ht_switch_on_signal\n"
        ".hidden ht_switch_on_signal\n"
        ".type ht_switch_on_signal, %function\n"
        "ht_switch_on_signal:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* bti c */
        "    ldr w9, [x1, 8]\n"
        "    cmn w9, 2\n"
        "    b.eq 1f\n"
        "    b ht_cpu_on_other_signal\n"
        "1:  ldr x0, [x1, 24]\n"
        "    mov x19, sp\n" /* the kernel restores every register */
        "    .cfi_def_cfa_register x19\n"
        "    mov x20, x30\n"
        "    .cfi_register x30, x20\n"
        "    sub sp, x0, 32\n"
        "    stp x29, x30, [sp]\n"
        "    str x19, [sp, 16]\n"
        "    mov x1, sp\n"
        "    bl ht_switch_arrive\n"
        "    mov x30, x20\n"
        "    mov sp, x0\n"
        "    .cfi_def_cfa_register sp\n"
        "    cbz x1, 3f\n"
        "2:  stp xzr, xzr, [x19], 16\n"
        "    subs x1, x1, 16\n"
        "    b.ne 2b\n"
        "3:  ret\n"
        "    .cfi_endproc\n"
        ".size ht_switch_on_signal, . - ht_switch_on_signal\n"

        ".type ht_switch_routine_thunks, %function\n"
        "ht_switch_routine_thunks:\n"
        "    .cfi_startproc\n"
        ".set index, 0\n"
        ".rept " HT_NUMBER(HT_ROUTINE_THUNKS) "\n"
        "    hint 34\n"
        "    mov x1, index\n"
        "    b 1f\n"
        "    .set index, index + 1\n"
        ".endr\n"
        "1:  stp x0, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x0, x1\n"
        "    bl ht_cpu_begin_routine\n"
        "    mov x16, x0\n"
        "    ldp x0, x30, [sp]\n"
        "    .cfi_restore x30\n"
        "    str xzr, [sp], 16\n"
        "    .cfi_def_cfa_offset 0\n"
        "    br x16\n"
        "    .cfi_endproc\n"
        ".size ht_switch_routine_thunks, . - ht_switch_routine_thunks\n"
        ".popsection\n");
// clang-format on

void *ht_switch_routine_thunk(size_t index)
{
    return ht_switch_routine_thunks + index * THUNK_SIZE;
}

/* Long SVE vectors lie beyond the context, which then has a record that points to them. */
static void move_extra_record(ucontext_t *copy, uintptr_t distance)
{
    for (struct _aarch64_ctx *record = (void *)copy->uc_mcontext.__reserved; record->magic;
         record = (void *)((char *)record + record->size)) {
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
    }
}

/* The frame has every register. Left in the program's memory, it would keep blocks reachable that
 * have been lost since. So the thread returns through a copy, which no scan reads. */
__attribute__((used)) HtDeparture ht_switch_arrive(HtSampler *sampler, void *const *frame)
{
    /* It begins with the signal's details, and ends with the frame record that x29 points to. */
    char *start = (char *)ht_hook_stack_pointer(frame);
    size_t size = (size_t)((char *)frame[0] - start) + 2 * sizeof *frame;
    ht_cpu_on_sample(sampler, frame, (ucontext_t *)(start + sizeof(siginfo_t)));
    if ((uintptr_t)start - (uintptr_t)sampler->signal_stack < HT_SIGNAL_STACK ||
        size > sizeof sampler->moved_frame)
        return (HtDeparture){start};
    char *copy = memcpy(sampler->moved_frame, start, size);
    move_extra_record((ucontext_t *)(copy + sizeof(siginfo_t)), (uintptr_t)copy - (uintptr_t)start);
    return (HtDeparture){copy, size};
}

/* Only a handler with SA_SIGINFO can be told, by its arguments. A context has x29, x30 and the
 * stack pointer in a row, as a hook's frame does. */
void *const *ht_switch_first_signal(void *const *frame)
{
    for (;;) {
        const mcontext_t *saved =
            &((const ucontext_t *)(ht_hook_stack_pointer(frame) + sizeof(siginfo_t)))->uc_mcontext;
        if (saved->regs[1] != saved->sp || saved->regs[2] != saved->sp + sizeof(siginfo_t) ||
            saved->regs[HT_REGISTER_LINK] != (uintptr_t)frame[1])
            return frame;
        frame = (void *const *)&saved->regs[HT_REGISTER_FP];
    }
}

/* The last instruction before `end` that makes an address in a register, or NULL. It goes by the
 * order of the code and not by its branches, which does for this library's short functions. */
static const uint32_t *find_definition(const uint32_t *end, unsigned number)
{
    enum {
        REACH = 512
    };
    for (const uint32_t *at = end - 1; at > end - REACH && ht_span_holds(ht_known.own_span, at);
         at--) {
        if (ht_a64_destination(*at) == number && (ht_a64_is_load(*at) || ht_a64_is_add(*at) ||
                                                  ht_a64_is_adrp(*at) || ht_a64_is_adr(*at)))
            return at;
    }
    return NULL;
}

/* The fixed address that a load reads, or 0. */
static uintptr_t find_slot(const uint32_t *load)
{
    uintptr_t offset = 0;
    const uint32_t *at = load;
    do {
        offset += ht_a64_offset(*at);
        at = find_definition(at, ht_a64_source(*at));
    } while (at && ht_a64_is_add(*at));
    return !at || ht_a64_is_load(*at) ? 0 : ht_a64_named_address(*at, (uintptr_t)at) + offset;
}

HtCallForm ht_switch_read_call(uintptr_t return_address, void *const **slot)
{
    if (return_address == (uintptr_t)ht_call_forwarded)
        return HT_CALLED_ENTRY;
    const uint32_t *call = (const uint32_t *)((return_address - 1) & -(uintptr_t)HT_A64_SIZE);
    if (!ht_a64_is_indirect_call(*call))
        return HT_CALLED_DIRECTLY;
    const uint32_t *load = find_definition(call, ht_a64_source(*call));
    *slot = load && ht_a64_is_load(*load) ? (void *const *)find_slot(load) : NULL;
    return *slot ? HT_CALLED_BY_SLOT : HT_CALLED_BY_REGISTER;
}
