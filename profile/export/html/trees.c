/* The call trees of all costs, as JSON for data/page/call_tree.js, which describes it.
 *
 * Each tree is a block of its own, so the browser parses only the one that it shows. */
#include "profile/export/html/page.h"

#include "profile/analysis/names.h"
#include "profile/analysis/tree.h"
#include "profile/base/compare.h"
#include "profile/present/frames.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 400,
    COLOURS = 7, /* in charts.css; all further modules are grey */
};

static const struct {
    const char *name;
    bool bottom_up;
    double finest_share;
    uint32_t most_frames, deepest;
} directions[] = {
    {"down", false, 0.0001, 8000, 500},
    /* Each level of this one takes a pass over the stacks. */
    {"up", true, 0.001, 2000, 64},
};

struct HtHtmlTrees {
    HtTree *trees[HT_COST_COUNT][G_N_ELEMENTS(directions)]; /* NULL for an absent cost */
};

HtHtmlTrees *ht_html_trees_new(const HtHtmlPage *page, GError **error)
{
    HtHtmlTrees *all = g_new0(HtHtmlTrees, 1);
    g_autofree uint32_t *aliases = ht_tree_aliases(page->recording, ht_function_bare_name);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        for (size_t i = 0; page->costs->values[cost] && i < G_N_ELEMENTS(directions); i++) {
            HtTreeOptions options = {directions[i].bottom_up, .hide_wrappers = true,
                                     .aliases = aliases, .min_share = directions[i].finest_share,
                                     .max_depth = directions[i].deepest};
            all->trees[cost][i] =
                ht_tree_new(page->recording, page->costs->values[cost], &options, NULL, error);
            if (!all->trees[cost][i]) {
                ht_html_trees_free(all);
                return NULL;
            }
        }
    }
    return all;
}

void ht_html_trees_free(HtHtmlTrees *all)
{
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        for (size_t i = 0; i < G_N_ELEMENTS(directions); i++)
            g_clear_pointer(&all->trees[cost][i], ht_tree_free);
    }
    g_free(all);
}

/* What the trees share: each text and each function is written once, and known by its number. */
typedef struct {
    const HtRecording *recording;
    GHashTable *text_numbers; /* each plus 1 */
    GString *texts, *functions;
    uint32_t *function_numbers, function_count; /* by function, plus 1 */
    uint32_t modules[COLOURS], module_count;    /* by colour */
    bool has_grey;
} Tables;

static uint32_t number_text(Tables *tables, const char *text)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(tables->text_numbers, text));
    if (number)
        return number - 1;
    number = g_hash_table_size(tables->text_numbers);
    g_hash_table_insert(tables->text_numbers, g_strdup(text), GUINT_TO_POINTER(number + 1));
    g_autofree char *fitted = ht_html_fit(text, NAME_WIDTH);
    g_string_append(tables->texts, number ? "," : "");
    ht_html_append_json(tables->texts, fitted);
    return number;
}

/* From 1, or 0 for grey. The colours go to the modules that are met first. */
static uint32_t colour_of(Tables *tables, uint32_t function)
{
    uint32_t module = tables->recording->functions[function].module;
    if (!module)
        return 0;
    for (uint32_t i = 0; i < tables->module_count; i++) {
        if (tables->modules[i] == module)
            return i + 1;
    }
    if (tables->module_count == COLOURS) {
        tables->has_grey = true;
        return 0;
    }
    tables->modules[tables->module_count] = module;
    return ++tables->module_count;
}

/* A node's `function` stands for all of that name, in any module; its frame has the true one. */
static uint32_t number_function(Tables *tables, const HtTreeNode *node)
{
    const HtRecording *recording = tables->recording;
    uint32_t function =
        node->function && node->frame ? recording->frames[node->frame].function : node->function;
    if (!tables->function_numbers[function]) {
        uint32_t label =
            number_text(tables, function ? ht_function_short_name(recording, function) : "all");
        uint32_t name =
            function ? number_text(tables, ht_function_bare_name(recording, function)) : label;
        g_string_append_printf(tables->functions, "%s%u,%u,%u", tables->function_count ? "," : "",
                               label, name, colour_of(tables, function));
        tables->function_numbers[function] = ++tables->function_count;
    }
    return tables->function_numbers[function] - 1;
}

/* The widest first. A parent comes before its children, so any first few make a tree. */
static int compare_nodes(const void *a, const void *b, void *data)
{
    const HtTreeNode *nodes = data;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    if (nodes[left].value != nodes[right].value)
        return nodes[left].value > nodes[right].value ? -1 : 1;
    return HT_COMPARE(left, right);
}

/* Returns a new array by node. Their functions get their colours here, the widest first. */
static bool *choose_nodes(Tables *tables, const HtTree *tree, uint32_t count)
{
    g_autofree uint32_t *order = g_new(uint32_t, tree->count);
    for (uint32_t id = 0; id < tree->count; id++)
        order[id] = id;
    g_qsort_with_data(order, (int)tree->count, sizeof *order, compare_nodes, tree->nodes);
    bool *kept = g_new0(bool, tree->count);
    for (uint32_t i = 0; i < count; i++) {
        kept[order[i]] = true;
        number_function(tables, &tree->nodes[order[i]]);
    }
    return kept;
}

static void append_node(GString *json, Tables *tables, HtCost cost, const HtTree *tree, uint32_t id)
{
    const HtTreeNode *node = &tree->nodes[id];
    g_autofree char *place =
        id ? ht_frame_place_of_sum(tables->recording, node->frame, node->line_value, node->value)
           : g_strdup("");
    uint32_t figure = number_text(tables, ht_format_cost(cost, node->value).text);
    uint32_t share = number_text(
        tables, ht_format_share((double)node->value, (double)tree->nodes[0].value).text);
    g_string_append_printf(json, "%s%u,%u,%" PRIu64 ",%u,%u,%u", id ? "," : "", node->depth,
                           number_function(tables, node), node->value, figure, share,
                           number_text(tables, place));
}

/* What is left out, in a sentence; or an empty one. */
static char *describe_pruning(HtCost cost, const HtTree *tree, const bool *kept, size_t direction)
{
    uint64_t below = (uint64_t)(directions[direction].finest_share * (double)tree->nodes[0].value);
    bool narrow = false, deep = false;
    for (uint32_t id = 0; id < tree->count; id++) {
        const HtTreeNode *node = &tree->nodes[id];
        bool cut = node->depth == directions[direction].deepest;
        narrow |= !kept[id] || (node->pruned && !cut);
        deep |= kept[id] && node->pruned && cut;
        below = kept[id] ? below : MAX(below, node->value);
    }
    GString *text = g_string_new(NULL);
    if (narrow)
        g_string_printf(text, "Frames of up to %s are left out.", ht_format_cost(cost, below).text);
    if (deep)
        g_string_append_printf(text, "%sStacks are cut after %u frames.", narrow ? " " : "",
                               directions[direction].deepest);
    return g_string_free(text, FALSE);
}

static void add_tree(HtHtmlPage *page, Tables *tables, HtCost cost, size_t direction)
{
    const HtTree *tree = page->trees->trees[cost][direction];
    if (!tree)
        return;
    g_autofree bool *kept = choose_nodes(
        tables, tree, MIN(tree->count, ht_html_limit(page, directions[direction].most_frames)));
    g_autofree char *pruning = describe_pruning(cost, tree, kept, direction);
    ht_html_add(page, "<script type=\"application/json\" id=\"tree-%s-%s\">{\"pruned\":",
                ht_cost_kinds[cost].name, directions[direction].name);
    ht_html_append_json(page->text, pruning);
    ht_html_add(page, ",\"frames\":[");
    uint32_t id = 0;
    do {
        if (kept[id])
            append_node(page->text, tables, cost, tree, id);
    } while ((id = ht_tree_next(tree, id)));
    ht_html_add(page, "]}</script>\n");
}

static void add_legend(HtHtmlPage *page, const Tables *tables)
{
    ht_html_add(page, "<ul class=\"legend modules\" aria-label=\"Modules\">");
    for (uint32_t i = 0; i < tables->module_count; i++)
        ht_html_add(page, "<li class=\"colour-%u\"><span>%s</span>", i + 1,
                    page->recording->modules[tables->modules[i]].name);
    if (tables->has_grey)
        ht_html_add(page, "<li class=\"colour-0\"><span>Other modules</span>");
    ht_html_add(page, "</ul>\n");
}

void ht_html_add_trees(HtHtmlPage *page)
{
    g_autoptr(GHashTable) text_numbers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) texts = g_string_new(NULL), functions = g_string_new(NULL);
    g_autofree uint32_t *function_numbers = g_new0(uint32_t, page->recording->function_count + 1ul);
    Tables tables = {page->recording, text_numbers, texts, functions, function_numbers};
    /* The cost that is shown first has the first choice of colours. */
    for (size_t direction = 0; direction < G_N_ELEMENTS(directions); direction++) {
        for (unsigned i = 0; i < HT_COST_COUNT; i++)
            add_tree(page, &tables, (page->cost + i) % HT_COST_COUNT, direction);
    }
    g_string_append_printf(page->text,
                           "<script type=\"application/json\" id=\"tree-tables\">"
                           "{\"texts\":[%s],\"functions\":[%s]}</script>\n",
                           texts->str, functions->str);
    add_legend(page, &tables);
}
