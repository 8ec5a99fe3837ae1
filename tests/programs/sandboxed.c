/* sandboxed ALLOWED THEN: installs a filter that kills for any call but its own few. ALLOWED is
 * `least`, `threads`, `exec` or `strict`; or `socket`, for one that kills only for that, or
 * `reboot` or `timer_create`. THEN is `exit`, `abort`, `wait` (it prints its pid and reads its
 * input), or a program to exec. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))

static const int least[] = {SYS_read, SYS_write, SYS_exit, SYS_exit_group, SYS_brk};
static const int threads[] = {
    SYS_mmap,   SYS_munmap, SYS_mprotect,     SYS_madvise,        SYS_clone,
    SYS_clone3, SYS_futex,  SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_set_robust_list,
    SYS_rseq,   SYS_getpid, SYS_gettid,       SYS_tgkill};
static const int exec[] = {SYS_execve,          SYS_access,    SYS_openat,   SYS_newfstatat,
                           SYS_fstat,           SYS_pread64,   SYS_close,    SYS_arch_prctl,
                           SYS_set_tid_address, SYS_prlimit64, SYS_getrandom};

static struct sock_filter code[200] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
static unsigned short length = 1;

static void add(const int *numbers, size_t count, unsigned action)
{
    for (size_t i = 0; i < count; i++) {
        code[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, numbers[i], 0, 1);
        code[length++] = (struct sock_filter)BPF_STMT(BPF_RET, action);
    }
}

static int confine(const char *allowed)
{
    if (!strcmp(allowed, "strict"))
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    int denied = !strcmp(allowed, "socket")         ? SYS_socket
                 : !strcmp(allowed, "timer_create") ? SYS_timer_create
                 : !strcmp(allowed, "reboot")       ? SYS_reboot
                                                    : 0;
    add(&denied, denied != 0, SECCOMP_RET_KILL_PROCESS);
    add(least, COUNT(least), SECCOMP_RET_ALLOW);
    add(threads, strcmp(allowed, "least") ? COUNT(threads) : 0, SECCOMP_RET_ALLOW);
    add(exec, strcmp(allowed, "exec") ? 0 : COUNT(exec), SECCOMP_RET_ALLOW);
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET, denied ? SECCOMP_RET_ALLOW
                                                                  : SECCOMP_RET_KILL_PROCESS);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, code});
}

/* Its unwind table has an expression, for which there is no rule. */
void *through_expression(size_t size);
__asm__(
    "through_expression: .cfi_startproc\n sub $8, %rsp\n"
    ".cfi_escape 0x0f, 4, 0x77, 8, 0x23, 8\n call malloc@PLT\n add $8, %rsp\n ret\n .cfi_endproc");

/* More than a ring holds. */
NOINLINE void *work(void *unused)
{
    for (int i = 0; i < 300000; i++)
        free(malloc(40));
    return NULL;
}

int main(int argc, char **argv)
{
    char pid[16];
    size_t pid_length = (size_t)sprintf(pid, "%d\n", getpid());
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    free(malloc(40));
    if (confine(argv[1]))
        return 1;
    free(through_expression(1));
    pthread_t thread;
    if (strcmp(argv[1], "threads") != 0)
        work(NULL);
    else if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
        return 2;
    if (!strcmp(argv[2], "wait") && write(1, pid, pid_length) > 0) {
        while (read(0, pid, 1) > 0)
            work(NULL);
    }
    if (write(1, "well\n", 5) != 5)
        return 3;
    if (!strcmp(argv[2], "abort"))
        abort();
    if (argv[2][0] == '/')
        execv(argv[2], argv + 2);
    if (!strcmp(argv[1], "strict"))
        syscall(SYS_exit, 0);
}
