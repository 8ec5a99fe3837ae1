/* Reads the records of one ring, whatever the ring holds and even while that changes.
 *
 * Order: ht_decoder_refresh(); then ht_decoder_peek() and ht_decoder_take() in turn. Every field
 * is read once, and no reading goes further than HT_RECORD_MAX from a record's start, which the
 * ring's spare room covers. Once `broken` is set, nothing more is returned. */
#pragma once

#include "preload/wire/records.h"
#include "preload/wire/shared.h"

typedef struct {
    HtRecordKind kind;
    unsigned detail;  /* the HtEntry or the HtNote */
    uint64_t address; /* or the time */
    uint64_t size;
    uint32_t keep;                         /* the frames from here on are new in the stack */
    uint64_t numbers[HT_NOTE_MAX_NUMBERS]; /* those that were not sent are 0 */
    size_t text_length;
    char text[HT_NOTE_MAX_TEXT + 1];
} HtRecord;

/* All zero but for `ring` and `size` is a new one. */
typedef struct {
    HtRing *ring;
    uint32_t size;
    uint32_t tail, head;
    bool broken;
    uint64_t sequence, address;
    /* What ht_decoder_peek() found. */
    uint8_t tag;
    uint64_t next_sequence;
    const uint8_t *fields;
    /* The writer's current stack, outermost first, in an array that the caller frees. */
    uint64_t *stack;
    uint32_t depth, stack_capacity;
} HtDecoder;

/* Looks how far the writer has come. Returns the number of unread bytes. */
uint32_t ht_decoder_refresh(HtDecoder *decoder);

/* Gives the writer back the room of what was taken. */
void ht_decoder_release(HtDecoder *decoder);

/* Returns whether there is another record, and sets `next_sequence`. */
static inline bool ht_decoder_peek(HtDecoder *decoder)
{
    if (decoder->tail == decoder->head)
        return false;
    const uint8_t *in = decoder->ring->data + (decoder->tail & (decoder->size - 1));
    __builtin_prefetch(in + 512); /* the bytes come from another core's cache */
    uint8_t tag = *in++;
    bool restart = tag == HT_TAG(HT_RECORD_NOTE, HT_NOTE_THREAD);
    decoder->next_sequence = (restart ? 0 : decoder->sequence) + ht_get_number(&in);
    decoder->fields = in;
    decoder->tag = tag;
    return true;
}

/* The rare parts of ht_decoder_take(). */
bool ht_decoder_reserve(HtDecoder *decoder, uint32_t depth);
const uint8_t *ht_decoder_take_note(HtDecoder *decoder, HtRecord *record, const uint8_t *in);
bool ht_decoder_break(HtDecoder *decoder);

static inline const uint8_t *ht_decoder_take_stack(HtDecoder *decoder, HtRecord *record,
                                                   const uint8_t *in)
{
    uint64_t keep = ht_get_number(&in), pushed = ht_get_number(&in);
    if (keep > decoder->depth || pushed > HT_RECORD_MAX_FRAMES)
        return NULL;
    uint32_t depth = (uint32_t)(keep + pushed);
    if (depth > decoder->stack_capacity && !ht_decoder_reserve(decoder, depth))
        return NULL;
    uint64_t frame = keep ? decoder->stack[keep - 1] : 0;
    for (uint64_t level = keep; level < depth; level++)
        decoder->stack[level] = frame = ht_get_difference(&in, frame);
    record->keep = (uint32_t)keep;
    decoder->depth = depth;
    return in;
}

/* Decodes the record that ht_decoder_peek() found. Returns false if it is garbage. */
static inline bool ht_decoder_take(HtDecoder *decoder, HtRecord *record)
{
    const uint8_t *in = decoder->fields;
    record->kind = decoder->tag & ((1 << HT_KIND_BITS) - 1);
    record->detail = decoder->tag >> HT_KIND_BITS;
    if (record->kind == HT_RECORD_ALLOCATE && record->detail < HT_ENTRY_COUNT) {
        record->address = decoder->address = ht_get_difference(&in, decoder->address);
        record->size = ht_get_number(&in);
        in = record->size >> HT_SIZE_BITS ? NULL : ht_decoder_take_stack(decoder, record, in);
    } else if (decoder->tag == HT_RECORD_FREE || decoder->tag == HT_RECORD_MOVE) {
        record->address = decoder->address = ht_get_difference(&in, decoder->address);
    } else if (decoder->tag == HT_RECORD_TIME) {
        record->address = ht_get_number(&in);
    } else if (decoder->tag == HT_RECORD_FRAMES) {
        in = ht_decoder_take_stack(decoder, record, in);
    } else {
        in = record->kind == HT_RECORD_NOTE ? ht_decoder_take_note(decoder, record, in) : NULL;
    }
    if (!in || decoder->next_sequence <= decoder->sequence)
        return ht_decoder_break(decoder);
    uint32_t length = (uint32_t)(in - decoder->ring->data) - (decoder->tail & (decoder->size - 1));
    if (length > decoder->head - decoder->tail)
        return ht_decoder_break(decoder);
    decoder->tail += length;
    decoder->sequence = decoder->next_sequence;
    return true;
}
