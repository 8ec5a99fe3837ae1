#include "gui/pages/overview.h"

#include "gui/pages/advice.h"
#include "gui/pages/errors.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/cpu.h"
#include "profile/present/footprint.h"
#include "profile/present/generated_names.h"
#include "profile/present/missing_names.h"
#include "profile/present/overview.h"
#include "profile/present/possible_growth.h"
#include "profile/present/run.h"
#include "profile/present/totals.h"
#include "profile/present/unread_scripts.h"

typedef struct {
    GtkLabel *title, *value, *note;
} Card;

struct _HtOverviewPage {
    HtPage parent;
    GtkLabel *command, *facts, *gap, *names, *unsampled, *scope;
    GtkListBox *errors;
    GtkFlowBox *totals;
    AdwActionRow *verdict;
    GtkImage *verdict_icon;
    GtkLabel *peak_heading;
    GtkWidget *cpu_topic;
    GtkListBox *lists[HT_TOPIC_COUNT];
    HtCost costs[HT_COST_COUNT]; /* by card */
    Card cards[HT_COST_COUNT];
    size_t card_count;
};

G_DEFINE_FINAL_TYPE(HtOverviewPage, ht_overview_page, HT_TYPE_PAGE)

typedef struct {
    HtAnswer base;
    const HtVerdict *verdict;
    HtTopic topics[HT_TOPIC_COUNT];
    char *names_advice; /* or NULL */
} Answer;

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    HtCostSet wanted = HT_OVERVIEW_COSTS;
    HtResults *results = view->selected.own;
    ht_results_prepare_growth(results, cancellable);
    if (!ht_results_fetch(results, wanted, cancellable, error) ||
        (view->selected.baseline &&
         !ht_results_fetch(view->selected.baseline, wanted, cancellable, error)))
        return false;
    answer->verdict =
        ht_results_verdict(view->whole_run, view->chosen.suppressions, false, cancellable, error);
    if (!answer->verdict ||
        !ht_results_fetch(results, HT_COST_BIT(HT_COST_GROWTH), cancellable, error))
        return false;
    HtOverviewInput input = {
        ht_results_costs(results, HT_COST_PEAK)->values[HT_COST_PEAK],
        ht_results_costs(results, HT_COST_ALLOCATIONS)->values[HT_COST_ALLOCATIONS],
        ht_results_costs(results, HT_COST_GROWTH)->growth,
        answer->verdict,
        ht_results_costs(results, HT_COST_CPU)->values[HT_COST_CPU],
    };
    ht_overview_find(view->recording, &input, answer->topics);
    if (!input.growth && ht_recording_knows(view->recording, HT_COST_GROWTH))
        answer->topics[HT_TOPIC_GROWTH].none = "Not known under a filter by size";
    answer->names_advice = ht_unread_scripts_describe(view->recording);
    if (input.peak && !answer->names_advice)
        answer->names_advice = ht_missing_names_advice(view->recording, input.peak);
    if (input.peak && !answer->names_advice)
        answer->names_advice = g_strdup(ht_generated_names_advice(view->recording, input.peak));
    return true;
}

static void clear(void *data)
{
    g_free(((Answer *)data)->names_advice);
}

static void show_run(HtOverviewPage *self, const HtDocument *document)
{
    const HtRecording *recording = document->recording;
    const HtRun *run = &recording->run;
    g_autofree char *command = ht_text_fit(*run->command ? run->command : recording->path, 600);
    gtk_label_set_text(self->command, command);
    g_autofree char *facts = ht_run_facts(recording, document->timeline->peak_rss);
    g_autofree char *printable = ht_text_printable(facts);
    gtk_label_set_text(self->facts, printable);
    g_autofree char *gap = ht_footprint_explain(recording, &document->footprint);
    ht_set_optional_text(self->gap, gap);
}

/* Their CPU time is missing from the figures. */
static void show_unsampled(HtOverviewPage *self, const HtView *view)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    ht_unsampled_describe(view->recording, ht_results_costs(view->selected.own, HT_COST_CPU),
                          lines);
    g_ptr_array_add(lines, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    ht_set_optional_text(self->unsampled, text);
}

static char *note_on(const HtView *view, HtCost cost)
{
    const HtResults *own = view->selected.own, *baseline = view->selected.baseline;
    uint64_t allocations = ht_results_costs(own, HT_COST_ALLOCATIONS)->totals[HT_COST_ALLOCATIONS];
    return ht_total_note(view->recording, &view->chosen.selection, ht_results_costs(own, cost),
                         baseline ? ht_results_costs(baseline, cost) : NULL, cost, allocations);
}

static void show_totals(HtOverviewPage *self, const HtView *view)
{
    for (unsigned i = 0; i < self->card_count; i++) {
        HtCost cost = self->costs[i];
        const HtCosts *costs = ht_results_costs(view->selected.own, cost);
        g_autofree char *title = ht_costs_heading(costs, cost);
        g_autofree char *note = note_on(view, cost);
        g_autofree char *why = costs->absent[cost] ? ht_label_sentence(costs->absent[cost]) : NULL;
        Card *card = &self->cards[i];
        gtk_label_set_text(card->title, title);
        gtk_label_set_text(card->value, why ? "—" : ht_format_cost(cost, costs->totals[cost]).text);
        gtk_label_set_text(card->note, note);
        gtk_widget_set_tooltip_text(gtk_widget_get_parent(GTK_WIDGET(card->value)), why);
    }
    bool has_cpu = ht_recording_knows(view->recording, HT_COST_CPU);
    gtk_widget_set_visible(
        GTK_WIDGET(gtk_flow_box_get_child_at_index(self->totals, (int)self->card_count - 1)),
        has_cpu);
    gtk_flow_box_set_max_children_per_line(self->totals, (unsigned)self->card_count - !has_cpu);
    gtk_widget_set_visible(self->cpu_topic, has_cpu);
}

static void show_verdict(HtOverviewPage *self, const Answer *answer)
{
    static const char *const looks[][2] = {
        [HT_OUTCOME_CLEAN] = {"clean-symbolic", "success"},
        [HT_OUTCOME_FAILED] = {"leaks-symbolic", "error"},
        [HT_OUTCOME_UNKNOWN] = {"dialog-warning-symbolic", "warning"},
    };
    g_autofree char *title =
        ht_verdict_headline(&answer->base.view->chosen.selection, answer->verdict);
    g_autofree char *details = ht_verdict_details(answer->verdict);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->verdict), title);
    adw_action_row_set_subtitle(self->verdict, details);
    gtk_image_set_from_icon_name(self->verdict_icon, looks[answer->verdict->outcome][0]);
    gtk_widget_set_css_classes(GTK_WIDGET(self->verdict_icon),
                               (const char *[]){looks[answer->verdict->outcome][1], NULL});
}

static GtkLabel *add_label(GtkWidget *box, const char *text, const char *css_class)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.f, NULL);
    gtk_widget_add_css_class(label, css_class);
    gtk_box_append(GTK_BOX(box), label);
    return GTK_LABEL(label);
}

static void add_finding(GtkListBox *list, const HtRecording *recording, const HtTopic *topic,
                        const HtTopicFinding *finding)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    HtCellContent name = {HT_CELL_TEXT};
    ht_cell_name_sum(&name, recording, finding->function, finding->frame, finding->several_lines);
    ht_cell_name_caller(&name, recording, finding->origin);
    name.badge = finding->leak && finding->leak->cycle ? "cycle" : NULL;
    HtCell *cell = g_object_new(HT_TYPE_CELL, "hexpand", true, "width-request", 160, NULL);
    ht_cell_set(cell, &name);
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(cell));
    const HtGrowingSite *growing =
        topic->growth ? ht_growth_of_site(topic->growth, finding->function) : NULL;
    if (finding->doubt) {
        g_autofree char *reason = ht_doubt_reason(recording, finding->doubt);
        g_autofree char *text = g_strconcat("Possible growth: ", reason, NULL);
        g_autofree char *tooltip = ht_text_printable(text);
        add_label(box, "possibly", "warning");
        gtk_widget_set_tooltip_text(box, tooltip);
    } else if (growing) {
        add_label(box, ht_format_growth_rate(growing->rate).text, "dim-label");
        gtk_widget_set_tooltip_text(box, HT_GROWTH_REMARK);
    }
    add_label(box, ht_format_cost(topic->cost, finding->value).text, "numeric");
    gtk_box_append(GTK_BOX(box), gtk_image_new_from_icon_name("go-next-symbolic"));
    gtk_list_box_append(list, box);
    ht_offer_menu(box, finding->function, finding->frame);
}

static void show_findings(GtkListBox *list, const HtRecording *recording, const HtTopic *topic)
{
    ht_list_box_clear(list);
    for (unsigned i = 0; i < topic->count; i++)
        add_finding(list, recording, topic, &topic->findings[i]);
    if (topic->count)
        return;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    g_object_set(add_label(box, topic->none, "dim-label"), "margin-start", 6, "wrap", true, NULL);
    gtk_list_box_append(
        list, g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", false, NULL));
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtOverviewPage *self = HT_OVERVIEW_PAGE(page);
    const Answer *answer = data;
    const HtView *view = answer->base.view;
    show_run(self, view->chosen.document);
    g_autofree char *advice = ht_text_printable(answer->names_advice ?: "");
    ht_set_optional_text(self->names, advice);
    show_unsampled(self, view);
    ht_errors_show(self->errors, view->recording, &view->chosen.selection, answer->verdict);
    g_autofree char *scope = ht_label_scope(view, NULL, true);
    gtk_label_set_text(self->scope, scope);
    show_totals(self, view);
    show_verdict(self, answer);
    gtk_label_set_text(self->peak_heading,
                       ht_view_is_instant(view) ? "Live at That Instant" : "Held at the Peak");
    for (HtTopicKind topic = 0; topic < HT_TOPIC_COUNT; topic++)
        show_findings(self->lists[topic], view->recording, &answer->topics[topic]);
}

static void on_finding(HtOverviewPage *self, GtkListBoxRow *row, GtkListBox *list)
{
    const Answer *answer = ht_page_answer(self);
    HtSession *session = ht_page_session(self);
    HtTopicKind topic = 0;
    while (topic + 1 < HT_TOPIC_COUNT && self->lists[topic] != list)
        topic++;
    const HtTopicFinding *finding =
        &answer->topics[topic].findings[gtk_list_box_row_get_index(row)];
    HtFocus focus = finding->leak ? ht_focus_on_leak(answer->base.view->recording, finding->leak)
                                  : (HtFocus){HT_FOCUS_SITE, finding->function};
    /* A change to the session may drop the answer. Growth would rank a possible site last. */
    HtCost cost = finding->doubt ? HT_COST_ALLOCATED : answer->topics[topic].cost;
    ht_session_set_focus(session, &focus);
    if (topic != HT_TOPIC_LEAKS)
        ht_session_set_cost(session, cost);
    ht_session_show(session, topic == HT_TOPIC_LEAKS ? "leaks" : "sites");
}

static void on_total(HtOverviewPage *self, GtkFlowBoxChild *child)
{
    ht_session_set_cost(ht_page_session(self), self->costs[gtk_flow_box_child_get_index(child)]);
    ht_session_show(ht_page_session(self), "flames");
}

static void on_verdict(HtOverviewPage *self)
{
    ht_session_show(ht_page_session(self), "leaks");
}

static void ht_overview_page_class_init(HtOverviewPageClass *class)
{
    static const char *const list_names[HT_TOPIC_COUNT] = {"peak", "leaks", "growth", "allocations",
                                                           "cpu"};
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    page_class->follows = HT_CHANGE_SELECTION | HT_CHANGE_BASELINE | HT_CHANGE_SUPPRESSIONS;
    page_class->answer_size = sizeof(Answer);
    page_class->work = work;
    page_class->show = show;
    page_class->clear = clear;
    g_type_ensure(HT_TYPE_ADVICE_PAGE);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/overview.ui");
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, command);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, facts);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, gap);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, names);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, unsampled);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, errors);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, scope);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, totals);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, verdict);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, verdict_icon);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, peak_heading);
    gtk_widget_class_bind_template_child(widget_class, HtOverviewPage, cpu_topic);
    for (HtTopicKind topic = 0; topic < HT_TOPIC_COUNT; topic++)
        gtk_widget_class_bind_template_child_full(widget_class, list_names[topic], false,
                                                  offsetof(HtOverviewPage, lists[topic]));
    gtk_widget_class_bind_template_callback(widget_class, on_finding);
    gtk_widget_class_bind_template_callback(widget_class, on_total);
    gtk_widget_class_bind_template_callback(widget_class, on_verdict);
}

static void ht_overview_page_init(HtOverviewPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->card_count = ht_costs_list(HT_FLAG_MAIN, self->costs);
    self->costs[self->card_count++] = HT_COST_CPU;
    for (Card *card = self->cards; card < self->cards + self->card_count; card++) {
        GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 1);
        card->title = add_label(box, NULL, "caption-heading");
        card->value = add_label(box, NULL, "title-3");
        card->note = add_label(box, NULL, "caption");
        /* So that a small window has room for all cards in one row. */
        g_object_set(card->note, "wrap", true, "max-width-chars", 15, NULL);
        gtk_widget_add_css_class(GTK_WIDGET(card->note), "dim-label");
        gtk_flow_box_append(self->totals, box);
        gtk_widget_set_css_classes(gtk_widget_get_parent(box),
                                   (const char *[]){"card", "activatable", NULL});
    }
}
