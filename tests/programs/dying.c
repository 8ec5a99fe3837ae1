/* dying HOW: loses 111 bytes, keeps 222 on the stack of a blocked thread, prints what it sees of
 * its signals, and then meets one in the way that HOW names. */
#include "sleeping.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

static _Atomic pid_t keeper;
static int *volatile nowhere;
static struct sigaction before;

static void *keep(void *unused)
{
    void *volatile kept = malloc(222);
    keeper = gettid();
    for (;;)
        pause();
    return kept;
}

static void *lose(void *unused)
{
    return malloc(111) ? NULL : unused;
}

NOINLINE void crash_here(void)
{
    *nowhere = 1;
}

static void raise_again(int number)
{
    dprintf(1, "handled\n");
    raise(number);
}

static void chain(int number)
{
    sigaction(number, &before, NULL);
    raise_again(number);
}

static void call_old_handler(int number, siginfo_t *details, void *context)
{
    if (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN)
        before.sa_sigaction(number, details, context);
}

/* As a foreign function interface does. */
static void chain_through_libc(void)
{
    __typeof__(sigaction) *libcs = dlsym(dlopen("libc.so.6", RTLD_NOW), "sigaction");
    libcs(SIGTERM, &(struct sigaction){.sa_sigaction = call_old_handler, .sa_flags = SA_SIGINFO},
          &before);
}

NOINLINE void call_nothing(void)
{
    ((void (*)(void))nowhere)();
}

NOINLINE int overflow(int depth)
{
    volatile char room[1000] = {1};
    return depth < 0 ? 0 : overflow(depth + 1) + room[0];
}

static void show_actions(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        dprintf(1, "%c%x ",
                action.sa_handler == SIG_DFL   ? 'd'
                : action.sa_handler == SIG_IGN ? 'i'
                                               : 'h',
                action.sa_flags);
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    dprintf(1, "%d %d\n", signal(SIGUSR2, SIG_DFL) == SIG_DFL, stack.ss_flags);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep, NULL);
    await_sleep(&keeper);
    pthread_create(&thread, NULL, lose, NULL);
    pthread_join(thread, NULL);
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);

    const char *how = argv[1];
    if (!strcmp(how, "ignored"))
        signal(SIGTERM, SIG_IGN);
    if (!strcmp(how, "blocked"))
        pthread_sigmask(SIG_BLOCK, &term, NULL);
    if (!strcmp(how, "once"))
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND},
                  NULL);
    if (!strcmp(how, "chained"))
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = chain}, &before);
    if (!strcmp(how, "through-libc"))
        chain_through_libc();
    show_actions();

    if (!strcmp(how, "fault"))
        crash_here();
    if (!strcmp(how, "null-call"))
        call_nothing();
    if (!strcmp(how, "abort"))
        abort();
    if (!strcmp(how, "overflow"))
        return overflow(0);
    if (!strcmp(how, "real-time"))
        raise(SIGRTMIN + 3);
    raise(SIGTERM);
    dprintf(1, "lived\n");
}
