/* From a thread's return addresses to its origin, with one look-up.
 *
 * Each level of a thread's stack has a hash of the addresses from the root up to it, so a changed
 * stack costs one step a new frame. Only a stack that was never seen is translated into locations
 * and interned. Hashes have 96 bits and are taken for identity: among 100 million stacks, the
 * chance that any two are confused is below 1 in 10^13. */
#pragma once

#include "recorder/stacks/code_map.h"

typedef struct {
    uint64_t low, high;
} HtStackHash;

/* All zero but for `thread` is a new one. */
typedef struct {
    uint32_t thread;
    uint32_t hashed, interned; /* how many outer levels have a valid hash, and node */
    uint32_t capacity;
    HtStackHash *hashes; /* index 0 is the empty stack's, here and below */
    uint32_t *nodes;
    uint64_t *coming_hashes; /* the low hashes of a stack that is yet to come; or NULL */
    uint32_t *numbered;      /* the origins of the stacks that the thread has numbered, or 0 */
    uint32_t numbered_count;
} HtStackDecoder;

void ht_stack_decoder_clear(HtStackDecoder *decoder);

/* The stack has changed from this level on. */
static inline void ht_stack_decoder_cut(HtStackDecoder *decoder, uint32_t keep)
{
    decoder->hashed = MIN(decoder->hashed, keep);
    decoder->interned = MIN(decoder->interned, keep);
}

void ht_stack_decoder_number(HtStackDecoder *decoder, uint32_t number, uint32_t origin);

static inline uint32_t ht_stack_decoder_recall(const HtStackDecoder *decoder, uint32_t number)
{
    return G_LIKELY(number < decoder->numbered_count) ? decoder->numbered[number] : 0;
}

/* For recalling many. There is always the number 0, which has no origin. */
typedef struct {
    const uint32_t *origins;
    uint32_t count;
} HtNumberedStacks;

static inline HtNumberedStacks ht_stack_decoder_numbered(const HtStackDecoder *decoder)
{
    static const uint32_t none[1];
    return decoder->numbered_count ? (HtNumberedStacks){decoder->numbered, decoder->numbered_count}
                                   : (HtNumberedStacks){none, 1};
}

/* One for each process. */
typedef struct HtOrigins HtOrigins;

HtOrigins *ht_origins_new(HtWriter *writer, HtCodeMap *code);
void ht_origins_free(HtOrigins *origins);

/* `stack` is outermost first. */
uint32_t ht_origins_find(HtOrigins *origins, HtStackDecoder *decoder, const uint64_t *stack,
                         uint32_t depth, unsigned entry);

/* In a large table, each look-up waits for memory. These let the caller announce the stacks that
 * follow the last one that was found: begin with the second, and give each to the third. */
bool ht_origins_are_many(const HtOrigins *origins);
void ht_stack_decoder_begin_look_ahead(HtStackDecoder *decoder);
void ht_origins_prefetch(const HtOrigins *origins, HtStackDecoder *decoder,
                         const HtComingStack *coming);

/* For when addresses have changed their meaning. Every decoder must be cut to 0 as well. */
void ht_origins_forget_addresses(HtOrigins *origins);

/* The id of a stack that made no allocation, or 0 if it is empty. */
uint32_t ht_origins_intern(HtOrigins *origins, const uint64_t *stack, uint32_t depth);

enum {
    /* Its blocks are roots themselves: the loader keeps its pointers in memory that no list shows,
     * and an allocator's data is not scanned. */
    HT_ORIGIN_ROOT = 1 << 0,
    HT_ORIGIN_ARRAY_NEW = 1 << 1,
    HT_ORIGIN_OVER_ALIGNED = 1 << 2, /* an array, from the form of new that takes an alignment */
};

unsigned ht_origins_traits(const HtOrigins *origins, uint32_t origin);

/* Whether blocks of one origin may be of different tests. */
bool ht_origins_have_cases(const HtOrigins *origins);
