#include "gui/pages/changes.h"

#include "profile/present/changes.h"
#include "profile/present/leak_changes.h"

enum {
    COLUMN_SITE,
    COLUMN_BEFORE,
    COLUMN_NOW,
    COLUMN_CHANGE,
    COLUMN_PERCENT,
    FIRST_SITES = 50, /* each step of detail lists four times as many */
};

static const HtTableColumn columns[] = {
    {"Site", HT_CELL_TEXT, 200},    {"Before", HT_CELL_FIGURE, 84}, {"Now", HT_CELL_FIGURE, 84},
    {"Change", HT_CELL_CHANGE, 90}, {"Percent", HT_CELL_TEXT, 100},
};

struct _HtChangesPage {
    HtListPage parent;
};

G_DEFINE_FINAL_TYPE(HtChangesPage, ht_changes_page, HT_TYPE_LIST_PAGE)

static HtTreeRow *add_row(HtTreeRows *rows, uint32_t depth, uint64_t name, HtCost cost,
                          uint64_t before, uint64_t now)
{
    HtTreeRow *row = ht_tree_rows_add(rows, depth, name);
    row->open = true;
    ht_cell_show_cost(&row->cells[COLUMN_BEFORE], cost, (int64_t)before, 0);
    ht_cell_show_cost(&row->cells[COLUMN_NOW], cost, (int64_t)now, 0);
    ht_cell_show_cost(&row->cells[COLUMN_CHANGE], cost, (int64_t)(now - before), 0);
    row->cells[COLUMN_PERCENT].text =
        ht_tree_rows_keep(rows, ht_describe_relative_change(before, now, (HtUncertainty){0}));
    return row;
}

/* The menu knows only the ids of the recording itself. */
static void mark_gone(HtCellContent *cell)
{
    cell->faint = true;
    cell->function = cell->frame = 0;
}

static HtTreeRow *add_leak_row(HtTreeRows *rows, uint32_t depth, uint64_t name,
                               const HtLeakChange *change)
{
    HtTreeRow *row = add_row(rows, depth, name, HT_COST_LOST, change->old_bytes, change->new_bytes);
    if (change->kind == HT_LEAK_UNSURE) {
        row->cells[COLUMN_BEFORE].absent = !change->old_bytes;
        row->cells[COLUMN_NOW].absent = !change->new_bytes;
        row->cells[COLUMN_CHANGE] = (HtCellContent){.absent = true};
        row->cells[COLUMN_PERCENT].text = NULL;
    }
    return row;
}

static void add_leaks(HtListAnswer *answer, const GArray *changes, HtLeakChangeKind kind)
{
    static const char *const titles[] = {"New leaks", "Fixed leaks", "Leaks of another size",
                                         "Leaks without a verdict on the other side"};
    const HtView *view = answer->base.view;
    HtLeakChange sum = {kind};
    for (unsigned i = 0; i < changes->len; i++) {
        const HtLeakChange *change = &g_array_index(changes, HtLeakChange, i);
        sum.old_bytes += change->kind == kind ? change->old_bytes : 0;
        sum.new_bytes += change->kind == kind ? change->new_bytes : 0;
    }
    for (unsigned i = 0, count = 0; i < changes->len; i++) {
        const HtLeakChange *change = &g_array_index(changes, HtLeakChange, i);
        if (change->kind != kind)
            continue;
        if (!count++)
            add_leak_row(answer->rows, 0, kind, &sum)->cells->text = titles[kind];
        const HtLeakRow *leak = change->new ?: change->old;
        HtTreeRow *row = add_leak_row(answer->rows, 1, leak->fingerprint, change);
        ht_cell_name_site(row->cells,
                          change->new ? view->recording : view->chosen.baseline->recording,
                          leak->origin);
        if (change->new)
            row->focus = ht_focus_on_leak(view->recording, leak);
        else
            mark_gone(row->cells);
    }
}

/* `change` is NULL for the total. */
static void weigh_change(HtListAnswer *answer, HtTreeRow *row, const HtSiteChange *change)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    HtUncertainty uncertainty =
        ht_uncertainty_of_change(ht_results_side(view->selected.baseline, cost),
                                 ht_results_side(view->selected.own, cost), cost, change);
    row->cells[COLUMN_PERCENT].text = ht_tree_rows_keep(
        answer->rows,
        ht_describe_relative_change((uint64_t)row->cells[COLUMN_BEFORE].number,
                                    (uint64_t)row->cells[COLUMN_NOW].number, uncertainty));
}

static void add_site(HtListAnswer *answer, const HtSiteChange *change)
{
    const HtView *view = answer->base.view;
    bool gone = !change->new.function;
    const HtSiteCost *site = gone ? &change->old : &change->new;
    const HtRecording *recording = gone ? view->chosen.baseline->recording : view->recording;
    HtTreeRow *row = add_row(answer->rows, 1, site->function * 2ul + gone, view->chosen.cost,
                             change->old.value, change->new.value);
    ht_cell_name_sum(row->cells, recording, site->function, site->frame,
                     change->old.line_count > 1 || change->new.line_count > 1);
    ht_cell_name_caller(row->cells, recording, site->origin);
    weigh_change(answer, row, change);
    if (gone)
        mark_gone(row->cells);
    else
        row->focus = (HtFocus){HT_FOCUS_SITE, site->function};
}

static void add_sites(HtListAnswer *answer, const HtCosts *old, const HtCosts *new)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    g_autoptr(GArray) changes =
        ht_diff_sites((HtDiffSide){view->chosen.baseline->recording, old->values[cost]},
                      (HtDiffSide){view->recording, new->values[cost]});
    const HtSiteChange *all = (const HtSiteChange *)changes->data;
    uint64_t most = (uint64_t)FIRST_SITES << 2 * MIN(answer->detail, 16),
             before = old->totals[cost], now = new->totals[cost];
    unsigned count = 0;
    if (changes->len && all->change) {
        HtTreeRow *sum = add_row(answer->rows, 0, HT_LEAK_CHANGE_COUNT, cost, before, now);
        sum->cells->text = "All sites, by their change";
        weigh_change(answer, sum, NULL);
    }
    for (; count < MIN(changes->len, most) && all[count].change; count++) {
        add_site(answer, &all[count]);
        before -= all[count].old.value;
        now -= all[count].new.value;
    }
    if (count == changes->len || !all[count].change)
        return;
    HtTreeRow *row = add_row(answer->rows, 1, 0, cost, before, now);
    row->item = ht_list_smaller_items;
    row->cells[COLUMN_SITE] =
        (HtCellContent){.text = "Smaller changes…", .tooltip = row->item, .faint = true};
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    HtListAnswer *answer = data;
    const HtView *view = answer->base.view;
    HtResults *sides[] = {view->selected.baseline, view->selected.own};
    const HtVerdict *verdicts[2];
    HtCost cost = view->chosen.cost;
    if (!view->chosen.baseline)
        return true;
    for (int side = 0; side < 2; side++) {
        if (!ht_results_fetch(sides[side], HT_COST_BIT(cost), cancellable, error) ||
            !(verdicts[side] = ht_results_verdict(sides[side], view->chosen.suppressions, false,
                                                  cancellable, error)))
            return false;
    }
    g_autoptr(GArray) leaks = ht_leak_changes(verdicts[0], verdicts[1]);
    for (HtLeakChangeKind kind = 0; kind < HT_LEAK_CHANGE_COUNT; kind++)
        add_leaks(answer, leaks, kind);
    const HtCosts *old = ht_results_costs(sides[0], cost), *new = ht_results_costs(sides[1], cost);
    const char *absent = new->absent[cost] ?: old->absent[cost];
    answer->scope = ht_tree_rows_keep(answer->rows, ht_label_scope(view, NULL, true));
    answer->notice_title = absent ? "Not Available" : "No Site Has Changed";
    if (absent) {
        answer->heading = answer->notice =
            ht_tree_rows_keep(answer->rows, ht_label_sentence(absent));
        return true;
    }
    add_sites(answer, old, new);
    answer->heading = ht_tree_rows_keep(answer->rows, ht_label_compared_totals(view));
    return true;
}

static void ht_changes_page_class_init(HtChangesPageClass *class)
{
    HtListPageClass *list_class = HT_LIST_PAGE_CLASS(class);
    list_class->parent.follows =
        HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_BASELINE | HT_CHANGE_SUPPRESSIONS;
    list_class->parent.work = work;
    list_class->parent.chooses_cost = true;
    list_class->label = "Changes";
    list_class->columns = columns;
    list_class->column_count = G_N_ELEMENTS(columns);
}

static void ht_changes_page_init(HtChangesPage *self)
{
}
