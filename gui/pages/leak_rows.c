#include "gui/pages/leak_rows.h"

#include "profile/present/cycles.h"
#include "profile/present/finding_details.h"

enum {
    MOST_OPEN_LEAKS = 10 /* the largest begin open */
};

static bool any_unscanned(const HtRecording *recording)
{
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        if (!process->final_scan && process->totals.allocations &&
            !ht_process_ended_in_exec(process))
            return true;
    }
    return false;
}

/* A scan does not know when its blocks were made. So selected times leave a row's figures alone,
 * and list it if its stack kept any blocks then. Returns a new array by stack. */
static bool *find_kept(const HtView *view, GCancellable *cancellable, GError **error)
{
    const HtRecording *recording = view->recording;
    const uint64_t *kept =
        ht_results_values(view->selected.own, HT_COST_UNFREED, cancellable, error);
    bool *stacks = kept ? g_new0(bool, recording->stack_count + 1ul) : NULL;
    for (uint32_t origin = 1; kept && origin <= recording->origin_count; origin++)
        stacks[recording->origins[origin].stack] |= kept[origin] > 0;
    return stacks;
}

/* Whether all blocks of an indirect row stand under listed leaks. `listed` is by row. */
static bool is_nested(const HtLeakList *leaks, const bool *listed, const HtLeakRow *row)
{
    uint64_t held = 0;
    for (uint32_t i = 0; i < row->holder_count; i++)
        held += listed[row->holders[i].row - leaks->rows] ? row->holders[i].blocks : 0;
    return held && held >= row->own.blocks;
}

static void add_leak(HtTreeRows *rows, uint32_t depth, const HtLeakRow *leak)
{
    HtTreeRow *row = ht_tree_rows_add(rows, depth, leak->fingerprint + leak->origin);
    row->item = leak;
}

static void add_leaks(HtTreeRows *rows, const HtLeakList *leaks, const bool *listed)
{
    g_autofree GSList **children = g_new0(GSList *, leaks->row_count);
    for (uint32_t i = leaks->row_count; i-- > 0;) {
        const HtLeakRow *row = &leaks->rows[i];
        bool nested = listed[i] && is_nested(leaks, listed, row);
        for (uint32_t k = 0; nested && k < row->holder_count; k++) {
            GSList **list = &children[row->holders[k].row - leaks->rows];
            *list = g_slist_prepend(*list, (void *)row);
        }
    }
    for (uint32_t i = 0, count = 0; i < leaks->row_count; i++) {
        g_autoptr(GSList) held = children[i];
        if (!listed[i] || is_nested(leaks, listed, &leaks->rows[i]))
            continue;
        add_leak(rows, 0, &leaks->rows[i]);
        ht_tree_rows_get(rows, rows->all->len - 1)->open = count++ < MOST_OPEN_LEAKS;
        for (const GSList *link = held; link; link = link->next)
            add_leak(rows, 1, link->data);
    }
}

bool ht_leak_answer_find(void *data, GCancellable *cancellable, GError **error)
{
    HtLeakAnswer *answer = data;
    const HtView *view = answer->base.view;
    answer->verdict = ht_results_verdict(
        view->whole_run, view->chosen.suppressions,
        answer->shows[HT_SHOW_REACHABLE] || any_unscanned(view->recording), cancellable, error);
    g_autofree bool *kept = NULL;
    if (!answer->verdict ||
        (view->selected.own != view->whole_run && !(kept = find_kept(view, cancellable, error))))
        return false;
    const HtLeakList *leaks = answer->verdict->leaks;
    g_autofree bool *listed = g_new0(bool, leaks->row_count);
    for (const HtLeakRow *row = leaks->rows; row < leaks->rows + leaks->row_count; row++)
        listed[row - leaks->rows] =
            (row->kind != HT_LEAK_REACHABLE || answer->shows[HT_SHOW_REACHABLE]) &&
            (!row->rule || answer->shows[HT_SHOW_SUPPRESSED]) &&
            (row->judged || answer->shows[HT_SHOW_UNJUDGED]) &&
            (!kept || kept[view->recording->origins[row->origin].stack]);
    add_leaks(answer->rows, leaks, listed);
    return true;
}

const HtLeakRow *ht_leak_answer_get(const HtLeakAnswer *answer, uint32_t index)
{
    return ht_tree_rows_get(answer->rows, index)->item;
}

/* A row that several leaks hold stands under each, with its blocks there. */
static uint64_t blocks_at(const HtLeakAnswer *answer, uint32_t index)
{
    const HtLeakRow *row = ht_leak_answer_get(answer, index);
    uint32_t parent = ht_tree_rows_get(answer->rows, index)->parent;
    for (uint32_t i = 0; parent != HT_NO_ROW && i < row->holder_count; i++) {
        if (row->holders[i].row == ht_leak_answer_get(answer, parent))
            return row->holders[i].blocks;
    }
    return row->own.blocks;
}

/* "Session ↔ Connection", or "A → B → C → A". Their functions as well would not fit in a row. */
static char *name_cycle(const HtRecording *recording, const HtLeakRow *row)
{
    const char *first = ht_label_cycle_member(recording, row->cycle[0].site);
    if (row->cycle_length == 2)
        return g_strconcat(first, " ↔ ", ht_label_cycle_member(recording, row->cycle[1].site),
                           NULL);
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < row->cycle_length; i++)
        g_string_append_printf(text, "%s → ", ht_label_cycle_member(recording, row->cycle[i].site));
    return g_string_free(g_string_append(text, first), false);
}

static void describe_site(const HtLeakAnswer *answer, const HtLeakRow *row, HtCellContent *cell)
{
    const HtRecording *recording = answer->base.view->recording;
    ht_cell_name_site(cell, recording, row->origin);
    if (!row->cycle)
        return;
    cell->tooltip = ht_tree_rows_keep(answer->rows, ht_cycle_describe(recording, row));
    cell->text = ht_tree_rows_keep(answer->rows, name_cycle(recording, row));
    cell->detail = cell->caller = NULL;
}

static void describe_process(const HtLeakAnswer *answer, const HtLeakRow *row, HtCellContent *cell)
{
    const HtProcess *process = &answer->base.view->recording->processes[row->process];
    char detail[32];
    if (row->process_count > 1)
        g_snprintf(detail, sizeof detail, "× %u", row->process_count);
    else
        g_snprintf(detail, sizeof detail, "%d", process->pid);
    cell->text = process->run_name;
    cell->detail = g_string_chunk_insert_const(answer->rows->texts, detail);
    cell->tooltip = process->command;
}

static void describe_tests(const HtLeakAnswer *answer, const HtLeakRow *row, HtCellContent *cell)
{
    const HtRecording *recording = answer->base.view->recording;
    const HtFinding finding = {.row = row};
    g_autoptr(GPtrArray) names = ht_finding_test_names(recording, &finding);
    cell->text = names->len ? names->pdata[0] : "";
    if (!names->len)
        return;
    g_autofree char *others = g_strdup_printf("+ %u", names->len - 1);
    g_autofree char *all = ht_finding_describe_tests(recording, &finding);
    cell->detail = names->len > 1 ? g_string_chunk_insert_const(answer->rows->texts, others) : NULL;
    cell->tooltip = g_string_chunk_insert_const(answer->rows->texts, all);
}

void ht_leak_answer_describe(void *data, uint32_t index, unsigned column, HtCellContent *cell)
{
    static const char *const kinds[HT_LEAK_KIND_COUNT][2] = {
        {"Lost", "Nothing points to these blocks"},
        {"Indirectly lost", "Only other lost blocks point to these"},
        {"Possibly lost", "Pointers lead only into the middle of these blocks"},
        {"Unknown", "These blocks were not freed, and not scanned"},
        {"Reachable", "These blocks were not freed, but the program could still use them"},
    };
    const HtLeakAnswer *answer = data;
    const HtLeakRow *row = ht_leak_answer_get(answer, index);
    cell->faint = row->rule || !row->judged;
    if (column == HT_LEAK_COLUMN_SITE) {
        describe_site(answer, row, cell);
    } else if (column == HT_LEAK_COLUMN_KIND) {
        cell->text = row->rule ? "Suppressed" : row->cycle ? "Lost cycle" : kinds[row->kind][0];
        cell->detail = row->rule ? row->rule->name : NULL;
        cell->tooltip = row->cycle
                            ? "These blocks point to each other, and nothing else points to them"
                            : kinds[row->kind][1];
        cell->number = -(int)row->kind - (row->rule ? HT_LEAK_KIND_COUNT : 0);
        cell->ink = cell->faint || row->kind > HT_LEAK_POSSIBLE ? HT_INK_TEXT
                    : row->kind == HT_LEAK_POSSIBLE             ? HT_INK_WARNING
                                                                : HT_INK_BAD;
    } else if (column == HT_LEAK_COLUMN_PROCESS) {
        describe_process(answer, row, cell);
    } else if (column == HT_LEAK_COLUMN_TEST) {
        describe_tests(answer, row, cell);
    } else if (column == HT_LEAK_COLUMN_BLOCKS) {
        cell->number = (int64_t)blocks_at(answer, index);
        cell->absent = !row->own.blocks;
    } else if (column == HT_LEAK_COLUMN_HOLDS) {
        ht_cell_show_cost(cell, HT_COST_LOST, (int64_t)row->owned.bytes, 0);
        cell->absent = row->kind != HT_LEAK_DIRECT;
        cell->tooltip = "The indirectly lost bytes that these blocks hold";
    } else {
        ht_cell_show_cost(cell, HT_COST_LOST, (int64_t)row->own.bytes, 0);
        if ((cell->absent = blocks_at(answer, index) != row->own.blocks))
            cell->tooltip = "Other leaks hold more of this stack's blocks; select it for their sum";
    }
}
