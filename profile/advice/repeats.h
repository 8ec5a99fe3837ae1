/* Counts the blocks of one size that a line allocates, and how many of them are live at once.
 * Private to profile/advice/; does no I/O.
 *
 * An origin is followed for one size at a time: its first, and then any that it asks for several
 * times in a row. So an event takes constant time, however many sizes there are. `blocks` is never
 * too high, and `needed` never too low for those blocks. */
#pragma once

#include "profile/advice/chains.h"

typedef struct {
    uint32_t line;
    uint32_t origin; /* the one with the most */
    uint64_t size;
    uint64_t blocks;
    uint64_t other_sizes;   /* what the same origins allocated besides */
    uint64_t foreign_frees; /* by another thread than allocated them */
    uint64_t most_live;     /* in any one thread */
    uint64_t needed;        /* each thread's most, summed */
    uint32_t threads;
} HtRepeat;

typedef struct HtRepeats HtRepeats;

/* These work like the functions of chains.h. */
HtRepeats *ht_repeats_new(const HtOriginTraits *traits, HtIdCounts counts, HtSizeRange sizes);
void ht_repeats_free(HtRepeats *repeats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtRepeats, ht_repeats_free)
void ht_repeats_add(HtRepeats *repeats, const HtEvent *events, size_t count);
void ht_repeats_add_gap(HtRepeats *repeats);

/* Returns a new array of HtRepeat, with one for each line and size, in that order. */
GArray *ht_repeats_finish(const HtRepeats *repeats);
