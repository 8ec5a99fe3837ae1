/* The tables say all: libc has one for its signal return, and a frame pointer gives the CFA. */
#include "preload/unwind/arch/walk.h"

#include "preload/unwind/stack.h"

bool ht_is_bare_signal_return(__attribute__((unused)) const struct dl_find_object *module,
                              __attribute__((unused)) uintptr_t return_address)
{
    return false;
}

HtRowResult ht_walk_find_row(const struct dl_find_object *module, uintptr_t return_address,
                             __attribute__((unused)) bool is_guessed, HtFrameRow *row)
{
    return ht_eh_frame_find_row(module->dlfo_eh_frame, return_address, row);
}

HtLibunwindReach ht_walk_libunwinds_reach(__attribute__((unused)) uintptr_t return_address,
                                          __attribute__((unused)) uintptr_t *unasked)
{
    return HT_LIBUNWIND_STEPS;
}

bool ht_walk_is_in_call(uintptr_t stack_pointer, const void *return_address)
{
    void *const *slot = (void *const *)stack_pointer - 1;
    return (void *)slot > __builtin_frame_address(0) &&
           ht_can_read((uintptr_t)slot) == HT_READABLE && *slot == return_address;
}
