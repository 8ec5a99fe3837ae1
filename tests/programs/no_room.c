/* no_room WHERE THEN: a thread has no room for a signal's frame, on its `coroutine` or on a signal
 * stack that is `small` or `gone`. THEN is `exit`, by another thread; `term`; or `crash`, into a
 * handler that calls abort. */
#include "sleeping.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static const char *where, *then;
static int *volatile nowhere;
static _Atomic pid_t idler;

static stack_t guarded_stack(size_t size, int access)
{
    char *guard = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + (1 << 16), size, access);
    return (stack_t){.ss_sp = guard + (1 << 16), .ss_size = size};
}

static void call_abort(int unused)
{
    abort();
}

static void go_on(void)
{
    if (strcmp(then, "term") == 0)
        raise(SIGTERM);
    if (strcmp(then, "crash") == 0)
        *nowhere = 1;
    idler = gettid();
    for (;;)
        pause();
}

static void *work(void *unused)
{
    if (strcmp(where, "coroutine") == 0) {
        static ucontext_t context;
        getcontext(&context);
        context.uc_stack = guarded_stack(1024, PROT_READ | PROT_WRITE);
        makecontext(&context, go_on, 0);
        setcontext(&context);
    }
    size_t size = strcmp(then, "crash") ? 2048 : getauxval(AT_MINSIGSTKSZ) + 1024;
    stack_t stack = guarded_stack(size, strcmp(where, "gone") ? PROT_READ | PROT_WRITE : PROT_NONE);
    sigaltstack(&stack, NULL);
    go_on();
    return NULL;
}

int main(int argc, char **argv)
{
    where = argv[1];
    then = argv[2];
    if (strcmp(then, "crash") == 0)
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = call_abort, .sa_flags = SA_ONSTACK},
                  NULL);
    pthread_create(&(pthread_t){0}, NULL, work, NULL);
    await_sleep(&idler);
}
