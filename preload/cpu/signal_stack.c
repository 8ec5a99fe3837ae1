/* A thread has one signal stack. It is the program's if that has set one, and else ours, which the
 * program does not see. */
#include "preload/cpu/sampler.h"

#include "preload/wire/system.h"

enum {
    SMALLEST_SHARED_STACK = 32 << 10
};

_Atomic bool ht_cpu_shields_handlers;

static uint64_t *kernel_mask(struct sigaction *action)
{
    return (uint64_t *)&action->sa_mask;
}

/* A handler that blocks nothing is meant to be left by an exception, which would keep the mask. */
const struct sigaction *ht_cpu_shield(const struct sigaction *action, struct sigaction *copy)
{
    if (!action || (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) != SA_ONSTACK ||
        action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN)
        return action;
    *copy = *action;
    *kernel_mask(copy) |= HT_SAMPLE_SIGNAL_BIT;
    return copy;
}

void ht_cpu_hide_shield(struct sigaction *action)
{
    *kernel_mask(action) &= ~HT_SAMPLE_SIGNAL_BIT;
}

void ht_cpu_drop_shield(void)
{
    uint64_t signals = HT_SAMPLE_SIGNAL_BIT;
    HT_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

static void shield_handlers(void)
{
    if (atomic_exchange(&ht_cpu_shields_handlers, true) || ht_system_gate)
        return;
    int saved_errno = errno;
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action, copy, replaced;
        if (ht_real.sigaction(signal, NULL, &action) < 0 ||
            *kernel_mask(&action) & HT_SAMPLE_SIGNAL_BIT || ht_cpu_shield(&action, &copy) != &copy)
            continue;
        /* Another thread may have set an action meanwhile. */
        if (ht_real.sigaction(signal, &copy, &replaced) == 0 &&
            replaced.sa_handler != action.sa_handler)
            ht_real.sigaction(signal, &replaced, NULL);
    }
    errno = saved_errno;
}

/* A local array may go out of scope and stay installed, and its place be used by other frames. */
static bool is_safe(const HtThread *writer, const stack_t *stack)
{
    return stack->ss_size >= HT_SMALLEST_SIGNAL_STACK &&
           !ht_span_holds(writer->stack.own, stack->ss_sp);
}

bool ht_signal_stack_review(HtThread *writer, HtSampler *sampler, stack_t *stack)
{
    bool has_none = !stack->ss_size || (uintptr_t)stack->ss_sp == sampler->freed_stack;
    if (has_none)
        *stack = (stack_t){.ss_sp = sampler->signal_stack, .ss_size = HT_SIGNAL_STACK};
    else if (stack->ss_size < SMALLEST_SHARED_STACK)
        shield_handlers();
    bool is_usable = sampler->timer && is_safe(writer, stack);
    bool is_programs = is_usable && stack->ss_sp != sampler->signal_stack;
    is_usable &= ht_sampler_set_program_stack(sampler, is_programs ? stack->ss_sp : NULL);
    if (sampler->timer)
        ht_sampler_set_reason(writer, sampler, is_usable ? HT_SAMPLED : HT_UNSAMPLED_SIGNAL_STACK);
    return has_none;
}

void ht_signal_stack_renew(HtThread *writer, HtSampler *sampler)
{
    stack_t stack = {0};
    if (!sampler->timer || HT_SYSTEM(sigaltstack, NULL, &stack) < 0)
        return;
    if (ht_signal_stack_review(writer, sampler, &stack))
        HT_SYSTEM(sigaltstack, &stack, NULL);
    ht_sampler_run(sampler, !sampler->reason);
}

int ht_cpu_sigaltstack(const stack_t *stack, stack_t *old)
{
    /* A vfork child has a signal stack of its own, but its parent's sampler. */
    HtThread *thread = stack && ht_session_pid() == ht_image.pid ? ht_enter() : NULL;
    HtSampler *sampler = ht_own_sampler;
    if (thread && sampler)
        ht_sampler_run(sampler, false);
    int result = ht_real.sigaltstack(stack, old);
    if (result == 0 && old && sampler && old->ss_sp == sampler->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && thread && sampler && sampler->freed_stack) {
        ht_sampler_settle(thread, sampler);
        sampler->freed_stack = 0;
    }
    if (thread && sampler)
        ht_signal_stack_renew(thread, sampler);
    if (thread)
        ht_leave();
    return result;
}
