#include "preload/stream/scan.h"

#include "preload/stream/emit.h"
#include "preload/system/context.h"
#include "preload/system/tasks.h"
#include "preload/unwind/stack.h"
#include "preload/wire/system.h"

#include <signal.h>
#include <string.h>
#include <sys/single_threaded.h>

enum {
    SIGNAL_MASK_SIZE = 8,
    SIGNAL_ROOM = 8192,
};

int ht_signal_stack_flag(void)
{
    return ht_session.has_signal_stack ? 0 : SA_ONSTACK;
}

static HtWaitingThread describe_self(const ucontext_t *context)
{
    HtWaitingThread self = {.tid = HT_SYSTEM(gettid),
                            .thread_pointer = (uintptr_t)__builtin_thread_pointer()};
    if (context)
        ht_context_describe(context, &self);
    return self;
}

static void on_stop_signal(__attribute__((unused)) int signal, siginfo_t *details, void *context)
{
    if (details->si_code == SI_TIMER)
        return; /* a CPU sample */
    if (!ht_image.stream)
        return; /* a child that was forked in the last moment */
    uint64_t pending = 0;
    HT_SYSTEM(rt_sigpending, &pending, SIGNAL_MASK_SIZE);
    ht_image.arrived_signals |= pending & ~*(uint64_t *)&((ucontext_t *)context)->uc_sigmask;
    HtWaitingThread self = describe_self(context);
    _Atomic uint64_t *first = &ht_image.stream->scan.others;
    for (self.next = *first; !atomic_compare_exchange_weak(first, &self.next, (uintptr_t)&self);)
        continue;
    for (_Atomic uint32_t never = 0;;)
        ht_futex_wait(&never, 0, UINT32_MAX);
}

/* glibc's sigaction refuses this signal. */
static bool take_stop_signal(void)
{
    struct {
        void *handler;
        unsigned long flags;
        void *restorer;
        uint64_t mask;
    } action = {0};
    /* glibc has given it a handler along with the second thread, and so a way to return. */
    HT_SYSTEM(rt_sigaction, HT_STOP_SIGNAL, NULL, &action, SIGNAL_MASK_SIZE);
    action.handler = on_stop_signal;
    action.flags = SA_SIGINFO | ht_signal_stack_flag() | SA_RESTART | HT_RESTORER_FLAG;
    action.mask = UINT64_MAX;
    return HT_SYSTEM(rt_sigaction, HT_STOP_SIGNAL, &action, NULL, SIGNAL_MASK_SIZE) == 0;
}

/* A signal kills a thread that has no room for its frame, as on a tiny coroutine. The kernel tells
 * the stack pointer of a thread that waits: it is the last number but one. */
static bool has_room(const HtTask *task)
{
    char text[HT_TASK_CALL_SIZE] = "";
    long length = ht_task_read_call(task, text);
    uintptr_t last = 0, pointer = 0;
    for (long i = 0; i < length && text[0] != 'r' && text[i] != '\n'; i++) {
        if (text[i] == 'x') {
            pointer = last;
            last = 0;
        } else if (text[i] != ' ' && text[i + 1] != 'x') {
            last = 16 * last + (uintptr_t)(text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10);
        }
    }
    return !pointer || (ht_can_read(pointer - SIGNAL_ROOM) != HT_UNREADABLE &&
                        ht_can_read(pointer - SIGNAL_ROOM / 2) != HT_UNREADABLE);
}

typedef struct {
    pid_t own_tid;
    bool sent;
} Stopping;

static void stop_thread(const HtTask *task, void *data)
{
    Stopping *stopping = data;
    if (task->tid != stopping->own_tid && has_room(task))
        stopping->sent |= HT_SYSTEM(tgkill, ht_image.pid, task->tid, HT_STOP_SIGNAL) == 0;
}

static bool send_stop_signal(pid_t own_tid)
{
    Stopping stopping = {own_tid};
    ht_tasks_visit(stop_thread, &stopping);
    return stopping.sent;
}

/* A function of LeakSanitizer's interface that the program defines, or NULL. */
static void *find_in_program(uint64_t in_executable, const char *name)
{
    if (in_executable)
        return (void *)(_r_debug.r_map->l_addr + in_executable);
    return ht_real_find_initial(name);
}

/* What the program says of its own leaks. It must be asked while its threads can still run. */
typedef struct {
    const char *suppressions;
    bool turned_off;
} LeakSettings;

static LeakSettings ask_program(void)
{
    /* They might allocate, while this very thread holds the allocator's lock. */
    if (ht_local.busy)
        return (LeakSettings){0};
    const HtReply *reply = &ht_session.reply;
    const char *(*suppressions)(void) =
        find_in_program(reply->suppressions_function, "__lsan_default_suppressions");
    int (*is_turned_off)(void) =
        find_in_program(reply->turned_off_function, "__lsan_is_turned_off");
    return (LeakSettings){suppressions && !ht_image.sent_suppressions ? suppressions() : NULL,
                          is_turned_off && is_turned_off()};
}

/* Gives the moment its time. `status` is that of an exit, and otherwise -1. */
static void emit_last_records(const LeakSettings *settings, int status)
{
    HtThread *thread = ht_enter();
    if (!thread)
        return;
    const char *text = settings->suppressions;
    if (text && !atomic_exchange(&ht_image.sent_suppressions, true)) {
        for (size_t left = strnlen(text, HT_SUPPRESSIONS_MAX), piece; left; left -= piece) {
            piece = left < HT_CONTROL_MAX_TEXT ? left : HT_CONTROL_MAX_TEXT;
            ht_emit_control(thread, HT_CONTROL_SUPPRESSIONS, NULL, 0, text, piece);
            text += piece;
        }
    }
    ht_emit_time(thread);
    if (status >= 0)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_EXIT, (uint64_t)status);
    ht_leave();
}

/* A second thread must not end the process in the middle of a scan. While it waits here, it can be
 * stopped like any other. */
static bool take_turn(void)
{
    for (uint32_t taken = 0; !atomic_compare_exchange_strong(&ht_image.requesting, &taken, 1);
         taken = 0) {
        if (!ht_session_wait(&ht_image.requesting, 1))
            return false;
    }
    return true;
}

typedef struct {
    HtScanReason reason;
    int status;
    const ucontext_t *context;
    /* A core file should show the other threads where they were, and not in a handler of ours. So
     * the recorder then tries ptrace first. */
    bool spares_threads;
    bool skips_handlers;
} Occasion;

static bool is_ending(const Occasion *occasion)
{
    return occasion->reason == HT_SCAN_AT_EXIT || occasion->reason == HT_SCAN_AT_SIGNAL;
}

/* Returns whether the recorder has found leaks. */
static bool request_and_wait(const Occasion *occasion, const LeakSettings *settings)
{
    HtScanRequest *request = &ht_image.stream->scan;
    HtWaitingThread self = describe_self(occasion->context);
    if (is_ending(occasion) && !__libc_single_threaded && self.tid > 0) {
        request->takes_stop_signal = take_stop_signal();
        request->sent_stop_signal = request->takes_stop_signal && !occasion->spares_threads &&
                                    send_stop_signal((pid_t)self.tid);
    }
    emit_last_records(settings, occasion->status);
    if (!occasion->context)
        ht_context_describe_here(&self);
    request->turned_off = settings->turned_off;
    request->skips_handlers = occasion->skips_handlers;
    request->found_leaks = false;
    request->requester = (uintptr_t)&self;
    request->reason = occasion->reason;
    ht_ring_doorbell(ht_session.run);
    while (request->reason == occasion->reason &&
           ht_session_wait(&request->reason, occasion->reason))
        continue;
    return request->found_leaks;
}

/* Returns false if there was no scan. A process that is ending keeps its signals blocked. */
static bool scan(const Occasion *occasion, bool *found_leaks)
{
    LeakSettings settings =
        occasion->reason == HT_SCAN_BEFORE_EXIT ? (LeakSettings){0} : ask_program();
    /* A handler that ran now would change the memory under the scan. */
    uint64_t blocked = ~(UINT64_C(1) << (HT_STOP_SIGNAL - 1)), old = 0;
    bool masked = HT_SYSTEM(rt_sigprocmask, SIG_SETMASK, &blocked, &old, SIGNAL_MASK_SIZE) == 0;
    bool has_turn = take_turn();
    bool scans = has_turn && ht_scan_is_due();
    if (scans)
        *found_leaks = request_and_wait(occasion, &settings);
    else
        emit_last_records(&settings, occasion->status);
    if (scans && is_ending(occasion))
        return true;
    if (has_turn) {
        ht_image.scanned_finally |= occasion->reason == HT_SCAN_FINAL_CHECK;
        ht_image.requesting = 0;
        ht_futex_wake(&ht_image.requesting);
    }
    if (masked)
        HT_SYSTEM(rt_sigprocmask, SIG_SETMASK, &old, NULL, SIGNAL_MASK_SIZE);
    return scans;
}

static bool is_recorded(void)
{
    return ht_image.image && ht_session_pid() == ht_image.pid;
}

bool ht_scan_is_due(void)
{
    return ht_option(HT_OPTION_SCAN) && !ht_image.scanned_finally && is_recorded() &&
           !ht_recorder_is_gone();
}

bool ht_scan_at_exit(int status, bool skips_handlers)
{
    return is_recorded() &&
           scan(&(Occasion){HT_SCAN_AT_EXIT, status & 0xff, .skips_handlers = skips_handlers},
                &(bool){0});
}

bool ht_scan_at_signal(const ucontext_t *context, bool dumps_core)
{
    return ht_scan_is_due() &&
           scan(&(Occasion){HT_SCAN_AT_SIGNAL, -1, context, dumps_core}, &(bool){0});
}

void ht_scan_finally(void)
{
    if (ht_scan_is_due())
        scan(&(Occasion){HT_SCAN_FINAL_CHECK, -1}, &(bool){0});
}

bool ht_scan_now(void)
{
    bool found_leaks = false;
    if (ht_scan_is_due())
        scan(&(Occasion){HT_SCAN_CHECK, -1}, &found_leaks);
    return found_leaks;
}

void ht_scan_before_exit(void)
{
    if (ht_option(HT_OPTION_INSPECT) && ht_scan_is_due())
        scan(&(Occasion){HT_SCAN_BEFORE_EXIT, -1}, &(bool){0});
}
