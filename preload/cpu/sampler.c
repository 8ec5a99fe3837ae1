#include "preload/cpu/sampler.h"

#include "preload/stream/emit.h"
#include "preload/system/seccomp.h"
#include "preload/wire/system.h"

#include <limits.h>
#include <sys/auxv.h>

enum {
    SECOND = 1000 * 1000 * 1000,
    /* Nanoseconds. It lets a thread finish what it was doing when its timer was started: an attach,
     * or making a coroutine out of a signal stack. */
    LEAST_DELAY = 1000 * 1000,
    LONGEST_TICKS = 50 * 1000 * 1000, /* a few of the slowest kernel's */
    PROBES = 8,                       /* for an ended thread, before a new sampler is made */
    KEYS_WITHOUT_MALLOC = 32,
};

HtSampler *_Atomic ht_samplers;
HT_THREAD_LOCAL HtSampler *ht_own_sampler;

/* Its destructor tells of a thread's end. Plus 1; 0 for none. */
static _Atomic pthread_key_t end_key;

static clockid_t clock_of(pid_t tid)
{
    enum {
        OF_THREAD = 4,
        EXACT = 2,
    };
    return (clockid_t)(~(unsigned)tid << 3 | OF_THREAD | EXACT);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    HT_SYSTEM(clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t ht_thread_clock(pid_t tid)
{
    return read_clock(clock_of(tid));
}

static uint64_t period(void)
{
    return (uint64_t)ht_session.reply.cpu_period * HT_NANOSECONDS;
}

static struct timespec to_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

void ht_sampler_run(const HtSampler *sampler, bool running)
{
    struct itimerspec times = {to_timespec(period()), to_timespec(running ? LEAST_DELAY : 0)};
    int timer = sampler->timer;
    if (timer)
        HT_SYSTEM(timer_settime, timer - 1, 0, &times);
}

/* No timer outlives the filters that allow this call, and a forked child has inherited none. */
void ht_sampler_delete_timer(HtSampler *sampler)
{
    int timer = atomic_exchange(&sampler->timer, 0);
    ht_sampler_set_program_stack(sampler, NULL);
    if (timer && sampler->pid == ht_image.pid)
        ht_system_call_directly(SYS_timer_delete, timer - 1, 0, 0, 0, 0, 0);
}

static bool is_allowed(void)
{
    return ht_seccomp_allows(SYS_rt_sigreturn) && ht_seccomp_allows(SYS_timer_delete) &&
           ht_seccomp_allows(SYS_timer_settime) && ht_seccomp_allows(SYS_sigaltstack) &&
           ht_seccomp_allows(SYS_rt_sigprocmask) && ht_thread_clock(ht_image.pid);
}

static bool create_timer(HtSampler *sampler)
{
    struct sigevent event = {.sigev_value.sival_ptr = sampler,
                             .sigev_signo = HT_SAMPLE_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = sampler->tid};
    int timer = 0;
    if (!ht_cpu_take_signal() ||
        HT_SYSTEM(timer_create, clock_of(sampler->tid), &event, &timer) < 0)
        return false;
    sampler->timer = timer + 1;
    return true;
}

/* A guard, the signal stack, the handler's stack, the sampler. */
static HtSampler *map_sampler(pid_t tid)
{
    size_t page = getauxval(AT_PAGESZ);
    char *start = ht_map_private(2 * page + HT_SIGNAL_STACK + HT_WORK_STACK + sizeof(HtSampler));
    if (!start)
        return NULL;
    char *guard = start + (-(uintptr_t)start & (page - 1));
    HT_SYSTEM(mprotect, guard, page, PROT_NONE);
    HtSampler *sampler = (HtSampler *)(guard + page + HT_SIGNAL_STACK + HT_WORK_STACK);
    sampler->signal_stack = guard + page;
    sampler->tid = tid;
    sampler->pid = ht_image.pid;
    sampler->next = ht_samplers;
    while (!atomic_compare_exchange_weak(&ht_samplers, &sampler->next, sampler))
        continue;
    return sampler;
}

HtSampler *ht_sampler_find(pid_t tid)
{
    HtSampler *sampler = ht_samplers;
    while (sampler && (sampler->tid != tid || sampler->pid != ht_image.pid))
        sampler = sampler->next;
    return sampler;
}

/* Most threads free theirs as they end, but not one that begins to be sampled in its last moment,
 * nor one that a fork has left behind. */
static HtSampler *take_unused(pid_t tid)
{
    unsigned probes = 0;
    for (HtSampler *sampler = ht_samplers; sampler; sampler = sampler->next) {
        pid_t owner = sampler->tid;
        if ((!owner ||
             (probes++ < PROBES && HT_SYSTEM(tgkill, ht_image.pid, owner, 0) == -ESRCH)) &&
            atomic_compare_exchange_strong(&sampler->tid, &owner, tid)) {
            sampler->freed_stack = 0;
            return sampler;
        }
    }
    return NULL;
}

static void report(HtThread *writer, HtUnsampledReason reason, bool is_new, uint64_t nanoseconds)
{
    HT_EMIT_NUMBERS(writer, HT_CONTROL_UNSAMPLED, reason, is_new, nanoseconds / HT_NANOSECONDS);
}

HtSampler *ht_sampler_open(HtThread *writer, pid_t tid)
{
    /* After a fork, the thread keeps the one whose signal stack it has. */
    HtSampler *sampler = tid == writer->tid && ht_own_sampler
                             ? ht_own_sampler
                             : ht_sampler_find(tid) ?: take_unused(tid) ?: map_sampler(tid);
    if (!sampler) {
        report(writer, HT_UNSAMPLED_NO_TIMER, true, 0);
        return NULL;
    }
    ht_sampler_delete_timer(sampler);
    sampler->tid = tid;
    sampler->pid = ht_image.pid;
    sampler->image = writer->image;
    if (!writer->stream->cpu.counted)
        atomic_compare_exchange_strong(&writer->stream->cpu.counted, &(uint64_t){0},
                                       read_clock(CLOCK_PROCESS_CPUTIME_ID));
    sampler->counted = ht_thread_clock(tid);
    sampler->has_sample = sampler->is_reported = false;
    sampler->reason = HT_SAMPLED;
    sampler->dropped = 0;
    sampler->destructor_calls = 0;
    if ((ht_system_gate && !is_allowed()) || !create_timer(sampler))
        ht_sampler_set_reason(writer, sampler,
                              ht_system_gate ? HT_UNSAMPLED_SECCOMP : HT_UNSAMPLED_NO_TIMER);
    return sampler;
}

void ht_sampler_report_dropped(HtThread *writer, HtSampler *sampler)
{
    if (!sampler->dropped)
        return;
    report(writer, HT_UNSAMPLED_DROPPED, !sampler->is_reported,
           atomic_exchange(&sampler->dropped, 0));
    sampler->is_reported = true;
}

uint64_t ht_sampler_count_to(HtThread *writer, HtSampler *sampler, uint64_t now)
{
    uint64_t counted = sampler->counted;
    if (now <= counted || !atomic_compare_exchange_strong(&sampler->counted, &counted, now))
        return 0;
    writer->stream->cpu.counted += now - counted;
    return now - counted;
}

/* Why the time since the thread's last sample is in none; HT_SAMPLED if it goes to that sample. */
static HtUnsampledReason explain(const HtSampler *sampler, uint64_t rest)
{
    if (sampler->reason)
        return sampler->reason;
    if (sampler->freed_stack)
        return HT_UNSAMPLED_SIGNAL_STACK;
    if (rest > period() + LONGEST_TICKS)
        return HT_UNSAMPLED_NO_SIGNAL;
    return sampler->has_sample ? HT_SAMPLED : HT_UNSAMPLED_BRIEF;
}

void ht_sampler_settle(HtThread *writer, HtSampler *sampler)
{
    ht_sampler_report_dropped(writer, sampler);
    if (sampler->image != writer->image)
        return;
    uint64_t rest = ht_sampler_count_to(writer, sampler, ht_thread_clock(sampler->tid));
    if (!rest || ht_session.paused)
        return;
    HtUnsampledReason reason = explain(sampler, rest);
    if (reason) {
        report(writer, reason, !sampler->is_reported, rest);
        sampler->is_reported = true;
    } else if (sampler == ht_own_sampler) {
        ht_emit_time(writer);
        HT_EMIT_NUMBERS(writer, HT_CONTROL_CPU, HT_AS_BEFORE, rest / HT_NANOSECONDS);
    }
}

void ht_sampler_set_reason(HtThread *writer, HtSampler *sampler, HtUnsampledReason reason)
{
    if (reason == sampler->reason)
        return;
    if (sampler->reason)
        ht_sampler_settle(writer, sampler);
    sampler->reason = reason;
    ht_sampler_run(sampler, !reason);
    if (reason && !sampler->is_reported) {
        report(writer, reason, true, 0);
        sampler->is_reported = true;
    }
}

/* It asks to be called again, so that the program's own destructors are sampled too. */
static void on_thread_end(__attribute__((unused)) void *value)
{
    HtSampler *sampler = ht_own_sampler;
    if (!sampler)
        return;
    if (++sampler->destructor_calls < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(end_key - 1, sampler);
        return;
    }
    ht_sampler_delete_timer(sampler);
    ht_cpu_discard_signal();
    HtThread *thread = ht_enter();
    if (thread) {
        ht_sampler_settle(thread, sampler);
        ht_leave();
    }
    stack_t stack = {0};
    if (HT_SYSTEM(sigaltstack, NULL, &stack) < 0 ||
        (stack.ss_sp == sampler->signal_stack &&
         HT_SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0))
        return;
    ht_own_sampler = NULL;
    sampler->image = 0;
    sampler->tid = 0;
}

void ht_sampler_adopt(HtSampler *sampler)
{
    /* Neither call takes a lock or allocates, so the handler may make them. */
    static _Atomic bool has_tried;
    pthread_key_t key;
    if (!has_tried && !atomic_exchange(&has_tried, true) &&
        pthread_key_create(&key, on_thread_end) == 0 && key < KEYS_WITHOUT_MALLOC)
        end_key = key + 1;
    if (ht_own_sampler != sampler && end_key)
        pthread_setspecific(end_key - 1, sampler);
    ht_own_sampler = sampler;
}

void ht_cpu_heed_filter(void)
{
    if (!ht_samplers || is_allowed())
        return;
    HtThread *thread = ht_enter();
    for (HtSampler *sampler = ht_samplers; sampler; sampler = sampler->next) {
        bool was_sampled = sampler->timer && thread && sampler->image == thread->image;
        ht_sampler_delete_timer(sampler);
        if (was_sampled)
            ht_sampler_set_reason(thread, sampler, HT_UNSAMPLED_SECCOMP);
    }
    if (thread)
        ht_leave();
}
