#include "profile/advice/log_pass.h"

#include <math.h>

enum {
    QUICK_EVENTS = 1 << 21, /* a quick search reads all of a log that is no longer */
    SAMPLE_EVENTS = 1 << 18,
    /* Unpacking a chunk costs more than the stretch in it, so a log of many gets fewer. */
    STRETCHES = 16,
    FEWER_STRETCHES = 8,
    LONG_LOG_EVENTS = STRETCHES * HT_CHUNK_MAX_EVENTS,
    LEAST_SAMPLE = 1000, /* allocations of a line */
};

#define MOST_DEVIATION 0.05

typedef struct {
    const HtAdviceSearch *search;
    HtLogPass *pass;
    const bool *candidates; /* by function */
    uint8_t *roles;
    /* The trackers know origins by ids that count up as they are met. A sample meets few of a
     * million, and would otherwise touch every page of the trackers' arrays. */
    uint32_t *dense_ids;    /* by origin */
    uint32_t *origins;      /* by dense id */
    HtOriginTraits *traits; /* by dense id */
    uint32_t dense_count;
    GArray *events; /* the present batch, with dense ids */
    HtChains *chains;
    HtRepeats *repeats;
} Reader;

static void sum_counters(const HtAdviceSearch *search, HtLogPass *pass)
{
    const uint64_t *const *values = search->costs->values;
    for (uint32_t origin = 1; origin <= search->recording->origin_count; origin++) {
        uint32_t line = search->lines[origin];
        if (!line)
            continue;
        ht_line_costs_add(&pass->all[line], (HtLineCosts){values[HT_COST_ALLOCATIONS][origin],
                                                          values[HT_COST_ALLOCATED][origin],
                                                          values[HT_COST_TEMPORARY][origin]});
        pass->peaks[line] += values[HT_COST_PEAK][origin];
    }
}

/* No change saves more than its lines allocate, and one buffer may grow on several lines of a
 * function. Returns NULL if there is no candidate. */
static bool *pick_candidates(const HtAdviceSearch *search, const HtLogPass *pass)
{
    const HtRecording *recording = search->recording;
    const uint64_t *totals = search->costs->totals;
    g_autofree HtLineCosts *sums = g_new0(HtLineCosts, recording->function_count + 1ul);
    for (uint32_t line = 1; line <= recording->frame_count; line++)
        ht_line_costs_add(&sums[recording->frames[line].function], pass->all[line]);
    g_autofree bool *candidates = g_new0(bool, recording->function_count + 1ul);
    for (uint32_t id = 1; id <= recording->function_count; id++)
        candidates[id] =
            ht_advice_is_worthwhile(sums[id].allocations, HT_UNIT_COUNT,
                                    totals[HT_COST_ALLOCATIONS]) ||
            (sums[id].allocations > 1 &&
             ht_advice_is_worthwhile(sums[id].allocated, HT_UNIT_BYTES, totals[HT_COST_ALLOCATED]));
    return ht_any_selected(candidates, recording->function_count) ? g_steal_pointer(&candidates)
                                                                  : NULL;
}

static void add_origin(Reader *reader, uint32_t origin)
{
    const HtRecording *recording = reader->search->recording;
    uint32_t id = reader->dense_ids[origin] = ++reader->dense_count;
    uint32_t line = reader->search->lines[origin];
    bool followed = reader->candidates[recording->frames[line].function];
    reader->origins[id] = origin;
    reader->traits[id] = ht_origin_traits(recording, origin, followed ? line : 0, reader->roles);
}

static const HtEvent *renumber(Reader *reader, const HtEventBatch *batch)
{
    HtEvent *events = (HtEvent *)g_array_set_size(reader->events, (unsigned)batch->count)->data;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t origin = batch->events[i].origin;
        if (G_UNLIKELY(!reader->dense_ids[origin]) && origin)
            add_origin(reader, origin);
        events[i] = batch->events[i];
        events[i].origin = reader->dense_ids[origin];
    }
    return events;
}

static void count_seen(Reader *reader, const HtEventBatch *batch)
{
    const HtAdviceSearch *search = reader->search;
    for (const HtEvent *event = batch->events; event < batch->events + batch->count; event++) {
        uint64_t allocates = event->kind == HT_EVENT_ALLOCATE;
        if (ht_size_range_holds(search->scope->sizes, event->size))
            ht_line_costs_add(&reader->pass->seen[search->lines[event->origin]],
                              (HtLineCosts){allocates, allocates * event->size, event->temporary});
    }
}

static void read_stretch(Reader *reader, uint64_t from, uint64_t to)
{
    HtLog *log = reader->search->scope->log;
    ht_log_seek(log, from, to);
    for (HtEventBatch batch; ht_log_read(log, &batch);) {
        const HtEvent *events = renumber(reader, &batch);
        ht_chains_add(reader->chains, events, batch.count);
        ht_repeats_add(reader->repeats, events, batch.count);
        if (reader->pass->sampled)
            count_seen(reader, &batch);
    }
}

/* Where it can, a stretch begins with its chunk, which spares decoding up to it. */
static void read_sample(Reader *reader)
{
    const HtScope *scope = reader->search->scope;
    uint64_t events = scope->to - scope->from, done = scope->from;
    uint64_t count = events > LONG_LOG_EVENTS ? FEWER_STRETCHES : STRETCHES;
    uint64_t spacing = events / count, length = SAMPLE_EVENTS / count;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t even = scope->from + i * spacing + (spacing - length) / 2;
        uint64_t chunk = ht_log_chunk_start(scope->log, even);
        uint64_t from = chunk >= done ? chunk : even;
        done = from + length;
        read_stretch(reader, from, done);
        ht_chains_add_gap(reader->chains);
        ht_repeats_add_gap(reader->repeats);
    }
}

static void restore_origins(const Reader *reader)
{
    HtLogPass *pass = reader->pass;
    for (uint32_t line = 1; line <= reader->search->recording->frame_count; line++)
        pass->chains[line].origin = reader->origins[pass->chains[line].origin];
    for (unsigned i = 0; i < pass->repeats->len; i++) {
        HtRepeat *repeat = &g_array_index(pass->repeats, HtRepeat, i);
        repeat->origin = reader->origins[repeat->origin];
    }
}

static void read_log(const HtAdviceSearch *search, HtLogPass *pass, const bool *candidates)
{
    const HtRecording *recording = search->recording;
    const HtScope *scope = search->scope;
    pass->sampled = search->effort == HT_ADVICE_QUICK && scope->to - scope->from > QUICK_EVENTS;
    uint64_t most_events = pass->sampled ? SAMPLE_EVENTS : scope->to - scope->from;
    HtIdCounts counts = {(uint32_t)MIN(recording->origin_count, most_events),
                         recording->thread_count, recording->frame_count};
    g_autofree uint8_t *roles = g_malloc0(recording->function_count + 1ul);
    g_autofree HtOriginTraits *traits = g_new0(HtOriginTraits, counts.origins + 1ul);
    g_autoptr(HtChains) chains = ht_chains_new(traits, counts, scope->sizes);
    g_autoptr(HtRepeats) repeats = ht_repeats_new(traits, counts, scope->sizes);
    g_autofree uint32_t *dense_ids = g_new0(uint32_t, recording->origin_count + 1ul);
    g_autofree uint32_t *origins = g_new0(uint32_t, counts.origins + 1ul);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(HtEvent));
    Reader reader = {search, pass, candidates, roles,  dense_ids, origins,
                     traits, 0,    events,     chains, repeats};
    if (pass->sampled)
        read_sample(&reader);
    else
        read_stretch(&reader, scope->from, scope->to);
    pass->chains = ht_chains_finish(chains);
    pass->repeats = ht_repeats_finish(repeats);
    restore_origins(&reader);
}

bool ht_log_pass_run(HtAdviceSearch *search, GError **error)
{
    if (search->log_pass_tried || !ht_scope_has_events(search->scope))
        return true;
    search->log_pass_tried = true;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (HT_ADVICE_COSTS & HT_COST_BIT(cost) && !search->costs->values[cost])
            return true;
    }
    size_t entries = search->recording->frame_count + 1ul;
    HtLogPass *pass = g_new(HtLogPass, 1);
    *pass = (HtLogPass){.all = g_new0(HtLineCosts, entries),
                        .seen = g_new0(HtLineCosts, entries),
                        .peaks = g_new0(uint64_t, entries)};
    sum_counters(search, pass);
    g_autofree bool *candidates = pick_candidates(search, pass);
    if (!candidates) {
        ht_log_pass_free(pass);
        return true;
    }
    search->log_pass = pass;
    read_log(search, pass, candidates);
    return ht_log_finish(search->scope->log, error);
}

void ht_log_pass_free(HtLogPass *pass)
{
    g_free(pass->all);
    g_free(pass->seen);
    g_free(pass->peaks);
    g_free(pass->chains);
    g_clear_pointer(&pass->repeats, g_array_unref);
    g_free(pass);
}

double ht_sample_factor(HtLineCosts seen, HtLineCosts all)
{
    if (seen.allocations < LEAST_SAMPLE || seen.allocations > all.allocations)
        return 0;
    double factor = (double)all.allocations / (double)seen.allocations;
    bool typical = fabs(factor * (double)seen.allocated - (double)all.allocated) <=
                       MOST_DEVIATION * (double)all.allocated &&
                   fabs(factor * (double)seen.temporary - (double)all.temporary) <=
                       MOST_DEVIATION * (double)all.allocations;
    return typical ? factor : 0;
}

uint64_t ht_sample_estimate(uint64_t seen, double factor)
{
    double value = MIN((double)seen * factor, 1e18), unit = 1;
    while (value >= 100 * unit)
        unit *= 10;
    return (uint64_t)(round(value / unit) * unit);
}
