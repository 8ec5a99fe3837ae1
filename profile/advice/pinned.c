/* Few blocks that keep much free memory resident. */
#include "profile/advice/line_uses.h"

#include "profile/analysis/names.h"
#include "profile/base/compare.h"

enum {
    /* A page is returned only once all its blocks are gone. So a line must have most of its pages
     * to itself, or else be moved together with the lines that hold most of the shared pages. */
    LEAST_PERCENT_ALONE = 80,
    LEAST_PERCENT_TOGETHER = 90,
    MOST_LINES_TOGETHER = 4,
    LEAST_PERCENT_OF_RSS = 5,
};

typedef struct {
    const HtLineUse *lines[MOST_LINES_TOGETHER];
    size_t count;
    uint64_t pinned, resident;
} Group;

static void add_line(Group *group, const HtLineUse *use, HtUse figure)
{
    group->lines[group->count++] = use;
    group->pinned += use->figures[figure];
    group->resident += use->figures[HT_USE_RESIDENT];
}

static void append_others(GString *text, const HtRecording *recording, const Group *group)
{
    for (size_t i = 1; i < group->count; i++) {
        const HtFrame *frame = &recording->frames[group->lines[i]->line];
        g_string_append_printf(text, "%s%s", i == 1 ? ", with those of " : " and ",
                               ht_function_short_name(recording, frame->function));
        if (frame->line)
            g_string_append_printf(text, " (line %u)", frame->line);
    }
}

/* glibc's free() returns memory only from the end of a heap. So the blocks that pin most pages keep
 * the empty ones between them resident too. */
static uint64_t kept_between(const HtScan *scan, const Group *group)
{
    bool counts = g_strcmp0(scan->allocator, "glibc") == 0 &&
                  group->pinned > scan->rss[HT_RSS_PINNED] / 2 &&
                  scan->rss[HT_RSS_RETURNABLE] >= group->pinned / 10;
    return counts ? scan->rss[HT_RSS_RETURNABLE] : 0;
}

static void advise(HtAdviceSearch *search, const Group *group)
{
    const HtScan *scan = &search->recording->scans[group->lines[0]->scan];
    uint64_t between = kept_between(scan, group), rss = ht_rss_total(scan->rss);
    HtAdvice advice = {.origin = group->lines[0]->origins[HT_USE_PINNED],
                       .saves = group->pinned + between,
                       .unit = HT_UNIT_BYTES};
    if (group->pinned < group->resident || 100 * group->pinned < LEAST_PERCENT_OF_RSS * rss)
        return;
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "At %s, its blocks", ht_format_duration(scan->time).text);
    append_others(text, search->recording, group);
    g_string_append_printf(text,
                           "%s take %s but keep %s of free memory resident, as they lie scattered "
                           "in it. Allocate them apart from the blocks that are freed sooner, or "
                           "move them afterwards,%s to save %s of RSS.",
                           group->count > 1 ? "," : "", ht_format_size(group->resident).text,
                           ht_format_size(group->pinned).text,
                           between ? " and then call malloc_trim(0)," : "",
                           ht_format_size(advice.saves).text);
    advice.text = g_string_free(text, false);
    ht_advice_add(search, advice, rss);
}

static int compare_pinned(const void *a, const void *b)
{
    uint64_t left = ((const HtLineUse *)a)->figures[HT_USE_PINNED];
    uint64_t right = ((const HtLineUse *)b)->figures[HT_USE_PINNED];
    return HT_COMPARE(right, left);
}

static void advise_lines(HtAdviceSearch *search, GArray *uses)
{
    g_array_sort(uses, compare_pinned);
    uint64_t shared = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const uint64_t *figures = g_array_index(uses, HtLineUse, i).figures;
        shared +=
            figures[HT_USE_PINNED] - MIN(figures[HT_USE_PINNED], figures[HT_USE_PINNED_ALONE]);
    }
    Group together = {0};
    uint64_t covered = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const HtLineUse *use = &g_array_index(uses, HtLineUse, i);
        uint64_t pinned = use->figures[HT_USE_PINNED], alone = use->figures[HT_USE_PINNED_ALONE];
        if (!use->line || !pinned ||
            ht_waste_may_be_lost(use->figures[HT_USE_BLOCKS], use->lost_blocks))
            continue;
        if (100 * alone >= LEAST_PERCENT_ALONE * pinned) {
            Group single = {0};
            add_line(&single, use, HT_USE_PINNED_ALONE);
            advise(search, &single);
        } else if (together.count < MOST_LINES_TOGETHER &&
                   100 * covered < LEAST_PERCENT_TOGETHER * shared) {
            add_line(&together, use, HT_USE_PINNED);
            covered += pinned - alone;
        }
    }
    if (together.count && 100 * covered >= LEAST_PERCENT_TOGETHER * shared)
        advise(search, &together);
}

bool ht_advise_pinned(HtAdviceSearch *search, GError **error)
{
    uint32_t scan = 0;
    if (ht_rss_why_no_scan(search->scope) || !ht_size_range_is_all(search->scope->sizes))
        return true;
    if (!ht_rss_choose_by_pinned(search->scope, &scan, error))
        return false;
    if (!scan)
        return true;
    g_autoptr(GArray) uses = ht_line_uses_at(search, scan, error);
    if (uses)
        advise_lines(search, uses);
    return uses != NULL;
}
