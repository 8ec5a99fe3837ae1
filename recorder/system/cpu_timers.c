#include "recorder/system/cpu_timers.h"

#include "profile/base/error.h"

#include <string.h>
#include <sys/utsname.h>

/* With CONFIG_POSIX_CPU_TIMERS_TASK_WORK, CPU timers fire on a thread's way back to user code.
 * Without, they do so in the tick itself, and a system call that then goes to sleep fails with
 * EINTR. x86-64 has had it since just before 5.10, and arm64 has since 5.16. */
#if defined(__x86_64__)
#define FIRST_KERNEL "5.10"
#else
#define FIRST_KERNEL "5.16"
#endif

bool ht_cpu_timers_check(GError **error)
{
    struct utsname system = {0};
    uname(&system);
    return strverscmp(system.release, FIRST_KERNEL) >= 0 ||
           ht_fail(error, HT_ERROR_FAILED,
                   "--cpu needs Linux " FIRST_KERNEL
                   " or later; on this kernel, %s, its timers would interrupt the program's system "
                   "calls, so leave it out",
                   system.release);
}
