#include "profile/advice/repeats.h"

#include "profile/base/compare.h"
#include "profile/base/pages.h"

enum {
    RUN_TO_SWITCH = 8 /* blocks of another size in a row */
};

/* The blocks of one line, size and thread. */
typedef struct {
    HtRepeat sums;
    uint32_t thread;
    uint64_t live, origin_blocks;
} Counter;

typedef struct {
    Counter *counter;
    uint64_t since, blocks; /* the number of its first block in that counter, and how many */
    uint64_t other_size;
    uint32_t other_run;
} Origin;

struct HtRepeats {
    const HtOriginTraits *traits;
    HtSizeRange sizes;
    Origin *origins;
    size_t origins_size;
    GHashTable *counters;
    uint64_t first_number; /* since the last gap */
};

static unsigned hash_counter(const void *key)
{
    const Counter *counter = key;
    return (counter->sums.line * 8191 + counter->thread) * 8191 + (unsigned)counter->sums.size;
}

static gboolean is_same_counter(const void *a, const void *b)
{
    const Counter *left = a, *right = b;
    return left->sums.line == right->sums.line && left->sums.size == right->sums.size &&
           left->thread == right->thread;
}

HtRepeats *ht_repeats_new(const HtOriginTraits *traits, HtIdCounts counts, HtSizeRange sizes)
{
    HtRepeats *repeats = g_new(HtRepeats, 1);
    size_t size = (counts.origins + 1ul) * sizeof(Origin);
    *repeats = (HtRepeats){traits,
                           sizes,
                           ht_pages_grow(NULL, 0, size),
                           size,
                           g_hash_table_new_full(hash_counter, is_same_counter, g_free, NULL),
                           UINT64_MAX};
    return repeats;
}

void ht_repeats_free(HtRepeats *repeats)
{
    g_hash_table_unref(repeats->counters);
    ht_pages_free(repeats->origins, repeats->origins_size);
    g_free(repeats);
}

static void follow_size(HtRepeats *repeats, const HtEvent *event)
{
    const HtOriginTraits *traits = &repeats->traits[event->origin];
    Counter key = {{traits->line, .size = event->size, .threads = 1}, traits->thread};
    Counter *counter = g_hash_table_lookup(repeats->counters, &key);
    if (!counter) {
        counter = g_memdup2(&key, sizeof key);
        g_hash_table_add(repeats->counters, counter);
    }
    repeats->origins[event->origin] = (Origin){counter, event->number};
}

static void add_allocation(HtRepeats *repeats, const HtEvent *event)
{
    Origin *origin = &repeats->origins[event->origin];
    repeats->first_number = MIN(repeats->first_number, event->number);
    if (origin->counter && origin->counter->sums.size != event->size) {
        origin->other_run = origin->other_size == event->size ? origin->other_run + 1 : 1;
        origin->other_size = event->size;
        if (origin->other_run < RUN_TO_SWITCH) {
            origin->counter->sums.other_sizes++;
            return;
        }
        origin->counter = NULL;
    }
    if (!origin->counter)
        follow_size(repeats, event);
    origin->other_run = 0;

    Counter *counter = origin->counter;
    counter->sums.blocks++;
    if (++counter->live > counter->sums.most_live)
        counter->sums.needed = counter->sums.most_live = counter->live;
    if (++origin->blocks > counter->origin_blocks) {
        counter->origin_blocks = origin->blocks;
        counter->sums.origin = event->origin;
    }
}

static void add_free(HtRepeats *repeats, const HtEvent *event)
{
    const Origin *origin = &repeats->origins[event->origin];
    Counter *counter = origin->counter;
    if (counter && counter->live && counter->sums.size == event->size &&
        event->number >= MAX(origin->since, repeats->first_number)) {
        counter->live--;
        counter->sums.foreign_frees += ht_event_thread(event, repeats->traits) != counter->thread;
    }
}

void ht_repeats_add(HtRepeats *repeats, const HtEvent *events, size_t count)
{
    for (const HtEvent *event = events; event < events + count; event++) {
        if (!repeats->traits[event->origin].line ||
            !ht_size_range_holds(repeats->sizes, event->size))
            continue;
        if (event->kind == HT_EVENT_ALLOCATE)
            add_allocation(repeats, event);
        else if (event->kind == HT_EVENT_FREE)
            add_free(repeats, event);
    }
}

void ht_repeats_add_gap(HtRepeats *repeats)
{
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, repeats->counters);
    for (void *counter; g_hash_table_iter_next(&counters, &counter, NULL);)
        ((Counter *)counter)->live = 0;
    repeats->first_number = UINT64_MAX;
}

/* Among the threads of a line and size, the one with the heaviest origin comes first. */
static int compare_counters(const void *a, const void *b)
{
    const Counter *left = a, *right = b;
    if (left->sums.line != right->sums.line)
        return left->sums.line < right->sums.line ? -1 : 1;
    if (left->sums.size != right->sums.size)
        return left->sums.size < right->sums.size ? -1 : 1;
    return HT_COMPARE(right->origin_blocks, left->origin_blocks);
}

GArray *ht_repeats_finish(const HtRepeats *repeats)
{
    g_autoptr(GArray) counters = g_array_new(false, false, sizeof(Counter));
    GHashTableIter all;
    g_hash_table_iter_init(&all, repeats->counters);
    for (void *counter; g_hash_table_iter_next(&all, &counter, NULL);)
        g_array_append_vals(counters, counter, 1);
    g_array_sort(counters, compare_counters);

    GArray *merged = g_array_new(false, false, sizeof(HtRepeat));
    HtRepeat *last = NULL;
    for (unsigned i = 0; i < counters->len; i++) {
        const HtRepeat *next = &g_array_index(counters, Counter, i).sums;
        if (!last || last->line != next->line || last->size != next->size) {
            g_array_append_vals(merged, next, 1);
            last = &g_array_index(merged, HtRepeat, merged->len - 1);
            continue;
        }
        last->blocks += next->blocks;
        last->other_sizes += next->other_sizes;
        last->foreign_frees += next->foreign_frees;
        last->most_live = MAX(last->most_live, next->most_live);
        last->needed += next->needed;
        last->threads++;
    }
    return merged;
}
