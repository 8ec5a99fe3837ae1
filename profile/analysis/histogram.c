#include "profile/analysis/histogram.h"

#include "profile/analysis/sites.h"
#include "profile/analysis/stretches.h"
#include "profile/base/bisect.h"
#include "profile/base/pages.h"
#include "profile/base/units.h"
#include "profile/read/database.h"
#include "profile/read/replay.h"

static const struct {
    uint64_t limit;
    const char *label;
} lifetime_bins[HT_LIFETIME_BINS] = {
    {HT_SECOND / 1000, "< 1 ms"},
    {HT_SECOND / 100, "< 10 ms"},
    {HT_SECOND / 10, "< 100 ms"},
    {HT_SECOND, "< 1 s"},
    {10 * HT_SECOND, "< 10 s"},
    {HT_MINUTE, "< 1 min"},
    {HT_HOUR, "< 1 h"},
    {0, "≥ 1 h"},
    {0, "not freed"},
};

uint64_t ht_size_bin_limit(size_t bin)
{
    return bin + 1 < HT_SIZE_BINS ? UINT64_C(1) << (bin + HT_FIRST_SIZE_BITS) : UINT64_MAX;
}

uint64_t ht_lifetime_bin_limit(size_t bin)
{
    return lifetime_bins[bin].limit;
}

char *ht_size_bin_label(size_t bin)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    bool last = bin + 1 == HT_SIZE_BINS;
    size_t bits = bin - last + HT_FIRST_SIZE_BITS;
    return g_strdup_printf("%s %u %s", last ? ">" : "≤", 1u << bits % 10, units[bits / 10]);
}

const char *ht_lifetime_bin_label(size_t bin)
{
    return lifetime_bins[bin].label;
}

/* The sums of one part of the replay. */
typedef struct {
    const HtScope *scope;
    const uint32_t *sites;    /* by origin */
    HtHistogram **histograms; /* by site; or NULL, and then */
    uint64_t *short_lived;    /* by origin */
    HtAges ages;
    uint64_t first_number; /* of the blocks that it allocated; UINT64_MAX while there is none */
    GArray *older_frees;   /* of HtEvent, for the parts before it to count; NULL in the first */
} Part;

static inline HtHistogram *histogram_of(Part *part, uint32_t site)
{
    if (G_UNLIKELY(!part->histograms[site]))
        part->histograms[site] = g_new0(HtHistogram, 1);
    return part->histograms[site];
}

static inline void add_to_bin(HtBin *bin, HtBin more)
{
    bin->blocks += more.blocks;
    bin->bytes += more.bytes;
}

static inline HtBin weigh(const Part *part, const HtEvent *event)
{
    HtWeight weight = ht_event_weight(event, part->scope->recording->run.weighing);
    return (HtBin){weight.blocks, weight.bytes};
}

static inline void count_allocation(Part *part, const HtEvent *event)
{
    if (G_UNLIKELY(!part->ages.has_tick)) {
        ht_ages_add_tick(&part->ages, event->number);
        part->first_number = MIN(part->first_number, event->number);
    }
    if (part->histograms && ht_scope_holds(part->scope, event->origin, event->size))
        add_to_bin(&histogram_of(part, part->sites[event->origin])->sizes[ht_size_bin(event->size)],
                   weigh(part, event));
}

static inline void count_free(Part *part, const HtEvent *event)
{
    if (!ht_scope_holds(part->scope, event->origin, event->size))
        return;
    size_t bin = ht_ages_bin(&part->ages, event->number);
    if (part->histograms)
        add_to_bin(&histogram_of(part, part->sites[event->origin])->lifetimes[bin],
                   weigh(part, event));
    else
        part->short_lived[event->origin] +=
            bin == HT_BIN_SHORT_LIVED ? weigh(part, event).blocks : 0;
}

static void count_batch(const HtEventBatch *batch, unsigned index, void *parts)
{
    Part *part = (Part *)parts + index;
    for (const HtEvent *event = batch->events, *end = event + batch->count; event < end; event++) {
        if (G_UNLIKELY(event->time > part->ages.time))
            ht_ages_set_time(&part->ages, event->time);
        if (event->kind == HT_EVENT_ALLOCATE)
            count_allocation(part, event);
        else if (event->kind == HT_EVENT_FREE && event->number >= part->first_number)
            count_free(part, event);
        else if (event->kind == HT_EVENT_FREE && part->older_frees)
            g_array_append_vals(part->older_frees, event, 1);
    }
}

/* Hands each free that a part could not count to the one of `done` that saw the block allocated. */
static void count_older_frees(GArray *done, const GArray *frees)
{
    Part *first = (Part *)done->data;
    for (unsigned i = 0; done->len && i < frees->len; i++) {
        const HtEvent *event = &g_array_index(frees, HtEvent, i);
        unsigned after = HT_BISECT(at, 0, done->len, first[at].first_number <= event->number);
        if (!after)
            continue;
        Part *part = &first[after - 1];
        if (event->time > part->ages.time)
            ht_ages_set_time(&part->ages, event->time);
        count_free(part, event);
    }
}

static void add_histogram(HtHistogram *sum, const HtHistogram *more)
{
    for (size_t bin = 0; bin < HT_SIZE_BINS; bin++)
        add_to_bin(&sum->sizes[bin], more->sizes[bin]);
    for (size_t bin = 0; bin < HT_LIFETIME_BINS; bin++)
        add_to_bin(&sum->lifetimes[bin], more->lifetimes[bin]);
}

/* Moves the sums of `part` to `first`. */
static void merge(Part *first, Part *part)
{
    const HtRecording *recording = part->scope->recording;
    for (uint32_t site = 1; part->histograms && site <= recording->function_count; site++) {
        if (part->histograms[site])
            add_histogram(histogram_of(first, site), part->histograms[site]);
        g_free(part->histograms[site]);
    }
    for (uint32_t origin = 1; part->short_lived && origin <= recording->origin_count; origin++)
        first->short_lived[origin] += part->short_lived[origin];
    g_free(part->histograms);
    g_free(part->short_lived);
}

/* Keeps what later frees need of a part that is done. It takes the ages. */
static void keep_ages(GArray *done, const Part *sums, HtAges ages, uint64_t first_number)
{
    Part part = *sums;
    part.ages = ages;
    part.first_number = first_number;
    if (first_number == UINT64_MAX)
        ht_ages_clear(&part.ages);
    else
        g_array_append_val(done, part);
}

static bool add_replay(Part *sums, GArray *done, uint64_t from, uint64_t to, GError **error)
{
    const HtRecording *recording = sums->scope->recording;
    unsigned count = ht_replay_part_count(recording, from, to);
    Part parts[HT_REPLAY_MOST_PARTS];
    for (unsigned i = 0; i < count; i++) {
        parts[i] = *sums;
        ht_ages_init(&parts[i].ages);
        if (i || done->len)
            parts[i].older_frees = g_array_new(false, false, sizeof(HtEvent));
        if (i && sums->histograms)
            parts[i].histograms = g_new0(HtHistogram *, recording->function_count + 1ul);
        else if (i)
            parts[i].short_lived = ht_new_by_id(uint64_t, recording->origin_count);
    }
    bool sound =
        ht_replay_run(sums->scope->log, &(HtReplay){from, to, count, count_batch, parts}, error);
    for (unsigned i = 0; i < count; i++) {
        if (i)
            merge(sums, &parts[i]);
        if (sound && parts[i].older_frees)
            count_older_frees(done, parts[i].older_frees);
        g_clear_pointer(&parts[i].older_frees, g_array_unref);
        keep_ages(done, sums, parts[i].ages, parts[i].first_number);
    }
    return sound;
}

static void add_stretch(Part *sums, GArray *done, const HtStretch *stretch)
{
    for (size_t i = 0; i < stretch->bin_count; i++) {
        const HtOriginBin *own = &stretch->bins[i];
        if (!sums->scope->origins[own->origin])
            continue;
        if (sums->histograms) {
            HtHistogram *histogram = histogram_of(sums, sums->sites[own->origin]);
            add_to_bin(own->is_lifetime ? &histogram->lifetimes[own->bin]
                                        : &histogram->sizes[own->bin],
                       own->sum);
        } else if (sums->short_lived && own->is_lifetime && own->bin == HT_BIN_SHORT_LIVED) {
            sums->short_lived[own->origin] += own->sum.blocks;
        }
    }
    count_older_frees(done, stretch->older_frees);
    keep_ages(done, sums, ht_ages_copy(&stretch->ages), stretch->first_number);
}

static void clear_ages(void *part)
{
    ht_ages_clear(&((Part *)part)->ages);
}

/* Adds to `histograms`, by site, or else to `short_lived`, by origin. */
static bool count_blocks(const HtScope *scope, HtHistogram **histograms, uint64_t *short_lived,
                         GError **error)
{
    const HtRecording *recording = scope->recording;
    Part sums = {scope, histograms ? ht_origin_sites(recording) : NULL, histograms, short_lived,
                 .first_number = UINT64_MAX};
    g_autoptr(GArray) done = g_array_new(false, false, sizeof(Part));
    g_array_set_clear_func(done, clear_ages);
    uint64_t from = scope->from;
    /* The stretches know sizes only by their bins. */
    for (const HtStretch *stretch; ht_size_range_is_all(scope->sizes) &&
                                   (stretch = ht_stretch_within(recording, from, scope->to));
         from = stretch->to) {
        if (from < stretch->from && !add_replay(&sums, done, from, stretch->from, error))
            return false;
        add_stretch(&sums, done, stretch);
    }
    return add_replay(&sums, done, from, scope->to, error);
}

bool ht_short_lived_by_origin(HtScope *scope, uint64_t *values, GError **error)
{
    return count_blocks(scope, NULL, values, error);
}

/* They are those allocated less those freed. Returns false if that is negative. */
static bool count_not_freed(HtHistogram *histogram)
{
    HtBin left = {0};
    for (size_t bin = 0; bin < HT_SIZE_BINS; bin++)
        add_to_bin(&left, histogram->sizes[bin]);
    for (size_t bin = 0; bin < HT_BIN_NOT_FREED; bin++)
        add_to_bin(&left,
                   (HtBin){-histogram->lifetimes[bin].blocks, -histogram->lifetimes[bin].bytes});
    histogram->lifetimes[HT_BIN_NOT_FREED] = left;
    return (left.blocks | left.bytes) <= INT64_MAX;
}

HtHistograms *ht_histograms_query(const HtRecording *recording, const HtSelection *selection,
                                  GCancellable *cancellable, GError **error)
{
    if (!ht_recording_require_blocks(recording, error))
        return NULL;
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    g_autoptr(HtHistograms) histograms = g_new0(HtHistograms, 1);
    histograms->function_count = recording->function_count;
    histograms->sites = g_new0(HtHistogram *, recording->function_count + 1ul);
    if (!scope || !ht_scope_require_events(scope, error) ||
        !count_blocks(scope, histograms->sites, NULL, error))
        return NULL;
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        HtHistogram *site = histograms->sites[id];
        if (site && !count_not_freed(site)) {
            ht_fail_damaged(error, recording->path, "it frees more than it allocates");
            return NULL;
        }
        if (site)
            add_histogram(&histograms->all, site);
    }
    return g_steal_pointer(&histograms);
}

void ht_histograms_free(HtHistograms *histograms)
{
    for (uint32_t id = 1; id <= histograms->function_count; id++)
        g_free(histograms->sites[id]);
    g_free(histograms->sites);
    g_free(histograms);
}
