/* confined seccomp|network PROGRAM: confines itself, then starts the program in each way. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int kill_for_sockets(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "seccomp") == 0 ? kill_for_sockets()
                                        : unshare(CLONE_NEWNET | (geteuid() ? CLONE_NEWUSER : 0)))
        return 1;
    int status;
    if (fork() == 0)
        _exit(0);
    if (wait(&status) < 0 || status || system(argv[2]))
        return 2;
    if (posix_spawn(NULL, argv[2], NULL, NULL, argv + 2, environ) || wait(&status) < 0 || status)
        return 3;
    return execv(argv[2], argv + 2);
}
