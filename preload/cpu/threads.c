/* Finds the threads to sample: as they start, at their first hook, or in the list of a process that
 * is attached to. */
#include "preload/cpu/switch.h"

#include "preload/stream/emit.h"
#include "preload/system/tasks.h"
#include "preload/wire/system.h"

/* A thunk for each routine leaves the thread's argument where glibc keeps it, and no frame of ours
 * on its stack. So a scan finds what it would without. */
static HT_LARGE void *_Atomic routines[HT_ROUTINE_THUNKS];

void *ht_cpu_wrap_routine(void *routine)
{
    for (size_t i = 0; routine && i < HT_ROUTINE_THUNKS; i++) {
        void *known = routines[i];
        if ((!known && atomic_compare_exchange_strong(&routines[i], &known, routine)) ||
            known == routine)
            return ht_switch_routine_thunk(i);
    }
    return routine;
}

void *ht_cpu_begin_routine(size_t index)
{
    if (ht_enter())
        ht_leave();
    return routines[index];
}

/* Its signals are blocked, and one that was left pending would cut short the call that it goes back
 * to. So its timer is started last. */
static HT_THREAD_LOCAL bool is_borrowed;

/* Only a frame of ours tells that a sample is in the allocator. */
static void free_in_frame(void *block)
{
    ht_cpu_before_free(block);
    ht_real.free(block);
    __asm__ volatile("");
}

static void start_own(HtThread *thread)
{
    ht_real.tail_free = free_in_frame;
    HtSampler *sampler = ht_sampler_open(thread, thread->tid);
    if (!sampler)
        return;
    ht_sampler_adopt(sampler);
    ht_signal_stack_renew(thread, sampler);
}

void ht_thread_on_first_ring(HtThread *thread)
{
    bool is_started = ht_own_sampler && ht_own_sampler->image == thread->image;
    if (ht_cpu_is_sampled() && !is_started && !is_borrowed)
        start_own(thread);
}

/* One that libc has not made may have no TLS of its own. */
static bool is_libcs(pid_t tid)
{
    void *list = NULL;
    return HT_SYSTEM(get_robust_list, tid, &list, &(size_t){0}) == 0 && list;
}

/* The thread gets its signal stack from its first sample. */
static void start_other(const HtTask *task, void *data)
{
    pid_t tid = task->tid;
    HtThread *writer = data;
    const HtSampler *known = ht_sampler_find(tid);
    if (tid == writer->tid || (known && known->image == writer->image))
        return;
    HtSampler *sampler = ht_sampler_open(writer, tid);
    if (sampler && is_libcs(tid))
        ht_sampler_run(sampler, true);
    else if (sampler)
        ht_sampler_set_reason(writer, sampler, HT_UNSAMPLED_UNSEEN);
}

void ht_cpu_begin_attach(void)
{
    ht_cpu_detach();
    is_borrowed = true;
}

void ht_cpu_end_attach(void)
{
    HtThread *thread = ht_cpu_is_sampled() ? ht_enter() : NULL;
    is_borrowed = false;
    if (!thread)
        return;
    ht_tasks_visit(start_other, thread);
    start_own(thread);
    ht_leave();
}

void ht_cpu_detach(void)
{
    for (HtSampler *sampler = ht_samplers; sampler; sampler = sampler->next)
        ht_sampler_delete_timer(sampler);
    if (ht_samplers)
        ht_cpu_discard_signal();
}

static bool has_ring(pid_t tid)
{
    const HtThread *thread = ht_image.threads;
    while (thread && thread->tid != tid)
        thread = thread->next;
    return thread;
}

static void settle_listed(const HtTask *task, void *data)
{
    pid_t tid = task->tid;
    HtThread *writer = data;
    HtSampler *sampler = ht_sampler_find(tid);
    if (sampler && sampler->image == writer->image) {
        ht_sampler_settle(writer, sampler);
        return;
    }
    /* One that has only just begun, or is just ending, has no sampler either. */
    uint64_t microseconds = ht_thread_clock(tid) / HT_NANOSECONDS;
    if (!is_libcs(tid) || (microseconds > ht_session.reply.cpu_period && !has_ring(tid)))
        HT_EMIT_NUMBERS(writer, HT_CONTROL_UNSAMPLED, HT_UNSAMPLED_UNSEEN, 1, microseconds);
}

void ht_cpu_conclude(void)
{
    HtThread *thread = ht_cpu_is_sampled() && ht_image.image && ht_session_pid() == ht_image.pid
                           ? ht_enter()
                           : NULL;
    if (!thread)
        return;
    if (ht_own_sampler)
        ht_sampler_settle(thread, ht_own_sampler);
    /* An exec may fail, and be followed by another. */
    if (!atomic_exchange(&thread->stream->cpu.is_concluded, true))
        ht_tasks_visit(settle_listed, thread);
    ht_leave();
}
