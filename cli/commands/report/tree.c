/* The top-down and bottom-up trees. */
#include "cli/commands/report/report.h"

#include "profile/analysis/names.h"
#include "profile/analysis/tree.h"
#include "profile/base/units.h"
#include "profile/present/frames.h"

enum {
    LEAST_NAME_WIDTH = 30,
    SHARE_WIDTH = 5
};

typedef struct {
    const HtReport *report;
    const HtTree *tree;
    int value_width;
    GString *guides; /* the lines that lead down to later siblings */
} Printer;

static void print_row(const Printer *printer, uint64_t value, uint64_t self, const char *branch,
                      const char *name, const char *place)
{
    const HtReport *report = printer->report;
    const HtColours *colours = report->colours;
    size_t used = 2 * (size_t)printer->value_width + SHARE_WIDTH + 7 +
                  ht_text_width(printer->guides->str) + 2;
    g_autofree char *safe_place = ht_text_fit(place, report->width / 3);
    used += ht_text_width(safe_place) + 2;
    g_autofree char *safe_name =
        ht_text_fit(name, MAX(report->width - MIN(report->width, used), LEAST_NAME_WIDTH));
    printf("  %s%*s%s %s%*s%s  %*s  %s%s%s%s%s%s%s%s%s\n", colours->bold, printer->value_width,
           ht_format_cost(report->cost, value).text, colours->reset, colours->dim, SHARE_WIDTH,
           ht_format_share((double)value, (double)printer->tree->nodes[0].value).text,
           colours->reset, printer->value_width,
           self ? ht_format_cost(report->cost, self).text : "", colours->dim, printer->guides->str,
           branch, colours->reset, safe_name, *place ? "  " : "", colours->dim, safe_place,
           colours->reset);
}

static void print_node(const Printer *printer, const HtTreeNode *node, const char *branch)
{
    const HtRecording *recording = printer->report->recording;
    g_autofree char *place =
        ht_frame_place_of_sum(recording, node->frame, node->line_value, node->value);
    print_row(printer, node->value, printer->report->bottom_up ? 0 : node->self, branch,
              ht_function_short_name(recording, node->function), place);
}

static bool ends_branch(const HtReport *report, const HtTreeNode *node)
{
    return report->bottom_up && ht_frame_is_main(report->recording, node->frame);
}

/* An only child stays in its parent's column, or deep stacks would run off the screen. */
static void print_below(const Printer *printer, const HtTreeNode *node)
{
    const HtTreeNode *nodes = printer->tree->nodes;
    uint64_t least = (uint64_t)((double)nodes[0].value * printer->report->threshold);
    for (; node->child_count == 1 && node->pruned <= least && !ends_branch(printer->report, node);
         node = &nodes[node->first_child])
        print_node(printer, &nodes[node->first_child], "");
    if (ends_branch(printer->report, node))
        return;
    bool rest = node->pruned > least && node->child_count;
    size_t length = printer->guides->len;
    for (uint32_t i = 0; i < node->child_count; i++) {
        bool last = i + 1 == node->child_count && !rest;
        print_node(printer, &nodes[node->first_child + i], last ? "└ " : "├ ");
        g_string_append(printer->guides, last ? "  " : "│ ");
        print_below(printer, &nodes[node->first_child + i]);
        g_string_truncate(printer->guides, length);
    }
    if (rest)
        print_row(printer, node->pruned, 0, "└ ", "…", "smaller ones");
}

static void add_nodes(const HtReport *report, const HtTree *tree)
{
    JsonBuilder *json = report->json;
    g_autofree uint32_t *indexes = g_new0(uint32_t, tree->count);
    ht_json_begin_array(report->json, "tree");
    for (uint32_t id = 0, index = 0; (id = ht_tree_next(tree, id)); indexes[id] = index++) {
        const HtTreeNode *node = &tree->nodes[id];
        const HtFrame *frame = &report->recording->frames[node->frame];
        json_builder_begin_object(json);
        ht_json_set_function(json, report->recording, node->function);
        ht_json_set_place(json, report->recording, frame->file, frame->line);
        ht_json_set_number_if(json, "parent", node->parent, indexes[node->parent]);
        ht_json_set_number(json, "value", (int64_t)node->value);
        ht_json_set_number(json, "line_value", (int64_t)node->line_value);
        ht_json_set_number(json, "self", (int64_t)node->self);
        json_builder_end_object(json);
    }
    json_builder_end_array(report->json);
}

bool ht_report_tree(const HtReport *report, GError **error)
{
    const HtRecording *recording = report->recording;
    g_autofree bool *roots =
        report->callers ? ht_match_functions(recording, report->callers) : NULL;
    HtTreeOptions options = {.bottom_up = report->bottom_up,
                             .hide_wrappers = !roots,
                             .collapse_recursion = true,
                             .roots = roots,
                             .min_share = report->threshold,
                             .max_depth = report->depth};
    g_autoptr(HtTree) tree =
        ht_tree_new(recording, ht_report_values(report, report->cost), &options, NULL, error);
    if (!tree)
        return false;
    if (report->json) {
        add_nodes(report, tree);
        return true;
    }
    g_autofree char *title = ht_report_cost_title(report, report->cost);
    g_autofree char *limit =
        g_strdup_printf("; down to %s", ht_format_share(report->threshold, 1).text);
    ht_print_heading(title, "%s%s",
                     report->bottom_up
                         ? "bottom-up: each line is called by those under it"
                         : "top-down: inclusive, then self; each line calls those under it",
                     report->threshold > 0 ? limit : "");
    g_autoptr(GString) guides = g_string_new(NULL);
    size_t width = strlen(ht_format_cost(report->cost, tree->nodes[0].value).text);
    print_below(&(Printer){report, tree, (int)MAX(width, strlen("1.00 kB")), guides},
                &tree->nodes[0]);
    return true;
}
