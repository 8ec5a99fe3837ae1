/* See frame.h. A callee saves the return address anywhere in its own frame, so the stack pointer is
 * carried beside it. The library signs no return address of its own. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/wire/registers.h"

#include <stdbool.h>
#include <stdint.h>

/* clang's __builtin_dwarf_cfa gives the frame pointer. */
#if defined(__clang__)
#define HT_CALLERS_STACK_POINTER() __builtin_sponentry()
#else
#define HT_CALLERS_STACK_POINTER() __builtin_dwarf_cfa()
#endif

#define HT_HOOK_FRAME()                                                                            \
    ((void *[]){*(void **)__builtin_frame_address(0), __builtin_return_address(0),                 \
                HT_CALLERS_STACK_POINTER()})

typedef struct {
    uintptr_t sp;
} HtFramePlace;

/* The bits in which pointer authentication signs; set before the first stack is taken. */
extern uintptr_t ht_signature_bits HT_HIDDEN;

static inline void ht_frames_init(void)
{
    const uintptr_t highest =
        (UINT64_C(1) << 55) - 1; /* the next bit marks the kernel's addresses */
    ht_signature_bits = highest ^ ht_without_signature(highest);
}

static inline uintptr_t ht_hook_stack_pointer(void *const *hook_frame)
{
    return (uintptr_t)hook_frame[2];
}

/* The stack pointer is a multiple of 16 below 2^52, and no hook has a frame of 2 KiB. */
static inline uintptr_t ht_hook_identity(void *const *hook_frame)
{
    uintptr_t sp = ht_hook_stack_pointer(hook_frame);
    return sp << 4 | (uint8_t)((sp - (uintptr_t)hook_frame) / sizeof sp);
}

static inline uintptr_t ht_slot_value(const uintptr_t *slot)
{
    return *slot & ~ht_signature_bits;
}

static inline bool ht_frame_is_at(HtFramePlace place, uintptr_t sp)
{
    return place.sp == sp;
}

static inline uintptr_t ht_frame_bottom(__attribute__((unused)) const uintptr_t *slot,
                                        HtFramePlace place)
{
    return (place.sp & -sizeof place.sp) - sizeof place.sp;
}
