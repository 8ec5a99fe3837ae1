/* The recorder's side of wire/cpu.h. */
#include "recorder/stream/private.h"

#include "profile/format/cpu.h"

#include <time.h>

/* Microseconds. No thread runs for a day between two samples, so sums cannot wrap around. */
#define LONGEST_SAMPLE (24 * G_TIME_SPAN_HOUR)

static const HtUnsampledKind kinds[HT_UNSAMPLED_COUNT] = {
    [HT_UNSAMPLED_BRIEF] = HT_THREAD_BRIEF,
    [HT_UNSAMPLED_NO_SIGNAL] = HT_THREAD_NO_SIGNAL,
    [HT_UNSAMPLED_NO_TIMER] = HT_THREAD_NO_TIMER,
    [HT_UNSAMPLED_SIGNAL_STACK] = HT_THREAD_SIGNAL_STACK,
    [HT_UNSAMPLED_SECCOMP] = HT_THREAD_SECCOMP,
    [HT_UNSAMPLED_DROPPED] = HT_THREAD_DROPPED,
    [HT_UNSAMPLED_UNSEEN] = HT_THREAD_UNSEEN,
};

static uint32_t origin_of(HtStream *stream, HtThreadStream *thread, HtSamplePlace place,
                          uint64_t skipped)
{
    static const HtEntry entries[] = {
        [HT_IN_PROGRAM] = HT_ENTRY_cpu_sample,
        [HT_IN_MALLOC] = HT_ENTRY_cpu_in_malloc,
        [HT_IN_FREE] = HT_ENTRY_cpu_in_free,
    };
    uint32_t depth = thread->decoder.depth - (uint32_t)MIN(skipped, thread->decoder.depth);
    ht_stream_introduce(stream, thread);
    ht_stack_decoder_cut(&thread->stack, depth);
    return ht_origins_find(stream->to.origins, &thread->stack, thread->decoder.stack, depth,
                           entries[place]);
}

void ht_stream_add_cpu(HtStream *stream, HtThreadStream *thread, const HtRecord *record)
{
    uint64_t place = record->numbers[HT_SAMPLE_PLACE];
    uint64_t cpu = record->numbers[HT_SAMPLE_MICROSECONDS];
    if (!stream->reply.cpu_period || place > HT_AS_BEFORE || cpu > LONGEST_SAMPLE) {
        ht_stream_set_problem(stream, HT_OVERWRITTEN);
        return;
    }
    HtThreadStream *first = thread->interrupted ?: thread;
    if (place != HT_AS_BEFORE)
        first->last_sampled =
            place == HT_IN_HOOK
                ? 0
                : origin_of(stream, thread, place, record->numbers[HT_SAMPLE_SKIPPED_FRAMES]);
    if (first->last_sampled && cpu)
        ht_writer_add_cpu(stream->to.writer, first->last_sampled, cpu);
}

void ht_stream_add_unsampled(HtStream *stream, const HtRecord *record)
{
    uint64_t reason = record->numbers[0], threads = record->numbers[1], cpu = record->numbers[2];
    if (!stream->reply.cpu_period || reason - 1 >= HT_UNSAMPLED_COUNT - 1 || threads > 1 ||
        cpu > 1000 * LONGEST_SAMPLE) {
        ht_stream_set_problem(stream, HT_OVERWRITTEN);
        return;
    }
    ht_writer_add_unsampled(stream->to.writer, stream->to.image, kinds[reason], threads, cpu);
}

/* The clock can be read until the process is reaped. */
void ht_stream_poll_cpu(HtStream *stream)
{
    clockid_t clock;
    struct timespec time;
    if (stream->reply.cpu_period && !stream->header->stop &&
        clock_getcpuclockid(stream->to.pid, &clock) == 0 && clock_gettime(clock, &time) == 0)
        stream->cpu_clock = (uint64_t)time.tv_sec * G_USEC_PER_SEC * 1000 + (uint64_t)time.tv_nsec;
}

void ht_stream_finish_cpu(HtStream *stream)
{
    const HtCpuTotal *total = &stream->header->cpu;
    uint64_t counted = total->counted;
    if (counted && counted < stream->cpu_clock && !total->is_concluded && !stream->abandoned)
        ht_writer_add_unsampled(stream->to.writer, stream->to.image, HT_THREAD_CUT_OFF, 0,
                                (stream->cpu_clock - counted) / 1000);
}
