/* Samples each thread by its own CPU time, for `record --cpu`.
 *
 * A thread has a timer on its CPU clock. The kernel fires that only on the thread's way back to
 * user code, so its signal interrupts no system call. The signal arrives on a signal stack, and the
 * handler goes on to a stack of its own, so the thread's stack is only read. A sample weighs what
 * the thread's clock has gained since the last one.
 *
 * A thread's sampling starts with its first ring. This is what the hooks need besides. */
#pragma once

#include "preload/stream/thread.h"

static inline bool ht_cpu_is_sampled(void)
{
    return ht_session.reply.cpu_period;
}

/* Returns a routine that starts the thread's sampling, and then jumps to `routine`. */
void *ht_cpu_wrap_routine(void *routine);

/* glibc takes the signal back when it makes the second thread. */
bool ht_cpu_take_signal(void);

/* These run on a thread that the recorder has borrowed. */
void ht_cpu_begin_attach(void);
void ht_cpu_end_attach(void);
void ht_cpu_detach(void);

/* For an exit or an exec: accounts for the time that is in no sample. Sampling goes on. */
void ht_cpu_conclude(void);

/* For a seccomp filter that has been added to ours, and is about to be installed. */
void ht_cpu_heed_filter(void);

/* sigaltstack for a process that is sampled. It never shows our stack. */
int ht_cpu_sigaltstack(const stack_t *stack, stack_t *old);

/* Nonzero once samples have arrived on a signal stack of the program's. */
extern _Atomic uint32_t ht_cpu_program_stacks;

/* Keeps samples off the signal stacks that begin in a range, or in a block. Without `usable_size`,
 * only one at the block's start is found. The third is that function for the exported hooks. */
void ht_cpu_leave_stacks_in(const void *start, size_t length);
void ht_cpu_leave_stacks_in_block(void *block, size_t (*usable_size)(void *block, int flags));
size_t ht_cpu_usable_size(void *block, int flags);

/* For memory that is about to be freed, moved or unmapped. Ruby, for one, frees a signal stack that
 * is still installed, which does no harm as long as no signal comes. */
static inline void ht_cpu_before_unmap(const void *start, size_t length)
{
    if (HT_UNLIKELY(ht_cpu_program_stacks))
        ht_cpu_leave_stacks_in(start, length);
}

static inline void ht_cpu_before_free(void *block)
{
    if (HT_UNLIKELY(ht_cpu_program_stacks))
        ht_cpu_leave_stacks_in_block(block, ht_cpu_usable_size);
}

/* Whether the program has had a signal stack so small that a sample must not interrupt a handler
 * on it. Such handlers then block our signal, which the program does not see. */
extern _Atomic bool ht_cpu_shields_handlers;
const struct sigaction *ht_cpu_shield(const struct sigaction *action, struct sigaction *copy);
void ht_cpu_hide_shield(struct sigaction *action);

/* For a jump, which may leave such a handler and keep its mask. */
void ht_cpu_drop_shield(void);

/* Whether an allocator's entry that the thread is in frees a block. hooks/entry.c defines it. */
bool ht_entry_is_freeing(void);
