/* A call graph for Graphviz. As in pprof, a box grows with the function's own cost and reddens with
 * its inclusive one, and a dotted edge passes through functions that were left out. */
#include "profile/export/export.h"

#include "profile/analysis/calls.h"
#include "profile/analysis/names.h"
#include "profile/base/compare.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/export/call_graph.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_NODE_SHARE 0.005
#define LEAST_EDGE_SHARE 0.001

enum {
    MOST_NODES = 80,
    MOST_SITES = MOST_NODES / 3, /* kept for their own cost, before any other */
    MOST_EDGES = 2 * MOST_NODES,
    NAME_WIDTH = 48,
    TOOLTIP_WIDTH = 1000,
    SMALLEST_FONT = 9,
    LARGEST_FONT = 28,
    WIDEST_PEN = 6,
};

typedef struct {
    const HtExport *export;
    double total;
    HtShare nodes[MOST_NODES + 1]; /* by number */
    uint32_t node_count;
    uint32_t *numbers; /* by function; 0 for one that is left out */
} Graph;

/* Writes part of a quoted string. */
static void write_text(FILE *stream, const char *text, size_t width)
{
    g_autofree char *fitted = ht_text_fit(text, width);
    for (const char *next = fitted; *next; next++) {
        if (*next == '"' || *next == '\\')
            fputc('\\', stream);
        fputc(*next, stream);
        if (*next == '&')
            fputs("amp;", stream);
    }
}

static int compare_own_costs(const void *a, const void *b)
{
    const HtShare *left = a, *right = b;
    return HT_COMPARE(right->self, left->self);
}

static void keep_node(Graph *graph, const HtShare *share, uint64_t value)
{
    if (graph->node_count < MOST_NODES && !graph->numbers[share->function] &&
        (double)value >= LEAST_NODE_SHARE * graph->total) {
        graph->numbers[share->function] = ++graph->node_count;
        graph->nodes[graph->node_count] = *share;
    }
}

/* Returns how many functions there were to choose from. */
static unsigned choose_nodes(Graph *graph)
{
    const HtExport *export = graph->export;
    g_autoptr(HtStackCosts) stacks =
        ht_stack_costs_new(export->recording, export->costs->values[export->cost], true);
    g_autoptr(GArray) shares = ht_costs_by_function(stacks);
    g_autoptr(GArray) sites = g_array_copy(shares);
    g_array_sort(sites, compare_own_costs);
    for (unsigned i = 0; i < MIN(sites->len, MOST_SITES); i++)
        keep_node(graph, &g_array_index(sites, HtShare, i), g_array_index(sites, HtShare, i).self);
    for (unsigned i = 0; i < shares->len; i++)
        keep_node(graph, &g_array_index(shares, HtShare, i),
                  g_array_index(shares, HtShare, i).inclusive);
    return shares->len;
}

/* From grey to red, as hue, saturation and value. */
static void write_colour(FILE *stream, const char *key, double share, bool fill)
{
    double heat = sqrt(share);
    fprintf(stream, ", %s=\"%.3f %.3f %.3f\"", key, 0.09 * (1 - heat), heat * (fill ? 0.25 : 0.95),
            fill ? 0.97 : 0.66);
}

static void write_value(const Graph *graph, const char *before, uint64_t value)
{
    fprintf(graph->export->stream, "\\n%s%s (%s)", before,
            ht_format_cost(graph->export->cost, value).text,
            ht_format_share((double)value, graph->total).text);
}

static void write_node(const Graph *graph, uint32_t number, uint64_t largest_own)
{
    const HtRecording *recording = graph->export->recording;
    FILE *stream = graph->export->stream;
    const HtShare *share = &graph->nodes[number];
    fprintf(stream, "  n%" PRIu32 " [label=\"", number);
    write_text(stream, ht_function_short_name(recording, share->function), NAME_WIDTH);
    if (share->self)
        write_value(graph, "", share->self);
    if (share->self != share->inclusive)
        write_value(graph, share->self ? "of " : "0 of ", share->inclusive);
    fputs("\", tooltip=\"", stream);
    write_text(stream, recording->functions[share->function].name, TOOLTIP_WIDTH);
    fprintf(stream, ": own %" PRIu64 ", inclusive %" PRIu64 "\", fontsize=%.0f", share->self,
            share->inclusive,
            SMALLEST_FONT + (LARGEST_FONT - SMALLEST_FONT) *
                                sqrt((double)share->self / (double)MAX(largest_own, 1)));
    write_colour(stream, "color", (double)share->inclusive / graph->total, false);
    write_colour(stream, "fillcolor", (double)share->inclusive / graph->total, true);
    fputs("];\n", stream);
}

static int compare_edges(const void *a, const void *b, void *cost)
{
    uint64_t left = ((const HtEdge *)a)->values[*(HtCost *)cost];
    uint64_t right = ((const HtEdge *)b)->values[*(HtCost *)cost];
    return HT_COMPARE(right, left);
}

static void write_edge(const Graph *graph, const HtEdge *edge)
{
    FILE *stream = graph->export->stream;
    uint64_t value = edge->values[graph->export->cost];
    double share = (double)value / graph->total;
    fprintf(stream, "  n%" PRIu32 " -> n%" PRIu32 " [label=\" %s\", weight=%.0f, penwidth=%.1f",
            edge->caller, edge->callee, ht_format_cost(graph->export->cost, value).text,
            1 + 100 * share, 1 + (WIDEST_PEN - 1) * share);
    write_colour(stream, "color", share, false);
    fputs(edge->direct ? "];\n" : ", style=dotted];\n", stream);
}

/* The heaviest edges, and for each node the heaviest that leads to it. */
static void write_edges(const Graph *graph)
{
    const HtRecording *recording = graph->export->recording;
    HtCost cost = graph->export->cost;
    g_autofree uint32_t *nodes = g_new(uint32_t, recording->frame_count + 1ul);
    for (uint32_t frame = 0; frame <= recording->frame_count; frame++)
        nodes[frame] = graph->numbers[recording->frames[frame].function];
    g_autoptr(GArray) edges =
        ht_graph_edges(recording, graph->export->costs, HT_COST_BIT(cost),
                       &(HtGraphOptions){nodes, graph->node_count, .hide_wrappers = true});
    g_array_sort_with_data(edges, compare_edges, &cost);
    bool reached[MOST_NODES + 1] = {0};
    for (unsigned i = 0, written = 0; i < edges->len; i++) {
        const HtEdge *edge = &g_array_index(edges, HtEdge, i);
        bool heavy =
            written < MOST_EDGES && (double)edge->values[cost] >= LEAST_EDGE_SHARE * graph->total;
        if (!edge->caller || !edge->callee || (!heavy && reached[edge->callee]))
            continue;
        reached[edge->callee] |= edge->caller != edge->callee;
        write_edge(graph, edge);
        written++;
    }
}

static void write_caption(const Graph *graph, unsigned function_count)
{
    FILE *stream = graph->export->stream;
    g_autofree char *command = ht_export_command(graph->export);
    g_autofree char *total = ht_export_total(graph->export);
    g_auto(GStrv) notes = ht_export_notes(graph->export);
    fputs("  graph [fontname=\"sans-serif\", fontsize=16, labelloc=t, labeljust=l, label=\"",
          stream);
    write_text(stream, command, TOOLTIP_WIDTH);
    fprintf(stream, "\\l%s\\l", total);
    for (char **note = notes; *note; note++) {
        write_text(stream, *note, TOOLTIP_WIDTH);
        fputs("\\l", stream);
    }
    fprintf(stream, "%" PRIu32 " of %u functions\\l\\l\"];\n", graph->node_count, function_count);
}

bool ht_export_dot(const HtExport *export, G_GNUC_UNUSED GError **error)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, export->recording->function_count + 1ul);
    Graph graph = {export, (double)export->costs->totals[export->cost], .numbers = numbers};
    unsigned function_count = choose_nodes(&graph);
    fputs("digraph heap {\n", export->stream);
    write_caption(&graph, function_count);
    fputs("  node [shape=box, style=filled, fontname=\"sans-serif\"];\n"
          "  edge [fontname=\"sans-serif\", fontsize=10];\n",
          export->stream);
    for (uint32_t number = 1; number <= graph.node_count; number++)
        write_node(&graph, number, graph.nodes[1].self);
    write_edges(&graph);
    fputs("}\n", export->stream);
    return true;
}
