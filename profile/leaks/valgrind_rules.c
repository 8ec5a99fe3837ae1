#include "profile/leaks/valgrind_rules.h"

#include "profile/leaks/judged.h"
#include "profile/leaks/valgrind_frames.h"

#define ROOT 0
#define WAYPOINT_SPACING 64
#define SCATTER 2654435761u /* 2^32 over the golden ratio */

/* Stands for the lines on the way from the root to it. */
typedef struct {
    uint32_t rules[HT_RULE_FOR_FREES + 1]; /* by kind: the first rule that ends here */
    uint32_t dots;                         /* the node after a "..." that follows, or ROOT */
    bool repeats;                          /* its last line is "...", which takes any frame */
    uint64_t step;                         /* the latest that reached it */
} Node;

typedef struct {
    uint32_t from, line, to;
} Edge;

struct HtValgrindMatcher {
    const HtRecording *recording;
    HtFrameMatcher *frames;
    GArray *nodes;
    GHashTable *edges;
    /* What searches found beyond one stack node in WAYPOINT_SPACING, by their state there. Leaks
     * that share a deep stack then do not each walk it for a "...". */
    GHashTable *waypoints;

    GArray *active, *reached; /* the ids of the nodes that fit before and after a step */
    uint64_t step;
};

/* One way to read a stack: the allocator's frames, innermost first, then the program's. */
typedef struct {
    const char *allocators[2];
    int allocator_count;
    HtCursor cursor;
    HtLeakKind kind;
    bool plain_libc; /* pass over the calls that were inlined in the C library */
    bool as_shown;   /* with the frames of scripts in place of their interpreter's */
} Reading;

/* Under valgrind an allocator may hand on to another, and a rule then shows either or both. */
static const struct {
    const char *called, *inner;
} inner_calls[] = {
    {"realloc", "malloc"},          {"reallocarray", "realloc"},   {"reallocarray", "malloc"},
    {"posix_memalign", "memalign"}, {"aligned_alloc", "memalign"}, {"valloc", "memalign"},
};

static unsigned hash_edge(const void *key)
{
    const Edge *edge = key;
    return edge->from * SCATTER + edge->line;
}

static gboolean same_edge(const void *a, const void *b)
{
    const Edge *left = a, *right = b;
    return left->from == right->from && left->line == right->line;
}

static Node *node_at(const HtValgrindMatcher *matcher, uint32_t id)
{
    return &g_array_index(matcher->nodes, Node, id);
}

static uint32_t add_node(HtValgrindMatcher *matcher, bool repeats)
{
    Node node = {.repeats = repeats};
    for (size_t kind = 0; kind < G_N_ELEMENTS(node.rules); kind++)
        node.rules[kind] = HT_NO_RULE;
    g_array_append_val(matcher->nodes, node);
    return matcher->nodes->len - 1;
}

static uint32_t add_line(HtValgrindMatcher *matcher, uint32_t from, const HtRuleLine *line)
{
    if (line->kind == HT_RULE_LINE_ANY) {
        if (node_at(matcher, from)->repeats)
            return from;
        uint32_t dots = node_at(matcher, from)->dots ?: add_node(matcher, true);
        node_at(matcher, from)->dots = dots;
        return dots;
    }
    Edge edge = {from, ht_frame_matcher_add(matcher->frames, line)};
    const Edge *known = g_hash_table_lookup(matcher->edges, &edge);
    if (known)
        return known->to;
    edge.to = add_node(matcher, false);
    g_hash_table_add(matcher->edges, g_memdup2(&edge, sizeof edge));
    return edge.to;
}

static void add_rule(HtValgrindMatcher *matcher, const HtSuppressionRule *rule, uint32_t index)
{
    uint32_t last = ROOT;
    for (unsigned i = 0; i < rule->lines->len; i++)
        last = add_line(matcher, last, &g_array_index(rule->lines, HtRuleLine, i));
    Node *node = node_at(matcher, last);
    for (size_t kind = 0; kind < G_N_ELEMENTS(node->rules); kind++) {
        /* A block that was not scanned may be of any kind. */
        if (rule->kinds & (kind == HT_LEAK_UNKNOWN ? ~(1u << HT_RULE_FOR_FREES) : 1u << kind))
            node->rules[kind] = MIN(node->rules[kind], index);
    }
}

HtValgrindMatcher *ht_valgrind_matcher_new(const HtRecording *recording, const GPtrArray *rules)
{
    HtValgrindMatcher *matcher = g_new(HtValgrindMatcher, 1);
    *matcher = (HtValgrindMatcher){
        .recording = recording,
        .frames = ht_frame_matcher_new(recording),
        .nodes = g_array_new(false, false, sizeof(Node)),
        .edges = g_hash_table_new_full(hash_edge, same_edge, g_free, NULL),
        .waypoints =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .active = g_array_new(false, false, sizeof(uint32_t)),
        .reached = g_array_new(false, false, sizeof(uint32_t)),
    };
    add_node(matcher, false);
    for (uint32_t i = 0; i < rules->len; i++) {
        if (((const HtSuppressionRule *)rules->pdata[i])->lines)
            add_rule(matcher, rules->pdata[i], i);
    }
    return matcher;
}

void ht_valgrind_matcher_free(HtValgrindMatcher *matcher)
{
    ht_frame_matcher_free(matcher->frames);
    g_array_unref(matcher->nodes);
    g_hash_table_unref(matcher->edges);
    g_hash_table_unref(matcher->waypoints);
    g_array_unref(matcher->active);
    g_array_unref(matcher->reached);
    g_free(matcher);
}

/* A "..." may stand for no frame at all, so the node after it is reached too. */
static void reach(HtValgrindMatcher *matcher, uint32_t id)
{
    do {
        Node *node = node_at(matcher, id);
        if (node->step != matcher->step)
            g_array_append_val(matcher->reached, id);
        node->step = matcher->step;
        id = node->dots;
    } while (id != ROOT);
}

static void follow(HtValgrindMatcher *matcher, uint32_t from, const GArray *lines)
{
    if (node_at(matcher, from)->repeats)
        reach(matcher, from);
    for (unsigned i = 0; i < lines->len; i++) {
        const Edge *edge =
            g_hash_table_lookup(matcher->edges, &(Edge){from, g_array_index(lines, uint32_t, i)});
        if (edge)
            reach(matcher, edge->to);
    }
}

/* Makes the nodes that were reached the active ones. Returns the first rule that ends at one. */
static uint32_t end_step(HtValgrindMatcher *matcher, HtLeakKind kind)
{
    GArray *active = matcher->reached;
    matcher->reached = g_array_set_size(matcher->active, 0);
    matcher->active = active;
    matcher->step++;
    uint32_t first = HT_NO_RULE;
    for (unsigned i = 0; i < active->len; i++)
        first = MIN(first, node_at(matcher, g_array_index(active, uint32_t, i))->rules[kind]);
    return first;
}

static uint32_t read_allocator(HtValgrindMatcher *matcher, const char *allocator, HtLeakKind kind)
{
    for (unsigned i = 0; i < matcher->active->len; i++) {
        uint32_t from = g_array_index(matcher->active, uint32_t, i);
        follow(matcher, from, ht_lines_of_allocator(matcher->frames, allocator, from == ROOT));
    }
    return end_step(matcher, kind);
}

static const char *name_at(const HtRecording *recording, HtCursor cursor)
{
    return recording->functions[recording->frames[cursor.frame].function].name;
}

/* In a stripped program main has no name, and without debug symbols its caller has none. */
static bool is_below_main(const HtRecording *recording, HtCursor cursor, bool after_main)
{
    const char *name = name_at(recording, cursor);
    ht_cursor_step(recording, &cursor);
    return after_main || g_str_equal(name, "_start") || g_str_has_prefix(name, "__libc_start_") ||
           g_str_has_prefix(name_at(recording, cursor), "__libc_start_main");
}

static uint32_t read_frame(HtValgrindMatcher *matcher, const Reading *reading, bool after_main)
{
    const GArray *lines = ht_lines_of_frame(matcher->frames, reading->cursor.frame);
    const GArray *more = ht_lines_below_main(matcher->frames);
    bool below_main = more->len && is_below_main(matcher->recording, reading->cursor, after_main);
    for (unsigned i = 0; i < matcher->active->len; i++) {
        follow(matcher, g_array_index(matcher->active, uint32_t, i), lines);
        if (below_main)
            follow(matcher, g_array_index(matcher->active, uint32_t, i), more);
    }
    return end_step(matcher, reading->kind);
}

bool ht_frame_is_inlined_in_libc(const HtRecording *recording, uint32_t id)
{
    const HtFrame *frame = &recording->frames[id];
    return frame->inlined && ht_module_is_c_library(
                                 &recording->modules[recording->locations[frame->location].module]);
}

/* A part of a search, from a waypoint to the next. */
typedef struct {
    GBytes *state; /* NULL for the first */
    uint32_t first_rule;
} Segment;

static bool is_waypoint(HtCursor cursor)
{
    return cursor.stack * SCATTER <= UINT32_MAX / WAYPOINT_SPACING;
}

/* All that the rest of a search depends on. */
static GBytes *save_state(const HtValgrindMatcher *matcher, const Reading *reading, bool after_main)
{
    const uint32_t place[] = {reading->cursor.stack, reading->cursor.frame, reading->kind,
                              reading->plain_libc,   reading->as_shown,     after_main};
    GByteArray *state =
        g_byte_array_append(g_byte_array_new(), (const uint8_t *)place, sizeof place);
    g_byte_array_append(state, (const uint8_t *)matcher->active->data,
                        matcher->active->len * sizeof(uint32_t));
    return g_byte_array_free_to_bytes(state);
}

static uint32_t read_frames(HtValgrindMatcher *matcher, Reading reading)
{
    const HtRecording *recording = matcher->recording;
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(Segment));
    Segment segment = {NULL, HT_NO_RULE};
    bool after_main = false;
    for (; reading.cursor.frame && matcher->active->len;
         (reading.as_shown ? ht_cursor_step : ht_cursor_step_natively)(recording,
                                                                       &reading.cursor)) {
        if (reading.plain_libc && ht_frame_is_inlined_in_libc(recording, reading.cursor.frame))
            continue;
        if (is_waypoint(reading.cursor)) {
            g_autoptr(GBytes) state = save_state(matcher, &reading, after_main);
            void *known;
            if (g_hash_table_lookup_extended(matcher->waypoints, state, NULL, &known)) {
                segment.first_rule = MIN(segment.first_rule, GPOINTER_TO_UINT(known));
                break;
            }
            g_array_append_val(segments, segment);
            segment = (Segment){g_steal_pointer(&state), HT_NO_RULE};
        }
        uint32_t rule = read_frame(matcher, &reading, after_main);
        segment.first_rule = MIN(segment.first_rule, rule);
        after_main = ht_frame_is_main(recording, reading.cursor.frame);
    }
    g_array_append_val(segments, segment);

    uint32_t first = HT_NO_RULE;
    for (unsigned i = segments->len; i--;) {
        segment = g_array_index(segments, Segment, i);
        first = MIN(first, segment.first_rule);
        if (segment.state)
            g_hash_table_insert(matcher->waypoints, segment.state, GUINT_TO_POINTER(first));
    }
    return first;
}

static uint32_t earlier(uint32_t a, uint32_t b)
{
    return MIN(a, b);
}

/* A rule may come from a machine with or without the C library's debug symbols. It may
 * name an interpreter's frames, as valgrind sees them, or those of its scripts. */
static uint32_t read_stack(HtValgrindMatcher *matcher, Reading reading)
{
    uint32_t first = HT_NO_RULE;
    int ways = matcher->recording->stacks == matcher->recording->whole_stacks ? 2 : 4;
    for (int way = 0; way < ways; way++) {
        reading.plain_libc = way % 2;
        reading.as_shown = way / 2;
        matcher->step++;
        reach(matcher, ROOT);
        end_step(matcher, reading.kind);
        for (int i = 0; i < reading.allocator_count; i++)
            first = earlier(first, read_allocator(matcher, reading.allocators[i], reading.kind));
        first = earlier(first, read_frames(matcher, reading));
    }
    return first;
}

HtCursor ht_valgrind_first_caller(const HtRecording *recording, uint32_t stack)
{
    HtCursor cursor = ht_cursor_at(recording, stack);
    if (ht_stack_location(recording, stack)->allocator)
        return cursor;
    while (cursor.frame && g_str_has_prefix(name_at(recording, cursor), "operator new"))
        ht_cursor_step(recording, &cursor);
    return cursor.frame ? cursor : ht_cursor_at(recording, stack);
}

uint32_t ht_valgrind_matcher_find(HtValgrindMatcher *matcher, uint32_t stack, HtLeakKind kind)
{
    if (!g_hash_table_size(matcher->edges))
        return HT_NO_RULE;
    const HtRecording *recording = matcher->recording;
    const char *allocator = ht_stack_location(recording, stack)->allocator;
    HtCursor caller = ht_valgrind_first_caller(recording, stack);
    uint32_t first = read_stack(matcher, (Reading){{allocator}, 1, caller, kind});
    for (size_t i = 0; allocator && i < G_N_ELEMENTS(inner_calls); i++) {
        if (!g_str_equal(allocator, inner_calls[i].called))
            continue;
        for (int count = 1; count <= 2; count++)
            first = earlier(
                first,
                read_stack(matcher,
                           (Reading){{inner_calls[i].inner, allocator}, count, caller, kind}));
    }
    return first;
}
