#include "preload/emit.h"

#include "preload/unwind/unwind.h"

#include <sys/single_threaded.h>
#include <time.h>

enum {
    RECORDS_PER_TIME = 512,
    LARGE_ALLOCATION = 256 << 10,
    LOOKS_PER_RING = 4,
};

/* Returns the bytes that the recorder has not read, once they are at most `most`. */
static uint32_t wait_for_recorder(HtThread *thread, uint32_t most)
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
        atomic_store(&ring->waiting, 1);
        ht_ring_doorbell(ht_session.run);
        ht_session_wait(&ring->tail, tail);
    }
    /* Recording has stopped, and the hook only has to finish. Its records overwrite unread ones,
     * which a recorder that still reads takes for garbage: the stream is incomplete either way. */
    return 0;
}

/* Runs a few times a lap, which spares the other records any look at the recorder's progress. */
static __attribute__((noinline)) void make_room(HtThread *thread)
{
    uint32_t stretch = thread->ring_size / LOOKS_PER_RING;
    if (wait_for_recorder(thread, thread->ring_size - stretch - HT_RECORD_MAX) >= stretch)
        ht_ring_doorbell(ht_session.run);
    thread->next_look = thread->head + stretch;
}

static inline uint64_t take_number(HtStreamHeader *stream)
{
    if (!__libc_single_threaded)
        return atomic_fetch_add_explicit(&stream->sequence, 1, memory_order_acq_rel) + 1;
    uint64_t number = atomic_load_explicit(&stream->sequence, memory_order_relaxed) + 1;
    atomic_store_explicit(&stream->sequence, number, memory_order_release);
    return number;
}

static inline uint8_t *record_start(const HtThread *thread)
{
    return thread->ring->data + (thread->head & (thread->ring_size - 1));
}

static inline uint8_t *begin_record(HtThread *thread, uint8_t tag)
{
    if (HT_UNLIKELY((int32_t)(thread->head - thread->next_look) >= 0))
        make_room(thread);
    uint8_t *out = record_start(thread);
    uint64_t number = take_number(thread->stream), step = number - thread->sequence;
    thread->sequence = number;
    *out = tag;
    return ht_put_number(out + 1, step);
}

static inline void publish(HtThread *thread, const uint8_t *end)
{
    thread->head += (uint32_t)(end - record_start(thread));
    atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
}

static inline uint64_t coarse_time(void)
{
    struct timespec now;
    ht_real.clock(CLOCK_MONOTONIC_COARSE, &now);
    return ((uint64_t)now.tv_sec << 32) + (uint64_t)now.tv_nsec +
           atomic_load_explicit(&ht_session.run->large_allocations, memory_order_relaxed);
}

__attribute__((noinline)) void ht_emit_time(HtThread *thread)
{
    thread->coarse_time = coarse_time();
    thread->records_until_time = RECORDS_PER_TIME;
    uint8_t *out = begin_record(thread, HT_RECORD_TIME);
    publish(thread, ht_put_number(out, ht_clock()));
}

static inline void keep_time(HtThread *thread)
{
    if (HT_UNLIKELY(coarse_time() != thread->coarse_time || --thread->records_until_time == 0))
        ht_emit_time(thread);
}

static inline uint8_t *put_address(HtThread *thread, uint8_t *out, const void *block)
{
    out = ht_put_difference(out, (uintptr_t)block, thread->address);
    thread->address = (uintptr_t)block;
    return out;
}

static inline uint8_t *put_stack(uint8_t *out, const HtFrame *frames, uint32_t keep, uint32_t depth)
{
    out = ht_put_number(ht_put_number(out, keep), depth - keep);
    uintptr_t outer = keep ? frames[keep - 1].ip : 0;
    for (uint32_t level = keep; level < depth; level++) {
        uintptr_t ip = frames[level].ip;
        out = ht_put_difference(out, ip, outer);
        outer = ip;
    }
    return out;
}

void ht_emit_allocation(HtThread *thread, HtEntry entry, const void *block, size_t size,
                        void *const *frame)
{
    if (HT_UNLIKELY(size >= LARGE_ALLOCATION))
        atomic_fetch_add_explicit(&ht_session.run->large_allocations, 1, memory_order_relaxed);
    keep_time(thread);

    uint32_t keep = entry == HT_ENTRY_while_paused ? thread->stack.depth : ht_unwind(thread, frame);
    const HtFrame *frames = thread->stack.frames;
    uint32_t depth = thread->stack.depth;
    for (; HT_UNLIKELY(depth - keep > HT_RECORD_MAX_FRAMES); keep += HT_RECORD_MAX_FRAMES) {
        uint8_t *out = begin_record(thread, HT_RECORD_FRAMES);
        publish(thread, put_stack(out, frames, keep, keep + HT_RECORD_MAX_FRAMES));
    }
    uint8_t *out = begin_record(thread, HT_TAG(HT_RECORD_ALLOCATE, entry));
    out = ht_put_number(put_address(thread, out, block), size);
    publish(thread, put_stack(out, frames, keep, depth));
}

void ht_emit_release(HtThread *thread, HtRecordKind kind, const void *block)
{
    keep_time(thread);
    publish(thread, put_address(thread, begin_record(thread, kind), block));
}

void ht_emit_note(HtThread *thread, HtNote note, const uint64_t *numbers, size_t count,
                  const void *text, size_t length)
{
    uint8_t *out = ht_put_number(begin_record(thread, HT_TAG(HT_RECORD_NOTE, note)), count);
    for (size_t i = 0; i < count; i++)
        out = ht_put_number(out, numbers[i]);
    publish(thread, mempcpy(ht_put_number(out, length), text, length));
}

void ht_emit_flush(HtThread *thread)
{
    wait_for_recorder(thread, 0);
}
