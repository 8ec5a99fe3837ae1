/* The stacks of a thread in a process that has an interpreter: script frames among native ones.
 *
 * Equal native stacks no longer mean equal stacks, so the stack cache's number is only half of the
 * key; the other is a hash of the script frames, which are walked each time. A pair that the thread
 * has had lately is sent as a number, like any other stack. For a new one the native stack is
 * unwound, and each script frame is put just outside the native frame that runs it. The hashes have
 * 64 bits, and are taken for identity. */
#pragma once

#include "preload/stream/thread.h"

/* Returns whether the thread's stacks are this module's from now on. It is for the moment when
 * the thread forgets its stacks. */
bool ht_scripts_begin(HtThread *thread);

/* A stack to be sent. */
typedef struct {
    const uintptr_t *frames; /* outermost first */
    uint32_t depth, keep;
    uint32_t number; /* or 0 */
    bool has_number; /* as in HtChange */
} HtMixedStack;

/* Takes the stack of the hook's caller, and sends the descriptions of frames that are new. Returns
 * the stack's number if that is all that is needed. Otherwise the caller must send `whole`. */
uint32_t ht_scripts_take_stack(HtThread *thread, HtEntry entry, void *const *hook_frame,
                               HtMixedStack *whole);
