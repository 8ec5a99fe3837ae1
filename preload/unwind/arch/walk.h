/* What the unwind tables leave unsaid on some processors. */
#pragma once

#include "preload/unwind/eh_frame.h"

#include <dlfcn.h>
#include <stdbool.h>

/* Whether this is where signal handlers return to, and its module's tables do not say so. */
bool ht_is_bare_signal_return(const struct dl_find_object *module, uintptr_t return_address);

/* As ht_eh_frame_find_row(). `is_guessed` says that the frame was found by a frame pointer. */
HtRowResult ht_walk_find_row(const struct dl_find_object *module, uintptr_t return_address,
                             bool is_guessed, HtFrameRow *row);

/* Whether the thread is still inside the call that was made with this stack pointer. */
bool ht_walk_is_in_call(uintptr_t stack_pointer, const void *return_address);

typedef enum {
    HT_LIBUNWIND_STEPS,
    HT_LIBUNWIND_LEAVES_HANDLER, /* likewise, to what a signal has interrupted */
    HT_LIBUNWIND_ENDS,           /* the frame is the outermost, which it cannot tell */
    HT_LIBUNWIND_FAILS,          /* it would make up the callers */
} HtLibunwindReach;

/* Sets `unasked` if libunwind would read that many bytes up the stack without asking us. */
HtLibunwindReach ht_walk_libunwinds_reach(uintptr_t return_address, uintptr_t *unasked);
