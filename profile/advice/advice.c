#include "profile/advice/search.h"

#include "profile/advice/log_pass.h"
#include "profile/advice/own_lines.h"
#include "profile/advice/saved_time.h"
#include "profile/base/error.h"

enum {
    LEAST_ALLOCATIONS = 1000,
    LEAST_BYTES = 1000 * 1000,
    LEAST_PERCENT = 1,
};

static const struct {
    const char *name;
    bool (*advise)(HtAdviceSearch *search, GError **error);
} kinds[] = {
#define HT_ADVICE_KIND(name) {#name, ht_advise_##name},
#include "profile/advice/kinds.h"
#include "profile/base/compare.h"
#undef HT_ADVICE_KIND
};

bool ht_advice_is_worthwhile(uint64_t saves, HtUnit unit, uint64_t total)
{
    return saves >= (unit == HT_UNIT_BYTES ? LEAST_BYTES : LEAST_ALLOCATIONS) &&
           saves >= total / 100 * LEAST_PERCENT;
}

void ht_advice_add(HtAdviceSearch *search, HtAdvice advice, uint64_t total)
{
    if (!search->lines[advice.origin] ||
        !ht_advice_is_worthwhile(advice.saves, advice.unit, total)) {
        g_free(advice.text);
        return;
    }
    advice.kind = search->kind;
    ht_advice_add_saved_time(search, &advice);
    advice.share = (double)advice.saves / (double)MAX(total, advice.saves);
    g_array_append_val(search->found, advice);
}

static void clear_advice(void *advice)
{
    g_free(((HtAdvice *)advice)->text);
}

static int compare_shares(const void *a, const void *b)
{
    const HtAdvice *left = a, *right = b;
    return HT_COMPARE(right->share, left->share);
}

GArray *ht_advice_query(const HtRecording *recording, const HtSelection *selection,
                        const HtCosts *costs, HtAdviceEffort effort, GCancellable *cancellable,
                        GError **error)
{
    if (!ht_recording_require_blocks(recording, error))
        return NULL;
    if (!ht_advice_is_possible(recording)) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "advice needs every block, and %s has only a sample; record without --sample",
                    recording->path);
        return NULL;
    }
    g_autoptr(HtScope) scope = ht_scope_new(recording, selection, cancellable, error);
    if (!scope || (effort == HT_ADVICE_THOROUGH && !ht_scope_require_events(scope, error)))
        return NULL;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(HtAdvice));
    g_array_set_clear_func(found, clear_advice);
    g_autofree uint32_t *lines = ht_find_own_lines(recording, scope->origins);
    HtAdviceSearch search = {recording, selection, scope, costs, effort, lines, .found = found};
    bool sound = true;
    for (size_t i = 0; lines && sound && i < G_N_ELEMENTS(kinds); i++) {
        search.kind = kinds[i].name;
        sound = kinds[i].advise(&search, error);
    }
    g_clear_pointer(&search.log_pass, ht_log_pass_free);
    g_array_sort(found, compare_shares);
    return sound ? g_steal_pointer(&found) : NULL;
}
