/* Callgrind's format, for KCachegrind and callgrind_annotate.
 *
 * Both take a function's inclusive cost to be the sum of the calls into it. So that this is exact,
 * every stack begins with a call from one root, and calls that recur are left out. */
#include "profile/export/export.h"

#include "profile/base/keys.h"
#include "profile/base/text.h"
#include "profile/export/call_graph.h"
#include "profile/present/source_places.h"

#include <inttypes.h>

#define ROOT_NAME "[all stacks]"
#define UNKNOWN "???"

/* Modules, files and functions are each spelt out once, and then go by a number. */
typedef struct {
    const HtExport *export;
    HtCost costs[HT_COST_COUNT];
    size_t cost_count;
    bool *modules, *files, *functions; /* by id or node: whether it has been spelt out */
} Writer;

static void write_name(const Writer *writer, const char *key, bool *spelt, uint32_t id,
                       const char *name)
{
    FILE *stream = writer->export->stream;
    fprintf(stream, "%s=(%" PRIu64 ")", key, id + UINT64_C(1));
    if (!spelt[id]) {
        g_autofree char *printable = ht_text_printable(name ?: "");
        fprintf(stream, " %s", *g_strchug(printable) ? printable : UNKNOWN);
        spelt[id] = true;
    }
    fputc('\n', stream);
}

/* Node 0 is the root. */
static void write_function(const Writer *writer, uint32_t node, bool called)
{
    const HtRecording *recording = writer->export->recording;
    const HtFrame *frame = &recording->frames[node];
    const HtFunction *function = &recording->functions[frame->function];
    write_name(writer, called ? "cob" : "ob", writer->modules, function->module,
               recording->modules[function->module].path);
    write_name(writer, called ? "cfi" : "fl", writer->files, frame->file,
               ht_source_portable_path(recording->files[frame->file]));
    write_name(writer, called ? "cfn" : "fn", writer->functions, node,
               node ? function->name : ROOT_NAME);
}

static void write_values(const Writer *writer, const uint64_t *values)
{
    for (size_t i = 0; i < writer->cost_count; i++)
        fprintf(writer->export->stream, " %" PRIu64, values[writer->costs[i]]);
    fputc('\n', writer->export->stream);
}

static void write_event_name(FILE *stream, HtCost cost)
{
    bool starts_word = true;
    for (const char *next = ht_cost_kinds[cost].name; *next; next++) {
        if (*next != '-')
            fputc(starts_word ? g_ascii_toupper(*next) : *next, stream);
        starts_word = *next == '-';
    }
}

static void write_header(const Writer *writer)
{
    const HtExport *export = writer->export;
    FILE *stream = export->stream;
    g_autofree char *command = ht_export_command(export);
    fprintf(stream,
            "# callgrind format\nversion: 1\ncreator: heaptrack-c " HT_VERSION "\ncmd: %s\n",
            command);
    g_auto(GStrv) notes = ht_export_notes(export);
    for (char **note = notes; *note; note++)
        fprintf(stream, "desc: Note: %s\n", *note);
    fputs("positions: line\n", stream);
    for (size_t i = 0; i < writer->cost_count; i++) {
        const HtCostKind *kind = &ht_cost_kinds[writer->costs[i]];
        fputs("event: ", stream);
        write_event_name(stream, writer->costs[i]);
        if (kind->unit == HT_UNIT_COUNT)
            fprintf(stream, " : %s\n", kind->title);
        else
            fprintf(stream, " : %s (%s)\n", kind->title, ht_unit_name(kind->unit));
    }
    fputs("events:", stream);
    for (size_t i = 0; i < writer->cost_count; i++) {
        fputc(' ', stream);
        write_event_name(stream, writer->costs[i]);
    }
    fputs("\nsummary:", stream);
    write_values(writer, export->costs->totals);
}

/* The tools tell functions apart by name and file. A node is the first frame with both. */
static uint32_t *find_nodes(const HtRecording *recording)
{
    uint32_t *nodes = g_new0(uint32_t, recording->frame_count + 1ul);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    for (uint32_t id = 1; id <= recording->frame_count; id++) {
        void *key = ht_pair_key(recording->frames[id].file, recording->frames[id].function);
        nodes[id] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key)) ?: id;
        if (nodes[id] == id)
            g_hash_table_insert(firsts, key, GUINT_TO_POINTER(id));
    }
    return nodes;
}

static void write_edges(const Writer *writer, const GArray *edges, const uint32_t *nodes)
{
    const HtFrame *frames = writer->export->recording->frames;
    FILE *stream = writer->export->stream;
    for (unsigned i = 0; i < edges->len; i++) {
        const HtEdge *edge = &g_array_index(edges, HtEdge, i);
        if (i == 0 || nodes[edge->caller] != nodes[edge[-1].caller]) {
            fputc('\n', stream);
            write_function(writer, nodes[edge->caller], false);
        }
        if (edge->callee) {
            write_function(writer, edge->callee, true);
            fprintf(stream, "calls=%" PRIu64 " %" PRIu32 "\n",
                    MAX(edge->values[HT_COST_ALLOCATIONS], 1), frames[edge->callee].line);
        }
        fprintf(stream, "%" PRIu32, frames[edge->caller].line);
        write_values(writer, edge->values);
    }
}

bool ht_export_callgrind(const HtExport *export, G_GNUC_UNUSED GError **error)
{
    const HtRecording *recording = export->recording;
    g_autofree bool *modules = g_new0(bool, recording->module_count + 1ul);
    g_autofree bool *files = g_new0(bool, recording->file_count + 1ul);
    g_autofree bool *functions = g_new0(bool, recording->frame_count + 1ul);
    /* The tools open on the first event. */
    Writer writer = {export, {export->cost}, 1, modules, files, functions};
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (cost != export->cost && export->costs->values[cost])
            writer.costs[writer.cost_count++] = cost;
    }
    g_autofree uint32_t *nodes = find_nodes(recording);
    HtGraphOptions options = {nodes, recording->frame_count, .by_frame = true,
                              .first_entries = true};
    g_autoptr(GArray) edges = ht_graph_edges(recording, export->costs, HT_COSTS_ALL, &options);
    write_header(&writer);
    write_edges(&writer, edges, nodes);
    fputs("\ntotals:", export->stream);
    write_values(&writer, export->costs->totals);
    return true;
}
