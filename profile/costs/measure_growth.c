/* The bytes that each origin gains steadily. */
#include "profile/costs/measure.h"

static bool fill(HtScope *scope, HtCostValues values, HtCosts *costs, GError **error)
{
    if (!(costs->growth = ht_growth_find(scope, error)))
        return false;
    /* Arrays by origin take memory only where they are written. */
    for (uint32_t origin = 1; origin <= scope->recording->origin_count; origin++) {
        if (costs->growth->values[origin])
            values[HT_COST_GROWTH][origin] = costs->growth->values[origin];
    }
    return true;
}

HT_DEFINE_MEASURE(growth, fill);
