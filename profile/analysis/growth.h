/* Growth: the bytes that a site keeps gaining through the steady part of a process's lifetime,
 * whether or not they are freed in the end. docs/reference/growth.md explains the method.
 *
 * It reads the slices once or twice; for a lifetime too short for them, a few million events
 * instead.
 */
#pragma once

#include "profile/analysis/scope.h"

/* A process that lives for less than this, or for under a tenth of the selected time, is not
 * judged. */
#define HT_GROWTH_SHORTEST_LIFETIME 10000

enum {
    HT_GROWTH_POINTS = 12
};

typedef struct {
    uint32_t function;
    uint64_t bytes;
    double rate;                       /* bytes a second while it grew */
    uint64_t from_time, to_time;       /* of the steady part in which it was measured */
    uint64_t levels[HT_GROWTH_POINTS]; /* through that part, of the stacks that grew */
} HtGrowingSite;

typedef enum {
    HT_DOUBT_LATE,  /* it began too late */
    HT_DOUBT_TABLE, /* it may be the table of a cache */
    HT_DOUBT_IDLE,  /* it ended with the run's work, before the run did */
} HtDoubtKind;

/* A site's gain of which the recording cannot tell whether it will go on. */
typedef struct {
    uint32_t function;
    uint32_t origin; /* of the site, the one that gained most */
    HtDoubtKind kind;
    uint32_t cache; /* the site whose table it may be, or 0 */
    uint64_t bytes;
    uint64_t from_time, to_time;
} HtGrowthDoubt;

typedef struct {
    uint64_t total;       /* what `check --max-growth` judges */
    uint64_t *values;     /* by origin, as HT_COST_GROWTH */
    HtGrowingSite *sites; /* largest first */
    uint32_t site_count;
    uint32_t *numbers;  /* by function: its index in `sites` plus 1, or 0 */
    bool judged;        /* false if no process lived long enough, so that no growth means nothing */
    bool sampled;       /* so that small growth cannot show */
    uint32_t *unjudged; /* the sites that only processes too short to judge have */
    uint32_t unjudged_count;

    HtGrowthDoubt *doubts; /* largest first; with any, a low total is not clean */
    uint32_t doubt_count;
    uint64_t possible; /* their bytes, which are not in `total` */
} HtGrowth;

/* `selection` may be NULL. Its sizes are ignored: slices know none. */
HtGrowth *ht_growth_query(const HtRecording *recording, const HtSelection *selection,
                          GCancellable *cancellable, GError **error);
HtGrowth *ht_growth_find(HtScope *scope, GError **error);
void ht_growth_free(HtGrowth *growth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtGrowth, ht_growth_free)

/* The entry of a site, or NULL if it does not grow. */
const HtGrowingSite *ht_growth_of_site(const HtGrowth *growth, uint32_t function);

/* The same for its possible growth. */
const HtGrowthDoubt *ht_growth_doubt_of_site(const HtGrowth *growth, uint32_t function);

/* A sentence without its full stop: the site, its gain, and what else that may be. */
char *ht_growth_doubt_describe(const HtRecording *recording, const HtGrowthDoubt *doubt);
