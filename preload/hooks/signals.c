#include "preload/hooks/signals.h"

#include "preload/cpu/cpu.h"
#include "preload/stream/scan.h"
#include "preload/stream/session.h"
#include "preload/wire/system.h"

#include <signal.h>
#include <string.h>

#define BIT(signal) (UINT64_C(1) << ((signal)-1))
#define FAULTS (BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV) | BIT(SIGSYS))
#define DUMPING_CORE (FAULTS | BIT(SIGQUIT) | BIT(SIGABRT) | BIT(SIGXCPU) | BIT(SIGXFSZ))
#define LEFT_ALONE                                                                                 \
    (BIT(SIGKILL) | BIT(SIGSTOP) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU) | BIT(SIGCONT) |     \
     BIT(SIGCHLD) | BIT(SIGURG) | BIT(SIGWINCH) | BIT(__SIGRTMIN) | BIT(__SIGRTMIN + 1))

static _Atomic bool standing_in;

/* An action as the kernel has it. glibc's is five times as large, and those of all signals would
 * cost each new process three page faults. */
typedef struct {
    void *handler;
    void (*restorer)(void);
    uint64_t mask;
    int flags;
} Action;

/* What the program has asked for, where the kernel has a handler of ours. */
static Action shown[NSIG];

static void show(int signal, const struct sigaction *action)
{
    shown[signal] = (Action){action->sa_handler, action->sa_restorer,
                             *(const uint64_t *)&action->sa_mask, action->sa_flags};
}

static struct sigaction shown_action(int signal)
{
    const Action *kept = &shown[signal];
    struct sigaction action = {
        .sa_handler = kept->handler, .sa_restorer = kept->restorer, .sa_flags = kept->flags};
    memcpy(&action.sa_mask, &kept->mask, sizeof kept->mask);
    return action;
}

static bool is_fatal(int signal)
{
    return signal > 0 && signal < NSIG && !(BIT(signal) & LEFT_ALONE);
}

static void die(int signal, siginfo_t *details, void *data)
{
    ucontext_t *context = data;
    long pid = HT_SYSTEM(getpid);
    /* The first process of a PID namespace ignores what it has no handler for, but for faults. */
    bool dies = pid != 1 || (BIT(signal) & FAULTS && details->si_code > 0);
    /* What a thread brings on itself once the exit has begun, it would not have lived to do. */
    bool is_from_outside = details->si_code <= 0 && details->si_code != SI_TKILL;
    if (dies && pid == ht_image.pid && (is_from_outside || !ht_image.requesting))
        ht_image.arrived_signals |= BIT(signal);
    if (dies)
        ht_scan_at_signal(context, BIT(signal) & DUMPING_CORE);
    ht_real.sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!dies)
        return;
    /* It arrives as this handler returns, and nothing may come before it. The mask is the kernel's,
     * which is shorter than glibc's. */
    *(uint64_t *)&context->uc_sigmask = ~BIT(signal);
    long tid = HT_SYSTEM(gettid);
    if (HT_SYSTEM(rt_tgsigqueueinfo, pid, tid, signal, details) < 0)
        HT_SYSTEM(tgkill, pid, tid, signal);
    /* Without room in the queue, a real-time signal can be sent only to the whole process. */
    if (signal >= __SIGRTMIN)
        HT_SYSTEM(kill, pid, signal);
}

/* Code that has asked libc itself for the old action has seen this handler, and may call it from
 * its own, where it would have skipped the default. */
static void on_fatal_signal(int signal, siginfo_t *details, void *context)
{
    struct sigaction action;
    if (ht_real.sigaction(signal, NULL, &action) == 0 &&
        (action.sa_sigaction == on_fatal_signal || action.sa_handler == SIG_DFL))
        die(signal, details, context);
}

static void adopt(int signal);

/* The kernel has just put the default action back. A crash handler will now raise the signal
 * again. */
static void run_handler_once(int signal, siginfo_t *details, void *context)
{
    void (*handler)(int, siginfo_t *, void *) = shown[signal].handler;
    int flags = shown[signal].flags;
    adopt(signal);
    shown[signal].flags = flags;
    /* Another thread may have got here first, by a second signal. */
    (handler ?: die)(signal, details, context);
}

static bool is_ours(const void *handler)
{
    return handler == on_fatal_signal || handler == run_handler_once;
}

static struct sigaction stand_in_for(int signal)
{
    /* If there is no room for the handler, the process dies by SIGSEGV. */
    int stack = signal == SIGSEGV ? SA_ONSTACK : ht_signal_stack_flag();
    struct sigaction ours = {.sa_sigaction = on_fatal_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | stack};
    /* Also the stop signal, which sigfillset leaves out. */
    memset(&ours.sa_mask, UINT8_MAX, sizeof ours.sa_mask);
    return ours;
}

/* Another thread may have set an action since `expected` was read. */
static void replace(int signal, struct sigaction ours, const void *expected)
{
    struct sigaction replaced;
    if (ht_real.sigaction(signal, &ours, &replaced) == 0 && replaced.sa_handler != expected)
        ht_real.sigaction(signal, &replaced, NULL);
}

/* Puts a handler of ours in the place of the signal's action, if that is or will be the default. */
static void adopt(int signal)
{
    struct sigaction wanted;
    if (ht_real.sigaction(signal, NULL, &wanted) < 0 || wanted.sa_handler == SIG_IGN ||
        is_ours(wanted.sa_handler))
        return;
    struct sigaction ours = wanted;
    if (wanted.sa_handler == SIG_DFL) {
        ours = stand_in_for(signal);
    } else if (wanted.sa_flags & SA_RESETHAND) {
        ours.sa_sigaction = run_handler_once;
        ours.sa_flags |= SA_SIGINFO;
    } else {
        return;
    }
    show(signal, &wanted);
    replace(signal, ours, wanted.sa_handler);
}

static void after_change(int signal)
{
    /* A vfork child has actions of its own, but its parent's `shown`. */
    if (standing_in && is_fatal(signal) && ht_scan_is_due())
        adopt(signal);
}

void ht_signals_stand_in(void)
{
    standing_in = ht_scan_is_due() && ht_image.pid != 1 && !ht_option(HT_OPTION_TRACED);
    for (int signal = 1; standing_in && signal < NSIG; signal++) {
        if (is_fatal(signal))
            adopt(signal);
    }
}

void ht_signals_withdraw(void)
{
    if (!atomic_exchange(&standing_in, false))
        return;
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (ht_real.sigaction(signal, NULL, &action) < 0 || !is_ours(action.sa_handler))
            continue;
        action = shown_action(signal);
        ht_real.sigaction(signal, &action, NULL);
    }
}

bool ht_signals_would_scan(int signal)
{
    struct sigaction action;
    return standing_in && is_fatal(signal) && ht_real.sigaction(signal, NULL, &action) == 0 &&
           action.sa_sigaction == on_fatal_signal;
}

void ht_signals_die_if_due(void)
{
    uint64_t arrived = ht_image.arrived_signals;
    if (arrived && (ht_session_pid() != ht_image.pid || ht_image.pid == 1))
        return;
    for (int signal = 1; arrived && signal < NSIG; signal++) {
        struct sigaction action;
        if (!(arrived & BIT(signal)) || !is_fatal(signal) ||
            ht_real.sigaction(signal, NULL, &action) < 0 ||
            (action.sa_sigaction != on_fatal_signal && action.sa_handler != SIG_DFL))
            continue;
        /* After a scan, that thread has been stopped and this one has all signals blocked. */
        ht_real.sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        long tid = HT_SYSTEM(gettid);
        HT_SYSTEM(tgkill, ht_image.pid, tid, signal);
        HT_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){BIT(signal)}, NULL, sizeof(uint64_t));
    }
}

HT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    ht_session_ensure();
    if (stack && !atomic_exchange(&ht_session.has_signal_stack, true)) {
        for (int signal = 1; signal < NSIG; signal++) {
            if (ht_signals_would_scan(signal))
                replace(signal, stand_in_for(signal), on_fatal_signal);
        }
    }
    return (ht_cpu_is_sampled() ? ht_cpu_sigaltstack : ht_real.sigaltstack)(stack, old);
}

HT_EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    ht_session_ensure();
    bool may_reset = action && (action->sa_handler == SIG_DFL || action->sa_flags & SA_RESETHAND);
    struct sigaction shielded;
    int result = ht_real.sigaction(
        signal, ht_cpu_shields_handlers ? ht_cpu_shield(action, &shielded) : action, old);
    if (result == 0 && old && is_ours(old->sa_handler))
        *old = shown_action(signal);
    if (result == 0 && old && ht_cpu_shields_handlers)
        ht_cpu_hide_shield(old);
    if (result == 0 && may_reset)
        after_change(signal);
    return result;
}

HT_EXPORT __typeof__(sigaction) __sigaction __attribute__((alias("sigaction"), nothrow, leaf));

/* Under other names, as the headers rename some of these, and declare none of them always. */
#define DEFINE_SIGNAL(name, real, resets)                                                          \
    HT_EXPORT sighandler_t hook_##name(int number, sighandler_t handler) __asm__(#name);           \
    sighandler_t hook_##name(int number, sighandler_t handler)                                     \
    {                                                                                              \
        ht_session_ensure();                                                                       \
        sighandler_t old = ht_real.real(number, handler);                                          \
        old = is_ours(old) ? (sighandler_t)shown[number].handler : old;                            \
        if (old != SIG_ERR && (resets || handler == SIG_DFL))                                      \
            after_change(number);                                                                  \
        return old;                                                                                \
    }
DEFINE_SIGNAL(signal, signal, false)
DEFINE_SIGNAL(bsd_signal, signal, false)
DEFINE_SIGNAL(ssignal, signal, false)
DEFINE_SIGNAL(sysv_signal, sysv_signal, true)
DEFINE_SIGNAL(__sysv_signal, sysv_signal, true)
DEFINE_SIGNAL(sigset, sigset, false)
