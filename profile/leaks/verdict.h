/* The verdict on a recording: whether the judged processes leak or exceed a budget, or why that
 * cannot be said. docs/reference/check.md gives the rules. */
#pragma once

#include "profile/analysis/sites.h"
#include "profile/costs/costs.h"
#include "profile/leaks/leaks.h"
#include "profile/leaks/python.h"

typedef enum {
    HT_FAIL_ON_LOST,
    HT_FAIL_ON_POSSIBLE, /* and lost */
    HT_FAIL_ON_UNFREED,  /* of every kind; this and the next need no scan */
    HT_FAIL_ON_NONE,
    HT_FAIL_ON_COUNT,
} HtFailOn;

typedef enum {
    HT_BUDGET_PEAK,
    HT_BUDGET_ALLOCATIONS,
    HT_BUDGET_LOST, /* lost blocks fail only once it is exceeded */
    HT_BUDGET_GROWTH,
    HT_BUDGET_COUNT,
} HtBudgetKind;

extern const HtCost ht_budget_costs[HT_BUDGET_COUNT];

typedef struct {
    bool set;
    uint64_t limit;

    /* The verdict fills in the rest. */
    bool known, exceeded;
    uint64_t value;
    uint64_t possible;  /* growth that is not in `value` */
    HtSiteCost largest; /* if it is exceeded; all zero for lost bytes, which have their rows */
} HtBudget;

/* All zero gives the default verdict. */
typedef struct {
    HtLeakOptions leaks;
    HtFailOn fail_on;
    bool allow_unscanned;
    HtBudget budgets[HT_BUDGET_COUNT];
    const HtRecording *baseline; /* or NULL */
} HtVerdictOptions;

typedef enum {
    HT_STANDING_IGNORED,   /* suppressed, not judged, or of a kind that does not fail */
    HT_STANDING_KNOWN,     /* the baseline has as much */
    HT_STANDING_TOLERATED, /* within the budget for lost bytes; or a bad call that only warns */
    HT_STANDING_FAILS,
    HT_STANDING_COUNT,
} HtStanding;

typedef struct {
    HtStanding standing;
    /* With a baseline: the bytes of all rows with this fingerprint, there and here. */
    bool in_baseline;
    uint64_t bytes_before, bytes_now;
} HtRowVerdict;

/* Something that the recording cannot tell. */
typedef struct {
    uint32_t process;     /* 0 if it is not about one process */
    char *reason;         /* a sentence that names the process, as for an error */
    size_t advice_length; /* of its end, where that names flags for the command line */
    bool allowed;         /* by `allow_unscanned`, which covers every gap with a process */
} HtGap;

typedef enum {
    HT_OUTCOME_CLEAN,
    HT_OUTCOME_FAILED, /* a leak, a bad free or a budget; there may be gaps too */
    HT_OUTCOME_UNKNOWN,
} HtOutcome;

typedef struct {
    HtOutcome outcome;
    HtFailOn fail_on;
    bool has_baseline;

    HtLeakList *leaks;
    HtRowVerdict *rows;                  /* one for each row of `leaks` */
    HtAmount amounts[HT_STANDING_COUNT]; /* the rows' own, summed */
    HtStanding *bad_calls;               /* one for each of those of `leaks` */
    uint64_t bad_call_counts[HT_STANDING_COUNT][HT_BAD_KIND_COUNT]; /* their calls, summed */
    HtBudget budgets[HT_BUDGET_COUNT];
    uint64_t unaccounted; /* the most that a judged process held outside the heap */
    HtPythonBlindSpot python;
    GArray *gaps;        /* of HtGap */
    GPtrArray *warnings; /* sentences, with those of `leaks` */
} HtVerdict;

/* `options` may be NULL. Fails if a process to judge is not in the recording, or if the baseline
 * cannot serve as one. The result needs the recordings no more. */
HtVerdict *ht_verdict_query(const HtRecording *recording, const HtVerdictOptions *options,
                            GCancellable *cancellable, GError **error);
void ht_verdict_free(HtVerdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtVerdict, ht_verdict_free)

/* Fails if the recording cannot be a baseline for such a check. */
bool ht_verdict_check_baseline(const HtRecording *baseline, HtFailOn fail_on, GError **error);

/* The calls of that standing that are frees. */
static inline uint64_t ht_verdict_bad_frees(const HtVerdict *verdict, HtStanding standing)
{
    const uint64_t *counts = verdict->bad_call_counts[standing];
    return counts[HT_BAD_DOUBLE] + counts[HT_BAD_INVALID] + counts[HT_BAD_MISMATCHED];
}

static inline bool ht_fail_on_covers(HtFailOn fail_on, HtLeakKind kind)
{
    return fail_on == HT_FAIL_ON_UNFREED ||
           (fail_on == HT_FAIL_ON_POSSIBLE && kind <= HT_LEAK_POSSIBLE) ||
           (fail_on == HT_FAIL_ON_LOST && kind <= HT_LEAK_INDIRECT);
}
