// running [signals]: threads that keep entering and leaving calls that a stop would
// disturb. Prints its pid, and "well" at the end of its input if none has noticed anything. With
// "signals", a handler cuts the calls short all the time, and only the bytes must be right.
// build: $CC -O2 -g -D_GNU_SOURCE -pthread $SRC -o $OUT
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PERIOD = 251,
    BYTES = PERIOD * 1024, /* more than a pipe holds */
};

static int ends[2];
static bool has_signals;
static _Atomic bool is_ending;
static char sent[BYTES], other[BYTES];

/* It leaves the number of the standard output where a call's first argument would be. */
static int on_alarm(void)
{
    return STDOUT_FILENO;
}

static void *write_much(void *well)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    for (ssize_t at = 0, moved; !is_ending; at = (at + (moved > 0 ? moved : 0)) % PERIOD) {
        moved = write(ends[1], sent + at, BYTES - PERIOD);
        if (moved != BYTES - PERIOD && !has_signals)
            return warnx("a write has returned %zd", moved), NULL;
    }
    return well;
}

static void *poll_briefly(void *well)
{
    int poller = epoll_create1(0);
    while (!is_ending) {
        if (epoll_pwait2(poller, &(struct epoll_event){0}, 1, &(struct timespec){0, 1000}, NULL))
            return warn("epoll_pwait2"), NULL;
    }
    return well;
}

static bool receives_all(void)
{
    close(ends[1]);
    for (ssize_t at = 0, moved; (moved = read(ends[0], other, BYTES - PERIOD)) > 0;
         at = (at + moved) % PERIOD) {
        if (memcmp(other, sent + at, (size_t)moved) != 0)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    has_signals = argc > 1;
    for (int i = 0; i < BYTES; i++)
        sent[i] = (char)(i % PERIOD);
    if (pipe(ends) || fcntl(ends[0], F_SETPIPE_SZ, 1 << 16) < 0)
        return 1;
    if (fork() == 0)
        _exit(!receives_all());
    struct sigaction action = {.sa_handler = (void *)on_alarm};
    sigaddset(&action.sa_mask, SIGALRM);
    sigaction(SIGALRM, &action, NULL);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (has_signals)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);

    void *(*routines[])(void *) = {write_much, poll_briefly};
    pthread_t threads[2];
    int count = has_signals ? 1 : 2, status;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, routines[i], sent);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (getchar() != EOF)
        continue;

    is_ending = true;
    bool is_well = true;
    for (int i = 0; i < count; i++) {
        void *result;
        is_well &= pthread_join(threads[i], &result) == 0 && result;
    }
    close(ends[1]);
    puts(is_well && wait(&status) > 0 && status == 0 ? "well" : "disturbed");
}
