#include "gui/pages/neighbours.h"

#include "profile/analysis/calls.h"

enum {
    CALLERS,
    CALLEES,
    SIDE_COUNT,
};

struct _HtNeighboursPage {
    HtPage parent;
    HtTable *tables[SIDE_COUNT];
};

G_DEFINE_FINAL_TYPE(HtNeighboursPage, ht_neighbours_page, HT_TYPE_PAGE)

typedef struct {
    const HtView *view;
    GArray *shares; /* of HtShare */
    uint64_t whole; /* the function's own inclusive value */
} Side;

typedef struct {
    HtAnswer base;
    Side sides[SIDE_COUNT];
} Answer;

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    if (!view->chosen.focus.function)
        return true;
    const uint64_t *values =
        ht_results_values(view->selected.own, view->chosen.cost, cancellable, error);
    if (!values)
        return false;
    g_autofree bool *functions = g_new0(bool, view->recording->function_count + 1ul);
    functions[view->chosen.focus.function] = true;
    g_autoptr(HtStackCosts) costs =
        ht_stack_costs_new(view->recording, values, !view->chosen.shape.show_wrappers);
    uint64_t whole = ht_costs_of_functions(costs, functions).inclusive;
    answer->sides[CALLERS] = (Side){view, ht_costs_by_caller(costs, functions), whole};
    answer->sides[CALLEES] = (Side){view, ht_costs_by_callee(costs, functions), whole};
    return true;
}

static void describe(void *data, uint32_t row, unsigned column, HtCellContent *cell)
{
    const Side *side = data;
    const HtShare *share = &g_array_index(side->shares, HtShare, row);
    if (column == 0)
        ht_cell_name_function(cell, side->view->recording, share->function, 0);
    else
        ht_cell_show_cost(cell, side->view->chosen.cost, (int64_t)share->inclusive, side->whole);
}

static void forget(HtPage *page)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        ht_table_forget(HT_NEIGHBOURS_PAGE(page)->tables[side]);
}

static void show(HtPage *page, void *data, const void *earlier)
{
    Answer *answer = data;
    if (!answer->sides[CALLERS].shares) {
        forget(page);
        ht_page_show_notice(page, NULL, "", "Select a function to see its callers and callees.");
        return;
    }
    for (int side = 0; side < SIDE_COUNT; side++)
        ht_table_set_rows(HT_NEIGHBOURS_PAGE(page)->tables[side], answer->sides[side].shares->len,
                          describe, &answer->sides[side], HT_NO_ROW);
}

static void clear(void *data)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&((Answer *)data)->sides[side].shares, g_array_unref);
}

static void on_activated(HtNeighboursPage *self, unsigned row, HtTable *table)
{
    const Answer *answer = ht_page_answer(self);
    const GArray *shares = answer->sides[table == self->tables[CALLERS] ? CALLERS : CALLEES].shares;
    ht_session_set_focus(
        ht_page_session(self),
        &(HtFocus){HT_FOCUS_FUNCTION, g_array_index(shares, HtShare, row).function});
}

static void ht_neighbours_page_class_init(HtNeighboursPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    page_class->follows = HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_SHAPE | HT_CHANGE_FOCUS;
    page_class->answer_size = sizeof(Answer);
    page_class->work = work;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
}

static void ht_neighbours_page_init(HtNeighboursPage *self)
{
    static const HtTableColumn columns[SIDE_COUNT][2] = {
        {{"Callers", HT_CELL_TEXT, 140}, {"Inclusive", HT_CELL_FIGURE, 100}},
        {{"Callees", HT_CELL_TEXT, 140}, {"Inclusive", HT_CELL_FIGURE, 100}},
    };
    for (int side = 0; side < SIDE_COUNT; side++) {
        self->tables[side] = g_object_new(HT_TYPE_TABLE, "width-request", 200, NULL);
        ht_table_set_columns(self->tables[side], columns[side][0].title, columns[side], 2, false);
        g_signal_connect_swapped(self->tables[side], "activated", G_CALLBACK(on_activated), self);
    }
    g_object_set(self, "content",
                 g_object_new(GTK_TYPE_PANED, "start-child", self->tables[CALLERS], "end-child",
                              self->tables[CALLEES], NULL),
                 NULL);
}
