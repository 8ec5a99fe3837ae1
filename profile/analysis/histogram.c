#include "profile/analysis/histogram.h"

#include "profile/analysis/costs.h"
#include "profile/analysis/measures.h"
#include "profile/analysis/sites.h"
#include "profile/error.h"
#include "profile/read/lives.h"
#include "profile/units.h"

enum {
    FIRST_SIZE_BITS = 3
};

static const struct {
    uint64_t limit;
    const char *label;
} lifetime_bins[HT_LIFETIME_BINS] = {
    {HT_SECOND / 1000, "< 1 ms"},
    {HT_SECOND / 100, "< 10 ms"},
    {HT_SECOND / 10, "< 100 ms"},
    {HT_SECOND, "< 1 s"},
    {10 * HT_SECOND, "< 10 s"},
    {60 * HT_SECOND, "< 1 min"},
    {3600 * HT_SECOND, "< 1 h"},
    {0, "≥ 1 h"},
    {0, "not freed"},
};

uint64_t ht_size_bin_limit(size_t bin)
{
    return bin + 1 < HT_SIZE_BINS ? UINT64_C(1) << (bin + FIRST_SIZE_BITS) : UINT64_MAX;
}

uint64_t ht_lifetime_bin_limit(size_t bin)
{
    return lifetime_bins[bin].limit;
}

char *ht_size_bin_label(size_t bin)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    bool last = bin + 1 == HT_SIZE_BINS;
    size_t bits = bin - last + FIRST_SIZE_BITS;
    return g_strdup_printf("%s %u %s", last ? ">" : "≤", 1u << bits % 10, units[bits / 10]);
}

const char *ht_lifetime_bin_label(size_t bin)
{
    return lifetime_bins[bin].label;
}

static size_t size_bin(uint64_t size)
{
    uint64_t below = (size - (size > 0)) | ((1 << FIRST_SIZE_BITS) - 1);
    size_t bin = (size_t)(64 - __builtin_clzll(below) - FIRST_SIZE_BITS);
    return MIN(bin, HT_SIZE_BINS - 1);
}

static size_t lifetime_bin(const HtLife *life)
{
    if (!life->freed)
        return HT_BIN_NOT_FREED;
    size_t bin = 0;
    while (lifetime_bins[bin].limit && life->freed_time - life->time >= lifetime_bins[bin].limit)
        bin++;
    return bin;
}

bool ht_measure_short_lived(HtScope *scope, uint64_t *values, GError **error)
{
    g_autoptr(HtLives) lives = ht_lives_new(scope->recording, scope->log, scope->from, scope->to);
    const HtLife *batch;
    for (size_t count; (count = ht_lives_read(lives, &batch));) {
        for (const HtLife *life = batch; life < batch + count; life++)
            values[life->block.origin] +=
                lifetime_bin(life) == HT_BIN_SHORT_LIVED && ht_scope_holds(scope, &life->block);
    }
    return ht_log_finish(scope->log, error);
}

static void add_to_bin(HtBin *bin, HtBin more)
{
    bin->blocks += more.blocks;
    bin->bytes += more.bytes;
}

static void count_blocks(HtScope *scope, HtHistogram **histograms)
{
    const uint32_t *sites = ht_origin_sites(scope->recording);
    g_autoptr(HtLives) lives = ht_lives_new(scope->recording, scope->log, scope->from, scope->to);
    const HtLife *batch;
    for (size_t count; (count = ht_lives_read(lives, &batch));) {
        for (const HtLife *life = batch; life < batch + count; life++) {
            if (!ht_scope_holds(scope, &life->block))
                continue;
            HtHistogram **site = &histograms[sites[life->block.origin]];
            *site = *site ?: g_new0(HtHistogram, 1);
            add_to_bin(&(*site)->sizes[size_bin(life->block.size)], (HtBin){1, life->block.size});
            add_to_bin(&(*site)->lifetimes[lifetime_bin(life)], (HtBin){1, life->block.size});
        }
    }
}

HtHistograms *ht_histograms_query(const HtRecording *recording, const HtSelection *selection,
                                  GCancellable *cancellable, GError **error)
{
    if (!ht_recording_knows(recording, HT_COST_SHORT_LIVED)) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "%s was imported from a file that has no single blocks", recording->path);
        return NULL;
    }
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    if (!scope)
        return NULL;
    g_autoptr(HtHistograms) histograms = g_new0(HtHistograms, 1);
    histograms->function_count = recording->function_count;
    histograms->sites = g_new0(HtHistogram *, recording->function_count + 1ul);
    count_blocks(scope, histograms->sites);
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        const HtHistogram *site = histograms->sites[id];
        for (size_t bin = 0; site && bin < HT_SIZE_BINS; bin++)
            add_to_bin(&histograms->all.sizes[bin], site->sizes[bin]);
        for (size_t bin = 0; site && bin < HT_LIFETIME_BINS; bin++)
            add_to_bin(&histograms->all.lifetimes[bin], site->lifetimes[bin]);
    }
    return ht_log_finish(scope->log, error) ? g_steal_pointer(&histograms) : NULL;
}

void ht_histograms_free(HtHistograms *histograms)
{
    for (uint32_t id = 1; id <= histograms->function_count; id++)
        g_free(histograms->sites[id]);
    g_free(histograms->sites);
    g_free(histograms);
}
