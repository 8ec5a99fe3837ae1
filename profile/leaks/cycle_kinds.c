#include "profile/leaks/cycle_kinds.h"

#include "profile/base/compare.h"

static int compare_cycles(const void *a, const void *b)
{
    uint64_t left = ((const HtCycleKind *)a)->amount.bytes,
             right = ((const HtCycleKind *)b)->amount.bytes;
    return HT_COMPARE(right, left);
}

GArray *ht_cycle_kinds_rank(const HtLeakList *list)
{
    GArray *cycles = g_array_new(false, false, sizeof(HtCycleKind));
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t index = 0; index < list->row_count; index++) {
        const HtLeakRow *row = &list->rows[index];
        if (!row->cycle)
            continue;
        GString *key = g_string_new(NULL);
        for (uint32_t i = 0; i < row->cycle_length; i++)
            g_string_append_printf(key, "%u ", row->cycle[i].site->number);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key->str))
                              ?: g_array_append_vals(cycles, &(HtCycleKind){row}, 1)->len;
        g_hash_table_insert(numbers, g_string_free(key, FALSE), GUINT_TO_POINTER(number));
        HtCycleKind *cycle = &g_array_index(cycles, HtCycleKind, number - 1);
        cycle->count += row->own.blocks;
        ht_amount_add(&cycle->amount, row->own);
        ht_amount_add(&cycle->amount, row->owned);
    }
    g_array_sort(cycles, compare_cycles);
    return cycles;
}
