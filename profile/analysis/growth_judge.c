/* A cache's table doubles now and then, so by itself it seems to grow on for long after the cache
 * is full. But a buffer that leaks beside a cache draws the very same curves. So the two are taken
 * for table and entries only if one line allocates both, and for a leak only if RSS shows that the
 * buffer is still being filled. */
#include "profile/analysis/growth_judge.h"

#include "profile/analysis/growth_evidence.h"
#include "profile/analysis/sites.h"

static void add_up(HtCurve curve)
{
    for (int step = 1; step <= HT_TREND_STEPS; step++)
        curve[step] += curve[step - 1];
}

static HtGrowthEvidence evidence_of(const HtGrowthSearch *search, uint32_t id)
{
    const HtRecording *recording = search->scope->recording;
    const HtProcess *process = &recording->processes[id];
    bool exits = process->ended == HT_END_EXIT || process->ended == HT_END_EXEC;
    return (HtGrowthEvidence){search->timeline, search->periods.by_process[id],
                              exits && process->end_time <= search->scope->to_time,
                              recording->run.sample_interval > 0};
}

static bool is_real(const HtGrowthSearch *search, const HtCurve curve, HtTrend trend)
{
    uint64_t interval = search->scope->recording->run.sample_interval;
    return trend.gain && (!interval || ht_trend_exceeds_chance(curve, trend, interval));
}

static HtTrend find_trend(const HtGrowthSearch *search, const HtCurve curve)
{
    HtTrend trend = ht_trend_find(curve);
    return is_real(search, curve, trend) ? trend : (HtTrend){0};
}

static void judge_late_rise(const HtGrowthSearch *search, uint32_t process, const HtCurve curve,
                            HtTrend *trend, HtDoubt *doubt)
{
    HtLateRise rise = ht_trend_find_late(curve);
    HtGrowthEvidence evidence = evidence_of(search, process);
    if (!is_real(search, curve, rise.trend) || rise.trend.start >= HT_TREND_USUAL_END) {
        HtTrend last = ht_trend_find_last_gain(curve);
        if (is_real(search, curve, last) && ht_evidence_work_just_began(&evidence))
            *doubt = (HtDoubt){last, HT_DOUBT_LATE};
        return;
    }
    HtGrows grows = ht_evidence_weigh_late_rise(&evidence, rise);
    if (grows == HT_GROWS)
        *trend = rise.trend;
    else if (grows == HT_GROWS_PERHAPS)
        *doubt = (HtDoubt){rise.trend, HT_DOUBT_LATE};
}

/* A backlog or garbage also rises with the work, but is then given back before any shutdown. */
static bool is_given_back(const HtCurve curve, HtTrend trend)
{
    uint64_t floor = UINT64_MAX;
    for (int step = trend.start; step <= trend.end; step++)
        floor = MIN(floor, curve[step]);
    return curve[MAX(trend.end, HT_TREND_EARLIEST_END)] < floor + trend.gain / 2;
}

static HtTrend find_trend_of_work(const HtGrowthSearch *search, uint32_t process,
                                  const HtCurve curve)
{
    if (ht_trend_swing(curve) < HT_TREND_LEAST_GAIN)
        return (HtTrend){0};
    if (!search->ends_of_work[process]) {
        HtGrowthEvidence evidence = evidence_of(search, process);
        search->ends_of_work[process] = ht_evidence_end_of_work(&evidence) + 1;
    }
    HtTrend trend = ht_trend_find_until(curve, search->ends_of_work[process] - 1);
    return is_real(search, curve, trend) && !is_given_back(curve, trend) ? trend : (HtTrend){0};
}

/* For a curve that does not grow through the whole life. A leak that ends with the work cannot be
 * told from data that is loaded and then computed on. */
static void judge_part(const HtGrowthSearch *search, uint32_t process, const HtCurve curve,
                       HtTrend *trend, HtDoubt *doubt)
{
    HtTrend of_work = find_trend_of_work(search, process, curve);
    if (of_work.gain)
        *doubt = (HtDoubt){of_work, HT_DOUBT_IDLE};
    else
        judge_late_rise(search, process, curve, trend, doubt);
}

static bool is_still_filled(const HtGrowthSearch *search, const HtCurve buffer, HtTrend trend,
                            const HtSiteCurve *cache)
{
    HtGrowthEvidence evidence = evidence_of(search, cache->process);
    int since = MAX(ht_trend_last_rise(buffer, trend), ht_trend_last_rise(cache->curve, trend));
    return ht_evidence_shows_filling(&evidence, ht_trend_filling_pace(buffer, trend), since,
                                     trend.end);
}

/* Turns `trend` into a doubt if the curve may be the table of a site that has stopped. */
static void doubt_table(const HtGrowthSearch *search, uint32_t process, const HtCurve curve,
                        HtTrend *trend, HtDoubt *doubt)
{
    if (!trend->gain || !ht_trend_has_paused(curve, *trend))
        return;
    for (unsigned i = 1; i < search->sites->len; i++) {
        const HtSiteCurve *site = search->sites->pdata[i];
        if (site->process == process && !site->trend.gain && site->swing > trend->gain &&
            ht_trend_follows(curve, *trend, site->curve) &&
            !is_still_filled(search, curve, *trend, site)) {
            *doubt = (HtDoubt){*trend, HT_DOUBT_TABLE, site->function};
            *trend = (HtTrend){0};
            return;
        }
    }
}

void ht_growth_judge_sites(HtGrowthSearch *search)
{
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        add_up(site->curve);
        site->swing = ht_trend_swing(site->curve);
        site->late_swing = ht_trend_late_swing(site->curve);
        site->trend = find_trend(search, site->curve);
        if (!site->trend.gain)
            judge_part(search, site->process, site->curve, &site->trend, &site->doubt);
    }
    for (unsigned i = 1; i < search->sites->len; i++) {
        HtSiteCurve *site = search->sites->pdata[i];
        doubt_table(search, site->process, site->curve, &site->trend, &site->doubt);
        search->any_grows |= site->trend.gain > 0;
    }
}

/* Whether two origins' sites are on one line, which was reached through the same lines. */
static bool share_a_line(const HtRecording *recording, uint32_t origin, uint32_t other_origin)
{
    HtCursor one = ht_origin_site_cursor(recording, origin);
    HtCursor other = ht_origin_site_cursor(recording, other_origin);
    if (!recording->frames[one.frame].line)
        return false;
    while (one.frame && other.frame && !ht_cursor_equal(one, other)) {
        const HtFrame *left = &recording->frames[one.frame];
        const HtFrame *right = &recording->frames[other.frame];
        if (left != right &&
            (left->function != right->function || left->line != right->line || !left->line))
            return false;
        ht_cursor_step(recording, &one);
        ht_cursor_step(recording, &other);
    }
    return ht_cursor_equal(one, other);
}

static bool has_own_entries(const HtGrowthSearch *search, const HtCandidate *table)
{
    const HtSiteCurve *site = ht_growth_search_site(search, table->origin);
    /* A gain at the very end has no rises to compare. */
    if (!table->doubt.trend.gain || table->doubt.trend.start >= HT_TREND_HELD_UNTIL ||
        !ht_trend_has_paused(table->curve, table->doubt.trend))
        return false;
    for (unsigned i = 0; i < search->candidate_count; i++) {
        const HtCandidate *entries = &search->candidates[i];
        if (ht_growth_search_site(search, entries->origin) == site && !entries->trend.gain &&
            !entries->doubt.trend.gain &&
            share_a_line(search->scope->recording, table->origin, entries->origin) &&
            ht_trend_follows(table->curve, table->doubt.trend, entries->curve))
            return true;
    }
    return false;
}

void ht_growth_judge_candidates(HtGrowthSearch *search)
{
    for (unsigned i = 0; i < search->candidate_count; i++) {
        HtCandidate *candidate = &search->candidates[i];
        const HtSiteCurve *site = ht_growth_search_site(search, candidate->origin);
        add_up(candidate->curve);
        candidate->trend = find_trend(search, candidate->curve);
        /* The gain of a site that grows takes in its late stacks. */
        if (!candidate->trend.gain && !site->trend.gain)
            judge_part(search, site->process, candidate->curve, &candidate->trend,
                       &candidate->doubt);
        doubt_table(search, site->process, candidate->curve, &candidate->trend, &candidate->doubt);
        search->any_grows |= candidate->trend.gain > 0;
    }
    for (unsigned i = 0; i < search->candidate_count; i++) {
        if (has_own_entries(search, &search->candidates[i]))
            search->candidates[i].doubt = (HtDoubt){0};
    }
}
