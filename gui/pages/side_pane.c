#include "gui/pages/side_pane.h"

#include "gui/pages/curve.h"
#include "gui/pages/holders.h"
#include "gui/pages/source.h"
#include "gui/pages/stack_rows.h"
#include "gui/pages/stacks.h"
#include "gui/widgets/cycle_view.h"
#include "profile/analysis/largest.h"
#include "profile/analysis/names.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/estimates.h"
#include "profile/present/finding_details.h"
#include "profile/present/frames.h"
#include "profile/present/holders.h"

enum {
    LINE_ROWS = 4,
    CYCLE_ROWS = 4,
};

struct _HtSidePane {
    HtPage parent;
    GtkLabel *name, *place, *figure, *holder;
    GtkWidget *curve, *tabs;
    HtCycleView *cycle;
    GtkStack *views;
    GtkStackPage *stacks_tab, *held_by_tab;
    GtkListBox *lines;
    HtTable *frames;
    HtSourcePage *source;
};

G_DEFINE_FINAL_TYPE(HtSidePane, ht_side_pane, HT_TYPE_PAGE)

typedef struct {
    HtAnswer base;
    HtCost cost;
    const char *absent; /* why there is no value */
    uint64_t total, error;
    HtHeaviest heaviest;
    HtTreeRows *frames; /* of the heaviest stack */
    uint32_t focus_row;
    GArray *lines;         /* of a site's HtSiteLine; or NULL */
    const HtLeakRow *leak; /* of a focus on lost blocks, if the verdict still has it */
    char *holder;          /* in words; or NULL */
} Answer;

static bool is_one_stack(const HtFocus *focus)
{
    return focus->origin != 0;
}

static bool is_lost(const HtFocus *focus)
{
    return focus->kind == HT_FOCUS_LEAK && focus->leak_kind <= HT_LEAK_INDIRECT;
}

static void find_roots(Answer *answer, const uint64_t *values)
{
    const HtView *view = answer->base.view;
    const HtRecording *recording = view->recording;
    if (!answer->heaviest.value || !ht_recording_has_holders(recording))
        return;
    uint64_t from, to;
    ht_view_times(view, &from, &to);
    if (answer->cost == HT_COST_PEAK)
        to = ht_results_costs(view->selected.own, answer->cost)->peak_time;
    /* The tab "Held By" meets any failure again, and reports it. */
    g_autoptr(GArray) roots =
        ht_roots_of_site(recording, values, view->chosen.focus.function,
                         ht_origin_process(recording, answer->heaviest.origin), to, NULL);
    answer->holder = roots && roots->len ? ht_describe_roots(recording, roots) : NULL;
}

static bool weigh_stacks(Answer *answer, GCancellable *cancellable, GError **error)
{
    const HtView *view = answer->base.view;
    const HtFocus *focus = &view->chosen.focus;
    if (!ht_results_fetch(view->selected.own, HT_COST_BIT(answer->cost), cancellable, error))
        return false;
    const HtCosts *costs = ht_results_costs(view->selected.own, answer->cost);
    const uint64_t *all = costs->values[answer->cost];
    answer->total = costs->totals[answer->cost];
    answer->absent = costs->absent[answer->cost];
    g_autofree bool *origins = ht_focus_origins(focus, view->recording);
    answer->heaviest = ht_heaviest_stack(view->recording, origins, all);
    if (!all)
        return true;
    g_autofree uint64_t *own = ht_values_of_origins(view->recording, origins, all);
    answer->error = ht_estimate_error(view->recording, answer->cost, costs->instant, own, 0);
    if (focus->kind == HT_FOCUS_SITE && answer->heaviest.stack_count > 1)
        g_array_unref(ht_sites_rank_with_lines(view->recording, own, &answer->lines));
    if (focus->kind == HT_FOCUS_SITE)
        find_roots(answer, own);
    return true;
}

static bool find_leak(Answer *answer, GCancellable *cancellable, GError **error)
{
    const HtView *view = answer->base.view;
    const HtVerdict *verdict =
        ht_results_verdict(view->whole_run, view->chosen.suppressions, false, cancellable, error);
    for (uint32_t i = 0; verdict && !answer->leak && i < verdict->leaks->row_count; i++) {
        if (ht_focus_is_on_leak(&view->chosen.focus, &verdict->leaks->rows[i]))
            answer->leak = &verdict->leaks->rows[i];
    }
    if (answer->leak)
        answer->holder = ht_leak_describe_holder(view->recording, answer->leak);
    return verdict != NULL;
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    const HtFocus *focus = &view->chosen.focus;
    answer->frames = ht_tree_rows_new(1);
    answer->focus_row = HT_NO_ROW;
    answer->cost =
        focus->kind == HT_FOCUS_LEAK ? ht_cost_of_leak_kind(focus->leak_kind) : view->chosen.cost;
    if ((focus->kind && !is_one_stack(focus) && !weigh_stacks(answer, cancellable, error)) ||
        (is_lost(focus) && !find_leak(answer, cancellable, error)))
        return false;
    uint32_t origin = focus->origin ?: answer->heaviest.origin;
    if (origin)
        answer->focus_row =
            ht_stack_rows_add(answer->frames, view->recording, origin, focus->function);
    return true;
}

static char *leak_in_words(const Answer *answer)
{
    const HtFocus *focus = &answer->base.view->chosen.focus;
    const HtLeakRow *leak = answer->leak;
    HtAmount own = leak ? leak->own : focus->amount, all = own;
    if (!leak || !leak->owned.bytes)
        return ht_amount_describe(own, ht_leak_kind_title(focus->leak_kind));
    ht_amount_add(&all, leak->owned);
    g_autofree char *amount = ht_amount_describe(leak->cycle ? all : own, "lost");
    g_autofree char *cycles = ht_describe_count(own.blocks, own.blocks, "cycle", "cycles");
    return leak->cycle ? g_strdup_printf("%s, held by %s", amount, cycles)
                       : g_strdup_printf("%s, holding %s more", amount,
                                         ht_format_size(leak->owned.bytes).text);
}

static char *figure_in_words(const Answer *answer)
{
    const HtView *view = answer->base.view;
    if (view->chosen.focus.kind == HT_FOCUS_LEAK)
        return leak_in_words(answer);
    if (view->chosen.focus.kind == HT_FOCUS_CALL)
        return NULL;
    if (answer->absent)
        return ht_label_sentence(answer->absent);
    g_autofree char *figure = ht_label_figure(view, answer->cost, answer->heaviest.value);
    g_autofree char *error = ht_error_describe(answer->cost, answer->heaviest.value, answer->error);
    return g_strdup_printf("%s%s%s (%s%s)%s", figure, *error ? ", " : "", error,
                           ht_format_share(answer->heaviest.value, answer->total).text,
                           *error ? " of all" : "",
                           view->chosen.selection.search ? " in stacks that match the search" : "");
}

static char *stack_title(const Answer *answer)
{
    if (answer->heaviest.stack_count > 1)
        return g_strdup_printf("Heaviest of %s Stacks: %s",
                               ht_format_count(answer->heaviest.stack_count).text,
                               ht_format_cost(answer->cost, answer->heaviest.stack_value).text);
    bool only = answer->heaviest.stack_count || is_one_stack(&answer->base.view->chosen.focus);
    return g_strdup(only ? "Stack" : "One of Its Stacks");
}

static void on_frame(HtSidePane *self, unsigned frame)
{
    const Answer *answer = ht_page_answer(self);
    if (answer)
        ht_source_page_set_frame(self->source, frame, answer->cost,
                                 is_one_stack(&answer->base.view->chosen.focus));
}

/* A fold stands for no line, so the source stays. */
static void on_selected(HtSidePane *self, unsigned row)
{
    const HtTreeRows *rows = ((const Answer *)ht_page_answer(self))->frames;
    uint32_t index = ht_tree_rows_index(rows, row);
    uint32_t frame = index == HT_NO_ROW ? 0 : ht_tree_rows_get(rows, index)->cells->frame;
    if (frame || index == HT_NO_ROW)
        on_frame(self, frame);
}

static uint32_t members_shown(const HtLeakRow *leak)
{
    return !leak ? 0 : leak->cycle_length > CYCLE_ROWS ? CYCLE_ROWS - 1 : leak->cycle_length;
}

static void on_member(HtSidePane *self, unsigned member)
{
    const Answer *answer = ht_page_answer(self);
    if (answer && member < members_shown(answer->leak))
        on_frame(self, answer->leak->cycle[member].site->frame);
}

static void show_cycle(HtSidePane *self, const Answer *answer)
{
    const HtRecording *recording = answer->base.view->recording;
    uint32_t count = members_shown(answer->leak);
    g_auto(GStrv) names = g_new0(char *, CYCLE_ROWS + 1);
    for (uint32_t i = 0; i < count; i++) {
        const HtLostSite *site = answer->leak->cycle[i].site;
        g_autofree char *name = ht_text_fit(ht_label_cycle_member(recording, site), 200);
        g_autofree char *place = ht_label_place(recording, site->frame);
        names[i] = g_strconcat(name, "  ", place, NULL);
    }
    if (count && count < answer->leak->cycle_length)
        names[count] = g_strdup_printf("%u more", answer->leak->cycle_length - count);
    ht_cycle_view_set(self->cycle, (const char *const *)names);
    gtk_widget_set_visible(GTK_WIDGET(self->cycle), count > 0);
    gtk_widget_set_visible(self->curve,
                           !count && answer->base.view->chosen.focus.kind != HT_FOCUS_CALL);
}

static void show_tabs(HtSidePane *self, const HtFocus *focus)
{
    bool may_be_held = !is_lost(focus) && focus->kind != HT_FOCUS_CALL;
    gtk_stack_page_set_visible(self->stacks_tab, !is_one_stack(focus));
    gtk_stack_page_set_visible(self->held_by_tab, may_be_held);
    gtk_widget_set_visible(self->tabs, may_be_held);
}

/* Lets the name wrap after a scope. A hyphen at a break would read as part of an identifier. */
static void show_name(GtkLabel *label, const char *name)
{
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
    for (const char *at = name; (at = strstr(at, "::")); at += strlen("::")) {
        PangoAttribute *word = pango_attr_word_new();
        word->start_index = (unsigned)(at - name);
        word->end_index = word->start_index + strlen("::");
        pango_attr_list_insert(attributes, word);
    }
    /* The label lays its new text out at once, and Pango writes past the end of a text that is
     * shorter than its words. */
    gtk_label_set_attributes(label, NULL);
    ht_set_optional_text(label, name);
    gtk_label_set_attributes(label, attributes);
}

static void on_line(HtSidePane *self, GtkListBoxRow *row)
{
    const Answer *answer = ht_page_answer(self);
    unsigned index = (unsigned)gtk_list_box_row_get_index(row);
    if (answer && answer->lines && index < answer->lines->len)
        ht_source_page_set_frame(self->source,
                                 g_array_index(answer->lines, HtSiteLine, index).frame,
                                 answer->cost, false);
}

static void add_line(HtSidePane *self, const Answer *answer, const char *place, uint64_t value)
{
    HtCellContent contents[] = {{HT_CELL_TEXT, place}, {HT_CELL_FIGURE}};
    ht_cell_show_cost(&contents[1], answer->cost, (int64_t)value, answer->heaviest.value);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        HtCell *cell = g_object_new(HT_TYPE_CELL, "hexpand", i == 0, "width-request", 110, NULL);
        ht_cell_set(cell, &contents[i]);
        gtk_box_append(GTK_BOX(box), GTK_WIDGET(cell));
    }
    gtk_list_box_append(self->lines, box);
}

/* The smallest are summed in one row, so that the rows add up to the site. */
static void show_lines(HtSidePane *self, const Answer *answer)
{
    uint32_t count = answer->lines && answer->lines->len > 1 ? answer->lines->len : 0;
    uint32_t shown = count <= LINE_ROWS ? count : LINE_ROWS - 1;
    uint64_t rest = answer->heaviest.value;
    ht_list_box_clear(self->lines);
    gtk_widget_set_visible(GTK_WIDGET(self->lines), count > 0);
    for (uint32_t i = 0; i < shown; i++) {
        const HtSiteLine *line = &g_array_index(answer->lines, HtSiteLine, i);
        g_autofree char *place = ht_label_place(answer->base.view->recording, line->frame);
        add_line(self, answer, place, line->value);
        rest -= line->value;
    }
    if (shown < count) {
        g_autofree char *others = g_strdup_printf("%u more lines", count - shown);
        add_line(self, answer, others, rest);
    }
}

static void show(HtPage *page, void *data, const void *earlier)
{
    static const char *const roles[] = {"",          "Site",           "Function",
                                        "Call path", "Unfreed blocks", "Call"};
    HtSidePane *self = HT_SIDE_PANE(page);
    Answer *answer = data;
    const HtRecording *recording = answer->base.view->recording;
    const HtFocus *focus = &answer->base.view->chosen.focus;
    const HtTreeRows *before = answer->base.later ? ((const Answer *)earlier)->frames : NULL;
    uint32_t row =
        before ? ht_tree_rows_index(before, ht_table_get_selected(self->frames)) : HT_NO_ROW;
    ht_table_keep_place(self->frames, answer->base.later);
    ht_tree_rows_show(answer->frames, self->frames, before,
                      row < answer->frames->all->len ? row : answer->focus_row);
    if (focus->kind == HT_FOCUS_NONE) {
        ht_page_show_notice(page, "sidebar-show-right-symbolic", "Nothing Selected",
                            "Select a leak, a site or a call to see its stack and its source.");
        return;
    }
    const HtFunction *function = &recording->functions[focus->function];
    g_autofree char *name = ht_text_fit(ht_function_short_name(recording, focus->function), 300);
    g_autofree char *whole_name = ht_text_fit(function->name, 1000);
    g_autofree char *module = ht_text_printable(recording->modules[function->module].name);
    g_autofree char *place = g_strconcat(roles[focus->kind], *module ? " in " : "", module, NULL);
    g_autofree char *title = stack_title(answer);
    g_autofree char *figure = figure_in_words(answer);
    g_autofree char *holder = answer->holder ? ht_label_sentence(answer->holder) : g_strdup("");
    show_name(self->name, name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->name), whole_name);
    gtk_label_set_text(self->place, place);
    ht_set_optional_text(self->figure, figure);
    show_name(self->holder, holder);
    show_cycle(self, answer);
    show_tabs(self, focus);
    show_lines(self, answer);
    ht_table_set_title(self->frames, 0, title);
    on_selected(self, ht_table_get_selected(self->frames));
}

static void forget(HtPage *page)
{
    ht_table_forget(HT_SIDE_PANE(page)->frames);
}

static void clear(void *data)
{
    g_clear_pointer(&((Answer *)data)->frames, ht_tree_rows_free);
    g_free(((Answer *)data)->holder);
    g_clear_pointer(&((Answer *)data)->lines, g_array_unref);
}

static void ht_side_pane_class_init(HtSidePaneClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    page_class->follows =
        HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_FOCUS | HT_CHANGE_SUPPRESSIONS;
    page_class->answer_size = sizeof(Answer);
    page_class->work = work;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
    g_type_ensure(HT_TYPE_CURVE_PAGE);
    g_type_ensure(HT_TYPE_HELD_BY_PAGE);
    g_type_ensure(HT_TYPE_CYCLE_VIEW);
    g_type_ensure(HT_TYPE_SOURCE_PAGE);
    g_type_ensure(HT_TYPE_STACKS_PAGE);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/side_pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, name);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, place);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, figure);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, lines);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, frames);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, source);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, holder);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, curve);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, cycle);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, tabs);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, views);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, stacks_tab);
    gtk_widget_class_bind_template_child(widget_class, HtSidePane, held_by_tab);
    gtk_widget_class_bind_template_callback(widget_class, on_frame);
    gtk_widget_class_bind_template_callback(widget_class, on_member);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_line);
}

static void ht_side_pane_init(HtSidePane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    ht_table_set_columns(self->frames, "Stack", &(HtTableColumn){"Stack", HT_CELL_TEXT, 200}, 1,
                         false);
}
