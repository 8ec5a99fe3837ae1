#include "gui/pages/curve.h"

#include "profile/base/text.h"
#include "profile/present/overview.h"
#include "profile/present/possible_growth.h"
#include "profile/present/times.h"

#define POINT_COUNT 300

struct _HtCurvePage {
    HtPage parent;
    HtCell *cell;
    GtkLabel *scale, *growth;
};

G_DEFINE_FINAL_TYPE(HtCurvePage, ht_curve_page, HT_TYPE_PAGE)

typedef struct {
    HtAnswer base;
    HtSeries *series; /* unless the levels are the view's */
    const uint64_t *levels;
    uint32_t count;
    const HtGrowth *growth; /* if that is the cost, and a site has the focus */
} Answer;

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    Answer *answer = data;
    const HtView *view = answer->base.view;
    const HtFocus *focus = &view->chosen.focus;
    if (focus->kind == HT_FOCUS_NONE)
        return true;
    if (focus->kind == HT_FOCUS_SITE && view->chosen.cost == HT_COST_GROWTH) {
        if (!ht_results_fetch(view->selected.own, HT_COST_BIT(HT_COST_GROWTH), cancellable, error))
            return false;
        answer->growth = ht_results_costs(view->selected.own, HT_COST_GROWTH)->growth;
    }
    const HtSeries *series;
    if (focus->kind == HT_FOCUS_SITE) {
        series = ht_results_series(view->whole_run, cancellable, error);
    } else {
        g_autofree bool *origins = ht_focus_origins(focus, view->recording);
        HtSelection selection = *ht_results_selection(view->whole_run);
        selection.origins = origins;
        series = answer->series = ht_series_query(view->recording, &selection, POINT_COUNT,
                                                  &focus->function, 0, cancellable, error);
    }
    if (!series)
        return false;
    answer->levels = answer->series ? series->total : series->sites[focus->function];
    answer->count = series->point_count;
    return true;
}

/* Empty for a site that neither grows nor may. */
static char *describe_growth(const HtView *view, const HtGrowth *growth)
{
    const HtRun *run = &view->recording->run;
    const HtGrowingSite *site = ht_growth_of_site(growth, view->chosen.focus.function);
    const HtGrowthDoubt *doubt = ht_growth_doubt_of_site(growth, view->chosen.focus.function);
    GString *text = g_string_new(NULL);
    if (site)
        g_string_append_printf(text, "It gained %s from %s to %s. " HT_GROWTH_REMARK,
                               ht_format_growth_rate(site->rate).text,
                               ht_format_moment(run, site->from_time).text,
                               ht_format_moment(run, site->to_time).text);
    if (doubt) {
        g_autofree char *sentence = ht_growth_doubt_describe(view->recording, doubt),
                        *printable = ht_text_printable(sentence);
        g_string_append_printf(text, "%s" HT_POSSIBLE_GROWTH_TITLE ": %s.", site ? " " : "",
                               printable);
    }
    return g_string_free(text, FALSE);
}

static void show_growth(HtCurvePage *self, const Answer *answer)
{
    g_autofree char *text =
        answer->growth ? describe_growth(answer->base.view, answer->growth) : g_strdup("");
    gtk_label_set_text(self->growth, text);
    gtk_widget_set_visible(GTK_WIDGET(self->growth), *text != '\0');
}

static void show(HtPage *page, void *data, const void *earlier)
{
    const Answer *answer = data;
    uint64_t highest = 0;
    for (uint32_t point = 0; answer->levels && point < answer->count; point++)
        highest = MAX(highest, answer->levels[point]);
    g_autofree char *text = g_strconcat("Live bytes over the whole run; the highest sample is ",
                                        ht_format_size(highest).text, NULL);
    HtCurvePage *self = HT_CURVE_PAGE(page);
    const HtRun *run = &answer->base.view->recording->run;
    g_autofree char *scale =
        g_strdup_printf("Live bytes, 0 to about %s, over %s", ht_format_size(highest).text,
                        ht_format_duration(run->duration).text);
    gtk_label_set_text(self->scale, scale);
    show_growth(self, answer);
    /* The times only shade the curve, so they are the session's, however old the answer is. */
    HtSparkline curve =
        ht_view_sparkline(ht_session_view(ht_page_session(page)), answer->levels, answer->count);
    ht_cell_set(self->cell, &(HtCellContent){HT_CELL_CURVE, text, .tooltip = text, .curve = curve});
}

static void changed(HtPage *page, HtChanges changes)
{
    bool by_growth = ht_session_view(ht_page_session(page))->chosen.cost == HT_COST_GROWTH;
    if (changes & HT_CHANGE_TIME && by_growth)
        ht_page_refresh(page);
    else if (changes & HT_CHANGE_TIME && ht_page_answer(page))
        show(page, ht_page_answer(page), NULL);
}

static void forget(HtPage *page)
{
    ht_cell_set(HT_CURVE_PAGE(page)->cell, NULL);
}

static void clear(void *data)
{
    g_clear_pointer(&((Answer *)data)->series, ht_series_free);
}

static void ht_curve_page_class_init(HtCurvePageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    page_class->follows = HT_CHANGE_RECORDING | HT_CHANGE_FILTER | HT_CHANGE_FOCUS | HT_CHANGE_COST;
    page_class->answer_size = sizeof(Answer);
    page_class->changed = changed;
    page_class->work = work;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
}

static GtkLabel *new_caption(bool wrap)
{
    return g_object_new(GTK_TYPE_LABEL, "xalign", 0.f, "margin-start", 6, "wrap", wrap,
                        "max-width-chars", 20, "ellipsize",
                        wrap ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END, "css-classes",
                        (const char *[]){"caption", "dim-label", NULL}, NULL);
}

static void ht_curve_page_init(HtCurvePage *self)
{
    self->cell = g_object_new(HT_TYPE_CELL, "height-request", 38, NULL);
    self->scale = new_caption(false);
    self->growth = new_caption(true);
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
    gtk_box_append(box, GTK_WIDGET(self->scale));
    gtk_box_append(box, GTK_WIDGET(self->cell));
    gtk_box_append(box, GTK_WIDGET(self->growth));
    g_object_set(self, "content", box, NULL);
}
