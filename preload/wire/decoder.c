#include "preload/wire/decoder.h"

#include <stdlib.h>

_Static_assert(8 * (3 + HT_RECORD_MAX_FRAMES) <= HT_RECORD_MAX, "an allocation may not fit");
_Static_assert(8 * (3 + HT_CONTROL_MAX_NUMBERS) + HT_CONTROL_MAX_TEXT <= HT_RECORD_MAX,
               "a control record may not fit");

bool ht_decoder_break(HtDecoder *decoder)
{
    decoder->broken = true;
    decoder->head = decoder->tail;
    return false;
}

uint32_t ht_decoder_refresh(HtDecoder *decoder)
{
    uint32_t head = atomic_load_explicit(&decoder->ring->head, memory_order_acquire);
    uint32_t unread = head - decoder->tail;
    if (decoder->broken || unread > decoder->size || unread < decoder->head - decoder->tail)
        return ht_decoder_break(decoder);
    decoder->head = head;
    return unread;
}

void ht_decoder_release(HtDecoder *decoder)
{
    HtRing *ring = decoder->ring;
    atomic_store(&ring->tail, decoder->released = decoder->tail);
    if (atomic_load(&ring->waiting) && atomic_exchange(&ring->waiting, 0))
        ht_futex_wake(&ring->tail);
}

static bool reserve(HtDecoder *decoder, uint32_t depth)
{
    if (depth > HT_WIRE_MAX_DEPTH)
        return false;
    uint32_t capacity = 2 * depth < HT_WIRE_MAX_DEPTH ? 2 * depth : HT_WIRE_MAX_DEPTH;
    uint64_t *stack = reallocarray(decoder->stack, capacity, sizeof *stack);
    if (!stack)
        return false;
    decoder->stack = stack;
    decoder->stack_capacity = capacity;
    return true;
}

/* These return the words of the record, of which `before` come before their part. */
static inline uint32_t take_change(HtDecoder *decoder, HtRecord *record, uint32_t before)
{
    const volatile uint64_t *in = ht_decoder_words(decoder) + before;
    HtChange change = {.word = *in++};
    uint32_t depth = change.keep + change.pushed;
    if (change.keep > decoder->depth || change.pushed > HT_RECORD_MAX_FRAMES ||
        change.entry >= HT_ENTRY_COUNT ||
        (depth > decoder->stack_capacity && !reserve(decoder, depth)))
        return 0;
    for (size_t i = 0; i < change.pushed; i++)
        decoder->stack[change.keep + i] = in[i];
    decoder->depth = depth;
    record->keep = change.keep;
    record->detail = change.entry;
    record->has_number = change.has_number;
    return before + 1 + change.pushed;
}

static uint32_t take_control(const HtDecoder *decoder, HtRecord *record, uint32_t before)
{
    const volatile uint64_t *in = ht_decoder_words(decoder) + before;
    HtControlCounts counts = {.word = *in++};
    if (record->address >= HT_CONTROL_COUNT || counts.numbers > HT_CONTROL_MAX_NUMBERS ||
        counts.text_length > HT_CONTROL_MAX_TEXT)
        return 0;
    record->detail = (unsigned)record->address;
    for (size_t i = 0; i < HT_CONTROL_MAX_NUMBERS; i++)
        record->numbers[i] = i < counts.numbers ? in[i] : 0;
    record->text_length = counts.text_length;
    memcpy(record->text, (const uint64_t *)in + counts.numbers, counts.text_length);
    record->text[counts.text_length] = '\0';
    return before + 1 + counts.numbers + (counts.text_length + sizeof *in - 1) / sizeof *in;
}

uint32_t ht_decoder_take_rest(HtDecoder *decoder, HtRecord *record)
{
    switch (record->kind) {
    case HT_RECORD_ALLOCATE:
        ht_decoder_take_block(decoder, record);
        return take_change(decoder, record, 2);
    case HT_RECORD_FRAMES:
        return take_change(decoder, record, 1);
    case HT_RECORD_TIME:
        decoder->upper_bits = ht_word_subject(decoder->word) << HT_SUBJECT_BITS;
        record->address = ht_decoder_words(decoder)[2];
        return 3;
    case HT_RECORD_CONTROL:
        return take_control(decoder, record, 1);
    default:
        return 0;
    }
}

bool ht_decoder_look_ahead(const HtDecoder *decoder, uint32_t *position, uint32_t reach,
                           HtComingStack *coming)
{
    uint32_t unread = decoder->head - decoder->tail;
    for (reach = reach < unread ? reach : unread; *position - decoder->tail < reach;) {
        const volatile uint64_t *in = ht_ring_at(decoder->ring, decoder->size, *position);
        __builtin_prefetch((const char *)in + HT_DECODER_PREFETCH);
        HtRecordKind kind = ht_word_kind(in[0]);
        if (ht_kind_is_pair(kind) || kind == HT_RECORD_TIME) {
            *position += (kind == HT_RECORD_TIME ? 3 : 2) * sizeof *in;
            continue;
        }
        *coming = (HtComingStack){{.word = in[2]}, in + 3};
        if (kind != HT_RECORD_ALLOCATE || coming->change.pushed > HT_RECORD_MAX_FRAMES)
            return false;
        *position += (3 + coming->change.pushed) * sizeof *in;
        return true;
    }
    return false;
}
