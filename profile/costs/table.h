/* The table of costs. Help, menus, JSON, SQL and the exports all read it, and a cost's number means
 * nothing but its place in their lists.
 *
 * To add a cost, add a row to rows.h, and a measure (see measure.h) in a file of its own. */
#pragma once

#include "profile/base/units.h"
#include "profile/read/recording.h"

typedef enum {
#define HT_COST(id, ...) HT_COST_##id,
#include "profile/costs/rows.h"
#undef HT_COST
    HT_COST_COUNT,
} HtCost;

/* What is shown unless the user chooses. */
#define HT_COST_DEFAULT HT_COST_PEAK

typedef uint32_t HtCostSet;
#define HT_COST_BIT(cost) ((HtCostSet)1 << (cost))
#define HT_COSTS_ALL (HT_COST_BIT(HT_COST_COUNT) - 1)
G_STATIC_ASSERT(HT_COST_COUNT < 8 * sizeof(HtCostSet));

/* Any cost can be chosen anywhere. Most of these say where it also appears unasked. */
typedef enum {
    /* Wherever several stand side by side: exports, SQL, `diff`, processes, the viewer's totals. */
    HT_FLAG_MAIN = 1 << 0,
    HT_FLAG_TOTALLED = 1 << 1,          /* in the totals of `report` and `diff` */
    HT_FLAG_TOTALLED_IF_KNOWN = 1 << 2, /* the same, for a recording that has it */
    HT_FLAG_OVERVIEW = 1 << 3,          /* the default report lists its top sites */
    /* Where there is room for few: the report's table of processes, and the summary of `import`. */
    HT_FLAG_BRIEF = 1 << 4,
    HT_FLAG_OWNERS = 1 << 5, /* in the viewer's menus of processes and threads */
    HT_FLAG_PPROF = 1 << 6,  /* in a pprof profile, besides the main ones */

    HT_FLAG_BY_SIZE = 1 << 7, /* its measure can filter by block size */
    HT_FLAG_SLOW = 1 << 8,    /* it reads much of the file, so other costs should not wait for it */
    HT_FLAG_PART_OF_UNFREED = 1 << 9, /* those with this flag add up to unfreed */
    HT_FLAG_SQL = 1 << 10,            /* a column of `stacks`, besides the main ones */
} HtCostFlags;

/* A phrase, with its forms for special cases. Those that are NULL are the same as the first. */
typedef struct {
    const char *whole_run;
    const char *range, *instant;
    const char *unfinished; /* for the whole of a run that has not ended */
    const char *one;        /* after a count of 1 */
} HtCostPhrase;

typedef struct HtMeasure HtMeasure;

typedef struct {
    const char *name;  /* on the command line and in JSON */
    const char *title; /* for people, in lower case */
    HtUnit unit;
    const char *pprof_name;
    HtKnownCosts needs; /* the recording must have all of these */
    const HtMeasure *measure;
    HtCostFlags flags;
    HtCostPhrase meaning;      /* in one line: "calls that allocated" */
    HtCostPhrase after_figure; /* "4.10 MB" "held at the peak" */
    unsigned site_column;      /* optional: its place in the viewer's table of sites, from 1 */
} HtCostKind;

extern const HtCostKind ht_cost_kinds[HT_COST_COUNT];

static inline bool ht_cost_has_flag(HtCost cost, HtCostFlags flags)
{
    return ht_cost_kinds[cost].flags & flags;
}

/* The costs that have any of the flags. The second fills a list, and returns its length. */
HtCostSet ht_costs_flagged(HtCostFlags flags);
size_t ht_costs_list(HtCostFlags flags, HtCost list[HT_COST_COUNT]);

static inline HtFigure ht_format_cost(HtCost cost, uint64_t value)
{
    return ht_format_amount(value, ht_cost_kinds[cost].unit);
}

/* Whether the recording's source gives a cost at all: an import may lack any. */
bool ht_recording_knows(const HtRecording *recording, HtCost cost);

/* The default cost; or unfreed, for a file that does not give it. */
HtCost ht_recording_default_cost(const HtRecording *recording);

/* The costs whose totals are shown unasked. */
HtCostSet ht_recording_totalled_costs(const HtRecording *recording);
