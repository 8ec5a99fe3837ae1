#include "profile/leaks/row_groups.h"

#include "profile/base/compare.h"

#include <string.h>

/* A row while it is summed. All but `own`, `owned` and the ids make its key. */
typedef struct {
    HtLeakRow row;
    uint64_t lines;
    const char *executable;
    const GPtrArray *path; /* its cycle's sites, while it is only a key; or NULL */
    GArray *processes;     /* of ids, until the row takes them */
    GHashTable *shares;    /* HtTestShare by test; NULL until there is one */
} Group;

struct HtRowGroups {
    const HtRecording *recording;
    const HtFingerprints *fingerprints;
    const bool *judged;
    GHashTable *set; /* of Group */
};

static const HtLostSite *cycle_site(const Group *group, uint32_t index)
{
    return group->path ? group->path->pdata[index] : group->row.cycle[index].site;
}

static unsigned hash_group(const void *key)
{
    const Group *group = key;
    unsigned hash = (unsigned)group->lines + group->row.kind + g_str_hash(group->executable);
    for (uint32_t i = 0; i < group->row.cycle_length; i++)
        hash = hash * 31 + cycle_site(group, i)->number;
    return hash;
}

static bool same_cycle(const Group *left, const Group *right)
{
    bool same = left->row.cycle_length == right->row.cycle_length;
    for (uint32_t i = 0; same && i < left->row.cycle_length; i++)
        same = cycle_site(left, i) == cycle_site(right, i);
    return same;
}

static gboolean same_group(const void *a, const void *b)
{
    const Group *left = a, *right = b;
    return left->lines == right->lines && left->row.kind == right->row.kind &&
           left->row.rule == right->row.rule && left->row.covered == right->row.covered &&
           left->row.judged == right->row.judged && left->row.running == right->row.running &&
           g_str_equal(left->executable, right->executable) && same_cycle(left, right);
}

static void free_group(void *data)
{
    Group *group = data;
    g_clear_pointer(&group->processes, g_array_unref);
    g_clear_pointer(&group->shares, g_hash_table_unref);
    g_free((void *)group->row.cycle);
    g_free(group);
}

HtRowGroups *ht_row_groups_new(const HtRecording *recording, const HtFingerprints *fingerprints,
                               const bool *judged)
{
    HtRowGroups *groups = g_new(HtRowGroups, 1);
    *groups = (HtRowGroups){recording, fingerprints, judged,
                            g_hash_table_new_full(hash_group, same_group, free_group, NULL)};
    return groups;
}

void ht_row_groups_free(HtRowGroups *groups)
{
    g_hash_table_unref(groups->set);
    g_free(groups);
}

static HtLostBlocks *new_cycle(const GPtrArray *path)
{
    HtLostBlocks *cycle = g_new(HtLostBlocks, path->len);
    for (unsigned i = 0; i < path->len; i++)
        cycle[i] = (HtLostBlocks){path->pdata[i], .in_cycle = true};
    return cycle;
}

HtLeakRow *ht_row_groups_find(HtRowGroups *groups, uint32_t process, uint32_t origin,
                              HtLeakKind kind, const HtSuppressionRule *rule, bool covered,
                              const GPtrArray *path)
{
    const HtRecording *recording = groups->recording;
    Group key = {
        .row = {kind, origin, process, .rule = rule, .covered = covered,
                .cycle_length = path ? path->len : 0, .judged = groups->judged[process],
                .running = ht_process_is_running(&recording->processes[process])},
        .lines = ht_fingerprint_of_lines(groups->fingerprints, recording->origins[origin].stack),
        .executable = recording->processes[process].executable,
        .path = path,
    };
    Group *group = g_hash_table_lookup(groups->set, &key);
    if (!group) {
        key.row.fingerprint = ht_fingerprint_of_names(groups->fingerprints, origin);
        key.row.cycle = path ? new_cycle(path) : NULL;
        key.path = NULL;
        key.processes = g_array_new(false, false, sizeof process);
        group = g_memdup2(&key, sizeof key);
        g_hash_table_add(groups->set, group);
    }
    GArray *processes = group->processes;
    if (!processes->len || g_array_index(processes, uint32_t, processes->len - 1) != process)
        g_array_append_val(processes, process);
    return &group->row;
}

HtTestShare *ht_row_groups_share(HtRowGroups *groups, HtLeakRow *row, uint32_t test,
                                 uint32_t process)
{
    if (!groups->recording->test_count)
        return NULL;
    Group *group = (Group *)row;
    group->shares = group->shares ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    HtTestShare *share = g_hash_table_lookup(group->shares, GUINT_TO_POINTER(test));
    if (!share) {
        share = g_memdup2(&(HtTestShare){test, process}, sizeof *share);
        g_hash_table_insert(group->shares, GUINT_TO_POINTER(test), share);
    }
    return share;
}

/* By name, as the ids of tests that run in parallel differ from run to run. */
static int compare_shares(const void *a, const void *b, void *data)
{
    const HtTestShare *left = a, *right = b;
    const HtTest *tests = data;
    uint64_t first = left->own.bytes + left->owned.bytes,
             second = right->own.bytes + right->owned.bytes;
    if (first != second)
        return first > second ? -1 : 1;
    return strverscmp(tests[left->test].name, tests[right->test].name)
               ?: HT_COMPARE(left->test, right->test);
}

static void store_shares(const HtRecording *recording, GHashTable *by_test, HtLeakRow *row)
{
    GArray *shares = g_array_new(false, false, sizeof(HtTestShare));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_test);
    for (void *share; g_hash_table_iter_next(&iterator, NULL, &share);)
        g_array_append_vals(shares, share, 1);
    g_array_sort_with_data(shares, compare_shares, (void *)recording->tests);
    row->test_count = shares->len;
    row->tests = (HtTestShare *)g_array_free(shares, false);
}

static int compare_rows(const void *a, const void *b)
{
    const HtLeakRow *left = &(*(Group *const *)a)->row, *right = &(*(Group *const *)b)->row;
    const uint64_t keys[][2] = {
        {left->kind, right->kind},
        {right->own.bytes + right->owned.bytes, left->own.bytes + left->owned.bytes},
        {right->own.blocks, left->own.blocks},
        {left->origin, right->origin},
        {left->covered, right->covered},
        {left->cycle_length, right->cycle_length},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    int order = 0;
    for (uint32_t i = 0; !order && i < left->cycle_length; i++)
        order = strcmp(left->cycle[i].site->key, right->cycle[i].site->key);
    return order;
}

void ht_row_groups_store(HtRowGroups *all, HtHoldings *holdings, HtLeakList *list)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, all->set);
    for (void *group; g_hash_table_iter_next(&iterator, &group, NULL);)
        g_ptr_array_add(groups, group);
    g_ptr_array_sort(groups, compare_rows);
    HtLeakRow *rows = g_new(HtLeakRow, groups->len);
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        rows[i] = group->row;
        rows[i].process_count = group->processes->len;
        rows[i].processes = (uint32_t *)g_array_free(g_steal_pointer(&group->processes), false);
        if (group->shares)
            store_shares(all->recording, group->shares, &rows[i]);
        if (g_steal_pointer(&group->row.cycle))
            ((HtLostBlocks *)rows[i].cycle)->amount = rows[i].own;
        g_hash_table_insert(moved, &group->row, &rows[i]);
    }
    ht_holdings_store(holdings, moved);
    list->row_count = groups->len;
    list->rows = rows;
}
