#include "gui/pages/calls.h"

#include "gui/models/call_list.h"
#include "gui/pages/neighbours.h"
#include "gui/pages/tree_rows.h"
#include "profile/analysis/calls.h"

#define SMALLEST_FIRST_CALL 0.005 /* of the whole; smaller ones are fetched on request */
#define DOMINANT_SHARE 0.7        /* of its caller, from which a call opens with that */
#define MOST_OPENED_AT_ONCE 12

typedef enum {
    MODE_TOP_DOWN,
    MODE_BOTTOM_UP,
    MODE_FUNCTIONS,
} Mode;

enum {
    COLUMN_FUNCTION,
    COLUMN_INCLUSIVE,
    COLUMN_SELF,
    COLUMN_CHANGE,
};

static const HtTableColumn columns[] = {
    {"Function", HT_CELL_TEXT, 260},
    {"Inclusive", HT_CELL_FIGURE, 110},
    {"Self", HT_CELL_FIGURE, 110},
    {"Change", HT_CELL_CHANGE, 100},
};

struct _HtCallsPage {
    HtPage parent;
    GtkDropDown *mode;
    GtkStack *views;
    HtTable *tree, *functions;
    uint64_t selected; /* the key of a row */
    GCancellable *graft_job;
};

G_DEFINE_FINAL_TYPE(HtCallsPage, ht_calls_page, HT_TYPE_PAGE)

typedef struct {
    HtAnswer base;
    Mode mode;
    HtTreeShape shape;
    uint64_t total;
    GArray *calls;    /* see call_list.h */
    HtTreeRows *rows; /* one for each of those */
    GArray *shares;   /* of HtShare, in place of both */
} Answer;

static void ask(HtPage *page, void *data)
{
    Answer *answer = data;
    answer->mode = gtk_drop_down_get_selected(HT_CALLS_PAGE(page)->mode);
    answer->shape = answer->base.view->chosen.shape;
    answer->shape.bottom_up = answer->mode == MODE_BOTTOM_UP;
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    const uint64_t *values = ht_results_values(view->selected.own, cost, cancellable, error);
    if (!values)
        return false;
    answer->total = ht_results_costs(view->selected.own, cost)->totals[cost];
    if (answer->mode == MODE_FUNCTIONS) {
        g_autoptr(HtStackCosts) costs =
            ht_stack_costs_new(view->recording, values, !answer->shape.show_wrappers);
        answer->shares = ht_costs_by_function(costs);
        return true;
    }
    g_autoptr(GArray) path = ht_path_new();
    HtTreeRequest request = {answer->shape, path, SMALLEST_FIRST_CALL};
    HtComparedTree compared = {0};
    if (ht_view_make_tree(view, &view->selected, &request, &compared, cancellable, error))
        answer->calls = ht_call_list_new(&compared);
    ht_compared_tree_clear(&compared);
    return answer->calls != NULL;
}

static const HtListedCall *call_at(const Answer *answer, uint32_t index)
{
    return &g_array_index(answer->calls, HtListedCall, index);
}

static void describe_call(void *data, uint32_t index, unsigned column, HtCellContent *cell)
{
    const Answer *answer = data;
    const HtView *view = answer->base.view;
    const HtListedCall *call = call_at(answer, index);
    cell->faint = !call->function;
    if (column == COLUMN_FUNCTION) {
        if (call->function)
            ht_cell_name_sum(cell, view->recording, call->function, call->frame,
                             call->several_lines);
        else
            cell->text = "Smaller calls…";
        cell->branch = call->function ? HT_BRANCH_NONE : HT_BRANCH_CLOSED;
    } else if (column == COLUMN_CHANGE) {
        ht_cell_show_cost(cell, view->chosen.cost, (int64_t)(call->value - call->before), 0);
    } else {
        ht_cell_show_cost(cell, view->chosen.cost,
                          (int64_t)(column == COLUMN_SELF ? call->self : call->value),
                          answer->total);
    }
    cell->absent = !call->function && column != COLUMN_INCLUSIVE;
}

static void describe_function(void *data, uint32_t row, unsigned column, HtCellContent *cell)
{
    const Answer *answer = data;
    const HtView *view = answer->base.view;
    const HtShare *share = &g_array_index(answer->shares, HtShare, row);
    if (column == COLUMN_FUNCTION)
        ht_cell_name_function(cell, view->recording, share->function, 0);
    else
        ht_cell_show_cost(cell, view->chosen.cost,
                          (int64_t)(column == COLUMN_SELF ? share->self : share->inclusive),
                          answer->total);
}

/* The first call under an entry, or HT_NO_ROW. */
static uint32_t first_child(const Answer *answer, uint32_t index)
{
    bool has_one = index + 1 < answer->calls->len &&
                   call_at(answer, index + 1)->depth > call_at(answer, index)->depth;
    return has_one ? index + 1 : HT_NO_ROW;
}

/* Opens rows from there on down, while one call has most of its caller's value. */
static void open_dominant(Answer *answer, uint32_t index, uint64_t whole)
{
    for (int count = 1; count < MOST_OPENED_AT_ONCE && index < answer->calls->len; count++) {
        uint64_t value = call_at(answer, index)->value;
        uint32_t child = first_child(answer, index);
        if (value < DOMINANT_SHARE * whole || child == HT_NO_ROW ||
            !call_at(answer, child)->function)
            return;
        ht_tree_rows_get(answer->rows, index)->open = true;
        index = child;
        whole = value;
    }
}

/* Makes new rows, which are open where those of `earlier` (or NULL) were. */
static void list_calls(HtCallsPage *self, Answer *answer, const HtTreeRows *earlier)
{
    HtTreeRows *rows = answer->rows = ht_tree_rows_new(0);
    rows->describe = describe_call;
    rows->data = answer;
    rows->has_branches = true;
    for (uint32_t i = 0; i < answer->calls->len; i++)
        ht_tree_rows_add(rows, call_at(answer, i)->depth, call_at(answer, i)->function);
    if (!earlier)
        open_dominant(answer, 0, answer->total);
    ht_tree_rows_show(rows, self->tree, earlier, ht_tree_rows_find(rows, self->selected));
}

static void list_functions(HtCallsPage *self)
{
    Answer *answer = ht_page_answer(self);
    uint32_t function = ht_session_view(ht_page_session(self))->chosen.focus.function;
    uint32_t selected = HT_NO_ROW;
    for (uint32_t row = 0; row < answer->shares->len; row++) {
        if (g_array_index(answer->shares, HtShare, row).function == function)
            selected = row;
    }
    if (selected == HT_NO_ROW || selected != ht_table_get_selected(self->functions))
        ht_table_set_rows(self->functions, answer->shares->len, describe_function, answer,
                          selected);
}

static void forget(HtPage *page)
{
    HtCallsPage *self = HT_CALLS_PAGE(page);
    ht_session_drop_job(&self->graft_job);
    ht_table_forget(self->tree);
    ht_table_forget(self->functions);
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtCallsPage *self = HT_CALLS_PAGE(page);
    Answer *answer = data;
    const Answer *previous = earlier;
    const HtView *view = answer->base.view;
    forget(page);
    ht_table_keep_place(answer->calls ? self->tree : self->functions, answer->base.later);
    gtk_stack_set_visible_child_name(self->views, answer->calls ? "tree" : "functions");
    if (answer->calls) {
        ht_table_set_title(self->tree, COLUMN_FUNCTION,
                           answer->shape.bottom_up ? "Site, Then Its Callers" : "Function");
        ht_table_show_column(self->tree, COLUMN_SELF, !answer->shape.bottom_up);
        ht_table_show_column(self->tree, COLUMN_CHANGE, view->chosen.baseline != NULL);
        bool is_alike = previous && previous->mode == answer->mode && previous->total;
        list_calls(self, answer, is_alike ? previous->rows : NULL);
    } else {
        list_functions(self);
    }
    ht_page_set_caption(
        page, ht_label_figure(view, view->chosen.cost, answer->total),
        ht_label_scope(view, ht_results_costs(view->selected.own, view->chosen.cost), true));
    if (!answer->total)
        ht_page_show_nothing(page);
}

static void clear(void *data)
{
    Answer *answer = data;
    g_clear_pointer(&answer->calls, g_array_unref);
    g_clear_pointer(&answer->rows, ht_tree_rows_free);
    g_clear_pointer(&answer->shares, g_array_unref);
}

static void changed(HtPage *page, HtChanges changes)
{
    const Answer *answer = ht_page_answer(page);
    if (changes & HT_CHANGE_FOCUS && answer && answer->shares)
        list_functions(HT_CALLS_PAGE(page));
}

typedef struct {
    HtView *view;
    HtTreeRequest request;
    HtComparedTree compared;
    uint32_t index; /* of the smaller calls in the answer on show: a new answer drops the job */
} Graft;

static bool fetch_graft(void *data, GCancellable *cancellable, GError **error)
{
    Graft *graft = data;
    return ht_view_make_tree(graft->view, &graft->view->selected, &graft->request, &graft->compared,
                             cancellable, error);
}

static void free_graft(void *data)
{
    Graft *graft = data;
    ht_view_unref(graft->view);
    g_array_unref(graft->request.path);
    ht_compared_tree_clear(&graft->compared);
    g_free(graft);
}

static void take_graft(void *self, void *data, const GError *error)
{
    Graft *graft = data;
    Answer *answer = ht_page_answer(self);
    if (!error) {
        HtTreeRows *earlier = answer->rows;
        ht_call_list_graft(answer->calls, graft->index, &graft->compared);
        ht_table_keep_place(HT_CALLS_PAGE(self)->tree, true);
        list_calls(self, answer, earlier);
        ht_tree_rows_free(earlier);
    }
    free_graft(graft);
}

static void fetch_smaller_calls(HtCallsPage *self, uint32_t index)
{
    static const HtJobKind kind = {fetch_graft, take_graft, free_graft};
    const Answer *answer = ht_page_answer(self);
    const HtTreeRow *row = ht_tree_rows_get(answer->rows, index);
    /* That row is about to go. */
    if (self->selected == row->key && row->parent != HT_NO_ROW)
        self->selected = ht_tree_rows_get(answer->rows, row->parent)->key;
    Graft *graft = g_new(Graft, 1);
    *graft = (Graft){ht_view_ref(answer->base.view),
                     {answer->shape, ht_call_list_path(answer->calls, index), .max_depth = 1},
                     .index = index};
    ht_session_start_job(ht_page_session(self), self, &self->graft_job, &kind, graft);
}

/* The rows' own handler follows this one, and opens or closes the row itself. */
static void on_expand(HtCallsPage *self, unsigned table_row, unsigned open)
{
    Answer *answer = ht_page_answer(self);
    uint32_t index = ht_tree_rows_index(answer->rows, table_row);
    if (!open || index == HT_NO_ROW)
        return;
    uint32_t child = first_child(answer, index);
    if (!call_at(answer, index)->function)
        fetch_smaller_calls(self, index);
    else if (child != HT_NO_ROW && !call_at(answer, child)->function)
        fetch_smaller_calls(self, child);
    else
        open_dominant(answer, child, call_at(answer, index)->value);
}

static void on_call_selected(HtCallsPage *self, unsigned table_row)
{
    const Answer *answer = ht_page_answer(self);
    uint32_t index = ht_tree_rows_index(answer->rows, table_row);
    uint32_t function = call_at(answer, index)->function;
    g_autoptr(GArray) path = ht_call_list_path(answer->calls, index);
    self->selected = ht_tree_rows_get(answer->rows, index)->key;
    if (function)
        ht_session_set_focus(
            ht_page_session(self),
            &(HtFocus){HT_FOCUS_NODE, function, .path = path, .shape = answer->shape});
}

static void on_function_selected(HtCallsPage *self, unsigned row)
{
    const Answer *answer = ht_page_answer(self);
    ht_session_set_focus(
        ht_page_session(self),
        &(HtFocus){HT_FOCUS_FUNCTION, g_array_index(answer->shares, HtShare, row).function});
}

void ht_calls_page_show_neighbours(HtCallsPage *self)
{
    gtk_drop_down_set_selected(self->mode, MODE_FUNCTIONS);
}

static void ht_calls_page_class_init(HtCallsPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    page_class->follows =
        HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_SHAPE | HT_CHANGE_BASELINE;
    page_class->chooses_cost = true;
    page_class->answer_size = sizeof(Answer);
    page_class->changed = changed;
    page_class->ask = ask;
    page_class->work = work;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
    g_type_ensure(HT_TYPE_NEIGHBOURS_PAGE);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/calls.ui");
    gtk_widget_class_bind_template_child(widget_class, HtCallsPage, mode);
    gtk_widget_class_bind_template_child(widget_class, HtCallsPage, views);
    gtk_widget_class_bind_template_child(widget_class, HtCallsPage, tree);
    gtk_widget_class_bind_template_child(widget_class, HtCallsPage, functions);
    gtk_widget_class_bind_template_callback(widget_class, ht_page_refresh);
    gtk_widget_class_bind_template_callback(widget_class, on_expand);
    gtk_widget_class_bind_template_callback(widget_class, on_call_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_function_selected);
}

static void ht_calls_page_init(HtCallsPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    ht_table_set_columns(self->tree, "Call tree", columns, G_N_ELEMENTS(columns), false);
    ht_table_set_columns(self->functions, "Functions", columns, COLUMN_CHANGE, true);
    ht_table_sort_by(self->functions, COLUMN_INCLUSIVE);
}
