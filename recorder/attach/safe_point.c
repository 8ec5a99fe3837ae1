#include "recorder/attach/safe_point.h"

#include "profile/base/text.h"
#include "recorder/attach/signal_frames.h"
#include "recorder/heap/ranges.h"
#include "recorder/system/mappings.h"

#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum {
    STACK_NEEDED = 64 << 10
};

bool ht_call_restarts(const HtSystemCall *call)
{
    return call->number >= 0 && call->result <= -HT_FIRST_RESTART &&
           call->result >= -HT_LAST_RESTART;
}

/* A plain futex wait is how a lock is waited for, perhaps with another one held. Conditions,
 * semaphores and joins use another operation, and no allocator blocks in any other call. */
static bool is_blocked_harmlessly(const HtSystemCall *call)
{
    bool waits_for_lock =
        call->number == SYS_futex && (call->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
    return ht_call_restarts(call) && call->result != -HT_RESTART_ALWAYS && !waits_for_lock;
}

/* Only on the thread's own stack is there surely room: not on a coroutine's or a signal's. */
static bool has_room(const HtCandidate *thread, const GArray *mappings)
{
    uint64_t pointer = thread->call->stack_pointer;
    const HtMapping *stack = ht_mapping_at(mappings, pointer);
    return stack && (g_str_equal(stack->path, "[stack]") ||
                     (stack == ht_mapping_at(mappings, ht_registers_thread_pointer(
                                                           thread->tid, thread->registers)) &&
                      pointer - stack->start >= STACK_NEEDED));
}

/* Whether a thread that is there may hold a lock of the allocator or the loader. */
static bool may_hold_lock(const HtSurvey *survey, uint64_t counter)
{
    const HtMapping *code = ht_mapping_at(survey->mappings, counter);
    if (!code || ht_ranges_find(survey->allocator_code, counter))
        return true;
    const char *name = ht_text_base_name(code->path);
    static const char *const unsafe[] = {"libc.so", "ld-linux", "[vdso]", "heaptrack-c-preload",
                                         "libunwind"};
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++) {
        if (strstr(name, unsafe[i]))
            return true;
    }
    return g_str_has_prefix(name, "lib") && strstr(name, "malloc");
}

/* A signal handler may have interrupted malloc. Frames of old handlers lie about on stacks, so at
 * last only one counts whose signal is still blocked. */
static bool has_interrupted_lock_holder(const HtCandidate *thread, const HtSurvey *survey)
{
    uint64_t blocked = UINT64_MAX;
    ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof blocked, &blocked);
    g_autoptr(GArray) frames =
        ht_find_signal_frames(survey->memory, survey->mappings, thread->call->stack_pointer);
    for (size_t i = 0; i < frames->len; i++) {
        const HtSignalFrame *frame = &g_array_index(frames, HtSignalFrame, i);
        bool is_live = blocked != frame->blocked && (blocked & frame->blocked) == frame->blocked;
        if ((is_live || !survey->is_last_choice) &&
            ht_mapping_at(survey->mappings, frame->counter) &&
            may_hold_lock(survey, frame->counter))
            return true;
    }
    return false;
}

static bool holds_no_lock(const HtCandidate *thread, const HtSurvey *survey)
{
    uint64_t counter = ht_registers_by_number(thread->registers).values[HT_REGISTER_PC];
    const HtMapping *code = ht_mapping_at(survey->mappings, counter);
    if (!code)
        return false;
    const char *name = ht_text_base_name(code->path);
    /* Our library may be finishing a call that an earlier stop has cut short. */
    HtSystemCall begun = *thread->call;
    begun.result = 1;
    if (g_str_has_prefix(name, "libc.so") || ht_freeze_is_in_transfer(&begun) ||
        (strstr(name, "heaptrack-c-preload") && ht_freeze_is_in_read(&begun)))
        return is_blocked_harmlessly(thread->call);
    return !may_hold_lock(survey, counter);
}

bool ht_is_at_safe_point(const HtCandidate *thread, const HtSurvey *survey)
{
    return has_room(thread, survey->mappings) &&
           (thread->is_in_transfer || holds_no_lock(thread, survey)) &&
           !has_interrupted_lock_holder(thread, survey);
}

bool ht_call_must_be_spared(const HtSystemCall *call, const GArray *mappings, bool is_last_choice)
{
    const HtMapping *stack = ht_mapping_at(mappings, call->stack_pointer);
    bool can_load =
        stack && (g_str_equal(stack->path, "[stack]") ||
                  (!*stack->path && call->stack_pointer - stack->start >= STACK_NEEDED));
    return ht_freeze_is_in_transfer(call) && !(is_last_choice && can_load);
}
