/* Reads the records of one ring, whatever the ring holds and even while that changes.
 *
 * Order: ht_decoder_refresh(); then ht_decoder_peek() and ht_decoder_take() in turn. Every field
 * is read once, and no reading goes further than HT_RECORD_MAX from a record's start, which the
 * ring's spare room covers. Once `broken` is set, nothing more is returned.
 *
 * Nearly all records are pairs of words: frees, moves and repeats. An HtPairReader takes a series
 * of those, with its state in registers. */
#pragma once

#include "preload/wire/records.h"
#include "preload/wire/shared.h"

enum {
    HT_DECODER_PREFETCH = 768 /* bytes ahead, as the words come from another core's cache */
};

typedef struct {
    HtRecordKind kind;
    unsigned detail;  /* the HtEntry or the HtControl */
    uint64_t address; /* or the time */
    uint64_t size;    /* or the release word */
    uint32_t stack_number;
    uint32_t keep; /* the frames from here on are new in the stack */
    bool has_number;
    uint64_t numbers[HT_CONTROL_MAX_NUMBERS]; /* those that were not sent are 0 */
    size_t text_length;
    char text[HT_CONTROL_MAX_TEXT + 1];
} HtRecord;

/* All zero but for `ring` and `size` is a new one. */
typedef struct {
    HtRing *ring;
    uint32_t size;
    uint32_t released, tail, head;
    bool broken;
    uint64_t sequence, upper_bits;
    uint64_t word, next_sequence; /* what ht_decoder_peek() found */
    /* The writer's current stack, outermost first, in an array that the caller frees. */
    uint64_t *stack;
    uint32_t depth, stack_capacity;
} HtDecoder;

/* Looks how far the writer has come. Returns the number of unread bytes. */
uint32_t ht_decoder_refresh(HtDecoder *decoder);

/* Gives the writer back the room of what was taken. */
void ht_decoder_release(HtDecoder *decoder);

static inline const volatile uint64_t *ht_decoder_words(const HtDecoder *decoder)
{
    return ht_ring_at(decoder->ring, decoder->size, decoder->tail);
}

/* Returns whether there is another record, and sets `next_sequence`. */
static inline bool ht_decoder_peek(HtDecoder *decoder)
{
    if (decoder->tail == decoder->head)
        return false;
    const volatile uint64_t *in = ht_decoder_words(decoder);
    __builtin_prefetch((const char *)in + HT_DECODER_PREFETCH);
    uint64_t word = decoder->word = in[0];
    decoder->next_sequence = __builtin_expect(ht_word_kind(word) == HT_RECORD_TIME, 0)
                                 ? in[1]
                                 : decoder->sequence + ht_word_step(word);
    return true;
}

/* The rare parts of ht_decoder_take(). The first returns the record's words, or 0 for garbage. */
uint32_t ht_decoder_take_rest(HtDecoder *decoder, HtRecord *record);
bool ht_decoder_break(HtDecoder *decoder);

static inline void ht_decoder_take_block(const HtDecoder *decoder, HtRecord *record)
{
    uint64_t word = ht_decoder_words(decoder)[1];
    record->size = word >> HT_STACK_NUMBER_BITS;
    record->stack_number = word & HT_MAX_STACK_NUMBER;
}

/* Decodes the record that ht_decoder_peek() found. Returns false if it is garbage. */
static inline bool ht_decoder_take(HtDecoder *decoder, HtRecord *record)
{
    uint32_t words = 2;
    record->kind = ht_word_kind(decoder->word);
    record->address = ht_word_subject(decoder->word) | decoder->upper_bits;
    if (record->kind == HT_RECORD_REPEAT)
        ht_decoder_take_block(decoder, record);
    else if (record->kind == HT_RECORD_FREE || record->kind == HT_RECORD_MOVE)
        record->size = ht_decoder_words(decoder)[1];
    else
        words = ht_decoder_take_rest(decoder, record);
    uint32_t length = words * sizeof(uint64_t);
    if (length - 1 >= decoder->head - decoder->tail || decoder->next_sequence <= decoder->sequence)
        return ht_decoder_break(decoder);
    decoder->tail += length;
    decoder->sequence = decoder->next_sequence;
    return true;
}

/* The stack of an allocation that has not been taken yet. It is only good as a hint. */
typedef struct {
    HtChange change;
    const volatile uint64_t *frames; /* `change.pushed` of them */
} HtComingStack;

/* Finds the next such stack from `position` on, and moves that past it. `position` is that of an
 * unread record. Returns false at `reach` bytes past the tail, and at any rare kind of record. */
bool ht_decoder_look_ahead(const HtDecoder *decoder, uint32_t *position, uint32_t reach,
                           HtComingStack *coming);

static inline bool ht_kind_is_pair(HtRecordKind kind)
{
    return kind >= HT_RECORD_FREE && kind <= HT_RECORD_REPEAT;
}

typedef struct {
    HtRecordKind kind;
    uint32_t stack_number; /* 0 unless it is a repeat */
    uint64_t address, size, sequence;
} HtPair;

typedef struct {
    const volatile uint64_t *next, *end;
    uint64_t sequence, upper_bits;
} HtPairReader;

/* It ends after `most` records, or where the ring wraps. */
static inline HtPairReader ht_decoder_begin_pairs(const HtDecoder *decoder, size_t most)
{
    const size_t pair = 2 * sizeof(uint64_t);
    size_t unread = (decoder->head - decoder->tail) / pair;
    size_t to_wrap = (decoder->size - (decoder->tail & (decoder->size - 1)) + pair - 1) / pair;
    size_t count = unread < to_wrap ? unread : to_wrap;
    const volatile uint64_t *next = ht_decoder_words(decoder);
    return (HtPairReader){next, next + 2 * (count < most ? count : most), decoder->sequence,
                          decoder->upper_bits};
}

/* Returns whether a sound pair comes next. The kind is hard to predict, so it takes no branch. */
static inline bool ht_pair_peek(const HtPairReader *reader, HtPair *pair)
{
    if (reader->next == reader->end)
        return false;
    __builtin_prefetch((const char *)reader->next + HT_DECODER_PREFETCH);
    uint64_t first = reader->next[0], second = reader->next[1];
    pair->kind = ht_word_kind(first);
    unsigned is_repeat = -(unsigned)(pair->kind == HT_RECORD_REPEAT);
    pair->stack_number = second & HT_MAX_STACK_NUMBER & is_repeat;
    pair->size = second >> (HT_STACK_NUMBER_BITS & is_repeat);
    pair->address = ht_word_subject(first) | reader->upper_bits;
    pair->sequence = reader->sequence + ht_word_step(first);
    return ht_kind_is_pair(pair->kind) && pair->sequence > reader->sequence;
}

static inline void ht_pair_take(HtPairReader *reader, const HtPair *pair)
{
    reader->next += 2;
    reader->sequence = pair->sequence;
}

static inline void ht_decoder_end_pairs(HtDecoder *decoder, const HtPairReader *reader)
{
    decoder->tail += (uint32_t)(reader->next - ht_decoder_words(decoder)) * sizeof(uint64_t);
    decoder->sequence = reader->sequence;
}
