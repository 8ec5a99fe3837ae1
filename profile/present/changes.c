#include "profile/present/changes.h"

#include "profile/analysis/names.h"
#include "profile/costs/estimates.h"
#include "profile/present/possible_growth.h"

#include <math.h>

enum {
    CHANGE_OVER_NEGLIGIBLE = 100
};

static double error_of(HtComparedSide side, HtCost cost, const HtSiteCost *site)
{
    return (double)ht_estimate_error(side.recording, cost, side.costs->instant,
                                     side.costs->values[cost],
                                     site ? site->function ?: HT_NO_SITE : 0);
}

/* A site that has only possible growth is known by its name on the other side alone. */
static uint64_t possible_growth_of(HtComparedSide side, const char *name)
{
    const HtGrowth *growth = side.costs->growth;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < growth->doubt_count; i++) {
        const HtGrowthDoubt *doubt = &growth->doubts[i];
        if (!name || g_str_equal(name, ht_function_stable_name(side.recording, doubt->function)))
            bytes += doubt->bytes;
    }
    return bytes;
}

static bool has_unjudged_site(HtComparedSide side, const char *name)
{
    const HtGrowth *growth = side.costs->growth;
    for (uint32_t i = 0; i < growth->unjudged_count; i++) {
        if (g_str_equal(name, ht_function_stable_name(side.recording, growth->unjudged[i])))
            return true;
    }
    return false;
}

/* The sites that grow on the other side, and were not judged on this one. */
typedef struct {
    uint64_t bytes;
    uint32_t count, largest; /* a function of the other side */
} Unjudged;

/* `only` is a site's stable name, or NULL for all. */
static Unjudged find_unjudged(HtComparedSide side, HtComparedSide other, const char *only)
{
    const HtGrowth *growth = other.costs->growth;
    Unjudged found = {0};
    for (uint32_t i = 0; i < growth->site_count; i++) {
        const HtGrowingSite *site = &growth->sites[i];
        const char *name = ht_function_stable_name(other.recording, site->function);
        if ((!only || g_str_equal(name, only)) && has_unjudged_site(side, name))
            found = (Unjudged){found.bytes + site->bytes, found.count + 1,
                               found.largest ?: site->function};
    }
    return found;
}

static bool is_undecided(HtComparedSide old, HtComparedSide new, const HtSiteChange *change)
{
    uint64_t before = change ? change->old.value : old.costs->totals[HT_COST_GROWTH];
    uint64_t now = change ? change->new.value : new.costs->totals[HT_COST_GROWTH];
    if (before == now)
        return false;
    HtComparedSide less = now < before ? new : old, more = now < before ? old : new;
    const char *name = NULL;
    if (change)
        name = ht_function_stable_name(more.recording,
                                       (now < before ? change->old : change->new).function);
    return !less.costs->growth->judged ||
           possible_growth_of(less, name) + find_unjudged(less, more, name).bytes >
               (MAX(before, now) - MIN(before, now)) / CHANGE_OVER_NEGLIGIBLE;
}

HtUncertainty ht_uncertainty_of_change(HtComparedSide old, HtComparedSide new, HtCost cost,
                                       const HtSiteChange *change)
{
    return (HtUncertainty){(uint64_t)hypot(error_of(old, cost, change ? &change->old : NULL),
                                           error_of(new, cost, change ? &change->new : NULL)),
                           cost == HT_COST_GROWTH && is_undecided(old, new, change)};
}

char *ht_compared_growth_note(HtComparedSide side, HtComparedSide other)
{
    const HtGrowth *growth = side.costs->growth;
    g_autofree char *note = ht_possible_growth_note(side.recording, growth);
    Unjudged unjudged = growth && growth->judged && other.costs->growth
                            ? find_unjudged(side, other, NULL)
                            : (Unjudged){0};
    if (!unjudged.count)
        return g_steal_pointer(&note);
    g_autofree char *sites = ht_name_first_site(other.recording, unjudged.largest, unjudged.count);
    return g_strconcat(note ?: "", note ? ". " : "", "Growth was not judged in ", sites,
                       ": too short a time to tell", NULL);
}

bool ht_change_is_uncertain(uint64_t old, uint64_t new, HtUncertainty uncertainty)
{
    return uncertainty.undecided || MAX(old, new) - MIN(old, new) < uncertainty.error;
}

char *ht_describe_relative_change(uint64_t old, uint64_t new, HtUncertainty uncertainty)
{
    if (ht_change_is_uncertain(old, new, uncertainty))
        return g_strdup(uncertainty.undecided ? "not certain" : "within error");
    uint64_t size = MAX(old, new) - MIN(old, new);
    if (!size || !old || !new)
        return g_strdup(!size ? "" : !old ? "new" : "gone");
    HtFigure share = ht_format_share((double)size, (double)old);
    /* A sign before ">99%" would read as an arrow. */
    const char *digits = share.text + (*share.text == '>');
    return g_strconcat(*share.text == '<' ? "" : new > old ? "+" : "-", digits, NULL);
}
