/* New blocks lie in a window that is indexed by their number. When it is full, its survivors move
 * to the end of a list sorted by number, which is compacted whenever half of it has been freed. */
#include "profile/read/lifetimes.h"

#include "profile/base/compare.h"

enum {
    WINDOW = 1 << 16,
    BATCH = 1024, /* at least a batch of the log */
};

typedef struct {
    uint64_t number, size, time;
    uint32_t origin; /* 0 once freed */
} Allocation;

struct HtLifetimes {
    const HtRecording *recording;
    HtLog *log;
    bool replayed;
    Allocation window[WINDOW];
    uint64_t window_first;
    size_t window_count;
    GArray *old;
    size_t old_freed, old_given;
    HtLifetime batch[BATCH];
};

HtLifetimes *ht_lifetimes_new(const HtRecording *recording, HtLog *log, uint64_t from, uint64_t to)
{
    HtLifetimes *lifetimes = g_new0(HtLifetimes, 1);
    lifetimes->recording = recording;
    lifetimes->log = log;
    lifetimes->old = g_array_new(false, false, sizeof(Allocation));
    ht_log_seek(log, from, to);
    return lifetimes;
}

void ht_lifetimes_free(HtLifetimes *lifetimes)
{
    g_array_unref(lifetimes->old);
    g_free(lifetimes);
}

static void empty_window(HtLifetimes *lifetimes)
{
    if (lifetimes->old_freed > lifetimes->old->len / 2) {
        Allocation *old = (Allocation *)lifetimes->old->data;
        unsigned kept = 0;
        for (unsigned i = 0; i < lifetimes->old->len; i++) {
            if (old[i].origin)
                old[kept++] = old[i];
        }
        g_array_set_size(lifetimes->old, kept);
        lifetimes->old_freed = 0;
    }
    for (size_t i = 0; i < lifetimes->window_count; i++) {
        if (lifetimes->window[i].origin)
            g_array_append_val(lifetimes->old, lifetimes->window[i]);
    }
    lifetimes->window_count = 0;
}

static int compare_numbers(const void *key, const void *entry)
{
    uint64_t number = *(const uint64_t *)key;
    const Allocation *allocation = entry;
    return HT_COMPARE(number, allocation->number);
}

/* Returns NULL for a block from before the range. */
static Allocation *find_allocation(HtLifetimes *lifetimes, uint64_t number)
{
    if (number - lifetimes->window_first < lifetimes->window_count)
        return &lifetimes->window[number - lifetimes->window_first];
    Allocation *allocation = lifetimes->old->len
                                 ? bsearch(&number, lifetimes->old->data, lifetimes->old->len,
                                           sizeof *allocation, compare_numbers)
                                 : NULL;
    lifetimes->old_freed += allocation != NULL;
    return allocation;
}

static size_t replay(HtLifetimes *lifetimes, const HtEventBatch *events)
{
    size_t count = 0;
    for (const HtEvent *event = events->events; event < events->events + events->count; event++) {
        if (event->kind == HT_EVENT_ALLOCATE) {
            if (lifetimes->window_count == WINDOW)
                empty_window(lifetimes);
            lifetimes->window_first = event->number - lifetimes->window_count;
            lifetimes->window[lifetimes->window_count++] =
                (Allocation){event->number, event->size, event->time, event->origin};
            continue;
        }
        Allocation *allocation =
            event->kind == HT_EVENT_FREE ? find_allocation(lifetimes, event->number) : NULL;
        if (!allocation || !allocation->origin)
            continue;
        lifetimes->batch[count++] = (HtLifetime){
            .block = {allocation->number, allocation->size, allocation->origin},
            .time = allocation->time,
            .freed = true,
            .temporary = event->temporary,
            .freed_time = MAX(event->time, allocation->time),
            .freed_by = event->actor ?: lifetimes->recording->origins[allocation->origin].thread,
        };
        allocation->origin = 0;
    }
    return count;
}

size_t ht_lifetimes_read(HtLifetimes *lifetimes, const HtLifetime **batch)
{
    *batch = lifetimes->batch;
    size_t count = 0;
    while (!lifetimes->replayed && count == 0) {
        HtEventBatch events;
        lifetimes->replayed = !ht_log_read(lifetimes->log, &events);
        if (lifetimes->replayed)
            empty_window(lifetimes);
        else
            count = replay(lifetimes, &events);
    }
    while (lifetimes->replayed && count < BATCH && lifetimes->old_given < lifetimes->old->len) {
        const Allocation *allocation =
            &g_array_index(lifetimes->old, Allocation, lifetimes->old_given++);
        if (allocation->origin)
            lifetimes->batch[count++] = (HtLifetime){
                {allocation->number, allocation->size, allocation->origin}, allocation->time};
    }
    return count;
}
