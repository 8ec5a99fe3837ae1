#include "recorder/stream/private.h"

#include "recorder/heap/blocks.h"
#include "recorder/system/memfd.h"

#include <sys/mman.h>
#include <sys/resource.h>

static HtStreamHeader *create_header(HtReply *reply, int *file)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    reply->large_rings = HT_LARGE_RINGS;
    reply->ring_limit = HT_RING_LIMIT;
    if (limit.rlim_cur < ht_ring_offset(HT_RING_LIMIT, HT_LARGE_RINGS)) {
        reply->large_rings = 0;
        reply->ring_limit = (uint32_t)MIN(
            (limit.rlim_cur - HT_PAGE) / (HT_SMALL_RING_SIZE + HT_RING_OVERHEAD), HT_RING_LIMIT);
    }
    size_t size = ht_ring_offset(reply->ring_limit, reply->large_rings);
    HtStreamHeader *header = ht_memfd_create("heaptrack-c-stream", size, HT_PAGE, file);
    if (header)
        header->magic = HT_STREAM_MAGIC;
    return header;
}

static void free_thread(void *data)
{
    HtThreadStream *thread = data;
    /* A process that runs on keeps its mapping, but need not keep the memory. */
    madvise(thread->decoder.ring, thread->decoder.size + HT_RING_OVERHEAD, MADV_REMOVE);
    munmap(thread->decoder.ring, thread->decoder.size + HT_RING_OVERHEAD);
    free(thread->decoder.stack);
    ht_stack_decoder_clear(&thread->stack);
    g_clear_pointer(&thread->heap.call_stack, g_array_unref);
    g_clear_pointer(&thread->kept_stacks, g_hash_table_unref);
    g_free(thread);
}

HtStream *ht_stream_new(HtReply *reply, int *file)
{
    HtStreamHeader *header = create_header(reply, file);
    if (!header)
        return NULL;
    HtStream *stream = g_new(HtStream, 1);
    *stream = (HtStream){.header = header,
                         .reply = *reply,
                         .threads = g_ptr_array_new_with_free_func(free_thread),
                         .waiting = g_ptr_array_new()};
    return stream;
}

void ht_stream_connect(HtStream *stream, const HtStreamTarget *target, uint64_t time)
{
    stream->to = *target;
    stream->time = time;
}

void ht_stream_finish(HtStream *stream)
{
    ht_stream_finish_cpu(stream);
    for (size_t i = 0; i < stream->threads->len; i++) {
        HtThreadStream *thread = stream->threads->pdata[i];
        ht_heap_undo_move(stream->to.heap, &thread->heap);
        ht_stream_give_up_id(stream, thread);
    }
}

void ht_stream_free(HtStream *stream)
{
    ht_stream_abandon(stream, NULL);
    g_ptr_array_unref(stream->threads);
    g_ptr_array_unref(stream->waiting);
    g_clear_pointer(&stream->unsent, g_array_unref);
    munmap(stream->header, HT_PAGE);
    g_free(stream);
}

const char *ht_stream_problem(const HtStream *stream)
{
    return stream->problem ?: ht_stream_unseen(stream)
               ?: ht_heap_missed_a_free(stream->to.heap)
                  ? "a program freed blocks without heaptrack-c seeing it; if its allocator "
                    "is linked in, build that as a shared library"
                  : NULL;
}

void ht_stream_set_problem(HtStream *stream, const char *problem)
{
    stream->problem = stream->problem ?: problem;
}

void ht_stream_hold(HtStream *stream, bool held)
{
    stream->held = held;
}

void ht_stream_close(HtStream *stream)
{
    stream->held = true;
    stream->header->abandoned = 1;
    ht_futex_wake(&stream->header->scan.reason);
}

GArray *ht_stream_list_moving(const HtStream *stream, HtHeapSum *sum)
{
    GArray *ranges = ht_ranges_new();
    for (size_t i = 0; i < stream->threads->len; i++) {
        const HtHeapThread *thread = &((HtThreadStream *)stream->threads->pdata[i])->heap;
        if (!thread->moving_address || !thread->moving.origin)
            continue;
        uint64_t size = thread->moving.size;
        ht_ranges_append(ranges, thread->moving_address,
                         thread->moving_address + ht_heap_used_size(stream->to.heap, size));
        if (thread->moving.origin != HT_PAUSED_ORIGIN)
            *sum = (HtHeapSum){sum->bytes + size, sum->count + 1};
    }
    return ranges;
}

void ht_stream_abandon(HtStream *stream, const char *problem)
{
    ht_stream_set_problem(stream, problem);
    stream->abandoned = true;
    g_ptr_array_set_size(stream->waiting, 0);
    ht_stream_close(stream);
}

bool ht_stream_is_abandoned(const HtStream *stream)
{
    return stream->abandoned;
}

bool ht_stream_has_records(const HtStream *stream)
{
    return stream->waiting->len;
}

uint64_t ht_stream_time(const HtStream *stream)
{
    return stream->time;
}

void ht_stream_catch_up(HtStream *stream)
{
    stream->time = ht_clock_update(stream->to.clock);
    ht_writer_set_time(stream->to.writer, stream->time);
}

HtStreamHeader *ht_stream_header(const HtStream *stream)
{
    return stream->header;
}

void ht_stream_add_verified(const HtStream *stream, uint64_t *verified, uint64_t *differing)
{
    *differing += stream->numbers_differing;
    if (!stream->abandoned) {
        *verified += stream->header->stacks_verified;
        *differing += stream->header->stacks_differing;
    }
}
