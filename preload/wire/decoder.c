#include "preload/wire/decoder.h"

#include <stdlib.h>

_Static_assert(1 + 8 * (5 + HT_RECORD_MAX_FRAMES) <= HT_RECORD_MAX, "an allocation may not fit");
_Static_assert(1 + 8 * (3 + HT_NOTE_MAX_NUMBERS) + HT_NOTE_MAX_TEXT <= HT_RECORD_MAX,
               "a note may not fit");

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
    atomic_store(&ring->tail, decoder->tail);
    if (atomic_load(&ring->waiting) && atomic_exchange(&ring->waiting, 0))
        ht_futex_wake(&ring->tail);
}

bool ht_decoder_reserve(HtDecoder *decoder, uint32_t depth)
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

const uint8_t *ht_decoder_take_note(HtDecoder *decoder, HtRecord *record, const uint8_t *in)
{
    uint64_t count = ht_get_number(&in);
    if (record->detail >= HT_NOTE_COUNT || count > HT_NOTE_MAX_NUMBERS)
        return NULL;
    for (size_t i = 0; i < HT_NOTE_MAX_NUMBERS; i++)
        record->numbers[i] = i < count ? ht_get_number(&in) : 0;
    record->text_length = ht_get_number(&in);
    if (record->text_length > HT_NOTE_MAX_TEXT)
        return NULL;
    memcpy(record->text, in, record->text_length);
    record->text[record->text_length] = '\0';
    if (record->detail == HT_NOTE_THREAD)
        decoder->address = decoder->depth = 0;
    return in + record->text_length;
}
