#include "profile/leaks/unscanned_tests.h"

#include "profile/analysis/scope.h"
#include "profile/base/keys.h"
#include "profile/read/lifetimes.h"

typedef struct {
    uint32_t origin, test;
    HtAmount amount;
} Sum;

static void free_shares(void *shares)
{
    g_array_unref(shares);
}

static HtAmount *amount_of(GHashTable *sums, uint32_t origin, uint32_t test)
{
    Sum *sum = g_hash_table_lookup(sums, ht_pair_key(origin, test));
    if (!sum) {
        sum = g_memdup2(&(Sum){origin, test}, sizeof *sum);
        g_hash_table_insert(sums, ht_pair_key(origin, test), sum);
    }
    return &sum->amount;
}

static bool add_unfreed(GHashTable *sums, const HtRecording *recording, GCancellable *cancellable,
                        GError **error)
{
    g_autoptr(HtScope) scope = ht_scope_new(recording, NULL, cancellable, error);
    if (!scope)
        return false;
    g_autoptr(HtLifetimes) lifetimes =
        ht_lifetimes_new(recording, scope->log, scope->from, scope->to);
    const HtLifetime *batch;
    for (size_t count; (count = ht_lifetimes_read(lifetimes, &batch));) {
        for (const HtLifetime *at = batch; at < batch + count; at++) {
            if (!at->freed)
                ht_amount_add(
                    amount_of(sums, at->block.origin, ht_block_test(recording, &at->block)),
                    (HtAmount){at->block.size, 1});
        }
    }
    return ht_log_finish(scope->log, error);
}

GHashTable *ht_unscanned_tests_read(const HtRecording *recording, const uint32_t *scans,
                                    GCancellable *cancellable, GError **error)
{
    g_autoptr(GHashTable) by_origin = g_hash_table_new_full(NULL, NULL, NULL, free_shares);
    /* Without the whole log, the blocks stay with their process's test. */
    if (!recording->test_span_count || !ht_kept_is_all(ht_recording_kept(recording)))
        return g_steal_pointer(&by_origin);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!add_unfreed(sums, recording, cancellable, error))
        return NULL;
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        if (scans[recording->scans[leak->scan].process] != leak->scan)
            continue;
        HtAmount *amount = amount_of(sums, leak->origin, leak->test);
        amount->bytes -= MIN(amount->bytes, leak->bytes);
        amount->blocks -= MIN(amount->blocks, leak->blocks);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (const Sum *sum; g_hash_table_iter_next(&each, NULL, (void **)&sum);) {
        if (!ht_amount_any(sum->amount))
            continue;
        void *origin = GUINT_TO_POINTER(sum->origin);
        GArray *shares = g_hash_table_lookup(by_origin, origin);
        if (!shares) {
            shares = g_array_new(false, false, sizeof(HtTestShare));
            g_hash_table_insert(by_origin, origin, shares);
        }
        g_array_append_val(shares, ((HtTestShare){sum->test, .own = sum->amount}));
    }
    return g_steal_pointer(&by_origin);
}
