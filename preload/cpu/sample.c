/* Takes a sample. All signals are blocked meanwhile, the scan's too, so it must not wait for room
 * in a ring. A sample that finds none is dropped, and its time counted. */
#include "preload/cpu/switch.h"

#include "preload/runtimes/reader.h"
#include "preload/stream/emit.h"

static bool is_crowded(const HtThread *thread)
{
    return thread && thread->image == ht_image.image &&
           ht_emit_unread(thread) > thread->ring_size / 4;
}

/* Returns false if its stack was too deep for the room in the ring. */
static bool emit_sample(HtThread *thread, void *const *frame, bool in_hook, uint64_t nanoseconds)
{
    /* Between two of an interpreter's instructions, a pointer may lead to memory that the allocator
     * has given back unseen. So every page is probed afresh. */
    if (thread->has_scripts)
        ht_reader_unmappings++;
    ht_emit_time(thread);
    ht_emit_allocation(thread, HT_ENTRY_cpu_sample, NULL, 0, frame);
    if (!thread->stack.depth)
        return false;
    uint32_t skipped;
    HtSamplePlace place = ht_cpu_find_place(&thread->stack, in_hook, &skipped);
    HT_EMIT_NUMBERS(thread, HT_CONTROL_CPU, place,
                    (nanoseconds + HT_NANOSECONDS / 2) / HT_NANOSECONDS, skipped);
    return true;
}

static void take(HtThread *thread, HtSampler *sampler, void *const *frame, bool in_hook,
                 uint64_t now)
{
    uint64_t weight = ht_sampler_count_to(thread, sampler, now);
    if (weight && !ht_session.paused) {
        if (is_crowded(thread) || !emit_sample(thread, frame, in_hook, weight)) {
            sampler->dropped += weight;
        } else {
            sampler->has_sample = true;
            ht_sampler_report_dropped(thread, sampler);
        }
    }
    ht_sampler_count_to(thread, sampler, ht_thread_clock(sampler->tid)); /* our own time */
}

void ht_cpu_on_sample(HtSampler *sampler, void *const *frame, ucontext_t *context)
{
    /* A thread that starts during an attach may get a second timer from that. */
    const HtSampler *own = ht_own_sampler;
    if (sampler->image != ht_image.image || ht_recorder_is_gone() ||
        (own && own != sampler && own->image == sampler->image)) {
        ht_sampler_delete_timer(sampler);
        sampler->image = 0;
        return;
    }
    uint64_t now = ht_thread_clock(sampler->tid);
    sampler->is_in_handler = true;
    ht_sampler_adopt(sampler);
    bool in_hook = ht_local.busy;
    HtThread *thread = ht_image.requesting
                           ? NULL
                           : ht_enter_at_signal((void *)frame, is_crowded(ht_local.threads[0]));
    if (thread) {
        take(thread, sampler, ht_switch_first_signal(frame), in_hook, now);
        /* The kernel installs that stack as the handler returns. */
        ht_signal_stack_review(thread, sampler, &context->uc_stack);
        ht_leave();
    }
    sampler->is_in_handler = false;
}
