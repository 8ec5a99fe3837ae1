/* The coding of one chunk of the event log. A chunk decodes without any other.
 *
 * `kinds` has one number an event or timestamp, which says what the other columns hold for it:
 *
 *   allocate   origins: the origin, or 0 for the one above the highest so far; sizes: the size
 *   near free  ages: how many allocations came after the block's, which is in this chunk
 *   next free  ages: the number of such a block less that of the near or next free before, or at
 *              first of the chunk's first allocation (zigzag). Version 1 has none of these.
 *   far free   far_allocations: the block's number less that of the far free before (zigzag);
 *              far_origins and far_sizes: as they are
 *   end        extras: the process, then the bytes that it held
 *   time       extras: the microseconds since the last timestamp, or since the chunk's start
 *
 * A free's kind may carry two flags: temporary, and foreign (extras: the thread that freed, or
 * HT_ACTOR_END). */
#pragma once

#include "profile/base/assert.h"
#include "profile/format/column.h"
#include "profile/format/format.h"
#include "profile/format/sampling.h"

/* In the order of the table's blobs. */
typedef enum {
    HT_CHUNK_FAR_ALLOCATIONS,
    HT_CHUNK_FAR_ORIGINS,
    HT_CHUNK_FAR_SIZES,
    HT_CHUNK_KINDS,
    HT_CHUNK_ORIGINS,
    HT_CHUNK_SIZES,
    HT_CHUNK_AGES,
    HT_CHUNK_EXTRAS,
    HT_CHUNK_COLUMNS,
} HtChunkColumn;

enum {
    HT_CODE_ALLOCATE,
    HT_CODE_NEAR_FREE,
    HT_CODE_FAR_FREE,
    HT_CODE_END,
    HT_CODE_TIME,
    HT_CODE_NEXT_FREE,
    HT_CODE_MASK = 7,
    HT_CODE_TEMPORARY = 8,
    HT_CODE_FOREIGN = 16,
};

/* A block, from its allocation to its release. */
typedef struct {
    uint64_t number; /* of allocations in the run before this one */
    uint64_t size;
    uint32_t origin;
} HtBlock;

typedef enum {
    HT_EVENT_ALLOCATE,
    HT_EVENT_FREE,
    HT_EVENT_END, /* a process image ended: its blocks leave the heap, and stay unfreed */
    /* The same for one block of a process in a shared row. It is stored as a free by HT_ACTOR_END,
     * which profile/read/log.h turns into this kind. */
    HT_EVENT_LEFTOVER,
} HtEventKind;

#define HT_ACTOR_END UINT32_MAX

typedef struct {
    uint64_t time;
    uint64_t number; /* the block's */
    uint64_t size;   /* for an end, the bytes that the process held */
    uint32_t origin; /* 0 for an end */
    uint32_t actor;  /* a free's thread, or 0 if that is the origin's; an end's process */
    uint8_t kind;    /* an HtEventKind */
    bool temporary;
} HtEvent;

/* An end has its bytes weighed already. */
static inline HtWeight ht_event_weight(const HtEvent *event, uint64_t sample_interval)
{
    return ht_block_weight(event->kind == HT_EVENT_END ? 0 : sample_interval, event->size,
                           event->number);
}

/* The plain columns of a row of `chunks`. */
typedef struct {
    uint64_t position, events;
    uint64_t start_time, end_time;
    uint64_t first_allocation, highest_origin;
    uint64_t heap, peak, peak_position;
    uint64_t far_frees, oldest_freed;
} HtChunkHeader;

typedef struct {
    HtChunkHeader header; /* `heap` and the peak are the caller's to fill in */
    HtColumn columns[HT_CHUNK_COLUMNS];
    uint64_t allocations; /* in the run so far */
    uint64_t last_far, last_near;
    uint32_t highest_origin;
} HtChunkEncoder;

/* Starts the chunk that follows the encoder's last one, whose columns must have been taken. */
void ht_chunk_encoder_begin(HtChunkEncoder *encoder);
/* Sets the time of the events that follow. It must be followed by one. */
void ht_chunk_encode_time(HtChunkEncoder *encoder, uint64_t time);
void ht_chunk_encode_end(HtChunkEncoder *encoder, uint32_t process, uint64_t bytes);

/* Adds a series of allocations and frees, with its state in registers. Nothing else may be done
 * with the encoder between its beginning and its end. */
typedef struct {
    HtChunkEncoder *encoder;
    uint8_t *kinds, *origins, *sizes, *ages;
    uint64_t allocations; /* in the run so far */
} HtChunkCursor;

static inline HtChunkCursor ht_chunk_begin_events(HtChunkEncoder *encoder, size_t count)
{
    ht_assert(encoder->header.events + count <= HT_CHUNK_MAX_EVENTS);
    HtColumn *columns = encoder->columns;
    encoder->header.events += count;
    return (HtChunkCursor){encoder,
                           ht_column_reserve(&columns[HT_CHUNK_KINDS], count),
                           ht_column_reserve(&columns[HT_CHUNK_ORIGINS], count),
                           ht_column_reserve(&columns[HT_CHUNK_SIZES], count),
                           ht_column_reserve(&columns[HT_CHUNK_AGES], count),
                           encoder->allocations};
}

static inline void ht_chunk_end_events(HtChunkCursor cursor)
{
    HtColumn *columns = cursor.encoder->columns;
    ht_column_end(&columns[HT_CHUNK_KINDS], cursor.kinds);
    ht_column_end(&columns[HT_CHUNK_ORIGINS], cursor.origins);
    ht_column_end(&columns[HT_CHUNK_SIZES], cursor.sizes);
    ht_column_end(&columns[HT_CHUNK_AGES], cursor.ages);
    cursor.encoder->allocations = cursor.allocations;
}

static inline void ht_chunk_put_allocation(HtChunkCursor *cursor, uint32_t origin, uint64_t size)
{
    uint32_t highest = cursor->encoder->highest_origin;
    if (G_UNLIKELY(origin > highest)) {
        cursor->encoder->highest_origin = origin;
        origin = origin == highest + 1 ? 0 : origin;
    }
    cursor->origins = ht_column_put(cursor->origins, origin);
    cursor->sizes = ht_column_put(cursor->sizes, size);
    cursor->allocations++;
    *cursor->kinds++ = HT_CODE_ALLOCATE;
}

void ht_chunk_encode_far(HtChunkEncoder *encoder, const HtEvent *event);

/* The event's own actor is ignored. */
static inline __attribute__((always_inline)) void
ht_chunk_put_free(HtChunkCursor *cursor, const HtEvent *event, uint32_t actor)
{
    enum {
        STEP_BIAS = 16 /* how much smaller than an age a step must be to be likely to recur */
    };
    HtChunkEncoder *encoder = cursor->encoder;
    ht_assert(event->kind == HT_EVENT_FREE && event->number < cursor->allocations);
    uint64_t number = event->number;
    unsigned code = HT_CODE_FAR_FREE;
    if (G_LIKELY(number >= encoder->header.first_allocation)) {
        /* Collectors and destructors free in runs, where the step repeats and the age does not. */
        uint64_t age = cursor->allocations - 1 - number;
        uint64_t step = ht_zigzag((int64_t)(number - encoder->last_near));
        uint64_t is_next = -(uint64_t)(step * STEP_BIAS < age);
        code = HT_CODE_NEAR_FREE + (is_next & (HT_CODE_NEXT_FREE - HT_CODE_NEAR_FREE));
        encoder->last_near = number;
        cursor->ages = ht_column_put(cursor->ages, age ^ ((age ^ step) & is_next));
    } else {
        ht_chunk_encode_far(encoder, event);
    }
    if (G_UNLIKELY(actor)) {
        ht_column_add(&encoder->columns[HT_CHUNK_EXTRAS], actor);
        code |= HT_CODE_FOREIGN;
    }
    *cursor->kinds++ = (uint8_t)(code | event->temporary * HT_CODE_TEMPORARY);
}

typedef struct {
    const void *data;
    size_t size;
} HtBlob;

typedef struct HtChunkDecoder HtChunkDecoder;

/* A decoder can be used for one chunk after another. It refuses origins above `origin_count`;
 * actors are the caller's to check. */
HtChunkDecoder *ht_chunk_decoder_new(uint32_t origin_count);
void ht_chunk_decoder_free(HtChunkDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtChunkDecoder, ht_chunk_decoder_free)

/* Unpacks the blobs, which are not needed afterwards. */
bool ht_chunk_decoder_open(HtChunkDecoder *decoder, const HtChunkHeader *header,
                           const HtBlob blobs[HT_CHUNK_COLUMNS], GError **error);

/* Decodes up to `most` further events. Returns how many: 0 at the end, -1 on damage. */
gssize ht_chunk_decoder_read(HtChunkDecoder *decoder, HtEvent *events, size_t most, GError **error);

/* Appends only the far frees to an array of HtBlock. It needs just the first three blobs. */
bool ht_chunk_decode_far_frees(const HtChunkHeader *header, const HtBlob *blobs,
                               uint32_t origin_count, GArray *blocks, GError **error);
