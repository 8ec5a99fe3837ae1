#include "profile/format/format.h"

#include <glib.h>
#include <stdbool.h>

static const struct {
    HtKnownCosts bit;
    const char *name;
} known_costs[] = {
    {HT_KNOWN_ALLOCATIONS, "allocations"}, {HT_KNOWN_ALLOCATED, "allocated"},
    {HT_KNOWN_TEMPORARY, "temporary"},     {HT_KNOWN_PEAK, "peak"},
    {HT_KNOWN_UNFREED, "unfreed"},         {HT_KNOWN_MAPPED, "mapped"},
    {HT_KNOWN_EVENTS, "samples"},          {HT_KNOWN_CPU, "cpu"},
};

char *ht_known_costs_format(HtKnownCosts known)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known_costs); i++) {
        if (known & known_costs[i].bit)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", known_costs[i].name);
    }
    return g_string_free(text, FALSE);
}

HtKnownCosts ht_known_costs_parse(const char *text)
{
    g_auto(GStrv) names = g_strsplit(text, " ", -1);
    HtKnownCosts known = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(known_costs); i++) {
        if (g_strv_contains((const char *const *)names, known_costs[i].name))
            known |= known_costs[i].bit;
    }
    return known & HT_KNOWN_BLOCKS ? known | HT_KNOWN_EVENTS : known;
}

HtRunSource ht_run_source_parse(const char *text)
{
    g_autofree char *first_word = g_strndup(text, strcspn(text, " "));
    for (HtRunSource source = 0; source < HT_RUN_SOURCE_UNKNOWN; source++) {
        bool recorded = source == HT_RUN_SOURCE_LAUNCH || source == HT_RUN_SOURCE_ATTACH;
        if (g_str_equal(recorded ? text : first_word, ht_run_source_name(source)))
            return source;
    }
    return HT_RUN_SOURCE_UNKNOWN;
}

HtStartKind ht_start_kind_parse(const char *text)
{
    return HT_KIND_OF_WORD(text, ht_start_kind_name, HT_START_UNKNOWN);
}

HtEndKind ht_end_kind_parse(const char *text)
{
    HtEndKind kind = HT_KIND_OF_WORD(text, ht_end_kind_name, HT_END_COUNT);
    return kind < HT_END_COUNT ? kind : HT_END_UNKNOWN;
}
