/* Keeps samples off a signal stack that the program gives back while it is still installed.
 *
 * Only a thread itself can change its signal stack. So if it frees its own, ours takes that place;
 * if another thread does, it is sampled no more until it installs a new one. */
#include "preload/cpu/sampler.h"

#include "preload/system/tasks.h"
#include "preload/wire/system.h"

enum {
    PAUSE = 1000 * 1000, /* nanoseconds, like the next */
    LONGEST_DELIVERY = 1000 * 1000,
    MOST_PAUSES = 200,
};

/* Where each begins, or 0. A free reads these, which lie much closer than the samplers do. */
static HT_LARGE _Atomic uintptr_t starts[HT_RING_LIMIT];
_Atomic uint32_t ht_cpu_program_stacks;
HT_THREAD_LOCAL bool ht_cpu_is_sizing;

bool ht_sampler_set_program_stack(HtSampler *sampler, const void *start)
{
    uint32_t count = ht_cpu_program_stacks;
    while (start && !sampler->program_stack && count < HT_RING_LIMIT) {
        if (atomic_compare_exchange_weak(&ht_cpu_program_stacks, &count, count + 1))
            sampler->program_stack = &starts[count];
    }
    if (sampler->program_stack)
        *sampler->program_stack = (uintptr_t)start;
    return sampler->program_stack || !start;
}

static void replace_own(const HtSampler *sampler, uintptr_t freed)
{
    stack_t stack = {0};
    if (HT_SYSTEM(sigaltstack, NULL, &stack) == 0 && (uintptr_t)stack.ss_sp == freed) {
        stack = (stack_t){.ss_sp = sampler->signal_stack, .ss_size = HT_SIGNAL_STACK};
        HT_SYSTEM(sigaltstack, &stack, NULL);
    }
}

typedef struct {
    pid_t tid;
    bool is_asleep;
} SleepCheck;

static void check_sleep(const HtTask *task, void *data)
{
    SleepCheck *check = data;
    char text[HT_TASK_CALL_SIZE];
    if (task->tid == check->tid && ht_task_read_call(task, text) > 0)
        check->is_asleep = text[0] >= '0' && text[0] <= '9';
}

/* A sample may be on its way to that stack. It is over once the thread is outside the handler, and
 * sleeps, has run on for a while, or has ended. */
static void stop_other(HtSampler *sampler, uintptr_t freed)
{
    sampler->freed_stack = freed;
    ht_sampler_run(sampler, false);
    SleepCheck check = {sampler->tid};
    uint64_t since = ht_thread_clock(check.tid);
    for (unsigned pauses = 0; pauses < MOST_PAUSES; pauses++) {
        ht_tasks_visit(check_sleep, &check);
        uint64_t now = ht_thread_clock(check.tid);
        if (sampler->is_in_handler)
            since = now;
        else if (check.is_asleep || !now || now - since > LONGEST_DELIVERY)
            return;
        HT_SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE});
    }
}

static void leave_stack(_Atomic uintptr_t *place)
{
    HtSampler *sampler = ht_samplers;
    while (sampler && sampler->program_stack != place)
        sampler = sampler->next;
    uintptr_t freed = atomic_exchange(place, 0);
    if (!freed || !sampler || !sampler->timer || sampler->pid != ht_image.pid)
        return;
    if (sampler == ht_own_sampler)
        replace_own(sampler, freed);
    else
        stop_other(sampler, freed);
}

void ht_cpu_leave_stacks_in(const void *start, size_t length)
{
    for (uint32_t i = 0, count = ht_cpu_program_stacks; i < count; i++) {
        if (atomic_load_explicit(&starts[i], memory_order_relaxed) - (uintptr_t)start < length)
            leave_stack(&starts[i]);
    }
}

size_t ht_cpu_usable_size(void *block, __attribute__((unused)) int flags)
{
    return ht_known.sizes_blocks ? ht_suspect_usable_size(block) : 0;
}

void ht_cpu_leave_stacks_in_block(void *block, size_t (*usable_size)(void *block, int flags))
{
    if (!block)
        return;
    /* Inside a hook, the allocator may hold the lock that the question needs. */
    ht_cpu_is_sizing = true;
    size_t size = usable_size && !ht_local.busy ? usable_size(block, 0) : 0;
    ht_cpu_is_sizing = false;
    if (!size || size >= HT_SMALLEST_SIGNAL_STACK)
        ht_cpu_leave_stacks_in(block, size ?: 1);
}
