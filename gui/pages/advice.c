#include "gui/pages/advice.h"

#include "profile/advice/advice.h"
#include "profile/analysis/names.h"
#include "profile/analysis/rss.h"
#include "profile/base/text.h"
#include "profile/present/overview.h"
#include "profile/present/rss.h"

struct _HtAdvicePage {
    HtPage parent;
    GtkWidget *advice_part, *rss_part, *all;
    GtkLabel *advice_heading, *rss_heading;
    GtkListBox *advice, *rss;
    bool thorough;
};

G_DEFINE_FINAL_TYPE(HtAdvicePage, ht_advice_page, HT_TYPE_PAGE)

typedef struct {
    HtAnswer base;
    bool thorough;
    GArray *advice; /* or NULL */
    uint32_t scan;  /* that measured RSS; or 0 */
} Answer;

static void changed(HtPage *page, HtChanges changes)
{
    if (changes & (HT_CHANGE_FILTER | HT_CHANGE_TIME))
        HT_ADVICE_PAGE(page)->thorough = false;
}

static void ask(HtPage *page, void *answer)
{
    ((Answer *)answer)->thorough = HT_ADVICE_PAGE(page)->thorough;
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    const HtSelection *selection = &view->chosen.selection;
    if (!ht_rss_choose_by_gap(view->recording, selection, &answer->scan, cancellable, error))
        return false;
    if (!ht_advice_is_possible(view->recording))
        return true;
    HtCostSet wanted = HT_OVERVIEW_COSTS | HT_ADVICE_COSTS;
    if (!ht_results_fetch(view->selected.own, wanted, cancellable, error))
        return false;
    HtCosts costs = ht_results_combine(view->selected.own, wanted);
    answer->advice = ht_advice_query(view->recording, selection, &costs,
                                     answer->thorough ? HT_ADVICE_THOROUGH : HT_ADVICE_QUICK,
                                     cancellable, error);
    return answer->advice != NULL;
}

static void add_advice(HtAdvicePage *self, const HtRecording *recording, const HtAdvice *advice)
{
    uint32_t frame = ht_origin_site_cursor(recording, advice->origin).frame;
    uint32_t function = recording->frames[frame].function;
    g_autofree char *name = ht_text_fit(ht_function_short_name(recording, function), 100);
    g_autofree char *place = ht_label_place(recording, frame);
    g_autofree char *title = g_strconcat(advice->kind, " in ", name, ", ", place, NULL);
    g_autofree char *text = ht_text_printable(advice->text);
    title[0] = g_ascii_toupper(title[0]);
    AdwActionRow *row = ht_action_row_new(title, text, true);
    adw_action_row_add_suffix(row, gtk_image_new_from_icon_name("go-next-symbolic"));
    ht_offer_menu(GTK_WIDGET(row), function, frame);
    gtk_list_box_append(self->advice, GTK_WIDGET(row));
}

static void show_advice(HtAdvicePage *self, const Answer *answer)
{
    uint32_t count = answer->advice ? answer->advice->len : 0;
    uint32_t shown = answer->thorough ? count : MIN(count, HT_OVERVIEW_FINDINGS);
    bool estimated = false;
    ht_list_box_clear(self->advice);
    for (uint32_t i = 0; i < shown; i++) {
        const HtAdvice *advice = &g_array_index(answer->advice, HtAdvice, i);
        add_advice(self, answer->base.view->recording, advice);
        estimated |= advice->estimated;
    }
    gtk_label_set_text(self->advice_heading,
                       estimated ? "Advice, Estimated from a Sample" : "Advice");
    gtk_widget_set_visible(self->all, estimated || shown < count);
    gtk_widget_set_visible(self->advice_part, count > 0);
}

static void add_part(HtAdvicePage *self, const HtScan *scan, HtRssPart part)
{
    uint64_t total = ht_rss_total(scan->rss);
    HtFigure share = ht_format_share((double)scan->rss[part], (double)total);
    HtCellContent figure = {HT_CELL_FIGURE, .tooltip = share.text};
    ht_cell_show_cost(&figure, HT_COST_RESIDENT, (int64_t)scan->rss[part], total);
    HtCell *cell =
        g_object_new(HT_TYPE_CELL, "width-request", 110, "valign", GTK_ALIGN_CENTER, NULL);
    ht_cell_set(cell, &figure);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    /* The command line's --by is the list of costs here. */
    g_autoptr(GString) words = g_string_new(ht_rss_part_remark(scan, part));
    g_string_replace(words, "--by ", "the cost ", 0);
    GtkWidget *remark =
        g_object_new(GTK_TYPE_LABEL, "label", words->str, "xalign", 0.f, "wrap", true, NULL);
    gtk_widget_add_css_class(remark, "dim-label");
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(cell));
    gtk_box_append(GTK_BOX(box), g_object_new(GTK_TYPE_LABEL, "label", ht_rss_part_title(part),
                                              "xalign", 0.f, "width-request", 150, NULL));
    gtk_box_append(GTK_BOX(box), remark);
    gtk_list_box_append(
        self->rss, g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", false, NULL));
}

static void show_rss(HtAdvicePage *self, const Answer *answer)
{
    const HtView *view = answer->base.view;
    const HtScan *scan = &view->recording->scans[answer->scan];
    ht_list_box_clear(self->rss);
    gtk_widget_set_visible(self->rss_part, answer->scan != 0);
    if (!answer->scan)
        return;
    g_autofree char *which = ht_rss_describe(view->recording, &view->chosen.selection, scan);
    g_autofree char *heading = g_strconcat("RSS: ", which, NULL);
    g_autofree char *printable = ht_text_printable(heading);
    gtk_label_set_text(self->rss_heading, printable);
    for (HtRssPart part = 0; part < HT_RSS_PART_COUNT; part++)
        add_part(self, scan, part);
}

static void show(HtPage *page, void *answer, const void *earlier)
{
    show_advice(HT_ADVICE_PAGE(page), answer);
    show_rss(HT_ADVICE_PAGE(page), answer);
}

static void clear(void *answer)
{
    g_clear_pointer(&((Answer *)answer)->advice, g_array_unref);
}

static void on_advice(HtAdvicePage *self, GtkListBoxRow *row)
{
    const Answer *answer = ht_page_answer(self);
    HtSession *session = ht_page_session(self);
    const HtAdvice *advice =
        &g_array_index(answer->advice, HtAdvice, gtk_list_box_row_get_index(row));
    HtFocus focus = {HT_FOCUS_SITE, ht_origin_sites(answer->base.view->recording)[advice->origin]};
    ht_session_set_cost(session,
                        advice->unit == HT_UNIT_BYTES ? HT_COST_ALLOCATED : HT_COST_ALLOCATIONS);
    ht_session_set_focus(session, &focus);
    ht_session_show(session, "sites");
}

static void on_all(HtAdvicePage *self)
{
    self->thorough = true;
    ht_page_refresh(self);
}

static void ht_advice_page_class_init(HtAdvicePageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    page_class->follows = HT_CHANGE_SELECTION;
    page_class->answer_size = sizeof(Answer);
    page_class->changed = changed;
    page_class->ask = ask;
    page_class->work = work;
    page_class->show = show;
    page_class->clear = clear;
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/advice.ui");
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, advice_part);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, rss_part);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, all);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, advice_heading);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, rss_heading);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, advice);
    gtk_widget_class_bind_template_child(widget_class, HtAdvicePage, rss);
    gtk_widget_class_bind_template_callback(widget_class, on_advice);
    gtk_widget_class_bind_template_callback(widget_class, on_all);
}

static void ht_advice_page_init(HtAdvicePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
