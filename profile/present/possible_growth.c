#include "profile/present/possible_growth.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/units.h"

uint32_t ht_doubt_frame(const HtRecording *recording, const HtGrowthDoubt *doubt)
{
    return ht_origin_site_cursor(recording, doubt->origin).frame;
}

char *ht_doubt_reason(const HtRecording *recording, const HtGrowthDoubt *doubt)
{
    if (doubt->kind == HT_DOUBT_IDLE)
        return g_strconcat("until the work stopped at ", ht_format_duration(doubt->to_time).text,
                           NULL);
    if (doubt->kind == HT_DOUBT_LATE)
        return g_strconcat("only since ", ht_format_duration(doubt->from_time).text, NULL);
    if (doubt->cache == doubt->function)
        return g_strdup("may be the table of a cache that has filled");
    return g_strconcat("may be the table of ", ht_function_short_name(recording, doubt->cache),
                       NULL);
}

char *ht_name_first_site(const HtRecording *recording, uint32_t function, uint32_t count)
{
    const char *name = ht_function_short_name(recording, function);
    return count > 1 ? g_strdup_printf("%s and %s more", name, ht_format_count(count - 1).text)
                     : g_strdup(name);
}

char *ht_possible_growth_note(const HtRecording *recording, const HtGrowth *growth)
{
    if (growth && !growth->judged)
        return g_strdup("Growth was not judged: too short a time to tell");
    if (!growth || !growth->doubt_count)
        return NULL;
    g_autofree char *sites =
        ht_name_first_site(recording, growth->doubts[0].function, growth->doubt_count);
    return g_strdup_printf(HT_POSSIBLE_GROWTH_TITLE ", not counted: %s in %s",
                           ht_format_size(growth->possible).text, sites);
}

const char *ht_no_growth_remark(const HtGrowth *growth)
{
    if (!growth->judged)
        return "too short a time to tell";
    if (growth->doubt_count)
        return "none for certain";
    return growth->sampled ? "none large enough for samples to show" : "none";
}
