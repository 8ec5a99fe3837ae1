#include "preload/stream/emit.h"

#include "preload/stream/scripts.h"
#include "preload/stream/timeout.h"
#include "preload/unwind/unwind.h"

#include <sys/single_threaded.h>

enum {
    BYTES_PER_TIME = 8192, /* some 500 records */
    LARGE_ALLOCATION = 256 << 10,
    CHECKS_PER_RING = 4,
    PREFETCH_WORDS = 48,
    WORD = sizeof(uint64_t),
    FRAMES_PER_COPY = 8,
};

/* Returns the bytes that the recorder has not read, once they are at most `most` or the time is
 * over. */
static uint32_t wait_for_recorder(HtThread *thread, uint32_t most, HtTimeout timeout)
{
    HtRing *ring = thread->ring;
    while (thread->image == ht_image.image) {
        uint32_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        uint32_t unread = thread->head - tail;
        if (unread <= most)
            return unread;
        if (unread > thread->ring_size) {
            ht_session_stop(HT_STOP_OVERWRITTEN);
            break;
        }
        if (ht_timeout_is_over(&timeout))
            return unread;
        atomic_store(&ring->waiting, 1);
        ht_ring_doorbell(ht_session.run);
        ht_session_wait(&ring->tail, tail);
    }
    /* Recording has stopped, and the hook only has to finish. Its records overwrite unread ones,
     * which a recorder that still reads takes for garbage: the stream is incomplete either way. */
    return 0;
}

/* Runs a few times a lap, which spares the other records any check of the recorder's progress. */
static void make_room(HtThread *thread)
{
    uint32_t stretch = thread->ring_size / CHECKS_PER_RING;
    uint32_t needed = stretch + BYTES_PER_TIME + 2 * HT_RECORD_MAX;
    if (ht_session.sample_filter && ht_emit_unread(thread) > thread->ring_size - needed)
        ht_session_stop(HT_STOP_RECORDER_BEHIND);
    if (wait_for_recorder(thread, thread->ring_size - needed, (HtTimeout){HT_ANSWER_TIMEOUT}) >=
        stretch)
        ht_ring_doorbell(ht_session.run);
    thread->next_check = thread->head + stretch;
}

static inline uint64_t take_number(HtStreamHeader *stream)
{
#if defined(__x86_64__)
    /* A lone thread needs no lock, but a signal handler must not come between load and store. */
    if (__libc_single_threaded) {
        uint64_t number = 1;
        __asm__ volatile("xadd %0, %1" : "+r"(number), "+m"(stream->sequence) : : "memory");
        return number + 1;
    }
#endif
    return atomic_fetch_add_explicit(&stream->sequence, 1, memory_order_acq_rel) + 1;
}

static inline uint64_t *next_record(const HtThread *thread)
{
    return ht_ring_at(thread->ring, thread->ring_size, thread->head);
}

static inline void publish(HtThread *thread, size_t words)
{
    thread->head += (uint32_t)words * WORD;
    atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
}

static inline uint32_t current_tick(void)
{
    return atomic_load_explicit(&ht_session.run->tick, memory_order_relaxed);
}

void ht_emit_time(HtThread *thread)
{
    if ((int32_t)(thread->head - thread->next_check) >= 0)
        make_room(thread);
    thread->tick = current_tick();
    thread->next_time = thread->head + BYTES_PER_TIME;
    uint64_t *out = next_record(thread);
    out[0] = ht_first_word(HT_RECORD_TIME, 0, thread->upper_bits >> HT_SUBJECT_BITS);
    out[2] = ht_clock();
    out[1] = thread->sequence = take_number(thread->stream);
    publish(thread, 3);
}

static inline bool is_time_due(const HtThread *thread)
{
    return current_tick() != thread->tick || (int32_t)(thread->head - thread->next_time) >= 0;
}

/* Writes a record's first word. Returns NULL if that cannot hold it until a time record has been
 * sent; the number is then left out, which the recorder does not mind. */
static inline uint64_t *try_record(HtThread *thread, HtRecordKind kind, uint64_t subject)
{
    uint64_t number = take_number(thread->stream), step = number - thread->sequence;
    if (HT_UNLIKELY(step >> HT_STEP_BITS | subject >> HT_SUBJECT_BITS))
        return NULL;
    thread->sequence = number;
    uint64_t *out = next_record(thread);
    __builtin_prefetch(out + PREFETCH_WORDS, 1); /* the recorder's core has had those lines last */
    out[0] = ht_first_word(kind, step, subject);
    return out;
}

static __attribute__((noinline)) uint64_t *begin_after_time(HtThread *thread, HtRecordKind kind,
                                                            uint64_t subject)
{
    thread->upper_bits = subject >> HT_SUBJECT_BITS << HT_SUBJECT_BITS;
    uint64_t *out;
    do
        ht_emit_time(thread);
    while (!(out = try_record(thread, kind, subject ^ thread->upper_bits)));
    return out;
}

static inline uint64_t *begin_record(HtThread *thread, HtRecordKind kind, uint64_t subject)
{
    uint64_t *out =
        is_time_due(thread) ? NULL : try_record(thread, kind, subject ^ thread->upper_bits);
    return HT_LIKELY(out) ? out : begin_after_time(thread, kind, subject);
}

/* Returns the number of words. The copy runs on past them, which spares most stacks a loop. */
static inline size_t put_change(uint64_t *out, const uintptr_t *stack, HtChange change)
{
    *out++ = change.word;
    const uintptr_t *frames = &stack[change.keep];
    size_t done = 0;
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < FRAMES_PER_COPY; i++)
            out[done + i] = frames[done + i];
    } while ((done += FRAMES_PER_COPY) < change.pushed);
    return 1 + change.pushed;
}

/* A sample may not wait, so one whose stack would take much of the ring is dropped. */
static __attribute__((noinline)) bool drops_deep_sample(HtThread *thread, uint32_t frames)
{
    if (!ht_session.sample_filter ||
        ht_emit_unread(thread) + frames * WORD <= thread->ring_size / 2)
        return false;
    thread->stream->dropped_samples++;
    ht_thread_forget_stacks(thread);
    return true;
}

static inline void emit_with_stack(HtThread *thread, const void *block, uint64_t block_word,
                                   HtChange change, const uintptr_t *stack, uint32_t depth)
{
    if (HT_UNLIKELY(depth - change.keep > HT_RECORD_MAX_FRAMES) &&
        drops_deep_sample(thread, depth - change.keep))
        return;
    for (; HT_UNLIKELY(depth - change.keep > HT_RECORD_MAX_FRAMES);
         change.keep += HT_RECORD_MAX_FRAMES) {
        change.pushed = HT_RECORD_MAX_FRAMES;
        publish(thread,
                1 + put_change(begin_record(thread, HT_RECORD_FRAMES, 0) + 1, stack, change));
    }
    change.pushed = (uint16_t)(depth - change.keep);
    uint64_t *out = begin_record(thread, HT_RECORD_ALLOCATE, (uintptr_t)block);
    out[1] = block_word;
    publish(thread, 2 + put_change(out + 2, stack, change));
}

static void verify(HtThread *thread, void *const *frame)
{
    HtVerified outcome = ht_unwind_verify(&thread->stack, frame);
    thread->stream->stacks_verified += outcome != HT_NOT_VERIFIED;
    thread->stream->stacks_differing += outcome == HT_VERIFIED_DIFFERENT;
}

/* `number` is the stack's, if the stack cache has found it. The recorder then checks that. */
static __attribute__((noinline)) void emit_unwound(HtThread *thread, HtEntry entry,
                                                   const void *block, size_t size,
                                                   void *const *frame, uint32_t number)
{
    HtChange change = {.keep = (uint16_t)ht_unwind(&thread->stack, frame),
                       .entry = (uint16_t)entry,
                       .has_number = number > 0};
    number = number ?: ht_stack_cache_add(&thread->cache, &thread->stack, frame);
    if (HT_UNLIKELY(ht_option(HT_OPTION_VERIFY)))
        verify(thread, frame);
    emit_with_stack(thread, block, ht_block_word(size, number), change, thread->stack.frames,
                    thread->stack.depth);
}

static inline void emit_repeat(HtThread *thread, const void *block, size_t size, uint32_t number)
{
    begin_record(thread, HT_RECORD_REPEAT, (uintptr_t)block)[1] = ht_block_word(size, number);
    publish(thread, 2);
}

static inline void emit_native(HtThread *thread, HtEntry entry, const void *block, size_t size,
                               void *const *frame)
{
    uint32_t number = ht_stack_cache_find(&thread->cache, frame, entry);
    if (number && HT_LIKELY(!ht_option(HT_OPTION_VERIFY)))
        emit_repeat(thread, block, size, number);
    else
        emit_unwound(thread, entry, block, size, frame, number);
}

/* For a thread that has scripts, or whose stacks are out of date. */
static __attribute__((noinline)) void
emit_otherwise(HtThread *thread, HtEntry entry, const void *block, size_t size, void *const *frame)
{
    if (HT_UNLIKELY(!thread->has_scripts || ~thread->unloads != ht_image.unloads))
        ht_thread_forget_stacks(thread);
    if (HT_UNLIKELY(!thread->has_scripts)) {
        emit_native(thread, entry, block, size, frame);
        return;
    }
    HtMixedStack stack;
    uint32_t number = ht_scripts_take_stack(thread, entry, frame, &stack);
    if (HT_LIKELY(number)) {
        emit_repeat(thread, block, size, number);
        return;
    }
    if (HT_UNLIKELY(ht_option(HT_OPTION_VERIFY)))
        verify(thread, frame);
    HtChange change = {
        .keep = (uint16_t)stack.keep, .entry = (uint16_t)entry, .has_number = stack.has_number};
    emit_with_stack(thread, block, ht_block_word(size, stack.number), change, stack.frames,
                    stack.depth);
}

void ht_emit_allocation(HtThread *thread, HtEntry entry, const void *block, size_t size,
                        void *const *frame)
{
    if (HT_UNLIKELY(size >= LARGE_ALLOCATION))
        atomic_fetch_add_explicit(&ht_session.run->tick, 1, memory_order_relaxed);
    uint32_t unloads = atomic_load_explicit(&ht_image.unloads, memory_order_relaxed);
    if (HT_UNLIKELY(thread->unloads != unloads))
        emit_otherwise(thread, entry, block, size, frame);
    else
        emit_native(thread, entry, block, size, frame);
}

void ht_emit_paused_allocation(HtThread *thread, const void *block, size_t size)
{
    /* The last stack stays as it is, for the next to be compared with. */
    uint32_t depth = thread->has_scripts ? thread->mixed_depth : thread->stack.depth;
    uint64_t *out = begin_record(thread, HT_RECORD_ALLOCATE, (uintptr_t)block);
    out[1] = ht_block_word(size, 0);
    out[2] = (HtChange){.keep = (uint16_t)depth, .entry = HT_ENTRY_while_paused}.word;
    publish(thread, 3);
}

/* On its own, so that the usual release saves no register. */
static __attribute__((noinline)) void release_after_time(HtThread *thread, HtRecordKind kind,
                                                         const void *block, uint64_t release)
{
    begin_after_time(thread, kind, (uintptr_t)block)[1] = release;
    publish(thread, 2);
}

void ht_emit_release(HtThread *thread, HtRecordKind kind, const void *block, uint64_t release)
{
    uint64_t *out = is_time_due(thread)
                        ? NULL
                        : try_record(thread, kind, (uintptr_t)block ^ thread->upper_bits);
    if (HT_UNLIKELY(!out)) {
        release_after_time(thread, kind, block, release);
        return;
    }
    out[1] = release;
    publish(thread, 2);
}

void ht_emit_control(HtThread *thread, HtControl control, const uint64_t *numbers, size_t count,
                     const void *text, size_t length)
{
    uint64_t *out = begin_record(thread, HT_RECORD_CONTROL, control);
    out[1] = (HtControlCounts){{(uint32_t)count, (uint32_t)length}}.word;
    for (size_t i = 0; i < count; i++)
        out[2 + i] = numbers[i];
    memcpy(&out[2 + count], text, length);
    publish(thread, 2 + count + (length + WORD - 1) / WORD);
}

void ht_emit_flush(HtThread *thread)
{
    ht_emit_flush_within(thread, HT_ANSWER_TIMEOUT);
}

bool ht_emit_flush_within(HtThread *thread, uint64_t microseconds)
{
    return wait_for_recorder(thread, 0, (HtTimeout){microseconds}) == 0;
}
