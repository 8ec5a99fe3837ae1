/* A timer that was due as a call went to sleep fires when a stop wakes that, and the kernel then
 * makes the call fail for the sake of our handler. This has the call go on instead.
 *
 * A handler of the program's must still interrupt it. One that has just returned leaves the same
 * registers behind as a stop does, so where one may have run, the call is left to fail. */
#include "preload/cpu/switch.h"

#include "preload/system/seccomp.h"
#include "preload/wire/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    CALL_SIZE = 2,
    NO_CALL = -1,
};

/* A signal's frame lacks the number of the call that returns there, but most wrappers load that
 * just before, or before a last argument. */
static long find_call(const greg_t *registers)
{
    enum {
        LOAD_NUMBER = 0xb8, /* mov $number, %eax */
        LONGEST = 11,
    };
    static const uint8_t call[CALL_SIZE] = {0x0f, 0x05};
    static const uint8_t load_argument[] = {0x8b, 0x7c, 0x24}; /* mov distance(%rsp), %edi */
    const uint8_t *end = (const uint8_t *)registers[REG_RIP], *code = end - CALL_SIZE;
    if (registers[REG_RCX] != registers[REG_RIP] ||
        ht_can_read((uintptr_t)end - LONGEST) != HT_READABLE ||
        ht_can_read((uintptr_t)end - sizeof(uintptr_t)) != HT_READABLE ||
        memcmp(code, call, sizeof call) != 0)
        return NO_CALL;
    if (memcmp(code - 1 - sizeof load_argument, load_argument, sizeof load_argument) == 0)
        code -= 1 + sizeof load_argument;
    uint32_t number;
    code -= sizeof number;
    memcpy(&number, code, sizeof number);
    return code[-1] == LOAD_NUMBER ? (long)number : NO_CALL;
}

/* Whether the kernel has kept what restart_syscall needs. It forgets that at any handler's
 * sigreturn, so the call then fails all the same. */
static bool is_resumable(long call, const greg_t *registers)
{
    int operation = (int)registers[REG_RSI] & FUTEX_CMD_MASK;
    return call == SYS_poll || call == SYS_nanosleep ||
           (call == SYS_clock_nanosleep && !(registers[REG_RSI] & TIMER_ABSTIME)) ||
           (call == SYS_futex && registers[REG_R10] &&
            (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET));
}

/* Whether the kernel makes the call anew after a stop. It has written back the time that is left.
 */
static bool is_repeatable(long call)
{
    return call == SYS_select || call == SYS_pselect6 || call == SYS_ppoll || call == SYS_pause ||
           call == SYS_rt_sigsuspend || call == SYS_clock_nanosleep || call == SYS_msgrcv ||
           call == SYS_msgsnd;
}

/* The signals that the thread has surely blocked all through the call. */
static uint64_t blocked_during(long call, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    bool has_own_mask = call == SYS_rt_sigsuspend || (call == SYS_ppoll && registers[REG_R10]) ||
                        (call == SYS_pselect6 && registers[REG_R9]);
    return has_own_mask ? 0 : *(const uint64_t *)&context->uc_sigmask;
}

/* A handler may have removed itself since. But libc sets a flag in every action, and only an exec
 * clears that. This calls our own sigaction, which hides the handlers that stand in for defaults.
 */
static bool may_have_handler(int signal)
{
    struct sigaction action;
    if (sigaction(signal, NULL, &action) < 0)
        return true;
    if (action.sa_handler == SIG_IGN && signal == SIGPIPE) /* it interrupts no sleep */
        return false;
    return action.sa_flags || (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN);
}

static bool may_be_interrupted(uint64_t blocked)
{
    if (!ht_seccomp_allows(SYS_rt_sigaction))
        return true;
    for (int signal = 1; signal < NSIG; signal++) {
        bool is_libcs = signal >= __SIGRTMIN && signal <= HT_SAMPLE_SIGNAL;
        if (!is_libcs && !(blocked >> (signal - 1) & 1) && may_have_handler(signal))
            return true;
    }
    return false;
}

/* Programs count on the main thread getting the process's signals. While we block them, they go to
 * another thread, whose sigreturn does nothing to this one's call. */
static bool may_lose_signals(void)
{
    return !__libc_single_threaded && HT_SYSTEM(gettid) == ht_image.pid;
}

/* Returns the call that goes on with the sleep, if any safely does. */
static long choose_call(const ucontext_t *context)
{
    long call = find_call(context->uc_mcontext.gregs);
    uint64_t blocked = blocked_during(call, context);
    if (!is_resumable(call, context->uc_mcontext.gregs))
        return is_repeatable(call) && !may_be_interrupted(blocked) ? call : NO_CALL;
    if (!ht_seccomp_allows(SYS_restart_syscall) ||
        (may_lose_signals() && may_be_interrupted(blocked)))
        return NO_CALL;
    return SYS_restart_syscall;
}

void ht_cpu_resume_sleep(ucontext_t *context)
{
    int saved_errno = errno;
    greg_t *registers = context->uc_mcontext.gregs;
    long call = choose_call(context);
    if (call != NO_CALL) {
        registers[REG_RAX] = call;
        registers[REG_RIP] -= CALL_SIZE;
    }
    errno = saved_errno;
}
