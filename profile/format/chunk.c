#include "profile/format/chunk.h"

#include "profile/base/error.h"

void ht_chunk_encoder_begin(HtChunkEncoder *encoder)
{
    encoder->header = (HtChunkHeader){
        .position = encoder->header.position + encoder->header.events,
        .start_time = encoder->header.end_time,
        .end_time = encoder->header.end_time,
        .first_allocation = encoder->allocations,
        .highest_origin = encoder->highest_origin,
        .oldest_freed = UINT64_MAX,
    };
    encoder->last_far = encoder->last_near = encoder->allocations;
}

void ht_chunk_encode_time(HtChunkEncoder *encoder, uint64_t time)
{
    ht_assert(time >= encoder->header.end_time);
    if (encoder->header.events == 0) {
        encoder->header.start_time = time;
    } else {
        ht_column_add(&encoder->columns[HT_CHUNK_KINDS], HT_CODE_TIME);
        ht_column_add(&encoder->columns[HT_CHUNK_EXTRAS], time - encoder->header.end_time);
    }
    encoder->header.end_time = time;
}

void ht_chunk_encode_end(HtChunkEncoder *encoder, uint32_t process, uint64_t bytes)
{
    ht_column_add(&encoder->columns[HT_CHUNK_KINDS], HT_CODE_END);
    ht_column_add(&encoder->columns[HT_CHUNK_EXTRAS], process);
    ht_column_add(&encoder->columns[HT_CHUNK_EXTRAS], bytes);
    encoder->header.events++;
}

void ht_chunk_encode_far(HtChunkEncoder *encoder, const HtEvent *event)
{
    ht_column_add(&encoder->columns[HT_CHUNK_FAR_ALLOCATIONS],
                  ht_zigzag((int64_t)(event->number - encoder->last_far)));
    ht_column_add(&encoder->columns[HT_CHUNK_FAR_ORIGINS], event->origin);
    ht_column_add(&encoder->columns[HT_CHUNK_FAR_SIZES], event->size);
    encoder->last_far = event->number;
    encoder->header.far_frees++;
    encoder->header.oldest_freed = MIN(encoder->header.oldest_freed, event->number);
}

struct HtChunkDecoder {
    HtChunkHeader header;
    HtColumnReader columns[HT_CHUNK_COLUMNS];
    uint32_t origin_count;
    uint64_t events_left, time, last_far, highest_origin;
    size_t last_near; /* in the arrays below */
    /* The chunk's allocations so far, which near frees refer to. */
    size_t allocations, capacity;
    uint32_t *origins;
    uint64_t *sizes;
};

HtChunkDecoder *ht_chunk_decoder_new(uint32_t origin_count)
{
    HtChunkDecoder *decoder = g_new0(HtChunkDecoder, 1);
    decoder->origin_count = origin_count;
    return decoder;
}

void ht_chunk_decoder_free(HtChunkDecoder *decoder)
{
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++)
        ht_column_reader_clear(&decoder->columns[i]);
    g_free(decoder->origins);
    g_free(decoder->sizes);
    g_free(decoder);
}

static bool open_columns(HtChunkDecoder *decoder, const HtChunkHeader *header, const HtBlob *blobs,
                         size_t count, GError **error)
{
    decoder->events_left = 0;
    if (header->events > HT_CHUNK_MAX_EVENTS || header->far_frees > header->events)
        return ht_fail(error, HT_ERROR_DAMAGED, "a chunk of the log claims too many events");
    for (size_t i = 0; i < count; i++) {
        if (!ht_column_reader_open(&decoder->columns[i], blobs[i].data, blobs[i].size,
                                   3 * header->events, error))
            return false;
    }
    decoder->header = *header;
    decoder->events_left = header->events;
    decoder->time = header->start_time;
    decoder->last_far = header->first_allocation;
    decoder->highest_origin = header->highest_origin;
    decoder->allocations = decoder->last_near = 0;
    return true;
}

static bool finish_columns(const HtChunkDecoder *decoder, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!ht_column_reader_finish(&decoder->columns[i], error))
            return false;
    }
    return true;
}

bool ht_chunk_decoder_open(HtChunkDecoder *decoder, const HtChunkHeader *header,
                           const HtBlob blobs[HT_CHUNK_COLUMNS], GError **error)
{
    if (!open_columns(decoder, header, blobs, HT_CHUNK_COLUMNS, error))
        return false;
    if (header->events > decoder->capacity) {
        decoder->capacity = header->events;
        decoder->origins = g_renew(uint32_t, decoder->origins, decoder->capacity);
        decoder->sizes = g_renew(uint64_t, decoder->sizes, decoder->capacity);
    }
    return true;
}

static inline bool decode_allocate(HtChunkDecoder *decoder, HtEvent *event)
{
    uint64_t origin = ht_column_read(&decoder->columns[HT_CHUNK_ORIGINS]);
    origin = origin ? origin : decoder->highest_origin + 1;
    decoder->highest_origin = MAX(decoder->highest_origin, origin);
    size_t index = decoder->allocations++;
    event->kind = HT_EVENT_ALLOCATE;
    event->number = decoder->header.first_allocation + index;
    event->origin = decoder->origins[index] = (uint32_t)origin;
    event->size = decoder->sizes[index] = ht_column_read(&decoder->columns[HT_CHUNK_SIZES]);
    return origin - 1 < decoder->origin_count;
}

static inline bool decode_near(HtChunkDecoder *decoder, HtEvent *event, bool by_step)
{
    uint64_t number = ht_column_read(&decoder->columns[HT_CHUNK_AGES]);
    uint64_t index = by_step ? decoder->last_near + (uint64_t)ht_unzigzag(number)
                             : decoder->allocations - 1 - number;
    if (index >= decoder->allocations)
        return false;
    decoder->last_near = index;
    event->kind = HT_EVENT_FREE;
    event->number = decoder->header.first_allocation + index;
    event->origin = decoder->origins[index];
    event->size = decoder->sizes[index];
    return true;
}

static inline bool decode_far(HtChunkDecoder *decoder, HtEvent *event)
{
    decoder->last_far +=
        (uint64_t)ht_unzigzag(ht_column_read(&decoder->columns[HT_CHUNK_FAR_ALLOCATIONS]));
    uint64_t origin = ht_column_read(&decoder->columns[HT_CHUNK_FAR_ORIGINS]);
    event->kind = HT_EVENT_FREE;
    event->number = decoder->last_far;
    event->origin = (uint32_t)origin;
    event->size = ht_column_read(&decoder->columns[HT_CHUNK_FAR_SIZES]);
    return origin - 1 < decoder->origin_count && event->number < decoder->header.first_allocation;
}

static inline bool decode_event(HtChunkDecoder *decoder, HtEvent *event)
{
    HtColumnReader *extras = &decoder->columns[HT_CHUNK_EXTRAS];
    uint64_t code;
    while ((code = ht_column_read(&decoder->columns[HT_CHUNK_KINDS])) == HT_CODE_TIME) {
        uint64_t step = ht_column_read(extras);
        if (__builtin_add_overflow(decoder->time, step, &decoder->time))
            return false;
    }
    event->time = decoder->time;
    event->temporary = code & HT_CODE_TEMPORARY;
    event->actor = code & HT_CODE_FOREIGN ? (uint32_t)ht_column_read(extras) : 0;
    switch (code & HT_CODE_MASK) {
    case HT_CODE_ALLOCATE:
        return decode_allocate(decoder, event);
    case HT_CODE_NEAR_FREE:
    case HT_CODE_NEXT_FREE:
        return decode_near(decoder, event, (code & HT_CODE_MASK) == HT_CODE_NEXT_FREE);
    case HT_CODE_FAR_FREE:
        return decode_far(decoder, event);
    case HT_CODE_END:
        *event = (HtEvent){.kind = HT_EVENT_END, .time = decoder->time};
        event->actor = (uint32_t)ht_column_read(extras);
        event->size = ht_column_read(extras);
        return true;
    default:
        return false;
    }
}

static bool fail_event(GError **error)
{
    return ht_fail(error, HT_ERROR_DAMAGED, "the log holds an event that cannot have happened");
}

gssize ht_chunk_decoder_read(HtChunkDecoder *decoder, HtEvent *events, size_t most, GError **error)
{
    size_t count = MIN(most, decoder->events_left);
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++)
        sound = decode_event(decoder, &events[i]);
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++)
        sound = sound && !decoder->columns[i].failed;
    decoder->events_left = sound ? decoder->events_left - count : 0;
    if (!sound) {
        fail_event(error);
        return -1;
    }
    if (decoder->events_left == 0 && !finish_columns(decoder, HT_CHUNK_COLUMNS, error))
        return -1;
    return (gssize)count;
}

bool ht_chunk_decode_far_frees(const HtChunkHeader *header, const HtBlob *blobs,
                               uint32_t origin_count, GArray *blocks, GError **error)
{
    g_autoptr(HtChunkDecoder) decoder = g_new0(HtChunkDecoder, 1);
    decoder->origin_count = origin_count;
    if (!open_columns(decoder, header, blobs, HT_CHUNK_KINDS, error))
        return false;
    for (uint64_t i = 0; i < header->far_frees; i++) {
        HtEvent event;
        if (!decode_far(decoder, &event))
            return fail_event(error);
        HtBlock block = {.number = event.number, .size = event.size, .origin = event.origin};
        g_array_append_val(blocks, block);
    }
    return finish_columns(decoder, HT_CHUNK_KINDS, error);
}
