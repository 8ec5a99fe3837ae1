#include "profile/present/overview.h"

#include "profile/analysis/sites.h"
#include "profile/present/findings.h"
#include "profile/present/possible_growth.h"

enum {
    LEAST_PERCENT = 1
};

uint32_t ht_overview_site_count(const GArray *ranking, HtCost cost)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < ranking->len; i++)
        total += g_array_index(ranking, HtSiteCost, i).value;
    uint32_t count = MIN(ranking->len, HT_OVERVIEW_FINDINGS);
    /* A small leak matters as much as a large one. */
    while (cost != HT_COST_LOST && count > 1 &&
           g_array_index(ranking, HtSiteCost, count - 1).value < total / 100 * LEAST_PERCENT)
        count--;
    return count;
}

uint32_t ht_overview_doubt_count(const HtGrowth *growth)
{
    uint64_t least = (growth->total + growth->possible) / 100 * LEAST_PERCENT;
    uint32_t count = growth->possible < least ? 0 : MIN(growth->doubt_count, HT_OVERVIEW_FINDINGS);
    while (count > 1 && growth->doubts[count - 1].bytes < least)
        count--;
    return count;
}

static HtTopic find_sites(const HtRecording *recording, HtCost cost, const uint64_t *values,
                          const char *none)
{
    if (!values)
        return (HtTopic){cost, .none = "Not in this recording"};
    g_autoptr(GArray) sites = ht_sites_rank(recording, values);
    HtTopic topic = {cost, .count = ht_overview_site_count(sites, cost), .none = none};
    for (unsigned i = 0; i < topic.count; i++) {
        const HtSiteCost *site = &g_array_index(sites, HtSiteCost, i);
        topic.findings[i] =
            (HtTopicFinding){site->function, site->frame, site->value,
                             .several_lines = site->line_count > 1, .origin = site->origin};
    }
    return topic;
}

/* The total of lost bytes counts more than the verdict does, so this must account for it. */
static const char *no_leak_words(const HtVerdict *verdict)
{
    bool suppressed = false, unjudged = false;
    for (uint32_t i = 0; i < verdict->leaks->row_count; i++) {
        const HtLeakRow *row = &verdict->leaks->rows[i];
        suppressed |= row->kind <= HT_LEAK_INDIRECT && row->rule;
        unjudged |= row->kind <= HT_LEAK_INDIRECT && !row->rule && !row->judged;
    }
    return verdict->gaps->len       ? "Not known"
           : suppressed && unjudged ? "What is lost is suppressed, or the system’s programs’"
           : unjudged               ? "Only the system’s programs leak; they are not judged"
           : suppressed             ? "All that is lost is suppressed"
                                    : "Nothing is lost";
}

/* The leaks that `check` lists, each with the blocks that it holds. */
static HtTopic find_leaks(const HtRecording *recording, const HtVerdict *verdict)
{
    HtTopic topic = {HT_COST_LOST, .none = no_leak_words(verdict)};
    for (uint32_t i = 0; i < verdict->leaks->row_count; i++) {
        if (!ht_check_row_is_finding(verdict, i))
            continue;
        const HtLeakRow *row = &verdict->leaks->rows[i];
        uint32_t frame = ht_origin_site_cursor(recording, row->origin).frame;
        HtTopicFinding finding = {recording->frames[frame].function, frame,
                                  row->own.bytes + row->owned.bytes, row, .origin = row->origin};
        for (unsigned place = 0; place < topic.count; place++) {
            HtTopicFinding other = topic.findings[place];
            if (finding.value > other.value) {
                topic.findings[place] = finding;
                finding = other;
            }
        }
        if (topic.count < HT_OVERVIEW_FINDINGS)
            topic.findings[topic.count++] = finding;
    }
    return topic;
}

HtFigure ht_format_growth_rate(double rate)
{
    bool slow = rate < 100;
    HtFigure figure = ht_format_size(ht_round_rate(rate * (slow ? 3600 : 1)));
    g_strlcat(figure.text, slow ? "/h" : "/s", sizeof figure.text);
    return figure;
}

const char *ht_no_growth_words(const HtGrowth *growth)
{
    if (!growth || !growth->judged)
        return "Too short a time to tell";
    if (growth->doubt_count)
        return "Nothing grows for certain";
    return growth->sampled ? "Nothing grows enough for samples to show" : "Nothing keeps growing";
}

static HtTopic find_growth(const HtRecording *recording, const HtGrowth *growth)
{
    HtTopic topic = find_sites(recording, HT_COST_GROWTH, growth ? growth->values : NULL,
                               ht_no_growth_words(growth));
    topic.growth = growth;
    uint32_t doubt_count = growth ? ht_overview_doubt_count(growth) : 0;
    for (uint32_t i = 0; i < doubt_count; i++) {
        const HtGrowthDoubt *doubt = &growth->doubts[i];
        topic.findings[topic.count++] =
            (HtTopicFinding){doubt->function, ht_doubt_frame(recording, doubt), doubt->bytes,
                             .origin = doubt->origin, .doubt = doubt};
    }
    return topic;
}

void ht_overview_find(const HtRecording *recording, const HtOverviewInput *input,
                      HtTopic topics[HT_TOPIC_COUNT])
{
    topics[HT_TOPIC_PEAK] = find_sites(recording, HT_COST_PEAK, input->peak, "Nothing is held");
    topics[HT_TOPIC_LEAKS] = find_leaks(recording, input->verdict);
    topics[HT_TOPIC_GROWTH] = find_growth(recording, input->growth);
    topics[HT_TOPIC_ALLOCATIONS] =
        find_sites(recording, HT_COST_ALLOCATIONS, input->allocations, "No allocations");
    topics[HT_TOPIC_CPU] = find_sites(recording, HT_COST_CPU, input->cpu, "No samples");
}
