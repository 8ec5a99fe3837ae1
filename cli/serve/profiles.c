#include "cli/serve/profiles.h"

#include "profile/base/error.h"
#include "profile/export/export.h"
#include "profile/open/open.h"

enum {
    LEAST_LIFE = G_TIME_SPAN_SECOND / 4,
    LIFE_PER_WORK = 9,
};

static HtRecording *open_live(const char *path, GError **error)
{
    g_autoptr(HtRecording) recording = ht_recording_open(path, NULL, error);
    /* Until the first commit, the name may still be an earlier recording's. */
    if (!recording || !(recording->run.live ||
                        ht_fail(error, HT_ERROR_FAILED, "%s is not being recorded yet", path)))
        return NULL;
    return g_steal_pointer(&recording);
}

static GBytes *export(const HtRecording *recording, const HtSelection *selection, HtCost cost,
                      HtCostSet wanted, GError **error)
{
    g_autoptr(HtCosts) costs = ht_costs_query(recording, selection, wanted, NULL, error);
    if (!costs || !ht_costs_require(costs, cost, error))
        return NULL;
    return ht_export_to_bytes(ht_export_pprof, (HtExport){recording, selection, cost, costs},
                              error);
}

static GBytes *make_profile(const char *path, HtCost cost, GError **error)
{
    g_autoptr(HtRecording) recording = open_live(path, error);
    if (!recording)
        return NULL;
    HtSelection now = {.at = {HT_MOMENT_TIME, recording->run.duration}};
    HtCostSet wanted = HT_COST_BIT(HT_COST_ALLOCATIONS) | HT_COST_BIT(HT_COST_ALLOCATED) |
                       HT_COST_BIT(HT_COST_PEAK_BLOCKS) | HT_COST_BIT(HT_COST_PEAK);
    return export(recording, &now, cost, wanted, error);
}

static int64_t expiry_of_work(int64_t start)
{
    int64_t end = g_get_monotonic_time();
    return end + MAX(LEAST_LIFE, (end - start) * LIFE_PER_WORK);
}

HtRecording *ht_live_recording(const char *path, GError **error)
{
    static HtRecording *recording;
    static GError *failure;
    static int64_t expires;
    int64_t start = g_get_monotonic_time();
    if (start >= expires) {
        g_clear_pointer(&recording, ht_recording_unref);
        g_clear_error(&failure);
        recording = open_live(path, &failure);
        expires = expiry_of_work(start);
    }
    if (!recording)
        g_propagate_error(error, g_error_copy(failure));
    return recording;
}

GBytes *ht_cpu_profile(const HtRecording *recording, uint64_t from, uint64_t to, GError **error)
{
    HtSelection range = {.from = {HT_MOMENT_TIME, from}, .to = {HT_MOMENT_TIME, to}};
    return export(recording, &range, HT_COST_CPU, HT_COST_BIT(HT_COST_CPU), error);
}

GBytes *ht_live_profile(const char *path, HtCost cost, GError **error)
{
    static struct {
        GBytes *profile;
        GError *error;
        int64_t expires;
    } cache[HT_COST_COUNT];
    int64_t start = g_get_monotonic_time();
    if (start >= cache[cost].expires) {
        g_bytes_unref(cache[cost].profile);
        g_clear_error(&cache[cost].error);
        cache[cost].profile = make_profile(path, cost, &cache[cost].error);
        cache[cost].expires = expiry_of_work(start);
    }
    if (cache[cost].profile)
        return g_bytes_ref(cache[cost].profile);
    g_propagate_error(error, g_error_copy(cache[cost].error));
    return NULL;
}
