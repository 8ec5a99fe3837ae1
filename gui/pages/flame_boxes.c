#include "gui/pages/flame_boxes.h"

#include "profile/analysis/names.h"
#include "profile/base/compare.h"
#include "profile/base/text.h"
#include "profile/base/units.h"

uint32_t ht_flame_boxes_function(const HtFlameBoxes *answer, uint32_t box)
{
    const GArray *path = answer->request.path;
    return box > path->len ? answer->compared.tree->nodes[answer->nodes[box]].function
           : box           ? g_array_index(path, uint32_t, box - 1)
                           : 0;
}

/* Breadth first, which puts the boxes in the order that the graph wants. */
static void lay_out(HtFlameBoxes *answer)
{
    const HtTree *tree = answer->compared.tree;
    uint32_t root = answer->request.path->len, count = root + 1;
    HtFlameBox *boxes = answer->boxes = g_new0(HtFlameBox, root + 2ul * tree->count);
    uint32_t *nodes = answer->nodes = g_new0(uint32_t, root + 2ul * tree->count);
    for (uint32_t box = 0; box <= root; box++)
        boxes[box] = (HtFlameBox){0, 1, box, .state = box < root ? HT_FLAME_OUTER : HT_FLAME_PLAIN};
    for (uint32_t box = root; box < count; box++) {
        const HtTreeNode *node = &tree->nodes[nodes[box]];
        double start = boxes[box].start;
        if (boxes[box].state == HT_FLAME_NARROW)
            continue;
        for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
             child++) {
            double width = (double)tree->nodes[child].value / tree->nodes[0].value;
            nodes[count] = child;
            boxes[count++] = (HtFlameBox){start, width, boxes[box].row + 1};
            start += width;
        }
        /* Without this box, the caller would seem to allocate by itself. */
        double rest = node->pruned ? (double)node->pruned / tree->nodes[0].value : 0;
        if (rest >= HT_NARROWEST_BOX) {
            nodes[count] = nodes[box];
            boxes[count++] =
                (HtFlameBox){start, rest, boxes[box].row + 1, "Many narrow calls", HT_FLAME_NARROW};
        }
    }
    answer->box_count = count;
}

static int compare_widths(const void *a, const void *b, void *data)
{
    const HtFlameBox *boxes = data;
    float left = boxes[*(const uint32_t *)a].width, right = boxes[*(const uint32_t *)b].width;
    return HT_COMPARE(right, left);
}

static void name_and_colour(HtFlameBoxes *answer)
{
    const HtView *view = answer->base.view;
    const char *search = view->chosen.selection.search;
    g_autofree bool *matches = search ? ht_search_functions(view->recording, search) : NULL;
    g_autofree uint32_t *frames = g_new0(uint32_t, answer->box_count);
    for (uint32_t index = 0; index < answer->box_count; index++) {
        HtFlameBox *box = &answer->boxes[index];
        if (box->state == HT_FLAME_NARROW)
            continue;
        uint32_t function = ht_flame_boxes_function(answer, index);
        box->function = function;
        box->name = function ? ht_function_short_name(view->recording, function) : "All";
        if (function && box->state != HT_FLAME_OUTER)
            box->frame = frames[index] = answer->compared.tree->nodes[answer->nodes[index]].frame;
        if (matches && matches[function])
            g_array_append_val(answer->matches, index);
        if (matches && (matches[function] || box->state != HT_FLAME_OUTER))
            box->state = matches[function] ? HT_FLAME_MATCH : HT_FLAME_NO_MATCH;
        if (!answer->compared.before || index < answer->request.path->len)
            continue;
        double now = answer->compared.tree->nodes[answer->nodes[index]].value;
        double before = answer->compared.before[answer->nodes[index]];
        box->change = (now - before) / MAX(MAX(now, before), 1);
    }
    g_array_sort_with_data(answer->matches, compare_widths, answer->boxes);
    ht_flame_colours_choose(&answer->colours, view->recording, answer->boxes, frames,
                            answer->box_count);
}

bool ht_flame_boxes_find(void *data, GCancellable *cancellable, GError **error)
{
    HtFlameBoxes *answer = data;
    const HtView *view = answer->base.view;
    if (!ht_view_make_tree(view, &view->unsearched, &answer->request, &answer->compared,
                           cancellable, error))
        return false;
    lay_out(answer);
    name_and_colour(answer);
    if (!view->chosen.selection.search)
        return true;
    HtCost cost = view->chosen.cost;
    const uint64_t *values = ht_results_costs(view->unsearched.own, cost)->values[cost];
    g_autofree bool *origins = ht_select_origins(view->recording, &view->chosen.selection);
    for (uint32_t origin = 1; origin <= view->recording->origin_count; origin++)
        answer->matched += origins[origin] ? values[origin] : 0;
    return true;
}

char *ht_flame_boxes_describe(void *data, uint32_t box)
{
    const HtFlameBoxes *answer = data;
    const HtView *view = answer->base.view;
    HtCost cost = view->chosen.cost;
    uint32_t function = ht_flame_boxes_function(answer, box), index = answer->nodes[box];
    g_autofree char *name =
        ht_text_fit(function ? view->recording->functions[function].name : "All", 300);
    if (box < answer->request.path->len)
        return g_strconcat(name, "\nClick to zoom out to here", NULL);
    const HtTreeNode *node = &answer->compared.tree->nodes[index];
    bool narrow = answer->boxes[box].state == HT_FLAME_NARROW;
    uint64_t value = narrow ? node->pruned : node->value;
    g_autofree char *figure = ht_label_figure(view, cost, value);
    GString *text = g_string_new(name);
    if (narrow) {
        g_string_prepend(text, "Calls that are too narrow to draw, under ");
    } else if (function) {
        g_autofree char *place = ht_label_node_place(view->recording, node);
        g_string_append_printf(text, "\n%s%s", place,
                               view->recording->frames[node->frame].inlined ? ", inlined" : "");
    }
    uint64_t total = ht_results_costs(view->unsearched.own, cost)->totals[cost];
    g_string_append_printf(text, "\n%s (%s)", figure, ht_format_share(value, total).text);
    if (answer->compared.before && !narrow) {
        uint64_t before = answer->compared.before[index];
        g_string_append_printf(
            text, "\nBefore: %s (change %s)", ht_format_cost(cost, before).text,
            ht_format_change((int64_t)(node->value - before), ht_cost_kinds[cost].unit).text);
    }
    return g_string_free(text, false);
}

void ht_flame_boxes_clear(void *data)
{
    HtFlameBoxes *answer = data;
    g_array_unref(answer->request.path);
    ht_compared_tree_clear(&answer->compared);
    g_array_unref(answer->matches);
    g_free(answer->boxes);
    g_free(answer->nodes);
}
