#include "profile/present/verdict.h"

#include "profile/base/text.h"
#include "profile/present/bad_calls.h"

char *ht_amount_describe(HtAmount amount, const char *state)
{
    g_autofree char *bytes = g_strjoin(" ", ht_format_size(amount.bytes).text, state, NULL);
    g_autofree char *blocks = ht_describe_count(UINT64_MAX, amount.blocks, "block", "blocks");
    return g_strjoin(" in ", bytes, amount.blocks ? blocks : NULL, NULL);
}

char *ht_verdict_headline(const HtSelection *selection, const HtVerdict *verdict)
{
    if (!ht_amount_any(verdict->amounts[HT_STANDING_FAILS]) &&
        ht_verdict_bad_frees(verdict, HT_STANDING_FAILS))
        return ht_bad_calls_count(verdict->bad_call_counts[HT_STANDING_FAILS]);
    if (verdict->outcome == HT_OUTCOME_FAILED)
        return ht_amount_describe(verdict->amounts[HT_STANDING_FAILS], "lost");
    if (verdict->outcome == HT_OUTCOME_UNKNOWN)
        return g_strdup("Cannot tell whether it leaks");
    return g_strdup(ht_selection_has_filter(selection) ? "No leaks match the filter" : "No leaks");
}

static void add_clause(GString *text, char *clause)
{
    g_string_append_printf(text, "%s%s", text->len ? " · " : "", clause);
    g_free(clause);
}

char *ht_verdict_details(const HtVerdict *verdict)
{
    GString *text = g_string_new(NULL);
    const HtLeakList *leaks = verdict->leaks;
    /* That the recording is incomplete is said apart from the verdict. */
    unsigned first = verdict->gaps->len > 1 && !g_array_index(verdict->gaps, HtGap, 0).process;
    if (verdict->gaps->len) {
        const HtGap *gap = &g_array_index(verdict->gaps, HtGap, first);
        add_clause(text, ht_text_printable(gap->reason));
        g_string_truncate(text, text->len - gap->advice_length);
    }
    if (verdict->gaps->len > first + 1)
        g_string_append_printf(text, " (and %u more such)", verdict->gaps->len - first - 1);
    /* The headline has the bad frees, unless it has leaks. */
    HtStanding last = ht_amount_any(verdict->amounts[HT_STANDING_FAILS]) ? HT_STANDING_FAILS
                                                                         : HT_STANDING_TOLERATED;
    for (HtStanding standing = last; standing >= HT_STANDING_TOLERATED; standing--) {
        g_autofree char *calls = ht_bad_calls_count(verdict->bad_call_counts[standing]);
        if (*calls)
            add_clause(text, g_steal_pointer(&calls));
    }
    HtAmount suppressed = {0}, unjudged = {0};
    for (HtLeakKind kind = HT_LEAK_DIRECT; kind <= HT_LEAK_POSSIBLE; kind++)
        ht_amount_add(&suppressed, leaks->suppressed[kind]);
    for (const HtLeakRow *row = leaks->rows; row < leaks->rows + leaks->row_count; row++) {
        if (!row->judged && !row->rule && row->kind <= HT_LEAK_INDIRECT)
            ht_amount_add(&unjudged, row->own);
    }
    const struct {
        HtAmount amount;
        const char *state;
    } parts[] = {
        {leaks->totals[HT_LEAK_POSSIBLE], "possibly lost"},
        {suppressed, "suppressed"},
        {unjudged, "lost by the system’s programs, which are not judged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (ht_amount_any(parts[i].amount))
            add_clause(text, ht_amount_describe((HtAmount){parts[i].amount.bytes}, parts[i].state));
    }
    if (verdict->unaccounted)
        add_clause(text, ht_amount_describe((HtAmount){verdict->unaccounted},
                                            "outside the heap, and not judged"));
    return g_string_free(text, false);
}
