#include "recorder/stacks/origins.h"

#include "preload/wire/records.h"
#include "profile/base/assert.h"
#include "profile/base/pages.h"

enum {
    FIRST_CAPACITY = 256,
    CACHED_CAPACITY = 1 << 16,
};

typedef struct {
    uint64_t low;
    uint32_t high;
    uint32_t origin; /* 0 in an empty slot */
} Slot;

struct HtOrigins {
    HtWriter *writer;
    HtCodeMap *code;
    Slot *slots;
    size_t capacity, count;
    GHashTable *by_stack; /* only once the hashes have been forgotten */
    GHashTable *traits;   /* of the few origins that have any */
};

void ht_stack_decoder_clear(HtStackDecoder *decoder)
{
    g_free(decoder->hashes);
    g_free(decoder->nodes);
    g_free(decoder->coming_hashes);
    g_free(decoder->numbered);
    *decoder = (HtStackDecoder){0};
}

void ht_stack_decoder_number(HtStackDecoder *decoder, uint32_t number, uint32_t origin)
{
    if (number >= decoder->numbered_count) {
        decoder->numbered = g_renew(uint32_t, decoder->numbered, 2 * number);
        while (decoder->numbered_count < 2 * number)
            decoder->numbered[decoder->numbered_count++] = 0;
    }
    decoder->numbered[number] = origin;
}

static void allocate_slots(HtOrigins *origins, size_t capacity)
{
    origins->slots = ht_pages_grow(NULL, 0, capacity * sizeof(Slot));
    origins->capacity = capacity;
}

static void free_slots(Slot *slots, size_t capacity)
{
    ht_pages_free(slots, capacity * sizeof *slots);
}

HtOrigins *ht_origins_new(HtWriter *writer, HtCodeMap *code)
{
    HtOrigins *origins = g_new(HtOrigins, 1);
    *origins = (HtOrigins){writer, code, .traits = g_hash_table_new(NULL, NULL)};
    allocate_slots(origins, FIRST_CAPACITY);
    return origins;
}

void ht_origins_free(HtOrigins *origins)
{
    free_slots(origins->slots, origins->capacity);
    g_clear_pointer(&origins->by_stack, g_hash_table_unref);
    g_hash_table_unref(origins->traits);
    g_free(origins);
}

unsigned ht_origins_traits(const HtOrigins *origins, uint32_t origin)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(origins->traits, GUINT_TO_POINTER(origin)));
}

bool ht_origins_have_cases(const HtOrigins *origins)
{
    return ht_writer_has_cases(origins->writer);
}

static inline HtStackHash mix(HtStackHash hash, uint64_t value)
{
    uint64_t low = (hash.low + value) * 0x9e3779b97f4a7c15u;
    uint64_t high = (hash.high ^ value) * 0xd6e8feb86659fd93u;
    return (HtStackHash){low ^ low >> 32, high ^ high >> 29};
}

/* Returns the hash's slot, or the empty one where it belongs. */
static inline Slot *find_slot(const HtOrigins *origins, uint64_t low, uint32_t high)
{
    for (size_t index = low;; index++) {
        Slot *slot = &origins->slots[index & (origins->capacity - 1)];
        if (G_LIKELY(slot->low == low && slot->high == high) || !slot->origin)
            return slot;
    }
}

static void grow(HtOrigins *origins)
{
    Slot *old = origins->slots;
    size_t old_capacity = origins->capacity;
    allocate_slots(origins, 2 * old_capacity);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].origin)
            *find_slot(origins, old[i].low, old[i].high) = old[i];
    }
    free_slots(old, old_capacity);
}

static uint32_t add_frame(HtOrigins *origins, uint32_t parent, uint64_t address, unsigned entry)
{
    uint32_t location = address == HT_CUT_FRAME ? ht_writer_cut_location(origins->writer)
                                                : ht_code_map_locate(origins->code, address, entry);
    return location ? ht_writer_intern_stack(origins->writer, parent, location) : parent;
}

static uint32_t intern_stack(HtOrigins *origins, HtStackDecoder *decoder, const uint64_t *stack,
                             uint32_t depth, unsigned entry)
{
    if (depth == 0)
        return 0;
    for (; decoder->interned < depth - 1; decoder->interned++)
        decoder->nodes[decoder->interned + 1] =
            add_frame(origins, decoder->nodes[decoder->interned], stack[decoder->interned], 0);
    return add_frame(origins, decoder->nodes[depth - 1], stack[depth - 1], entry + 1);
}

uint32_t ht_origins_intern(HtOrigins *origins, const uint64_t *stack, uint32_t depth)
{
    uint32_t node = 0;
    for (uint32_t level = 0; level < depth; level++)
        node = add_frame(origins, node, stack[level], 0);
    return node;
}

static unsigned traits_of_entry(HtEntry entry)
{
    if (entry == HT_ENTRY__ZnamSt11align_val_t ||
        entry == HT_ENTRY__ZnamSt11align_val_tRKSt9nothrow_t)
        return HT_ORIGIN_ARRAY_NEW | HT_ORIGIN_OVER_ALIGNED;
    return entry == HT_ENTRY__Znam || entry == HT_ENTRY__ZnamRKSt9nothrow_t ? HT_ORIGIN_ARRAY_NEW
                                                                            : 0;
}

static void *stack_key(uint32_t thread, uint32_t stack)
{
    /* GLib hashes the lower half only. */
    return GSIZE_TO_POINTER((uint64_t)thread << 32 | (uint32_t)(stack + thread * 0x9e3779b9u));
}

static G_GNUC_NO_INLINE uint32_t add_origin(HtOrigins *origins, HtStackDecoder *decoder,
                                            const uint64_t *stack, uint32_t depth, unsigned entry)
{
    uint32_t node = intern_stack(origins, decoder, stack, depth, entry);
    void *key = stack_key(decoder->thread, node);
    uint32_t origin =
        origins->by_stack ? GPOINTER_TO_UINT(g_hash_table_lookup(origins->by_stack, key)) : 0;
    if (origin)
        return origin;
    origin = ht_writer_add_origin(origins->writer, decoder->thread, node);
    if (origins->by_stack)
        g_hash_table_insert(origins->by_stack, key, GUINT_TO_POINTER(origin));
    const HtLoadedModule *caller =
        depth ? ht_code_map_find(origins->code, stack[depth - 1] - 1) : NULL;
    bool is_root =
        caller && (caller->roles & HT_ROLE_LOADER || ht_loaded_is_known_allocator(caller));
    unsigned traits = (is_root ? HT_ORIGIN_ROOT : 0) | traits_of_entry(entry);
    if (traits)
        g_hash_table_insert(origins->traits, GUINT_TO_POINTER(origin), GUINT_TO_POINTER(traits));
    return origin;
}

static G_GNUC_NO_INLINE void deepen(HtStackDecoder *decoder, uint32_t depth)
{
    decoder->capacity = 2 * depth + 1;
    decoder->hashes = g_renew(HtStackHash, decoder->hashes, decoder->capacity);
    decoder->nodes = g_renew(uint32_t, decoder->nodes, decoder->capacity);
    decoder->hashes[0] = mix(mix((HtStackHash){1, 1}, decoder->thread), 0);
    decoder->nodes[0] = 0;
    g_clear_pointer(&decoder->coming_hashes, g_free);
}

uint32_t ht_origins_find(HtOrigins *origins, HtStackDecoder *decoder, const uint64_t *stack,
                         uint32_t depth, unsigned entry)
{
    ht_assert(decoder->thread && decoder->hashed <= depth);
    if (G_UNLIKELY(depth >= decoder->capacity))
        deepen(decoder, depth);
    HtStackHash hash = decoder->hashes[decoder->hashed];
    for (uint32_t level = decoder->hashed; level < depth; level++)
        decoder->hashes[level + 1] = hash = mix(hash, stack[level]);
    decoder->hashed = depth;
    hash = mix(hash, entry);

    Slot *slot = find_slot(origins, hash.low, (uint32_t)hash.high);
    if (G_LIKELY(slot->origin))
        return slot->origin;
    uint32_t origin = add_origin(origins, decoder, stack, depth, entry);
    *slot = (Slot){hash.low, (uint32_t)hash.high, origin};
    if (5 * ++origins->count > 3 * origins->capacity)
        grow(origins);
    return origin;
}

bool ht_origins_are_many(const HtOrigins *origins)
{
    return origins->capacity > CACHED_CAPACITY;
}

void ht_stack_decoder_begin_look_ahead(HtStackDecoder *decoder)
{
    decoder->coming_hashes = decoder->coming_hashes ?: g_new0(uint64_t, decoder->capacity);
    for (uint32_t level = 0; level <= decoder->hashed; level++)
        decoder->coming_hashes[level] = decoder->hashes[level].low;
}

void ht_origins_prefetch(const HtOrigins *origins, HtStackDecoder *decoder,
                         const HtComingStack *coming)
{
    HtChange change = coming->change;
    if (!decoder->coming_hashes || change.keep + change.pushed >= decoder->capacity)
        return;
    uint64_t *level = &decoder->coming_hashes[change.keep];
    HtStackHash hash = {*level};
    for (size_t i = 0; i < change.pushed; i++)
        *++level = (hash = mix(hash, coming->frames[i])).low;
    __builtin_prefetch(&origins->slots[mix(hash, change.entry).low & (origins->capacity - 1)]);
}

void ht_origins_forget_addresses(HtOrigins *origins)
{
    /* The same stacks will come again, and must get the same origins. */
    if (!origins->by_stack) {
        origins->by_stack = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < origins->capacity; i++) {
            uint32_t origin = origins->slots[i].origin, thread, stack;
            if (!origin)
                continue;
            ht_writer_get_origin(origins->writer, origin, &thread, &stack);
            g_hash_table_insert(origins->by_stack, stack_key(thread, stack),
                                GUINT_TO_POINTER(origin));
        }
    }
    free_slots(origins->slots, origins->capacity);
    allocate_slots(origins, FIRST_CAPACITY);
    origins->count = 0;
}
