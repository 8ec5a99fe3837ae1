/* From a thread's return addresses to its origin, with one look-up.
 *
 * Each level of a thread's stack has a hash of the addresses from the root up to it, so a changed
 * stack costs one step a new frame. Only a stack that was never seen is translated into locations
 * and interned. Hashes have 96 bits and are taken for identity: among 100 million stacks, the
 * chance that any two are confused is below 1 in 10^13. */
#pragma once

#include "recorder/code_map.h"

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
    uint32_t *numbered; /* the origins of the stacks that the thread has numbered, or 0 */
    uint32_t numbered_count;
} HtStackTrail;

void ht_stack_trail_clear(HtStackTrail *trail);

/* The stack has changed from this level on. */
static inline void ht_stack_trail_cut(HtStackTrail *trail, uint32_t keep)
{
    trail->hashed = MIN(trail->hashed, keep);
    trail->interned = MIN(trail->interned, keep);
}

void ht_stack_trail_number(HtStackTrail *trail, uint32_t number, uint32_t origin);

static inline uint32_t ht_stack_trail_recall(const HtStackTrail *trail, uint32_t number)
{
    return G_LIKELY(number < trail->numbered_count) ? trail->numbered[number] : 0;
}

/* One for each process. */
typedef struct {
    HtWriter *writer;
    HtCodeMap *code;
    struct HtOriginSlot *slots;
    size_t capacity, count;
    GHashTable *by_stack;     /* only once the hashes have been forgotten */
    GHashTable *root_origins; /* whose blocks are held where no scan can see */
} HtOrigins;

void ht_origins_init(HtOrigins *origins, HtWriter *writer, HtCodeMap *code);
void ht_origins_clear(HtOrigins *origins);

/* `stack` is outermost first. */
uint32_t ht_origins_find(HtOrigins *origins, HtStackTrail *trail, const uint64_t *stack,
                         uint32_t depth, unsigned entry);

/* For when addresses have changed their meaning. Every trail must be cut to 0 as well. */
void ht_origins_forget_addresses(HtOrigins *origins);
