/* The last thing that a process does: it reports its exit, and holds still for the scan.
 *
 * Handlers run in reverse, so ours must be registered before any other, even before one from a
 * constructor that runs ahead of ours. */
#include "preload/hooks/exit.h"

#include "preload/cpu/cpu.h"
#include "preload/hooks/signals.h"
#include "preload/linker/python_arenas.h"
#include "preload/stream/emit.h"
#include "preload/stream/scan.h"
#include "preload/wire/system.h"

static HT_THREAD_LOCAL int quick_exit_status;

/* glibc's list of open streams. */
extern void _IO_list_lock(void), _IO_list_unlock(void);
extern FILE *_IO_iter_begin(void);

static void keep(const void *buffer)
{
    HtThread *thread = ht_enter();
    if (thread) {
        HT_EMIT_NUMBERS(thread, HT_CONTROL_IGNORE, (uintptr_t)buffer);
        ht_leave();
    }
}

/* This takes its buffer from each stream, which held it until the end. One from setvbuf is
 * forgotten. One of libc's is set aside in the stream, which another thread may still close. */
static void flush_streams(void)
{
    enum {
        BUFFER_IS_GIVEN = 1,
        IS_UNBUFFERED = 2
    };
    _IO_list_lock();
    for (const FILE *stream = _IO_iter_begin(); stream; stream = stream->_chain) {
        if ((stream->_flags & (BUFFER_IS_GIVEN | IS_UNBUFFERED)) == BUFFER_IS_GIVEN)
            keep(stream->_IO_buf_base);
    }
    ht_real.fcloseall();
    for (const FILE *stream = _IO_iter_begin(); stream; stream = stream->_chain) {
        if (stream->_freeres_buf)
            keep(stream->_freeres_buf);
    }
    _IO_list_unlock();
}

void ht_exit_without_handlers(int status)
{
    ht_cpu_conclude();
    ht_scan_at_exit(status, true);
    ht_signals_die_if_due();
}

static void scan_and_end(int status)
{
    bool scanned = ht_scan_at_exit(status, false);
    ht_signals_die_if_due();
    if (scanned)
        ht_system_call_directly(SYS_exit_group, status, 0, 0, 0, 0, 0);
}

/* All that exit() has left to do is what fcloseall() does. That may need the other threads, to
 * release a lock or to read a pipe, so it must come before they are stopped. */
static void at_exit(int status, __attribute__((unused)) void *argument)
{
    ht_cpu_conclude();
    if (ht_scan_is_due() && !ht_image.arrived_signals) {
        ht_python_arenas_conclude();
        flush_streams();
        scan_and_end(status);
    } else {
        ht_scan_at_exit(status, false);
        ht_signals_die_if_due();
    }
}

static void at_quick_exit_last(__attribute__((unused)) void *argument)
{
    ht_cpu_conclude();
    scan_and_end(quick_exit_status);
}

void ht_exit_register(void)
{
    static _Atomic bool registered;
    if (HT_LIKELY(registered) || atomic_exchange(&registered, true))
        return;
    ht_session_ensure();
    ht_real.on_exit(at_exit, NULL);
    ht_real.__cxa_at_quick_exit(at_quick_exit_last, NULL);
}

HT_EXPORT int on_exit(void (*handler)(int, void *), void *argument)
{
    ht_exit_register();
    return ht_real.on_exit(handler, argument);
}

HT_EXPORT int __cxa_atexit(void (*handler)(void *), void *argument, void *module)
{
    ht_exit_register();
    return ht_real.__cxa_atexit(handler, argument, module);
}

HT_EXPORT int __cxa_at_quick_exit(void (*handler)(void *), void *module)
{
    ht_exit_register();
    return ht_real.__cxa_at_quick_exit(handler, module);
}

static void before_exit(__attribute__((unused)) int status)
{
    ht_exit_register(); /* a constructor that runs ahead of ours may be the caller */
    ht_scan_before_exit();
}

typedef int Main(int count, char **arguments, char **environment);
static Main *programs_main;

static int run_main(int count, char **arguments, char **environment)
{
    int status = programs_main(count, arguments, environment);
    ht_scan_before_exit();
    return status;
}

/* When main returns, libc calls exit directly. This is a plain jump that leaves no frame. */
HT_EXPORT int __libc_start_main(Main *main, int count, char **arguments, void *first, void *last,
                                void *loaders_last, void *stack_end);
int __libc_start_main(Main *main, int count, char **arguments, void *first, void *last,
                      void *loaders_last, void *stack_end)
{
    ht_session_ensure();
    programs_main = main;
    __typeof__(__libc_start_main) *real = ht_real_find_initial("__libc_start_main");
    return real(ht_option(HT_OPTION_INSPECT) ? run_main : main, count, arguments, first, last,
                loaders_last, stack_end);
}

static void before_quick_exit(int status)
{
    ht_exit_register();
    quick_exit_status = status;
}

/* Each hook is under another name, as the compiler need not save the caller's registers in a
 * function that it knows never to return. */
#define DEFINE_EXIT(name, real, before)                                                            \
    HT_EXPORT void hook_##name(int status) __asm__(#name);                                         \
    void hook_##name(int status)                                                                   \
    {                                                                                              \
        ht_session_ensure();                                                                       \
        before(status);                                                                            \
        ht_real.real(status);                                                                      \
    }
DEFINE_EXIT(exit, exit, before_exit)
DEFINE_EXIT(quick_exit, quick_exit, before_quick_exit)
DEFINE_EXIT(_exit, _exit, ht_exit_without_handlers)
DEFINE_EXIT(_Exit, _exit, ht_exit_without_handlers)
