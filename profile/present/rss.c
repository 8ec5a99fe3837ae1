#include "profile/present/rss.h"

#include "profile/base/units.h"
#include "profile/present/times.h"
#include "profile/read/rss.h"

static const struct {
    const char *title, *remark;
} parts[HT_RSS_PART_COUNT] = {
    [HT_RSS_LIVE] = {"live blocks", "see --by resident"},
    [HT_RSS_OVERHEAD] = {"allocator overhead", "headers, padding and tables"},
    [HT_RSS_PINNED] = {"free but pinned", "held by live neighbours; see --by pinned"},
    [HT_RSS_RETURNABLE] = {"free and returnable", "kept by the allocator for reuse"},
    [HT_RSS_STACKS] = {"stacks", ""},
    [HT_RSS_OTHER] = {"other mappings", "static data, and the program's own"},
    [HT_RSS_FILES] = {"files", "code, mapped files and shared memory"},
    [HT_RSS_RECORDING] = {"heaptrack-c", "there only while recording"},
};

static const struct {
    const char *allocator, *remark;
} ways_to_return[] = {
    {"glibc", "malloc_trim(0) returns it"},
    {"jemalloc", "jemalloc returns it as it decays, or on a purge"},
    {"tcmalloc", "MallocExtension_ReleaseFreeMemory() returns it"},
    {"mimalloc", "mi_collect(true) returns it"},
};

const char *ht_rss_part_title(HtRssPart part)
{
    return parts[part].title;
}

const char *ht_rss_part_remark(const HtScan *scan, HtRssPart part)
{
    for (size_t i = 0; part == HT_RSS_RETURNABLE && i < G_N_ELEMENTS(ways_to_return); i++) {
        if (g_strcmp0(scan->allocator, ways_to_return[i].allocator) == 0)
            return ways_to_return[i].remark;
    }
    return parts[part].remark;
}

char *ht_rss_describe(const HtRecording *recording, const HtSelection *selection,
                      const HtScan *scan)
{
    const HtProcess *process = &recording->processes[scan->process];
    GString *text = g_string_new(ht_format_size(ht_rss_total(scan->rss)).text);
    g_string_append_printf(text, "%s in the %s",
                           ht_selection_has_filter(selection) ? " of the whole process" : "",
                           scan->occasion == HT_OCCASION_SNAPSHOT ? "snapshot" : "scan");
    if (recording->process_count > 1)
        g_string_append_printf(text, " of %s (%d)", process->run_name, process->pid);
    g_string_append_printf(text, " at %s%s", ht_format_moment(&recording->run, scan->time).text,
                           scan->occasion == HT_OCCASION_EXIT ? ", before the exit" : "");
    return g_string_free(text, false);
}
