#include "preload/unwind/arch/walk.h"

#include "preload/unwind/stack.h"

#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <ucontext.h>

/* It is the kernel's, in the vDSO. */
bool ht_is_bare_signal_return(const struct dl_find_object *module, uintptr_t return_address)
{
    uint64_t code;
    if ((uintptr_t)module->dlfo_map_start != getauxval(AT_SYSINFO_EHDR) ||
        return_address + sizeof code > (uintptr_t)module->dlfo_map_end)
        return false;
    /* A signal that has interrupted it there has left the same frame. */
    __builtin_memcpy(&code, (const void *)(return_address & -sizeof(uint32_t)), sizeof code);
    return code == HT_SIGNAL_RETURN_CODE;
}

static void describe_signal_frame(HtFrameRow *row)
{
    size_t first = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    row->cfa = (HtPlace){HT_PLACE_IS_REGISTER, HT_REGISTER_SP};
    for (size_t i = 0; i < HT_REGISTER_COUNT; i++)
        row->registers[i] =
            (HtPlace){HT_PLACE_AT_CFA, .operand = (int32_t)(first + i * sizeof(uint64_t))};
}

HtRowResult ht_walk_find_row(const struct dl_find_object *module, uintptr_t return_address,
                             bool is_guessed, HtFrameRow *row)
{
    if (ht_is_bare_signal_return(module, return_address)) {
        describe_signal_frame(row);
        return HT_ROW_OF_SIGNAL;
    }
    HtRowResult result = ht_eh_frame_find_row(module->dlfo_eh_frame, return_address, row);
    /* A frame record does not say how much of its function's frame lies above it, so the caller's
     * stack pointer is not known. The caller's own record is. */
    if (is_guessed && result == HT_ROW_FOUND && row->cfa.kind == HT_PLACE_IS_REGISTER &&
        row->cfa.number == HT_REGISTER_SP && row->registers[HT_REGISTER_FP].kind == HT_PLACE_AT_CFA)
        row->cfa = (HtPlace){HT_PLACE_IS_REGISTER, HT_REGISTER_FP,
                             -row->registers[HT_REGISTER_FP].operand};
    return result;
}

/* libunwind 1.6 follows no frame pointer here, and does not know pointer authentication. */
HtLibunwindReach ht_walk_libunwinds_reach(uintptr_t return_address, uintptr_t *unasked)
{
    struct dl_find_object module;
    HtFrameRow row = {0};
    if (_dl_find_object((void *)(return_address - 1), &module) != 0)
        return HT_LIBUNWIND_FAILS;
    HtRowResult result = ht_walk_find_row(&module, return_address, false, &row);
    if (result == HT_ROW_OUTERMOST)
        return HT_LIBUNWIND_ENDS;
    if (result == HT_ROW_OF_SIGNAL)
        return HT_LIBUNWIND_LEAVES_HANDLER;
    if (row.cfa.kind == HT_PLACE_IS_REGISTER && row.cfa.number == HT_REGISTER_SP)
        *unasked = (uintptr_t)row.cfa.operand;
    return result == HT_ROW_NOT_COVERED || row.has_signed ? HT_LIBUNWIND_FAILS : HT_LIBUNWIND_STEPS;
}

/* The return address has no fixed slot, so this follows the frame records up to that stack pointer.
 * libc, the loader and the C++ library keep them. */
bool ht_walk_is_in_call(uintptr_t stack_pointer, const void *return_address)
{
    const uintptr_t *record = __builtin_frame_address(0);
    for (uintptr_t next; (next = record[0]) < stack_pointer; record = (const uintptr_t *)next) {
        if (next <= (uintptr_t)record || next % sizeof next || ht_can_read(next) != HT_READABLE ||
            ht_can_read(next + sizeof next) != HT_READABLE)
            break;
    }
    return ht_without_signature(record[1]) == (uintptr_t)return_address;
}
