#include "gui/pages/sites.h"

#include "profile/analysis/diff.h"
#include "profile/analysis/lines.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/estimates.h"
#include "profile/present/possible_growth.h"

/* A cost with a `site_column` always has its column. Any other shares one, while it is chosen. */
enum {
    COLUMN_SITE,
    COLUMN_CURVE,
    COLUMN_CHANGE,
    COLUMN_BEFORE,
    COLUMN_ERROR,
    COLUMN_OTHER_COST,
    MOST_COSTS = HT_COST_COUNT + 1,
};

struct _HtSitesPage {
    HtPage parent;
    HtTable *table;
    bool resort; /* by the chosen cost, or by its change */
};

G_DEFINE_FINAL_TYPE(HtSitesPage, ht_sites_page, HT_TYPE_PAGE)

typedef struct {
    uint32_t function, frame;
    bool gone; /* so its ids are the baseline's */
    bool compared;
    bool several_lines; /* among all of its columns */
    uint64_t before;
    int64_t change;
    uint32_t origin; /* with its heaviest stack */
} Row;

typedef struct {
    HtAnswer base;
    HtCost costs[MOST_COSTS];   /* by column, from COLUMN_OTHER_COST on */
    uint64_t *sums[MOST_COSTS]; /* likewise, then by function; NULL if absent */
    unsigned cost_count;
    const HtSeries *series;
    GArray *rows;
    GStringChunk *texts;
} Answer;

static unsigned column_of(HtCost cost)
{
    return COLUMN_OTHER_COST + ht_cost_kinds[cost].site_column;
}

/* Fills in the costs by column, from COLUMN_OTHER_COST on, and returns how many there are. */
static unsigned list_costs(HtCost chosen, HtCost costs[MOST_COSTS])
{
    unsigned count = 1;
    costs[0] = chosen;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (ht_cost_kinds[cost].site_column) {
            costs[ht_cost_kinds[cost].site_column] = cost;
            count++;
        }
    }
    return count;
}

/* `numbers` is an array by function: its row's index plus 1, or 0. */
static void add_cost(Answer *answer, unsigned index, uint32_t *numbers)
{
    const HtView *view = answer->base.view;
    HtCost cost = answer->costs[index];
    const uint64_t *values = ht_results_costs(view->selected.own, cost)->values[cost];
    if (!values)
        return;
    answer->sums[index] = g_new0(uint64_t, view->recording->function_count + 1ul);
    g_autoptr(GArray) ranking = ht_sites_rank(view->recording, values);
    for (unsigned i = 0; i < ranking->len; i++) {
        const HtSiteCost *site = &g_array_index(ranking, HtSiteCost, i);
        answer->sums[index][site->function] = site->value;
        if (!numbers[site->function])
            numbers[site->function] =
                g_array_append_vals(answer->rows,
                                    &(Row){site->function, site->frame, .origin = site->origin}, 1)
                    ->len;
        Row *row = &g_array_index(answer->rows, Row, numbers[site->function] - 1);
        const HtFrame *frames = view->recording->frames;
        row->several_lines |=
            site->line_count > 1 || !ht_frame_same_line(&frames[row->frame], &frames[site->frame]);
    }
}

static bool compare(Answer *answer, const uint32_t *numbers, GCancellable *cancellable,
                    GError **error)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    if (!ht_results_fetch(view->selected.baseline, HT_COST_BIT(cost), cancellable, error))
        return false;
    HtDiffSide old = {view->chosen.baseline->recording,
                      ht_results_costs(view->selected.baseline, cost)->values[cost]};
    HtDiffSide new = {view->recording, ht_results_costs(view->selected.own, cost)->values[cost]};
    if (!old.values || !new.values)
        return true;
    for (unsigned i = 0; i < answer->rows->len; i++)
        g_array_index(answer->rows, Row, i).compared = true;
    g_autofree uint32_t *matches = ht_diff_match_functions(old.recording, new.recording);
    g_autoptr(GArray) changes = ht_diff_sites(old, new);
    for (unsigned i = 0; i < changes->len; i++) {
        const HtSiteChange *change = &g_array_index(changes, HtSiteChange, i);
        uint32_t number = numbers[change->new.function ?: matches[change->old.function]];
        if (!number)
            number = g_array_append_vals(answer->rows,
                                         &(Row){change->old.function, change->old.frame, true, true,
                                                .origin = change->old.origin},
                                         1)
                         ->len;
        Row *row = &g_array_index(answer->rows, Row, number - 1);
        row->before = change->old.value;
        row->change = change->change;
        row->several_lines |= change->old.line_count > 1;
    }
    return true;
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    answer->rows = g_array_new(false, false, sizeof(Row));
    answer->texts = g_string_chunk_new(256);
    answer->cost_count = list_costs(view->chosen.cost, answer->costs);
    HtCostSet wanted = 0;
    for (unsigned i = 0; i < answer->cost_count; i++)
        wanted |= HT_COST_BIT(answer->costs[i]);
    if (!ht_results_fetch(view->selected.own, wanted, cancellable, error) ||
        !(answer->series = ht_results_series(view->whole_run, cancellable, error)))
        return false;
    g_autofree uint32_t *numbers = g_new0(uint32_t, view->recording->function_count + 1ul);
    for (unsigned i = 0; i < answer->cost_count; i++)
        add_cost(answer, i, numbers);
    return !view->selected.baseline || compare(answer, numbers, cancellable, error);
}

/* That of the chosen cost, in a sampled recording. */
static void describe_error(const Answer *answer, uint32_t site, HtCellContent *cell)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    const HtCosts *costs = ht_results_costs(view->selected.own, cost);
    if (!site || !costs->values[cost])
        return;
    uint64_t error =
        ht_estimate_error(view->recording, cost, costs->instant, costs->values[cost], site);
    g_autofree char *text = ht_error_describe(cost, answer->sums[0][site], error);
    cell->text = g_string_chunk_insert_const(answer->texts, text);
    cell->number = (int64_t)error;
    cell->tooltip = "How far the chosen cost may be from the truth, in 19 of 20 runs";
}

static void describe(void *data, uint32_t index, unsigned column, HtCellContent *cell)
{
    const Answer *answer = data;
    const HtView *view = answer->base.view;
    const Row *row = &g_array_index(answer->rows, Row, index);
    uint32_t function = row->gone ? 0 : row->function;
    if (column == COLUMN_SITE) {
        const HtRecording *recording =
            row->gone ? view->chosen.baseline->recording : view->recording;
        ht_cell_name_sum(cell, recording, row->function, row->frame, row->several_lines);
        ht_cell_name_caller(cell, recording, row->origin);
        cell->faint = row->gone;
        if (row->gone) /* the menu knows only this recording's ids */
            cell->function = cell->frame = 0;
    } else if (column == COLUMN_ERROR) {
        describe_error(answer, function, cell);
    } else if (column == COLUMN_CURVE) {
        cell->curve =
            ht_view_sparkline(view, answer->series->sites[function], answer->series->point_count);
    } else if (column < COLUMN_OTHER_COST) {
        ht_cell_show_cost(cell, view->chosen.cost,
                          column == COLUMN_CHANGE ? row->change : (int64_t)row->before, 0);
        cell->absent = !row->compared;
    } else {
        HtCost cost = answer->costs[column - COLUMN_OTHER_COST];
        const uint64_t *sums = answer->sums[column - COLUMN_OTHER_COST];
        const HtCosts *costs = ht_results_costs(view->selected.own, cost);
        ht_cell_show_cost(cell, cost, sums ? (int64_t)sums[function] : 0, costs->totals[cost]);
        cell->absent = !sums;
        cell->tooltip = costs->absent[cost];
    }
}

static uint32_t find_focus(HtPage *page, const Answer *answer)
{
    const HtFocus *focus = &ht_session_view(ht_page_session(page))->chosen.focus;
    for (uint32_t i = 0; focus->kind == HT_FOCUS_SITE && i < answer->rows->len; i++) {
        const Row *row = &g_array_index(answer->rows, Row, i);
        if (!row->gone && row->function == focus->function)
            return i;
    }
    return HT_NO_ROW;
}

static char *describe_total(const Answer *answer, uint64_t total)
{
    const HtView *view = answer->base.view;
    /* A change in growth says little without what both sides leave open. */
    if (view->selected.baseline &&
        ht_results_costs(view->selected.baseline, view->chosen.cost)->growth)
        return ht_label_compared_totals(view);
    g_autofree char *figure = ht_label_figure(view, view->chosen.cost, total);
    g_autofree char *note = ht_possible_growth_note(
        view->recording, ht_results_costs(view->selected.own, view->chosen.cost)->growth);
    g_autofree char *text = g_strjoin(". ", figure, note, NULL);
    return ht_text_printable(text);
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtSitesPage *self = HT_SITES_PAGE(page);
    Answer *answer = data;
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    bool compared = view->chosen.baseline != NULL;
    g_autofree char *heading = ht_cost_heading(cost);
    ht_table_set_title(self->table, COLUMN_OTHER_COST, heading);
    ht_table_set_title(self->table, column_of(HT_COST_PEAK),
                       ht_view_is_instant(view) ? "Live" : "Peak");
    ht_table_show_column(self->table, COLUMN_OTHER_COST, column_of(cost) == COLUMN_OTHER_COST);
    ht_table_show_column(self->table, COLUMN_CHANGE, compared);
    ht_table_show_column(self->table, COLUMN_BEFORE, compared);
    ht_table_show_column(self->table, COLUMN_ERROR, ht_cost_is_estimated(view->recording, cost));
    if (self->resort)
        ht_table_sort_by(self->table, compared ? COLUMN_CHANGE : column_of(cost));
    self->resort = false;
    ht_table_keep_place(self->table, answer->base.later);
    ht_table_set_rows(self->table, answer->rows->len, describe, answer, find_focus(page, answer));

    const HtCosts *costs = ht_results_costs(view->selected.own, cost);
    ht_page_set_caption(page,
                        costs->values[cost]
                            ? describe_total(answer, costs->totals[cost])
                            : g_strdup_printf("No figure for “%s”: %s", ht_cost_kinds[cost].title,
                                              costs->absent[cost]),
                        ht_label_scope(view, costs, true));
    if (!answer->rows->len)
        ht_page_show_nothing(page);
}

static void forget(HtPage *page)
{
    ht_table_forget(HT_SITES_PAGE(page)->table);
}

static void clear(void *data)
{
    Answer *answer = data;
    for (unsigned i = 0; i < answer->cost_count; i++)
        g_free(answer->sums[i]);
    g_clear_pointer(&answer->texts, g_string_chunk_free);
    g_clear_pointer(&answer->rows, g_array_unref);
}

static void changed(HtPage *page, HtChanges changes)
{
    HT_SITES_PAGE(page)->resort |= (changes & (HT_CHANGE_COST | HT_CHANGE_BASELINE)) != 0;
    if (changes & HT_CHANGE_FOCUS && !gtk_widget_get_mapped(GTK_WIDGET(page)))
        ht_page_refresh(page);
}

static void on_selected(HtSitesPage *self, unsigned index)
{
    const Answer *answer = ht_page_answer(self);
    const Row *row = &g_array_index(answer->rows, Row, index);
    ht_session_set_focus(ht_page_session(self),
                         row->gone ? &(HtFocus){0} : &(HtFocus){HT_FOCUS_SITE, row->function});
}

static void on_sorted(HtSitesPage *self, unsigned column)
{
    for (HtCost cost = 0; column > COLUMN_OTHER_COST && cost < HT_COST_COUNT; cost++) {
        if (column_of(cost) == column)
            ht_session_set_cost(ht_page_session(self), cost);
    }
    self->resort = false;
}

static void ht_sites_page_class_init(HtSitesPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    page_class->follows = HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_BASELINE;
    page_class->chooses_cost = true;
    page_class->answer_size = sizeof(Answer);
    page_class->changed = changed;
    page_class->work = work;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
}

static void ht_sites_page_init(HtSitesPage *self)
{
    HtTableColumn columns[COLUMN_OTHER_COST + MOST_COSTS] = {
        {"Site", HT_CELL_TEXT, 230},    {"Over Time", HT_CELL_CURVE, 100},
        {"Change", HT_CELL_CHANGE, 92}, {"Before", HT_CELL_FIGURE, 88},
        {"Error", HT_CELL_TEXT, 80},    {"", HT_CELL_FIGURE, 130},
    };
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    HtCost costs[MOST_COSTS] = {0};
    unsigned cost_count = list_costs(HT_COST_DEFAULT, costs);
    for (unsigned i = 1; i < cost_count; i++) {
        char *heading = ht_cost_heading(costs[i]);
        g_ptr_array_add(headings, heading);
        columns[COLUMN_OTHER_COST + i] = (HtTableColumn){
            heading, HT_CELL_FIGURE, ht_cost_kinds[costs[i]].unit == HT_UNIT_COUNT ? 98 : 84};
    }
    self->table = g_object_new(HT_TYPE_TABLE, NULL);
    ht_table_set_columns(self->table, "Sites", columns, COLUMN_OTHER_COST + cost_count, true);
    g_signal_connect_swapped(self->table, "selected", G_CALLBACK(on_selected), self);
    g_signal_connect_swapped(self->table, "sorted", G_CALLBACK(on_sorted), self);
    g_object_set(self, "content", self->table, NULL);
}
