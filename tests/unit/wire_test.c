/* Random records through the real writer, stack cache and decoder, on a made-up stack. */
#include "preload/stream/emit.h"
#include "preload/stream/scripts.h"
#include "preload/unwind/unwind.h"
#include "preload/wire/decoder.h"

#include <glib.h>

enum {
    RING_SIZE = HT_SMALL_RING_SIZE,
    MAX_DEPTH = 700,
    FIRST_CODE = 0x400000,
    OUTERMOST = FIRST_CODE,
    ROUNDS = 200000,
};

HtImage ht_image;
HtRunSession ht_session;
_Atomic bool HT_IS_ATTACHING;
const uintptr_t ht_no_slot, ht_cut_slot;

/* A return address says how far it is to the next. */
static uintptr_t slots[4 * MAX_DEPTH];

static size_t frame_size(uintptr_t ip)
{
    return 1 + ip % 3;
}

static struct {
    uintptr_t frames[MAX_DEPTH + HT_RECORD_MAX_FRAMES];
    HtRead reads[HT_FIRST_READ + MAX_DEPTH];
} arrays;

/* Returns the depth. */
static uint32_t walk(const uintptr_t *found[MAX_DEPTH])
{
    uint32_t depth = 0;
    for (const uintptr_t *slot = &slots[1];; slot += frame_size(*slot)) {
        found[depth++] = slot;
        if (*slot == OUTERMOST)
            return depth;
    }
}

uint32_t ht_unwind(HtStack *stack, G_GNUC_UNUSED void *const *hook_frame)
{
    const uintptr_t *found[MAX_DEPTH];
    uint32_t depth = walk(found), same = 0;
    for (uint32_t level = 0; level < depth; level++) {
        const uintptr_t *slot = found[depth - 1 - level];
        same += same == level && level < stack->depth && stack->frames[level] == *slot;
        stack->frames[level] = *slot;
        stack->innermost = &stack->reads[HT_FIRST_READ + level];
        *stack->innermost = (HtRead){slot, *slot};
    }
    stack->depth = depth;
    return same;
}

HtVerified ht_unwind_verify(G_GNUC_UNUSED HtStack *stack, G_GNUC_UNUSED void *const *hook_frame)
{
    g_assert_not_reached();
}

void ht_thread_forget_stacks(G_GNUC_UNUSED HtThread *thread)
{
    g_assert_not_reached();
}

uint32_t ht_scripts_take_stack(G_GNUC_UNUSED HtThread *thread, G_GNUC_UNUSED HtEntry entry,
                               G_GNUC_UNUSED void *const *hook_frame,
                               G_GNUC_UNUSED HtMixedStack *whole)
{
    g_assert_not_reached();
}

void ht_session_stop(G_GNUC_UNUSED HtStop reason)
{
    g_assert_not_reached();
}

bool ht_session_wait(G_GNUC_UNUSED _Atomic uint32_t *word, G_GNUC_UNUSED uint32_t value)
{
    g_assert_not_reached();
}

uint64_t ht_clock(void)
{
    return UINT64_MAX - 1;
}

/* Mostly shallow and of few callers, so that stacks recur and share their inner frames. */
static void make_stack(GRand *random)
{
    int depth = g_rand_int_range(random, 1, g_rand_int_range(random, 0, 100) ? 8 : MAX_DEPTH);
    uintptr_t *slot = &slots[1];
    for (; --depth; slot += frame_size(*slot))
        *slot = FIRST_CODE + (uintptr_t)g_rand_int_range(random, 1, 4);
    *slot = OUTERMOST;
}

static char *describe_stack(HtEntry entry)
{
    const uintptr_t *found[MAX_DEPTH];
    GString *text = g_string_new(NULL);
    for (uint32_t level = walk(found); level--;)
        g_string_append_c(text, (char)('a' + *found[level] - FIRST_CODE));
    return g_string_free(g_string_append_c(text, (char)('A' + entry)), false);
}

static char *describe_decoded(const HtDecoder *decoder, HtEntry entry)
{
    GString *text = g_string_new(NULL);
    for (uint32_t level = 0; level < decoder->depth; level++)
        g_string_append_c(text, (char)('a' + decoder->stack[level] - FIRST_CODE));
    return g_string_free(g_string_append_c(text, (char)('A' + entry)), false);
}

/* Takes all that was written, and leaves the last record. */
static void take_all(HtDecoder *decoder, HtRecord *record, uint64_t last_sequence)
{
    ht_decoder_refresh(decoder);
    while (ht_decoder_peek(decoder)) {
        g_assert_true(ht_decoder_take(decoder, record));
        if (record->kind == HT_RECORD_TIME)
            g_assert_cmpuint(record->address, ==, ht_clock());
        else if (decoder->tail != decoder->head)
            g_assert_cmpint(record->kind, ==, HT_RECORD_FRAMES);
    }
    g_assert_cmpuint(decoder->sequence, ==, last_sequence);
    ht_decoder_release(decoder);
}

typedef struct {
    GRand *random;
    HtThread *thread;
    HtDecoder decoder;
    HtRecord record;
    char *numbered[HT_MAX_STACK_NUMBER + 1];
    size_t repeats;
} Rig;

static uint64_t random_bits(Rig *rig, int most)
{
    uint64_t any = (uint64_t)g_rand_int(rig->random) << 32 | g_rand_int(rig->random);
    return any >> (64 - g_rand_int_range(rig->random, 1, most + 1));
}

static void try_allocation(Rig *rig)
{
    uint64_t address = random_bits(rig, 64), size = random_bits(rig, HT_SIZE_BITS);
    HtEntry entry = g_rand_int_range(rig->random, 0, 9) ? HT_ENTRY_malloc : HT_ENTRY_calloc;
    make_stack(rig->random);
    ht_emit_allocation(rig->thread, entry, (void *)address, size, (void *const *)slots);

    const HtRecord *record = &rig->record;
    take_all(&rig->decoder, &rig->record, rig->thread->stream->sequence);
    g_assert_cmpuint(record->address, ==, address);
    g_assert_cmpuint(record->size, ==, size);
    char **stack = &rig->numbered[record->stack_number];
    if (record->kind == HT_RECORD_ALLOCATE) {
        g_free(*stack);
        *stack = describe_decoded(&rig->decoder, record->detail);
    } else {
        g_assert_true(record->kind == HT_RECORD_REPEAT && record->stack_number);
        rig->repeats++;
    }
    g_autofree char *expected = describe_stack(entry);
    g_assert_cmpstr(*stack, ==, expected);
}

static void try_release(Rig *rig)
{
    uint64_t address = random_bits(rig, 64);
    HtRecordKind kind = g_rand_boolean(rig->random) ? HT_RECORD_FREE : HT_RECORD_MOVE;
    uint64_t release = random_bits(rig, 64);
    ht_emit_release(rig->thread, kind, (void *)address, release);
    take_all(&rig->decoder, &rig->record, rig->thread->stream->sequence);
    g_assert_cmpint(rig->record.kind, ==, kind);
    g_assert_cmpuint(rig->record.size, ==, release);
    g_assert_cmpuint(rig->record.address, ==, address);
}

static void try_control(Rig *rig)
{
    uint64_t numbers[HT_CONTROL_MAX_NUMBERS] = {0};
    size_t count = (size_t)g_rand_int_range(rig->random, 0, HT_CONTROL_MAX_NUMBERS + 1);
    for (size_t i = 0; i < count; i++)
        numbers[i] = random_bits(rig, 64);
    size_t length = random_bits(rig, 13);
    g_autofree char *text = g_strnfill(MIN(length, HT_CONTROL_MAX_TEXT), 'x');
    HtControl control = (HtControl)g_rand_int_range(rig->random, 0, HT_CONTROL_COUNT);
    ht_emit_control(rig->thread, control, numbers, count, text, strlen(text));

    take_all(&rig->decoder, &rig->record, rig->thread->stream->sequence);
    g_assert_true(rig->record.kind == HT_RECORD_CONTROL && rig->record.detail == control);
    g_assert_cmpmem(rig->record.numbers, sizeof numbers, numbers, sizeof numbers);
    g_assert_cmpstr(rig->record.text, ==, text);
}

static void test_round_trip(void)
{
    static HtRunPage run;
    static HtStreamHeader stream;
    static HtThread thread = {.stream = &stream, .ring_size = RING_SIZE};
    static Rig rig = {.thread = &thread};
    ht_session.run = &run;
    thread.ring = g_aligned_alloc0(1, RING_SIZE + HT_RING_OVERHEAD, _Alignof(HtRing));
    thread.stack.frames = arrays.frames;
    thread.stack.reads = arrays.reads;
    thread.cache.limit = HT_SMALL_STACK_CACHE_WORDS;
    rig.decoder = (HtDecoder){thread.ring, RING_SIZE};
    rig.random = g_rand_new_with_seed(1);

    for (size_t round = 0; round < ROUNDS; round++) {
        stream.sequence += random_bits(&rig, HT_STEP_BITS + 2); /* the other threads' */
        int choice = g_rand_int_range(rig.random, 0, 10);
        (choice < 7 ? try_allocation : choice < 9 ? try_release : try_control)(&rig);
    }
    g_assert_cmpuint(rig.repeats, >, ROUNDS / 4);

    for (size_t i = 0; i < G_N_ELEMENTS(rig.numbered); i++)
        g_free(rig.numbered[i]);
    g_rand_free(rig.random);
    free(rig.decoder.stack);
    g_aligned_free(thread.ring);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire/round-trip", test_round_trip);
    return g_test_run();
}
