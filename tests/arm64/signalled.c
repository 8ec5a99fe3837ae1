// signalled CALL: waits in a call. A child prints the pid, and sends a signal when it sees the
// thread traced; it then makes the file "sent". Prints "well" at the end of its input if the signal
// has done to the call what it would have without a tracer.
// build: $CC -O2 -g -D_GNU_SOURCE $SRC -o $OUT
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_handled;
static char ballast[8 << 20]; /* so that a scan takes a while */

static void on_signal(int signal)
{
    is_handled = signal;
}

static bool parent_shows(const char *line)
{
    char path[64], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/status", getppid());
    int file = open(path, O_RDONLY);
    bool shows = read(file, status, sizeof status - 1) > 0 && strstr(status, line);
    close(file);
    return shows;
}

static void watch(void)
{
    enum {
        SIGHTINGS = 3 /* by which the stop's first steps are over */
    };
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (!parent_shows("State:\tS"))
        usleep(1000);
    dprintf(STDOUT_FILENO, "%d\n", getppid());
    for (int seen = 0; seen < SIGHTINGS; seen = parent_shows("TracerPid:\t0") ? 0 : seen + 1)
        usleep(1000);
    kill(getppid(), SIGUSR1);
    close(creat("sent", 0600));
    pause();
}

/* Each but the sleep also ends with the input. */
static long wait_in(const char *call)
{
    struct epoll_event event = {EPOLLIN};
    int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    if (strcmp(call, "epoll_wait") == 0)
        return epoll_wait(poller, &event, 1, -1);
    if (strcmp(call, "poll") == 0)
        return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1);
    if (strcmp(call, "nanosleep") == 0)
        return nanosleep(&(struct timespec){60}, NULL);
    return read(STDIN_FILENO, &event, 1);
}

int main(int argc, char **argv)
{
    bool restarts = strcmp(argv[1], "restarting-read") == 0;
    struct sigaction action = {.sa_handler = on_signal};
    action.sa_flags = strcmp(argv[1], "read") == 0 ? 0 : SA_RESTART;
    sigaction(SIGUSR1, &action, NULL);
    if (fork() == 0)
        watch();
    explicit_bzero(ballast, sizeof ballast);
    bool has_failed = wait_in(argv[1]) < 0 && errno == EINTR;
    bool is_well = is_handled && has_failed != restarts;
    while (getchar() != EOF)
        continue;
    puts(is_well ? "well" : "disturbed");
}
