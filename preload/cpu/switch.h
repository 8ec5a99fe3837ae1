/* The code that depends on the processor. Private to cpu/. */
#pragma once

#include "preload/cpu/sampler.h"

#define HT_ROUTINE_THUNKS 1024

/* The signal's handler. It takes at most one word of the stack that the signal
 * arrives on, and calls one of the next two. */
void ht_switch_on_signal(int signal, siginfo_t *details, void *context);

void ht_cpu_on_other_signal(int signal, siginfo_t *details, void *context);

/* Runs on the sampler's own stack. `frame` is like a hook's, and returns to the signal's frame. */
void ht_cpu_on_sample(HtSampler *sampler, void *const *frame, ucontext_t *context);

/* For a sample that may have made a sleeping call fail with EINTR. Only x86-64 has it. */
void ht_cpu_resume_sleep(ucontext_t *context);

/* The kernel delivers all pending signals at once, so a sample may find another's handler about to
 * begin. Returns the frame of the signal that has interrupted the code whose time it is. */
void *const *ht_switch_first_signal(void *const *frame);

/* A thread's start routine, which calls ht_cpu_begin_routine() and jumps to its result. */
void *ht_switch_routine_thunk(size_t index);
void *ht_cpu_begin_routine(size_t index);

typedef enum {
    HT_CALLED_DIRECTLY,
    HT_CALLED_BY_SLOT,
    HT_CALLED_BY_REGISTER,
    HT_CALLED_ENTRY, /* of an allocator, as linker/call.h forwards those */
} HtCallForm;

/* How this library has made the call that returns there. The first form stands for any other. */
HtCallForm ht_switch_read_call(uintptr_t return_address, void *const **slot);
