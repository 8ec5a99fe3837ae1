/* Stands for a user's own extension. The scripts load it with ctypes, so one build serves every
 * version of Python. */
#include <heaptrack-c.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static void *volatile kept;

void take(size_t size)
{
    free(kept = malloc(size));
}

/* Several, as Debian's Python has its heap where a plain number may point into any one of them. */
void lose(size_t size)
{
    for (volatile int i = 0; i < 10; i++)
        kept = malloc(size);
    kept = NULL;
}

void mark(const char *name)
{
    heaptrack_c_mark(name);
}

void call_back(void (*function)(void))
{
    function();
}

static void *start_thread(void *function)
{
    call_back(function);
    return NULL;
}

void call_back_in_thread(void (*function)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, start_thread, function);
    pthread_join(thread, NULL);
}

static _Atomic long rounds;

/* Goes on while the interpreter is finalized. */
void take_for_ever(void)
{
    for (;; rounds++)
        take(100);
}

void wait_for_rounds(void)
{
    for (long until = rounds + 100; rounds < until;)
        usleep(100);
}

void wait_for_rounds_at_exit(void)
{
    atexit(wait_for_rounds);
}

/* Stands for an allocator that a signal handler may call. */
void heaptrack_malloc(void *block, size_t size) __attribute__((weak));
void heaptrack_free(void *block) __attribute__((weak));

static _Atomic long interruptions;

static void interrupt(int signal_number)
{
    static char block[16];
    heaptrack_malloc(block, 7);
    heaptrack_free(block);
    interruptions++;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
}

/* Has a stack taken at arbitrary instructions, on a signal stack of its own. */
void start_interrupting(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_ONSTACK | SA_RESTART},
              NULL);
    raise(SIGALRM);
}

long count_interruptions(void)
{
    return interruptions;
}

void stop_interrupting(void)
{
    signal(SIGALRM, SIG_IGN);
}
