/* An overview's findings: the few sites or leaks that it names under each topic. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/leaks/verdict.h"

enum {
    HT_OVERVIEW_FINDINGS = 3
};

/* How many of a cost's ranked sites (see ht_sites_rank()) an overview names, in the report and in
 * the viewer: the first few, less those with a negligible part of the total. */
uint32_t ht_overview_site_count(const GArray *ranking, HtCost cost);

/* The same for possible growth, of which it names none if all is negligible beside the growth. */
uint32_t ht_overview_doubt_count(const HtGrowth *growth);

typedef enum {
    HT_TOPIC_PEAK,
    HT_TOPIC_LEAKS,
    HT_TOPIC_GROWTH,
    HT_TOPIC_ALLOCATIONS,
    HT_TOPIC_CPU,
    HT_TOPIC_COUNT,
} HtTopicKind;

typedef struct {
    uint32_t function, frame;
    uint64_t value;
    const HtLeakRow *leak;      /* a row of the verdict; NULL for a site */
    bool several_lines;         /* `frame` has only a part of the value */
    uint32_t origin;            /* with its heaviest stack */
    const HtGrowthDoubt *doubt; /* NULL unless it is possible growth */
} HtTopicFinding;

typedef struct {
    HtCost cost;
    HtTopicFinding findings[2 * HT_OVERVIEW_FINDINGS]; /* possible growth follows the growth */
    unsigned count;
    const char *none;       /* what it means if there is no finding */
    const HtGrowth *growth; /* with the findings' rates; NULL in other topics */
} HtTopic;

/* Each is NULL if the recording does not give it, but for the verdict. */
typedef struct {
    const uint64_t *peak, *allocations; /* arrays by origin */
    const HtGrowth *growth;
    const HtVerdict *verdict;
    const uint64_t *cpu;
} HtOverviewInput;

void ht_overview_find(const HtRecording *recording, const HtOverviewInput *input,
                      HtTopic topics[HT_TOPIC_COUNT]);

#define HT_GROWTH_REMARK                                                                           \
    "Growth counts only the steady part of the run, so it is less than the site came to hold."

/* "1.13 MB/s", or by the hour if it is slow. `rate` is bytes a second. */
HtFigure ht_format_growth_rate(double rate);

/* What it means that no site grows. `growth` may be NULL. */
const char *ht_no_growth_words(const HtGrowth *growth);
