#include "profile/write/counter_table.h"

#include "profile/base/assert.h"
#include "profile/base/compare.h"
#include "profile/base/pages.h"

enum {
    CHECKPOINT_MIN_EVENTS = 2000000,
    CHECKPOINT_EVENTS_PER_ORIGIN = 32,
    CHUNK_COST_IN_EVENTS = 1000, /* to open one; an idle program's chunks hold only a few */
};

/* Both begin with the origin, which compare_saved() relies on. */
typedef struct {
    uint32_t origin;
    uint64_t allocations, allocated, temporary, live, blocks;
} SavedCounters;

typedef struct {
    uint32_t origin;
    uint64_t live;
} SavedLevel;

void ht_counter_table_init(HtCounterTable *table)
{
    *table = (HtCounterTable){
        .checkpoint.saved = g_array_new(false, false, sizeof(SavedCounters)),
        .slice.saved = g_array_new(false, false, sizeof(SavedLevel)),
    };
}

void ht_counter_table_clear(HtCounterTable *table)
{
    ht_pages_free(table->counters, table->counter_capacity * sizeof *table->counters);
    ht_pages_free(table->origins, table->origin_capacity * sizeof *table->origins);
    g_array_unref(table->checkpoint.saved);
    g_array_unref(table->slice.saved);
}

uint32_t ht_counter_table_add_origin(HtCounterTable *table, uint32_t thread, uint32_t stack,
                                     uint32_t earlier)
{
    ht_assert(earlier <= table->count);
    uint32_t id = ++table->count;
    HT_PAGES_RESERVE(table->counters, table->counter_capacity, id);
    HT_PAGES_RESERVE(table->origins, table->origin_capacity, id);
    table->origins[id] = (HtOrigin){.thread = thread, .stack = stack, .earlier = earlier};
    return id;
}

static bool must_save(const HtChangeWatch *watch, uint32_t origin, const HtCounters *counters)
{
    return origin <= watch->origin_count && counters->changed <= watch->position;
}

void ht_counter_table_save(HtCounterTable *table, uint32_t origin)
{
    const HtCounters *counters = &table->counters[origin];
    if (must_save(&table->checkpoint, origin, counters)) {
        SavedCounters saved = {
            origin,         counters->allocations, counters->allocated, counters->temporary,
            counters->live, counters->blocks};
        g_array_append_val(table->checkpoint.saved, saved);
    }
    if (must_save(&table->slice, origin, counters)) {
        SavedLevel saved = {origin, counters->live};
        g_array_append_val(table->slice.saved, saved);
    }
}

bool ht_counter_table_end_process(HtCounterTable *table, uint32_t last_origin, uint64_t position)
{
    bool any = false;
    for (uint32_t origin = last_origin; origin; origin = table->origins[origin].earlier) {
        if (table->counters[origin].blocks) {
            ht_counter_table_change(table, origin, position);
            table->origins[origin].ended = any = true;
        }
    }
    return any;
}

void ht_counter_table_get(const HtCounterTable *table, uint32_t origin,
                          uint64_t values[HT_COUNTER_COUNT])
{
    const HtCounters *counters = &table->counters[origin];
    values[HT_COUNTER_ALLOCATIONS] = counters->allocations;
    values[HT_COUNTER_ALLOCATED] = counters->allocated;
    values[HT_COUNTER_TEMPORARY] = counters->temporary;
    values[HT_COUNTER_UNFREED] = counters->live;
    values[HT_COUNTER_UNFREED_BLOCKS] = counters->blocks;
    if (counters->changed > table->peak_position) {
        values[HT_COUNTER_PEAK] = counters->peak;
        values[HT_COUNTER_PEAK_BLOCKS] = counters->peak_blocks;
    } else {
        bool ended = table->origins[origin].ended;
        values[HT_COUNTER_PEAK] = ended ? 0 : counters->live;
        values[HT_COUNTER_PEAK_BLOCKS] = ended ? 0 : counters->blocks;
    }
}

void ht_counter_table_write_origins(HtCounterTable *table, HtStore *store)
{
    while (table->written < table->count) {
        uint32_t first = table->written + 1;
        uint32_t count = MIN(table->count - table->written, HT_ROW_MAX_IDS);
        HtColumn threads = {0}, stacks = {0};
        int64_t previous = 0;
        for (uint32_t id = first; id < first + count; id++) {
            ht_column_add(&threads, table->origins[id].thread);
            ht_column_add(&stacks, ht_zigzag(table->origins[id].stack - previous));
            previous = table->origins[id].stack;
        }
        HT_STORE_PUT(store, HT_ROW_ORIGINS, ht_number(first), ht_number(count),
                     ht_take_column(&threads), ht_take_column(&stacks));
        table->written += count;
    }
}

static int compare_saved(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return HT_COMPARE(left, right);
}

static void restart_watch(HtCounterTable *table, HtChangeWatch *watch, uint64_t position)
{
    watch->position = table->watched = position;
    watch->origin_count = table->count;
    watch->chunks = 0;
    g_array_set_size(watch->saved, 0);
}

/* A list of ascending origins, as checkpoints and slices begin with. */
typedef struct {
    HtColumn gaps;
    uint32_t count, last;
} OriginList;

static void list_origin(OriginList *list, uint32_t origin)
{
    ht_assert(origin > list->last);
    ht_column_add(&list->gaps, origin - list->last);
    list->last = origin;
    list->count++;
}

typedef struct {
    OriginList origins;
    HtColumn allocations, allocated, temporary, frees, freed;
} Checkpoint;

static void add_to_checkpoint(Checkpoint *checkpoint, const HtCounters *now,
                              const SavedCounters *then)
{
    uint64_t allocations = now->allocations - then->allocations;
    uint64_t allocated = now->allocated - then->allocated;
    list_origin(&checkpoint->origins, then->origin);
    ht_column_add(&checkpoint->allocations, allocations);
    ht_column_add(&checkpoint->allocated, allocated);
    ht_column_add(&checkpoint->temporary, now->temporary - then->temporary);
    ht_column_add(&checkpoint->frees, allocations + then->blocks - now->blocks);
    ht_column_add(&checkpoint->freed, allocated + then->live - now->live);
}

bool ht_counter_table_end_chunk(HtCounterTable *table, uint64_t position)
{
    HtChangeWatch *watch = &table->checkpoint;
    uint64_t listed = (uint64_t)watch->saved->len + table->count - watch->origin_count;
    return position - watch->position + CHUNK_COST_IN_EVENTS * ++watch->chunks >=
           MAX(CHECKPOINT_MIN_EVENTS, CHECKPOINT_EVENTS_PER_ORIGIN * listed);
}

void ht_counter_table_write_checkpoint(HtCounterTable *table, HtStore *store, uint64_t position)
{
    HtChangeWatch *watch = &table->checkpoint;
    Checkpoint checkpoint = {0};
    g_array_sort(watch->saved, compare_saved);
    for (size_t i = 0; i < watch->saved->len; i++) {
        const SavedCounters *then = &g_array_index(watch->saved, SavedCounters, i);
        add_to_checkpoint(&checkpoint, &table->counters[then->origin], then);
    }
    for (uint32_t origin = watch->origin_count + 1; origin <= table->count; origin++)
        add_to_checkpoint(&checkpoint, &table->counters[origin], &(SavedCounters){origin});
    HT_STORE_PUT(store, HT_ROW_CHECKPOINT, ht_number(position), ht_number(checkpoint.origins.count),
                 ht_take_column(&checkpoint.origins.gaps), ht_take_column(&checkpoint.allocations),
                 ht_take_column(&checkpoint.allocated), ht_take_column(&checkpoint.temporary),
                 ht_take_column(&checkpoint.frees), ht_take_column(&checkpoint.freed));
    restart_watch(table, watch, position);
}

static uint64_t level_of(const HtCounterTable *table, uint32_t origin)
{
    uint64_t live = table->counters[origin].live;
    return live && table->origins[origin].ended ? 0 : live;
}

static void add_to_slice(const HtCounterTable *table, SavedLevel then, OriginList *origins,
                         HtColumn *changes)
{
    int64_t change = (int64_t)(level_of(table, then.origin) - then.live);
    if (change) {
        list_origin(origins, then.origin);
        ht_column_add(changes, ht_zigzag(change));
    }
}

void ht_counter_table_write_slice(HtCounterTable *table, HtStore *store, uint64_t position,
                                  uint64_t time)
{
    HtChangeWatch *watch = &table->slice;
    if (position == watch->position)
        return;

    /* Most origins are back where they were, and need no sorting. */
    SavedLevel *saved = (SavedLevel *)watch->saved->data;
    unsigned count = 0;
    for (size_t i = 0; i < watch->saved->len; i++) {
        if (level_of(table, saved[i].origin) != saved[i].live)
            saved[count++] = saved[i];
    }
    g_array_sort(g_array_set_size(watch->saved, count), compare_saved);

    OriginList origins = {0};
    HtColumn changes = {0};
    for (size_t i = 0; i < count; i++)
        add_to_slice(table, saved[i], &origins, &changes);
    for (uint32_t origin = watch->origin_count + 1; origin <= table->count; origin++)
        add_to_slice(table, (SavedLevel){origin}, &origins, &changes);
    HT_STORE_PUT(store, HT_ROW_SLICE, ht_number(position), ht_number(time),
                 ht_number(origins.count), ht_take_column(&origins.gaps), ht_take_column(&changes));
    restart_watch(table, watch, position);
}

void ht_counter_table_write_costs(const HtCounterTable *table, HtStore *store)
{
    for (uint32_t first = 1; first <= table->count; first += HT_ROW_MAX_IDS) {
        uint32_t count = MIN(table->count - first + 1, HT_ROW_MAX_IDS);
        HtColumn columns[HT_COUNTER_COUNT] = {0};
        for (uint32_t origin = first; origin < first + count; origin++) {
            uint64_t values[HT_COUNTER_COUNT];
            ht_counter_table_get(table, origin, values);
            for (size_t i = 0; i < HT_COUNTER_COUNT; i++)
                ht_column_add(&columns[i], values[i]);
        }
        HtValue row[2 + HT_COUNTER_COUNT] = {ht_number(first), ht_number(count)};
        for (size_t i = 0; i < HT_COUNTER_COUNT; i++)
            row[2 + i] = ht_take_column(&columns[i]);
        ht_store_put_values(store, HT_ROW_ORIGIN_COSTS, row, G_N_ELEMENTS(row));
    }
}
