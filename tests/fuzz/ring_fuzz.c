/* The ring decoder, on any bytes at any position of a ring. The ring has exactly the room that a
 * real one has, so ASan sees any read beyond it. */
#include "preload/wire/decoder.h"
#include "tests/fuzz/fuzz.h"

enum {
    SIZE = 8192
};

/* The fast reader must take what the general one would, and leave the decoder as that does. */
static void compare_pairs(HtDecoder general)
{
    static HtRecord record;
    HtDecoder fast = general;
    HtPairReader reader = ht_decoder_begin_pairs(&fast, SIZE);
    for (HtPair pair; ht_pair_peek(&reader, &pair); ht_pair_take(&reader, &pair)) {
        record.stack_number = 0;
        g_assert(ht_decoder_peek(&general) && ht_decoder_take(&general, &record));
        g_assert(pair.kind == record.kind && pair.address == record.address);
        g_assert(pair.size == record.size && pair.stack_number == record.stack_number);
    }
    ht_decoder_end_pairs(&fast, &reader);
    g_assert(fast.tail == general.tail && fast.sequence == general.sequence);
}

static void read_all(HtDecoder *decoder)
{
    static HtRecord record;
    for (uint32_t unread = ht_decoder_refresh(decoder); ht_decoder_peek(decoder);) {
        compare_pairs(*decoder);
        uint64_t sequence = decoder->sequence;
        uint32_t ahead = decoder->tail;
        HtComingStack coming;
        bool is_coming = ht_decoder_look_ahead(decoder, &ahead, SIZE, &coming);
        if (!ht_decoder_take(decoder, &record))
            break;
        if (record.kind == HT_RECORD_ALLOCATE) {
            g_assert(is_coming && ahead == decoder->tail && coming.change.keep == record.keep);
            for (size_t i = 0; i < coming.change.pushed; i++)
                g_assert(coming.frames[i] == decoder->stack[record.keep + i]);
        }
        g_assert(decoder->head - decoder->tail < unread && decoder->sequence > sequence);
        g_assert(decoder->depth <= decoder->stack_capacity && decoder->depth <= HT_WIRE_MAX_DEPTH);
        if (record.kind == HT_RECORD_ALLOCATE)
            g_assert(record.keep <= decoder->depth && record.detail < HT_ENTRY_COUNT);
        if (record.kind == HT_RECORD_CONTROL)
            g_assert(strlen(record.text) <= record.text_length && record.detail < HT_CONTROL_COUNT);
        unread = decoder->head - decoder->tail;
    }
    g_assert(decoder->head == decoder->tail);
    ht_decoder_release(decoder);
}

/* The input is a start position, and then what the writer has published. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t position;
    if (size < sizeof position)
        return 0;
    memcpy(&position, data, sizeof position);
    position -= position % sizeof(uint64_t);
    data += sizeof position;
    size -= sizeof position;

    HtRing *ring;
    g_assert(
        posix_memalign((void **)&ring, _Alignof(HtRing), sizeof *ring + SIZE + HT_RECORD_MAX) == 0);
    memset(ring, 0, sizeof *ring);
    uint8_t *bytes = memset(ring->data, 0xff, SIZE + HT_RECORD_MAX);
    for (size_t i = 0; i < size; i++) {
        size_t offset = (position + i) % SIZE;
        bytes[offset] = data[i];
        if (offset < HT_RECORD_MAX)
            bytes[SIZE + offset] = data[i];
    }
    ring->head = position + (uint32_t)size;
    HtDecoder decoder = {ring, SIZE, .tail = position, .head = position};
    read_all(&decoder);
    free(decoder.stack);
    free(ring);
    return 0;
}
