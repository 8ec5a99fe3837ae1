#include "recorder/attach/filters.h"

#include "preload/wire/bpf.h"
#include "preload/wire/registers.h"
#include "profile/base/error.h"
#include "recorder/system/procfs.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define START_IT_INSTEAD "start the program under heaptrack-c instead"

/* What the loader and the library call, with the arguments that filters commonly look at. */
#define CALL(name, ...)                                                                            \
    {                                                                                              \
#name,                                                                                     \
        {                                                                                          \
            SYS_##name, HT_AUDIT_ARCH, 0,                                                          \
            {                                                                                      \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }                                                                                          \
    }
typedef struct {
    const char *name;
    struct seccomp_data data;
} Call;

static const Call calls[] = {
    CALL(openat, (uint32_t)AT_FDCWD, 0, O_RDONLY | O_CLOEXEC),
    CALL(read, 3),
    CALL(pread64, 3),
    CALL(fstat, 3),
    CALL(newfstatat, 3),
    CALL(close, 3),
    CALL(brk, 0),
    CALL(mmap, 0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE),
    CALL(mmap, 0, 0, PROT_READ | PROT_WRITE, MAP_SHARED),
    CALL(mmap, 0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE),
    CALL(mmap, 0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE),
    CALL(mprotect, 0, 0, PROT_READ | PROT_WRITE),
    CALL(mprotect, 0, 0, PROT_READ | PROT_EXEC),
    CALL(mremap, 0, 0, 0, MREMAP_MAYMOVE),
    CALL(munmap, 0),
    CALL(madvise, 0, 0, MADV_WIPEONFORK),
    CALL(madvise, 0, 0, MADV_DONTFORK),
    CALL(madvise, 0, 0, MADV_DONTNEED),
    CALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC),
    CALL(connect, 3),
    CALL(getsockopt, 3, SOL_SOCKET, SO_PEERCRED),
    CALL(sendmsg, 3, 0, MSG_NOSIGNAL),
    CALL(recvmsg, 3, 0, MSG_CMSG_CLOEXEC),
    CALL(futex, 0, FUTEX_WAIT),
    CALL(futex, 0, FUTEX_WAKE),
    CALL(prctl, PR_GET_NAME),
    CALL(getpid, 0),
    CALL(gettid, 0),
    CALL(geteuid, 0),
    CALL(tgkill, 0),
    CALL(rt_sigprocmask, 0),
    CALL(sigaltstack, 0),
};

static const Call cpu_calls[] = {
    CALL(timer_create, 0),    CALL(timer_settime, 0),   CALL(timer_delete, 0),
    CALL(clock_gettime, 0),   CALL(rt_sigaction, 0),    CALL(rt_sigreturn, 0),
    CALL(rt_sigtimedwait, 0), CALL(getdents64, 3),      CALL(get_robust_list, 0),
    CALL(nanosleep, 0),       CALL(restart_syscall, 0),
};

static int count_filters(int tid)
{
    bool is_strict = ht_proc_status_number(tid, "Seccomp") == SECCOMP_MODE_STRICT;
    return is_strict ? G_MAXINT : ht_proc_status_number(tid, "Seccomp_filters");
}

static int most_filters(int pid)
{
    g_autoptr(GArray) threads = ht_proc_threads(pid);
    int most = 0;
    for (size_t i = 0; i < threads->len; i++)
        most = MAX(most, count_filters(g_array_index(threads, int, i)));
    return most;
}

static bool fail_to_read(GError **error)
{
    return ht_fail(
        error, HT_ERROR_FAILED,
        "it has a seccomp filter, which might kill it for an attach; run heaptrack-c as "
        "root and outside any container, so that it can read the filter, or " START_IT_INSTEAD);
}

bool ht_filters_check_readable(int pid, GError **error)
{
    int own = count_filters(getpid());
    return most_filters(pid) <= own || (geteuid() == 0 && own == 0) || fail_to_read(error);
}

static bool kills(uint32_t result)
{
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
           action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE &&
           action != SECCOMP_RET_USER_NOTIF;
}

/* Returns the name of the first call that a filter would kill for, or NULL. */
static const char *find_fatal_call(const struct sock_filter *code, size_t length, const Call *list,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kills(ht_bpf_run(code, length, &list[i].data)))
            return list[i].name;
    }
    return NULL;
}

bool ht_filters_check_harmless(int pid, int tid, bool samples_cpu, GError **error)
{
    int count = most_filters(pid);
    if (count <= count_filters(getpid()))
        return true;
    if (count != count_filters(tid) || count == G_MAXINT)
        return ht_fail(error, HT_ERROR_FAILED,
                       "one of its threads has a seccomp filter of its own, which might kill it "
                       "for an attach; " START_IT_INSTEAD);
    for (long index = 0; index < count; index++) {
        struct sock_filter code[BPF_MAXINSNS];
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, code);
        if (length <= 0)
            return fail_to_read(error);
        const char *call = find_fatal_call(code, (size_t)length, calls, G_N_ELEMENTS(calls));
        if (call)
            return ht_fail(error, HT_ERROR_FAILED,
                           "its seccomp filter would kill it for the system call %s, which an "
                           "attach needs; " START_IT_INSTEAD,
                           call);
        call = find_fatal_call(code, (size_t)length, cpu_calls, G_N_ELEMENTS(cpu_calls));
        if (call && samples_cpu)
            return ht_fail(error, HT_ERROR_FAILED,
                           "its seccomp filter would kill it for the system call %s, which --cpu "
                           "needs; leave that option out",
                           call);
    }
    return true;
}
