#include "profile/leaks/scan_check.h"

#include "profile/base/error.h"
#include "profile/leaks/ownership.h"

bool ht_scan_check(const HtRecording *recording, uint32_t scan, const char *own_rules,
                   const char *const *rule_files, bool *leaked, GError **error)
{
    if (!scan || scan > recording->scan_count)
        return ht_fail(error, HT_ERROR_FAILED, "%s has no scan %u", recording->path, scan);
    g_autoptr(HtSuppressions) given = ht_suppressions_load(rule_files, error);
    if (!given)
        return false;
    if (own_rules)
        ht_suppressions_add_text(given, own_rules, "", HT_RULE_EMBEDDED, NULL);
    g_autoptr(HtBlockGraph) graph = ht_block_graph_read(recording, scan, NULL, error);
    if (!graph)
        return false;

    g_autoptr(HtSuppressions) found = ht_suppressions_new();
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(HtRuleMatcher) matcher = ht_rule_matcher_new(recording, given, true, found, warnings);
    g_autofree uint32_t *cycles = ht_find_cycles(graph, recording->leaks);
    g_autofree const HtSuppressionRule **matched =
        ht_match_block_rules(recording, graph, cycles, matcher);
    g_autofree const HtSuppressionRule **rules = ht_spread_block_rules(graph, matched);
    *leaked = false;
    for (uint32_t block = 0; block < graph->block_count; block++)
        *leaked |= !rules[block] && recording->leaks[graph->leaks[block]].kind <= HT_LEAK_INDIRECT;
    return true;
}
