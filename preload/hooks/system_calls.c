/* The two functions of libc that can make many kinds of system call. */
#include "preload/hooks/exit.h"
#include "preload/hooks/mappings.h"
#include "preload/hooks/names.h"
#include "preload/hooks/sandbox.h"
#include "preload/stream/session.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>

HT_EXPORT int prctl(int option, ...)
{
    unsigned long arguments[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < 4; i++)
        arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);

    ht_session_ensure();
    uint32_t sandbox =
        option == PR_SET_SECCOMP ? ht_sandbox_prepare((long)arguments[0], (void *)arguments[1]) : 0;
    int result = ht_real.prctl(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (option == PR_SET_SECCOMP)
        ht_sandbox_conclude(sandbox, result == 0);
    if (option == PR_SET_NAME && result == 0)
        ht_emit_own_name((const char *)arguments[0]);
    return result;
}

/* libseccomp comes this way. */
static __attribute__((noinline)) long call_seccomp(long operation, long flags, long program)
{
    long mode = (int)operation == SECCOMP_SET_MODE_FILTER                  ? SECCOMP_MODE_FILTER
                : (int)operation == SECCOMP_SET_MODE_STRICT && !(int)flags ? SECCOMP_MODE_STRICT
                                                                           : SECCOMP_MODE_DISABLED;
    uint32_t sandbox = ht_sandbox_prepare(mode, (const void *)program);
    long result = ht_real.syscall(SYS_seccomp, operation, flags, program);
    ht_sandbox_conclude(sandbox, mode != SECCOMP_MODE_DISABLED && result >= 0);
    return result;
}

static __attribute__((noinline)) long call_prctl(long option, long a, long b, long c, long d)
{
    return prctl((int)option, a, b, c, d);
}

/* With fixed parameters, so that it is a plain jump: the call may be a vfork. */
HT_EXPORT long hook_syscall(long number, long a, long b, long c, long d, long e,
                            long f) __asm__("syscall");

long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    ht_session_ensure();
    if (number == SYS_seccomp)
        return call_seccomp(a, b, c);
    if (number == SYS_prctl && a == PR_SET_SECCOMP)
        return call_prctl(a, b, c, d, e);
    if (number == SYS_mmap || number == SYS_munmap)
        return ht_mappings_call(number, a, b, c, d, e, f, __builtin_return_address(0));
    if (number == SYS_exit_group)
        ht_exit_without_handlers((int)a);
    return ht_real.syscall(number, a, b, c, d, e, f);
}
