#include "recorder/run/signals.h"

#include "recorder/system/children.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

static sigset_t set_of(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static bool take_pending(int signal)
{
    sigset_t one = set_of(signal);
    return sigtimedwait(&one, NULL, &(struct timespec){0}) == signal;
}

static G_NORETURN void run_probe(int channel)
{
    /* So that `pkill heaptrack-c` passes it by; and by no hook, if we are being recorded. */
    syscall(SYS_prctl, PR_SET_NAME, "signal-probe");
    ht_close_all_but(channel);
    for (int signal; read(channel, &signal, sizeof signal) == sizeof signal;)
        send(channel, &(bool){take_pending(signal)}, 1, MSG_NOSIGNAL);
    for (;;)
        syscall(SYS_exit, 0);
}

static void start_probe(HtSignals *signals)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    /* With no signal at its death, it does not count among the children that waitpid waits for. */
    signals->probe = (int)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (signals->probe == 0)
        run_probe(ends[1]);
    close(ends[1]);
    signals->probe_channel = ends[0];
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
}

void ht_signals_init(HtSignals *signals, int program)
{
    *signals = (HtSignals){.program = program, .probe_channel = -1};
    sigset_t set = set_of(SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        sigaddset(&set, passed_on[i]);
    sigprocmask(SIG_BLOCK, &set, &signals->old_mask);
    signals->file = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the program's status would be thrown away */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    start_probe(signals);
}

void ht_signals_clear(HtSignals *signals)
{
    signals->program = 0;
    ht_signals_receive(signals);
    close(signals->file);
    close(signals->probe_channel);
    if (signals->probe > 0) {
        kill(signals->probe, SIGKILL);
        waitpid(signals->probe, NULL, __WALL);
    }
    sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

/* The kernel signals a group's newest members first, so the probe has it by the time we do. */
static bool was_for_the_group(const HtSignals *signals, int signal)
{
    bool received = false;
    return send(signals->probe_channel, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           recv(signals->probe_channel, &received, 1, 0) == 1 && received;
}

/* Returns false for a signal that was not meant for the recorder at all. */
static bool pass_on(const HtSignals *signals, int signal, int sender)
{
    bool for_group = was_for_the_group(signals, signal);
    int group = getpgid(signals->program);
    if (!for_group && sender == signals->program) {
        kill(getppid(), signal); /* as X servers say that they are ready */
        return false;
    }
    if (!for_group)
        kill(signals->program, signal);
    else if (group == signals->program) /* alone, it would have led our group and not left it */
        killpg(group, signal);
    return true;
}

bool ht_signals_receive(HtSignals *signals)
{
    bool told_now = false;
    struct signalfd_siginfo info;
    while (read(signals->file, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        if (signal == SIGCHLD || (signals->program && !pass_on(signals, signal, (int)info.ssi_pid)))
            continue;
        /* nohup is respected. A script's background job has SIGINT ignored too, yet `kill -INT`
         * must end an attach there. */
        struct sigaction action;
        bool ignored = sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
        if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
            signals->told_to_stop = signal == SIGCONT || ignored ? 0 : g_get_monotonic_time();
        else if (signal == SIGHUP ? !ignored
                                  : signal == SIGINT || signal == SIGQUIT || signal == SIGTERM)
            signals->told_to_end = told_now = true;
    }
    return told_now;
}

bool ht_signals_should_follow_stop(const HtSignals *signals, int program_signal)
{
    /* A program may ignore the signal, and a much later stop has nothing to do with it. */
    bool told = signals->told_to_stop &&
                g_get_monotonic_time() - signals->told_to_stop < G_TIME_SPAN_SECOND;
    if (told || program_signal != SIGTSTP)
        return told;
    /* An editor reads Ctrl-Z as a key, and stops itself. In any other case whoever has stopped the
     * program will continue only the program, and the recorder must then be there. */
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    bool in_foreground = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
    if (terminal >= 0)
        close(terminal);
    return in_foreground;
}

void ht_signals_stop_self(HtSignals *signals, int signal)
{
    sigset_t one = set_of(signal);
    raise(signal);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    signals->told_to_stop = 0;
}
