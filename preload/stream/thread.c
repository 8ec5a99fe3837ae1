#include "preload/stream/thread.h"

#include "preload/stream/modules.h"
#include "preload/stream/samples.h"
#include "preload/stream/scripts.h"
#include "preload/system/context.h"
#include "preload/system/layout.h"
#include "preload/unwind/libunwind.h"
#include "preload/wire/system.h"

#include <signal.h>

enum {
    PROBES = 8, /* for an ended thread, before a new ring is made */
    NAME_SIZE = 16,
    SMALLEST_SIGNAL_FRAME = 1024,
    LARGEST_CALL_CHAIN = 1 << 20,    /* from a hook to one that the allocator calls */
    FIRST_THREADS_STACK = 100 << 20, /* the kernel maps nothing else this close below its top */
};

HT_THREAD_LOCAL HtLocal ht_local;

void ht_thread_forget_stacks(HtThread *thread)
{
    uint32_t unloads = ht_image.unloads;
    thread->has_scripts = ht_scripts_begin(thread);
    thread->unloads = thread->has_scripts ? ~unloads : unloads;
    thread->mixed_depth = 0;
    ht_stack_forget(&thread->stack);
    ht_stack_forget_pages(&thread->stack);
    ht_stack_cache_forget(&thread->cache);
}

static void announce(HtThread *thread, bool is_first_ring)
{
    HtThreadStack own = {0};
    bool is_first = !ht_layout_stack_of(pthread_self(), &own);
    thread->stack.own =
        is_first ? (HtSpan){ht_layout.initial_stack - FIRST_THREADS_STACK, FIRST_THREADS_STACK}
                 : (HtSpan){own.start, own.size};
    ht_thread_forget_stacks(thread);

    char name[NAME_SIZE + 1] = "";
    HT_SYSTEM(prctl, PR_GET_NAME, name);
    bool may_be_given = !is_first && !own.guard_size;
    uint64_t fields[HT_THREAD_FIELDS] = {
        [HT_THREAD_TID] = (uint64_t)thread->tid,
        [HT_THREAD_IS_HANDLER] = !is_first_ring,
        [HT_THREAD_GIVEN_STACK] = may_be_given ? pthread_self() : 0,
        [HT_THREAD_STACK_START] = may_be_given ? 0 : thread->stack.own.start,
        [HT_THREAD_STACK_SIZE] = may_be_given ? 0 : thread->stack.own.size,
    };
    thread->stream->excuses |= ht_session.excuses;
    thread->moving_sample = NULL;
    thread->overflow = NULL;
    ht_emit_time(thread);
    ht_emit_control(thread, HT_CONTROL_THREAD, fields, HT_THREAD_FIELDS, name, strlen(name));
}

/* A thread can free until its very last moment, after every destructor. So nothing is done at its
 * exit, and its ring is taken over once the kernel no longer knows it. */
static HtThread *take_over_ended(pid_t tid)
{
    HtThread *first = ht_image.next_to_probe ?: ht_image.threads, *thread = first;
    for (int i = 0; thread && i < PROBES; i++) {
        HtThread *following = thread->next ?: ht_image.threads;
        ht_image.next_to_probe = following; /* a race only makes two threads probe the same */
        pid_t owner = thread->tid;
        if (ht_samples_leave_room(thread) && HT_SYSTEM(tgkill, ht_image.pid, owner, 0) == -ESRCH &&
            atomic_compare_exchange_strong(&thread->tid, &owner, tid))
            return thread;
        thread = following == first ? NULL : following;
    }
    return NULL;
}

static void announce_module(HtStack *stack, const HtLinkMap *module)
{
    ht_modules_announce((HtThread *)((char *)stack - offsetof(HtThread, stack)), module);
}

static HtThread *create(pid_t tid, uint32_t image)
{
    uint32_t index = atomic_fetch_add(&ht_image.stream->ring_count, 1);
    if (index >= ht_session.reply.ring_limit) {
        ht_session_stop(HT_STOP_TOO_MANY_THREADS);
        return NULL;
    }
    HtRing *ring = ht_ring_map(ht_image.stream, index, ht_session.reply.large_rings);
    HtThread *thread = ring ? ht_map_private(sizeof *thread) : NULL;
    if (!thread) {
        ht_session_stop(ht_system_gate ? HT_STOP_SANDBOX : HT_STOP_NO_MEMORY);
        return NULL;
    }
    thread->image = image;
    thread->stream = ht_image.stream;
    thread->ring = ring;
    thread->ring_size = ht_ring_size(index, ht_session.reply.large_rings);
    thread->pid = ht_image.pid;
    thread->tid = tid;
    thread->cache.limit =
        thread->ring_size > HT_SMALL_RING_SIZE ? HT_STACK_CACHE_WORDS : HT_SMALL_STACK_CACHE_WORDS;
    ht_stack_init(&thread->stack, announce_module);
    thread->next = ht_image.threads;
    while (!atomic_compare_exchange_weak(&ht_image.threads, &thread->next, thread))
        continue;
    return thread;
}

static HtThread *current_thread(void)
{
    uint32_t image = ht_image.image;
    HtThread **place = &ht_local.threads[ht_local.nesting], *thread = *place;
    if (!image || (thread && thread->image == image))
        return image ? thread : NULL;
    if (ht_session_pid() != ht_image.pid)
        return NULL; /* a vfork child: under its tid, the ring would soon seem abandoned */
    /* From an earlier attach. The next one frees its state: a late thread may be reading that. */
    if (thread && thread->pid == ht_image.pid) {
        HT_SYSTEM(munmap, thread->ring, thread->ring_size + HT_RING_OVERHEAD);
        thread->ring = NULL;
    }
    pid_t tid = (pid_t)HT_SYSTEM(gettid);
    if (tid < 0)
        ht_session_stop(HT_STOP_SANDBOX);
    thread = *place = tid < 0 ? NULL : take_over_ended(tid) ?: create(tid, image);
    if (thread)
        announce(thread, !ht_local.nesting);
    if (thread && !ht_local.nesting)
        ht_thread_on_first_ring(thread);
    return thread;
}

HtThread *ht_thread_add_overflow(HtThread *full)
{
    if (full->image != ht_image.image)
        return NULL;
    HtThread *added = take_over_ended(full->tid) ?: create(full->tid, full->image);
    if (added)
        announce(added, false);
    return full->overflow = added;
}

HtThread *ht_thread_in_hook(void)
{
    HtThread *thread = ht_local.threads[ht_local.nesting];
    return ht_local.busy && thread && thread->image == ht_image.image ? thread : NULL;
}

static void join(void)
{
    bool forked = ht_session.reply.image;
    ht_layout.busy_flag = (uintptr_t)&ht_local.busy - (uintptr_t)__builtin_thread_pointer();
    uint32_t fork_number = ht_local.fork_number;
    ht_local.fork_number = 0;
    if (HT_IS_ATTACHING) {
        ht_image.tried_to_join = true;
        return;
    }
    HtThread *thread = ht_session_join(fork_number) ? current_thread() : NULL;
    if (thread && forked)
        ht_libunwind_after_fork();
    else if (thread)
        ht_thread_on_join(thread);
}

/* For a thread that is in hooks that it will never return to. Its next ones record again. */
static void abandon_hooks(void)
{
    ht_libunwind_abandon();
    ht_session_excuse(HT_EXCUSE_OLDER_BLOCKS); /* a free may be recorded, and yet not made */
    for (;; ht_local.nesting--) {
        HtThread *thread = ht_thread_in_hook();
        if (thread)
            announce(thread, !ht_local.nesting); /* the last record may be half made */
        if (!ht_local.nesting)
            break;
    }
    ht_local.jumped = false;
    ht_leave();
}

typedef enum {
    BY_HOOK,    /* by the allocator or the unwinder, which a hook has called */
    BY_HANDLER, /* by a signal handler that has interrupted a hook */
    AFTER_JUMP, /* by the program, after a handler has jumped out of the hook */
} Caller;

static bool has_signal_frame(const uintptr_t *from, const uintptr_t *to)
{
    for (uintptr_t page = (uintptr_t)from; page < (uintptr_t)to; page += HT_PROBED_PAGE) {
        if (ht_can_read(page) == HT_UNREADABLE)
            return true; /* they are two stacks, so a handler has switched to another */
    }
    while (from < to && !ht_context_is_at(from, (uintptr_t)to))
        from++;
    return from < to;
}

/* For a hook that is called while the thread is busy with another. */
static Caller find_caller(const void *frame)
{
    uintptr_t distance = (uintptr_t)ht_local.busy - (uintptr_t)frame;
    bool is_deeper = frame < ht_local.busy;
    if (is_deeper && (distance < SMALLEST_SIGNAL_FRAME || ht_libunwind_is_loading()))
        return ht_local.jumped ? AFTER_JUMP : BY_HOOK;
    stack_t alternate = {0};
    HT_SYSTEM(sigaltstack, NULL, &alternate);
    if (alternate.ss_flags & SS_ONSTACK &&
        (uintptr_t)ht_local.busy - (uintptr_t)alternate.ss_sp >= alternate.ss_size)
        return BY_HANDLER;
    if (!is_deeper)
        return AFTER_JUMP;
    if (distance > LARGEST_CALL_CHAIN || has_signal_frame(frame, ht_local.busy))
        return BY_HANDLER;
    return ht_local.jumped ? AFTER_JUMP : BY_HOOK;
}

/* A further handler may run between any two steps of these two, and leaves all as it found it. */
static bool enter_handler(void)
{
    if (ht_local.nesting == HT_MAX_NESTING) {
        ht_session_stop(HT_STOP_TOO_MANY_HANDLERS);
        return false;
    }
    ht_local.interrupted_frames[ht_local.nesting] = ht_local.busy;
    atomic_signal_fence(memory_order_seq_cst);
    ht_local.nesting++;
    return true;
}

void ht_leave_handler(void)
{
    ht_local.busy = ht_local.interrupted_frames[ht_local.nesting - 1];
    atomic_signal_fence(memory_order_seq_cst);
    ht_local.nesting--;
}

HtThread *ht_enter_slowly(void *frame)
{
    if (ht_image.tried_to_join && !ht_image.image)
        return NULL;
    ht_session_ensure();
    if (ht_local.busy) {
        Caller caller = find_caller(frame);
        if (caller == AFTER_JUMP)
            abandon_hooks();
        else if (caller == BY_HOOK || !ht_image.image || !enter_handler())
            return NULL;
    }
    ht_local.busy = frame;
    atomic_signal_fence(memory_order_seq_cst);
    if (!ht_image.tried_to_join)
        join();
    HtThread *thread = current_thread();
    if (!thread)
        ht_leave();
    return thread;
}

HtThread *ht_enter_at_signal(void *frame, bool spares_ring)
{
    if (!ht_image.image || ht_local.nesting == HT_MAX_NESTING)
        return NULL;
    if (ht_local.busy || spares_ring)
        enter_handler();
    ht_local.busy = frame;
    HtThread *thread = current_thread();
    if (!thread)
        ht_leave();
    return thread;
}

/* A signal handler has forked, and the child may return into the hook that was interrupted. The
 * parent's ring is not mapped here, so that hook gets blank memory to finish in. */
static void give_blank_ring(const HtThread *thread)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    HT_SYSTEM(mmap, thread->stream, HT_PAGE, PROT_READ | PROT_WRITE, flags, -1);
    HT_SYSTEM(mmap, thread->ring, thread->ring_size + HT_RING_OVERHEAD, PROT_READ | PROT_WRITE,
              flags, -1);
}

void ht_thread_join_after_fork(void)
{
    if (ht_local.busy && !ht_image.tried_to_join) {
        for (size_t level = 0; level <= ht_local.nesting && ht_local.threads[level]; level++)
            give_blank_ring(ht_local.threads[level]);
        ht_local.nesting = 0;
        ht_leave();
    }
    if (ht_enter())
        ht_leave();
}
