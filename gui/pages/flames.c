#include "gui/pages/flames.h"

#include "gui/pages/flame_boxes.h"
#include "gui/widgets/picture.h"
#include "profile/base/error.h"
#include "profile/base/text.h"
#include "profile/base/units.h"

struct _HtFlamesPage {
    HtPage parent;
    HtFlameGraph *graph;
    GtkDropDown *direction;
    GtkLabel *legend, *match_count;
    GtkWidget *back, *matches;
    unsigned match; /* the one that is outlined, from 1; or 0 */
    GArray *path;   /* to the box that is zoomed to */
};

G_DEFINE_FINAL_TYPE(HtFlamesPage, ht_flames_page, HT_TYPE_PAGE)

static void ask(HtPage *page, void *data)
{
    HtFlamesPage *self = HT_FLAMES_PAGE(page);
    HtFlameBoxes *answer = data;
    answer->request =
        (HtTreeRequest){answer->base.view->chosen.shape, g_array_ref(self->path), HT_NARROWEST_BOX};
    answer->request.shape.bottom_up = gtk_drop_down_get_selected(self->direction) == 1;
    const HtFlameBoxes *earlier = ht_page_answer(page);
    if (earlier)
        answer->colours = earlier->colours;
    answer->matches = g_array_new(false, false, sizeof(uint32_t));
}

static unsigned list_keys(HtFlamesPage *self, const HtFlameBoxes *answer,
                          HtColourKey keys[HT_PALETTE_SIZE])
{
    static const char *const changes[] = {"Less than before", "The same", "More, or new"};
    const HtView *view = answer->base.view;
    if (answer->compared.before) {
        for (int i = 0; i < (int)G_N_ELEMENTS(changes); i++)
            keys[i] = (HtColourKey){
                ht_flame_graph_colour(self->graph, &(HtFlameBox){.change = i - 1}), changes[i]};
        return G_N_ELEMENTS(changes);
    }
    if (!view->chosen.selection.search)
        return ht_flame_colours_keys(&answer->colours, view->recording, keys);
    keys[0] = (HtColourKey){ht_match_colour(), "Matches the search"};
    return 1;
}

static void show_legend(HtFlamesPage *self)
{
    const HtFlameBoxes *answer = ht_page_answer(self);
    g_autoptr(GString) markup = g_string_new(NULL);
    HtColourKey keys[HT_PALETTE_SIZE];
    for (unsigned i = 0, count = answer ? list_keys(self, answer, keys) : 0; i < count; i++) {
        g_autofree char *printable = ht_text_fit(keys[i].name, 40);
        g_autofree char *escaped = g_markup_escape_text(printable, -1);
        g_string_append_printf(markup, "<span color='%s'>●</span> %s    ",
                               ht_colour_name(keys[i].colour).text, escaped);
    }
    gtk_label_set_markup(self->legend, markup->str);
}

static void show_matches(HtFlamesPage *self, const HtFlameBoxes *answer)
{
    unsigned count = answer->matches->len;
    g_autofree char *text = self->match ? g_strdup_printf("%u of %u", self->match, count)
                            : count || !answer->matched
                                ? ht_describe_count(count, count, "box", "boxes")
                                : g_strdup("No match is drawn here");
    gtk_label_set_text(self->match_count, text);
    gtk_widget_set_visible(self->matches, answer->base.view->chosen.selection.search != NULL);
    if (self->match)
        ht_flame_graph_show_match(self->graph,
                                  g_array_index(answer->matches, uint32_t, self->match - 1));
}

void ht_flames_page_step_match(HtFlamesPage *self, bool forward)
{
    const HtFlameBoxes *answer = ht_page_answer(self);
    unsigned count = answer ? answer->matches->len : 0;
    if (!count || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    self->match = forward ? self->match % count + 1 : self->match > 1 ? self->match - 1 : count;
    show_matches(self, answer);
}

static void step_match(GtkWidget *self, const char *action, GVariant *forward)
{
    ht_flames_page_step_match(HT_FLAMES_PAGE(self), g_variant_get_boolean(forward));
}

static char *heading_of(const HtFlameBoxes *answer)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    g_autofree char *figure =
        ht_label_figure(view, cost, ht_results_costs(view->unsearched.own, cost)->totals[cost]);
    if (!answer->request.path->len)
        return g_steal_pointer(&figure);
    return g_strdup_printf("Zoomed to %s of %s",
                           ht_format_cost(cost, answer->compared.tree->nodes[0].value).text,
                           figure);
}

static char *scope_of(const HtFlameBoxes *answer)
{
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    const HtCosts *costs = ht_results_costs(view->unsearched.own, cost);
    g_autofree char *scope = ht_label_scope(view, costs, false);
    if (!view->chosen.selection.search)
        return g_steal_pointer(&scope);
    g_autofree char *search = ht_text_fit(view->chosen.selection.search, 40);
    return g_strdup_printf("“%s” matches %s (%s) · %s", search,
                           ht_format_cost(cost, answer->matched).text,
                           ht_format_share(answer->matched, costs->totals[cost]).text, scope);
}

static bool has_same_root(const HtFlameBoxes *answer, const HtFlameBoxes *earlier)
{
    uint32_t root = answer->request.path->len;
    return earlier && earlier->request.shape.bottom_up == answer->request.shape.bottom_up &&
           earlier->request.path->len == root &&
           ht_flame_boxes_function(earlier, root) == ht_flame_boxes_function(answer, root);
}

/* Its bars would have the full width. */
static void show_empty_zoom(HtPage *page, const HtFlameBoxes *answer)
{
    g_autofree char *name = ht_text_fit(answer->boxes[answer->request.path->len].name, 80);
    g_autofree char *text = g_strdup_printf(
        "The graph is zoomed to %s, which has none of this cost here. Zoom out to see the rest.",
        name);
    ht_page_show_notice(page, NULL, "Nothing in This Call", text);
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtFlamesPage *self = HT_FLAMES_PAGE(page);
    HtFlameBoxes *answer = data;
    HtFlames flames = {answer->boxes,
                       answer->box_count,
                       answer->request.path->len,
                       answer->compared.before != NULL,
                       ht_flame_boxes_describe,
                       answer,
                       has_same_root(answer, earlier)};
    ht_flame_graph_set(self->graph, &flames);
    ht_page_set_caption(page, heading_of(answer), scope_of(answer));
    show_legend(self);
    self->match = answer->base.later ? MIN(self->match, answer->matches->len) : 0;
    show_matches(self, answer);
    if (answer->compared.tree->nodes[0].value)
        return;
    if (answer->request.path->len)
        show_empty_zoom(page, answer);
    else
        ht_page_show_nothing(page);
}

static void forget(HtPage *page)
{
    ht_flame_graph_set(HT_FLAMES_PAGE(page)->graph, &(HtFlames){0});
}

static void zoom_to(HtFlamesPage *self, GArray *path)
{
    g_array_unref(self->path);
    self->path = path;
    gtk_widget_set_sensitive(self->back, path->len > 0);
    ht_page_refresh(self);
}

bool ht_flames_page_reset_zoom(HtFlamesPage *self)
{
    if (!self->path->len)
        return false;
    zoom_to(self, ht_path_new());
    return true;
}

static void focus_on_zoom(HtFlamesPage *self, HtTreeShape shape)
{
    HtFocus focus = {0};
    if (self->path->len)
        focus = (HtFocus){HT_FOCUS_NODE, g_array_index(self->path, uint32_t, self->path->len - 1),
                          .path = self->path, .shape = shape, .quiet = true};
    ht_session_set_focus(ht_page_session(self), &focus);
}

static void on_activated(HtFlamesPage *self, unsigned box)
{
    const HtFlameBoxes *answer = ht_page_answer(self);
    const GArray *path = answer->request.path;
    HtTreeShape shape = answer->request.shape;
    if (box < path->len || answer->nodes[box])
        zoom_to(self, ht_path_descend(ht_path_prefix(path, MIN(box, path->len)),
                                      answer->compared.tree, answer->nodes[box]));
    focus_on_zoom(self, shape);
}

static void on_back(HtFlamesPage *self)
{
    const HtFlameBoxes *answer = ht_page_answer(self);
    if (!self->path->len)
        return;
    zoom_to(self, ht_path_prefix(self->path, self->path->len - 1));
    if (answer)
        focus_on_zoom(self, answer->request.shape);
}

static void on_direction(HtFlamesPage *self)
{
    zoom_to(self, ht_path_new());
}

static void changed(HtPage *page, HtChanges changes)
{
    if (changes & (HT_CHANGE_IDS | HT_CHANGE_SHAPE | HT_CHANGE_BASELINE))
        ht_flames_page_reset_zoom(HT_FLAMES_PAGE(page));
}

bool ht_flames_page_save(HtFlamesPage *self, GFile *file, GError **error)
{
    const HtFlameBoxes *answer = ht_page_answer(self);
    if (!answer || !gtk_widget_get_mapped(GTK_WIDGET(self->graph)))
        return ht_fail(error, HT_ERROR_USAGE, "there is no flame graph to save");
    g_autofree char *heading = heading_of(answer);
    g_autofree char *title =
        g_strconcat(heading, answer->request.shape.bottom_up ? ", bottom-up" : "", NULL);
    g_autofree char *subtitle = ht_label_picture(answer->base.view, scope_of(answer));
    HtColourKey keys[HT_PALETTE_SIZE];
    HtPicture picture = {
        GTK_WIDGET(self->graph),      ht_flame_graph_draw_all, title, subtitle, keys,
        list_keys(self, answer, keys)};
    return ht_picture_save(&picture, file, error);
}

static void finalize(GObject *object)
{
    g_array_unref(HT_FLAMES_PAGE(object)->path);
    G_OBJECT_CLASS(ht_flames_page_parent_class)->finalize(object);
}

static void ht_flames_page_class_init(HtFlamesPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    page_class->follows =
        HT_CHANGE_SELECTION | HT_CHANGE_COST | HT_CHANGE_SHAPE | HT_CHANGE_BASELINE;
    page_class->chooses_cost = true;
    page_class->answer_size = sizeof(HtFlameBoxes);
    page_class->changed = changed;
    page_class->ask = ask;
    page_class->work = ht_flame_boxes_find;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = ht_flame_boxes_clear;
    g_type_ensure(HT_TYPE_FLAME_GRAPH);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/flames.ui");
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, graph);
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, direction);
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, legend);
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, back);
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, matches);
    gtk_widget_class_bind_template_child(widget_class, HtFlamesPage, match_count);
    gtk_widget_class_install_action(widget_class, "flames.step-match", "b", step_match);
    gtk_widget_class_bind_template_callback(widget_class, on_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_back);
    gtk_widget_class_bind_template_callback(widget_class, on_direction);
}

static void ht_flames_page_init(HtFlamesPage *self)
{
    self->path = ht_path_new();
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(show_legend), self, G_CONNECT_SWAPPED);
}
