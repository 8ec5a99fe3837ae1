#include "gui/pages/holders.h"

#include "profile/base/text.h"
#include "profile/present/holder_view.h"
#include "profile/present/holders.h"

#define OPEN_SHARE 0.1 /* of all that is held, from which a holder begins open */

enum {
    COLUMN_HOLDER,
    COLUMN_HELD,
    COLUMN_RETAINED,
    COLUMN_CHANGE,
};

static const HtTableColumn columns[] = {
    {"Holder", HT_CELL_TEXT, 200},
    {"Held", HT_CELL_FIGURE, 90},
    {"Retained", HT_CELL_FIGURE, 90},
    {"Change", HT_CELL_CHANGE, 90},
};

struct _HtHoldersPage {
    HtListPage parent;
};

G_DEFINE_FINAL_TYPE(HtHoldersPage, ht_holders_page, HT_TYPE_LIST_PAGE)

struct _HtHeldByPage {
    HtListPage parent;
};

G_DEFINE_FINAL_TYPE(HtHeldByPage, ht_held_by_page, HT_TYPE_LIST_PAGE)

static void add_holder(HtListAnswer *answer, const HtHolder *holder, uint64_t held, uint64_t weight)
{
    HtTreeRows *rows = answer->rows;
    const HtRecording *recording = answer->base.view->recording;
    uint64_t name = (uint64_t)g_str_hash(holder->name.name ?: "") << 32 | holder->frame;
    HtTreeRow *row = ht_tree_rows_add(rows, holder->depth, name);
    HtCellContent *cells = row->cells, *title = &cells[COLUMN_HOLDER];
    row->open = (double)ht_holder_weight(holder) >= OPEN_SHARE * (double)weight;
    title->tooltip = title->text = ht_tree_rows_keep(rows, ht_holder_title(holder));
    title->detail = ht_tree_rows_keep(rows, ht_holder_remark(holder));
    title->faint = !holder->value;
    if (holder->frame && holder->recording == recording) {
        title->frame = holder->frame;
        title->function = recording->frames[holder->frame].function;
        row->focus = (HtFocus){HT_FOCUS_SITE, title->function};
    }
    ht_cell_show_cost(&cells[COLUMN_HELD], HT_COST_REACHABLE, (int64_t)holder->value, held);
    ht_cell_show_cost(&cells[COLUMN_RETAINED], HT_COST_REACHABLE, (int64_t)holder->retained, held);
    ht_cell_show_cost(&cells[COLUMN_CHANGE], HT_COST_REACHABLE, ht_holder_change(holder), 0);
    cells[COLUMN_HELD].tooltip =
        "The bytes whose best path from a root goes through it, its own included";
    cells[COLUMN_RETAINED].tooltip = "Those of its bytes that nothing else keeps alive";
}

/* Returns the bytes that the roots hold. */
static uint64_t add_holders(HtListAnswer *answer, const GArray *holders, bool compares)
{
    const HtHolder *all = (const HtHolder *)holders->data;
    HtHolderView view = {compares, 0, UINT32_MAX, UINT32_MAX};
    g_autofree bool *shown = ht_holders_choose_shown(holders, &view);
    uint64_t held = 0, weight = ht_holders_weight(holders);
    for (uint32_t i = 0; i < holders->len; i++)
        held += all[i].parent ? 0 : all[i].value;
    for (uint32_t i = 0; i < holders->len; i++) {
        if (shown[i + 1])
            add_holder(answer, &all[i], held, weight);
    }
    answer->hidden_columns |= !compares << COLUMN_CHANGE;
    answer->notice = ht_no_holders_words(&view);
    return held;
}

static void list_holders(HtListAnswer *answer, const HtHolderTree *tree)
{
    const HtView *view = answer->base.view;
    uint64_t held = add_holders(answer, tree->holders, tree->compares);
    g_autofree char *rest =
        g_strdup_printf("; another %s is lost", ht_format_size(tree->lost).text);
    g_autofree char *what = ht_holder_tree_describe(view->recording, tree);
    g_autofree char *filters = ht_label_filters(view, true);
    g_autofree char *scope = g_strconcat(what, filters, NULL);
    *scope = g_ascii_toupper(*scope);
    answer->heading =
        ht_tree_rows_keep(answer->rows, g_strconcat(ht_format_size(held).text, " held",
                                                    tree->lost ? rest : "", NULL));
    answer->scope = ht_tree_rows_keep(answer->rows, ht_text_printable(scope));
}

/* `baseline` may be NULL. One that cannot be compared leaves the plain tree. */
static bool find_holders(HtListAnswer *answer, const HtSelection *selection,
                         const HtDocument *baseline, GError **error)
{
    const HtView *view = answer->base.view;
    g_auto(HtHolderTree) tree = {0};
    bool compared =
        baseline && ht_holder_tree_query(&tree, view->recording, selection, baseline->recording,
                                         ht_results_selection(view->selected.baseline), NULL);
    if (!compared && !ht_holder_tree_query(&tree, view->recording, selection, NULL, NULL, error))
        return false;
    list_holders(answer, &tree);
    return true;
}

static bool explain_absence(HtListAnswer *answer)
{
    const HtRun *run = &answer->base.view->recording->run;
    answer->notice =
        run->imported_from ? "An imported file does not say what holds its blocks."
        : run->live && !run->attached && !run->sample_interval
            ? "Choose Scan Now to learn what holds the blocks."
            : "To learn what holds the blocks, run the program in the mode Inspect (--inspect).";
    return true;
}

static bool find_all(void *data, GCancellable *cancellable, GError **error)
{
    HtListAnswer *answer = data;
    const HtView *view = answer->base.view;
    answer->notice_title = "No Holders";
    if (!ht_recording_has_holders(view->recording))
        return explain_absence(answer);
    return find_holders(answer, &view->chosen.selection, view->chosen.baseline, error);
}

static bool find_for_focus(void *data, GCancellable *cancellable, GError **error)
{
    HtListAnswer *answer = data;
    const HtView *view = answer->base.view;
    answer->hidden_columns = 1 << COLUMN_RETAINED;
    if (!view->chosen.focus.kind || !ht_recording_has_holders(view->recording))
        return explain_absence(answer);
    g_autofree bool *origins = ht_focus_origins(&view->chosen.focus, view->recording);
    HtSelection selection = view->chosen.selection;
    selection.origins = origins;
    if (ht_view_is_range(view)) /* what holds them at its end, not what changed */
        selection.at = selection.to;
    selection.from = selection.to = (HtMoment){0};
    return find_holders(answer, &selection, NULL, error);
}

static void ht_holders_page_class_init(HtHoldersPageClass *class)
{
    HtListPageClass *list_class = HT_LIST_PAGE_CLASS(class);
    list_class->parent.follows = HT_CHANGE_SELECTION | HT_CHANGE_BASELINE;
    list_class->parent.work = find_all;
    list_class->label = "Holders";
    list_class->columns = columns;
    list_class->column_count = G_N_ELEMENTS(columns);
}

static void ht_holders_page_init(HtHoldersPage *self)
{
}

static void ht_held_by_page_class_init(HtHeldByPageClass *class)
{
    HtListPageClass *list_class = HT_LIST_PAGE_CLASS(class);
    list_class->parent.follows = HT_CHANGE_SELECTION | HT_CHANGE_FOCUS;
    list_class->parent.work = find_for_focus;
    list_class->in_side_pane = true;
    list_class->label = "Held By";
    list_class->columns = columns;
    list_class->column_count = G_N_ELEMENTS(columns);
}

static void ht_held_by_page_init(HtHeldByPage *self)
{
}
