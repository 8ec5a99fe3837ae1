#include "profile/write/leftovers.h"

typedef struct {
    uint32_t origin;
    bool changed;
    HtWeight sum;
} Leftover;

void ht_leftovers_add(HtLeftovers *leftovers, uint32_t origin, HtWeight weight)
{
    if (!leftovers->by_origin)
        *leftovers =
            (HtLeftovers){g_hash_table_new_full(NULL, NULL, NULL, g_free), g_ptr_array_new()};
    Leftover *leftover = g_hash_table_lookup(leftovers->by_origin, GUINT_TO_POINTER(origin));
    if (!leftover) {
        leftover = g_memdup2(&(Leftover){origin}, sizeof *leftover);
        g_hash_table_insert(leftovers->by_origin, GUINT_TO_POINTER(origin), leftover);
    }
    if (!leftover->changed)
        g_ptr_array_add(leftovers->changed, leftover);
    leftover->changed = true;
    leftover->sum.bytes += weight.bytes;
    leftover->sum.blocks += weight.blocks;
}

void ht_leftovers_write(HtLeftovers *leftovers, HtStore *store)
{
    while (leftovers->changed && leftovers->changed->len) {
        Leftover *leftover = g_ptr_array_steal_index_fast(leftovers->changed, 0);
        leftover->changed = false;
        HT_STORE_PUT(store, HT_ROW_LEFTOVERS, ht_number(leftover->origin),
                     ht_number(leftover->sum.bytes), ht_number(leftover->sum.blocks));
    }
}

/* The values at the peak may still be implied by the live ones, so they are saved first. */
static void add_to_counters(G_GNUC_UNUSED void *origin, void *value, void *data)
{
    const Leftover *leftover = value;
    HtCounterTable *table = data;
    uint64_t values[HT_COUNTER_COUNT];
    ht_counter_table_get(table, leftover->origin, values);
    HtCounters *counters = &table->counters[leftover->origin];
    counters->peak = values[HT_COUNTER_PEAK];
    counters->peak_blocks = values[HT_COUNTER_PEAK_BLOCKS];
    counters->changed = table->peak_position + 1;
    counters->live += leftover->sum.bytes;
    counters->blocks += leftover->sum.blocks;
}

void ht_leftovers_add_to_costs(const HtLeftovers *leftovers, HtCounterTable *table)
{
    if (leftovers->by_origin)
        g_hash_table_foreach(leftovers->by_origin, add_to_counters, table);
}

void ht_leftovers_clear(HtLeftovers *leftovers)
{
    g_clear_pointer(&leftovers->by_origin, g_hash_table_unref);
    g_clear_pointer(&leftovers->changed, g_ptr_array_unref);
}
