#include "profile/leaks/leaks.h"

#include "profile/base/compare.h"
#include "profile/costs/costs.h"
#include "profile/leaks/fingerprints.h"
#include "profile/leaks/holdings.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/ownership.h"
#include "profile/leaks/row_groups.h"
#include "profile/leaks/rule_matcher.h"
#include "profile/leaks/unscanned_tests.h"

typedef struct {
    HtLeakList public;
    HtSuppressions *given, *found;
    HtLostSites *sites;
} List;

typedef struct {
    const HtRecording *recording;
    HtLeakList *list;
    HtRuleMatcher *matcher;
    const bool *processes, *origins; /* the selected; the second says nothing of processes */
    HtRowGroups *groups;
    HtLostSites *sites;
    HtCycleNamer *namer;
    HtHoldings *holdings;
    bool only_cycles;
} Builder;

static uint32_t process_of(const HtRecording *recording, const HtLeak *leak)
{
    return recording->scans[leak->scan].process;
}

static bool is_selected(const Builder *builder, uint32_t process, uint32_t origin)
{
    return builder->processes[process] && builder->origins[origin];
}

/* One scan's graph, and what is known of it by block. */
typedef struct {
    const HtBlockGraph *graph;
    const HtCycles *cycles;
    const HtSuppressionRule *const *matched, *const *rules;
} Blocks;

/* `latest` is by entry of recording->leaks: the row that its latest block went to. */
static HtLeakRow *row_of_block(Builder *builder, uint32_t process, const Blocks *blocks,
                               uint32_t block, HtLeakRow **latest)
{
    uint32_t leak = blocks->graph->leaks[block];
    HtLeakKind kind = blocks->cycles->kinds[block];
    const HtSuppressionRule *rule = blocks->rules[block];
    bool covered = rule != blocks->matched[block];
    const GPtrArray *path =
        kind == HT_LEAK_DIRECT
            ? ht_cycle_path(builder->namer, blocks->cycles->graph, blocks->cycles->rings, block)
            : NULL;
    path = path && path->len ? path : NULL;
    HtLeakRow *row = latest[leak];
    if (!row || path || row->cycle || row->kind != kind || row->rule != rule ||
        row->covered != covered)
        latest[leak] =
            ht_row_groups_find(builder->groups, process, builder->recording->leaks[leak].origin,
                               kind, rule, covered, path);
    return latest[leak];
}

/* NULL if there are no tests. */
static HtTestShare *share_of(Builder *builder, HtLeakRow *row, uint32_t leak_id)
{
    const HtLeak *leak = &builder->recording->leaks[leak_id];
    return ht_row_groups_share(builder->groups, row, leak->test,
                               process_of(builder->recording, leak));
}

/* `rows` is by block, with NULL for those that are not selected. */
static void add_owned(Builder *builder, const Blocks *blocks, HtLeakRow *const *rows)
{
    const HtBlockGraph *graph = blocks->graph;
    g_autofree uint32_t *owners = ht_find_owners(graph, blocks->cycles->kinds, blocks->rules);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        HtLeakRow *holder = owners[block] == HT_NO_OWNER ? NULL : rows[owners[block]];
        if (!holder)
            continue;
        ht_amount_add(&holder->owned, (HtAmount){graph->sizes[block], 1});
        HtTestShare *share = share_of(builder, holder, graph->leaks[owners[block]]);
        if (share)
            ht_amount_add(&share->owned, (HtAmount){graph->sizes[block], 1});
        uint32_t origin = builder->recording->leaks[graph->leaks[block]].origin;
        ht_holdings_add(builder->holdings, holder, rows[block],
                        ht_lost_site_of(builder->sites, origin),
                        blocks->cycles->rings[block] != HT_NO_BLOCK, graph->sizes[block]);
    }
}

static void add_graph(Builder *builder, uint32_t process, const HtBlockGraph *graph,
                      HtLeakRow **latest)
{
    const HtLeak *leaks = builder->recording->leaks;
    g_autofree uint32_t *rings = ht_find_cycles(graph, leaks);
    g_autoptr(HtCycles) cycles = ht_cycles_new(builder->namer, graph, rings);
    g_autofree const HtSuppressionRule **matched =
        builder->only_cycles
            ? g_new0(const HtSuppressionRule *, graph->block_count)
            : ht_match_block_rules(builder->recording, graph, rings, builder->matcher);
    g_autofree const HtSuppressionRule **rules = ht_spread_block_rules(graph, matched);
    Blocks blocks = {graph, cycles, matched, rules};
    g_autofree HtLeakRow **rows = g_new0(HtLeakRow *, graph->block_count);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        if (!is_selected(builder, process, leaks[graph->leaks[block]].origin) ||
            (builder->only_cycles && !ht_block_has_cycle(cycles->graph, cycles->rings, block)))
            continue;
        rows[block] = row_of_block(builder, process, &blocks, block, latest);
        ht_amount_add(&rows[block]->own, (HtAmount){graph->sizes[block], 1});
        HtTestShare *share = share_of(builder, rows[block], graph->leaks[block]);
        if (share)
            ht_amount_add(&share->own, (HtAmount){graph->sizes[block], 1});
    }
    add_owned(builder, &blocks, rows);
}

/* Returns a new array by process: the scan that speaks for it, or 0. */
static uint32_t *choose_scans(const HtRecording *recording)
{
    uint32_t *scans = g_new0(uint32_t, recording->process_count + 1ul);
    for (uint32_t scan = 1; scan <= recording->scan_count; scan++) {
        const HtProcess *process = &recording->processes[recording->scans[scan].process];
        if (!ht_process_ended_in_exec(process))
            scans[recording->scans[scan].process] = process->latest_scan;
    }
    return scans;
}

static bool add_scans(Builder *builder, const uint32_t *scans, GCancellable *cancellable,
                      GError **error)
{
    const HtRecording *recording = builder->recording;
    g_autofree bool *wanted = g_new0(bool, recording->scan_count + 1ul);
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        wanted[leak->scan] |= is_selected(builder, process_of(recording, leak), leak->origin);
    }
    g_autofree HtLeakRow **latest = g_new0(HtLeakRow *, recording->leak_count + 1ul);
    for (uint32_t process = 1; process <= recording->process_count; process++) {
        if (!wanted[scans[process]] ||
            (builder->only_cycles && !ht_scan_may_have_cycles(recording, scans[process])))
            continue;
        g_autoptr(HtBlockGraph) graph =
            ht_block_graph_read(recording, scans[process], cancellable, error);
        if (!graph)
            return false;
        if (!builder->only_cycles || ht_graph_may_have_cycles(graph, recording->leaks))
            add_graph(builder, process, graph, latest);
    }
    return true;
}

/* Unfreed blocks of one origin that no graph holds. */
typedef struct {
    uint32_t process, origin;
    HtLeakKind kind;
    HtAmount amount;
    uint32_t leak; /* the scan's entry for them, or 0 */
} Remainder;

/* Any of the processes of a shared row may have ended in an exec. */
static void add_remainder(const Builder *builder, GArray *remainders, Remainder rest)
{
    const HtProcess *process = &builder->recording->processes[rest.process];
    if (ht_amount_any(rest.amount) && is_selected(builder, rest.process, rest.origin) &&
        !ht_process_ended_in_exec(process) && !process->members)
        g_array_append_val(remainders, rest);
}

static GArray *find_remainders(const Builder *builder, const uint32_t *scans, const HtCosts *costs)
{
    const HtRecording *recording = builder->recording;
    GArray *remainders = g_array_new(false, false, sizeof(Remainder));
    g_autofree HtAmount *scanned = g_new0(HtAmount, recording->origin_count + 1ul);
    for (uint32_t id = 1; id <= recording->leak_count; id++) {
        const HtLeak *leak = &recording->leaks[id];
        uint32_t process = process_of(recording, leak);
        if (scans[process] != leak->scan)
            continue;
        ht_amount_add(&scanned[leak->origin], (HtAmount){leak->bytes, leak->blocks});
        if (leak->kind == HT_LEAK_UNKNOWN)
            add_remainder(
                builder, remainders,
                (Remainder){process, leak->origin, leak->kind, {leak->bytes, leak->blocks}, id});
    }
    const uint64_t *bytes = costs->values[HT_COST_UNFREED];
    const uint64_t *blocks = costs->values[HT_COST_UNFREED_BLOCKS];
    for (uint32_t origin = 1; bytes && origin <= recording->origin_count; origin++) {
        HtAmount rest = {bytes[origin], blocks ? blocks[origin] : 0};
        if (!ht_amount_any(rest))
            continue;
        rest.bytes -= MIN(rest.bytes, scanned[origin].bytes);
        rest.blocks -= MIN(rest.blocks, scanned[origin].blocks);
        uint32_t process = ht_origin_process(recording, origin);
        HtLeakKind kind =
            recording->processes[process].final_scan ? HT_LEAK_REACHABLE : HT_LEAK_UNKNOWN;
        add_remainder(builder, remainders, (Remainder){process, origin, kind, rest});
    }
    return remainders;
}

static int compare_remainders(const void *a, const void *b)
{
    uint32_t left = ((const Remainder *)a)->process, right = ((const Remainder *)b)->process;
    return HT_COMPARE(left, right);
}

static void share_remainder(Builder *builder, HtLeakRow *row, const Remainder *rest,
                            GHashTable *tests)
{
    const HtRecording *recording = builder->recording;
    HtTestShare whole = {rest->leak ? recording->leaks[rest->leak].test
                                    : recording->processes[rest->process].test,
                         .own = rest->amount};
    const GArray *parts =
        rest->leak ? NULL : g_hash_table_lookup(tests, GUINT_TO_POINTER(rest->origin));
    for (unsigned i = 0; i < (parts ? parts->len : 1); i++) {
        const HtTestShare *part = parts ? &g_array_index(parts, HtTestShare, i) : &whole;
        HtTestShare *share = ht_row_groups_share(builder->groups, row, part->test, rest->process);
        if (share)
            ht_amount_add(&share->own, part->own);
    }
}

static bool add_unfreed(Builder *builder, const uint32_t *scans, bool listed,
                        GCancellable *cancellable, GError **error)
{
    g_autoptr(HtCosts) costs = ht_costs_query(
        builder->recording, NULL,
        HT_COST_BIT(HT_COST_UNFREED) | HT_COST_BIT(HT_COST_UNFREED_BLOCKS), cancellable, error);
    if (!costs)
        return false;
    g_autoptr(GArray) remainders = find_remainders(builder, scans, costs);
    g_array_sort(remainders, compare_remainders);
    g_autoptr(GHashTable) tests =
        listed ? ht_unscanned_tests_read(builder->recording, scans, cancellable, error) : NULL;
    if (listed && !tests)
        return false;
    for (unsigned i = 0; i < remainders->len; i++) {
        const Remainder *rest = &g_array_index(remainders, Remainder, i);
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return false;
        if (listed) {
            const HtSuppressionRule *rule =
                ht_rule_matcher_find(builder->matcher, rest->process, rest->origin, rest->kind);
            HtLeakRow *row = ht_row_groups_find(builder->groups, rest->process, rest->origin,
                                                rest->kind, rule, false, NULL);
            ht_amount_add(&row->own, rest->amount);
            share_remainder(builder, row, rest, tests);
        } else if (builder->list->judged[rest->process]) {
            ht_amount_add(&builder->list->totals[rest->kind], rest->amount);
        }
    }
    return true;
}

static void add_up(List *owner)
{
    HtLeakList *list = &owner->public;
    const GPtrArray *given = owner->given->rules, *found = owner->found->rules;
    list->rule_count = given->len + found->len;
    HtRuleUse *uses = g_new0(HtRuleUse, list->rule_count);
    list->rules = uses;
    g_autoptr(GHashTable) by_rule = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < list->rule_count; i++) {
        uses[i].rule = i < given->len ? given->pdata[i] : found->pdata[i - given->len];
        g_hash_table_insert(by_rule, (void *)uses[i].rule, &uses[i]);
    }
    for (const HtLeakRow *row = list->rows; row < list->rows + list->row_count; row++) {
        if (!row->judged)
            continue;
        ht_amount_add(&(row->rule ? list->suppressed : list->totals)[row->kind], row->own);
        HtRuleUse *use = g_hash_table_lookup(by_rule, row->rule);
        if (use) {
            use->used = true;
            ht_amount_add(&use->suppressed, row->own);
        }
    }
    for (uint32_t i = 0; i < list->bad_call_count; i++) {
        HtRuleUse *use = g_hash_table_lookup(by_rule, list->bad_calls[i].rule);
        if (use && list->bad_calls[i].judged)
            use->used = true;
    }
}

static bool *select_origins_of_any_process(const HtRecording *recording, HtSelection selection)
{
    selection.process = NULL;
    selection.process_id = 0;
    selection.among = NULL;
    return ht_select_origins(recording, &selection);
}

HtLeakList *ht_leak_list_query(const HtRecording *recording, const HtLeakOptions *options,
                               GCancellable *cancellable, GError **error)
{
    static const HtLeakOptions no_options;
    static const HtSelection everything;
    options = options ?: &no_options;
    List *owner = g_new0(List, 1);
    g_autoptr(HtLeakList) list = &owner->public;
    owner->given =
        options->suppressions ? ht_suppressions_ref(options->suppressions) : ht_suppressions_new();
    owner->found = ht_suppressions_new();
    owner->sites = ht_lost_sites_new(recording);
    list->judged = ht_judged_processes(recording, options->processes, options->ignored);

    GPtrArray *warnings = g_ptr_array_new();
    g_autoptr(HtRuleMatcher) matcher = ht_rule_matcher_new(
        recording, owner->given, !options->no_default_rules, owner->found, warnings);
    g_ptr_array_add(warnings, NULL);
    list->warnings = (const char *const *)g_ptr_array_free(warnings, false);

    g_autoptr(HtFingerprints) fingerprints = ht_fingerprints_new(recording);
    const HtSelection *selection = options->selection ?: &everything;
    g_autofree bool *processes = ht_select_processes(recording, selection);
    g_autofree bool *origins = select_origins_of_any_process(recording, *selection);
    g_autoptr(HtRowGroups) groups = ht_row_groups_new(recording, fingerprints, list->judged);
    g_autofree uint32_t *scans = choose_scans(recording);
    g_autoptr(HtCycleNamer) namer =
        ht_cycle_namer_new(recording, fingerprints, owner->sites, origins);
    g_autoptr(HtHoldings) holdings = ht_holdings_new();
    Builder builder = {recording, list,         matcher, processes, origins,
                       groups,    owner->sites, namer,   holdings,  options->only_cycles};
    if (!add_scans(&builder, scans, cancellable, error) ||
        (!options->only_cycles &&
         !add_unfreed(&builder, scans, options->all_unfreed, cancellable, error)))
        return NULL;
    ht_row_groups_store(groups, holdings, list);
    list->bad_calls = ht_bad_call_rows_new(
        &(HtBadCallInput){recording, selection, fingerprints, matcher, list->judged},
        &list->bad_call_count);
    add_up(owner);
    return g_steal_pointer(&list);
}

void ht_leak_list_free(HtLeakList *list)
{
    List *owner = (List *)list;
    for (uint32_t i = 0; i < list->row_count; i++) {
        g_free((void *)list->rows[i].processes);
        g_free((void *)list->rows[i].tests);
        g_free((void *)list->rows[i].cycle);
        g_free((void *)list->rows[i].held);
        g_free((void *)list->rows[i].holders);
    }
    ht_bad_call_rows_free(list->bad_calls, list->bad_call_count);
    g_free((void *)owner->public.rows);
    g_free((void *)owner->public.judged);
    g_free((void *)owner->public.rules);
    g_strfreev((char **)owner->public.warnings);
    ht_suppressions_unref(owner->given);
    ht_suppressions_unref(owner->found);
    ht_lost_sites_free(owner->sites);
    g_free(owner);
}

const char *ht_leak_kind_title(HtLeakKind kind)
{
    static const char *const titles[] = {"lost", "indirectly lost", "possibly lost", "unfreed",
                                         "still reachable"};
    return titles[kind];
}
