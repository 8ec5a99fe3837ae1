#include "recorder/scan/marker.h"

#include "profile/base/assert.h"
#include "profile/base/bisect.h"
#include "profile/base/pages.h"

enum {
    WORD = sizeof(uint64_t),
    READ_GAP = 4096,      /* ranges that lie closer than this are read in one go */
    REGION_GAP = 1 << 24, /* blocks that lie further apart than this are indexed apart */
    BATCH = 64,
};

#define NOT_FOUND UINT32_MAX

/* Neighbouring blocks, with the first block that reaches into each of its equal parts. */
typedef struct {
    uint32_t *firsts;
    unsigned shift;
} Region;

/* A word of a block that may be a pointer. */
typedef struct {
    uint64_t value;
    size_t source;
    const uint32_t *firsts;
} Candidate;

typedef struct {
    const HtRange *blocks;
    size_t count;
    GArray *region_ranges, *regions;
    HtGraph *graph;
    GArray *root_pointers;
    uint64_t edge_count;
    /* What is being read. */
    const HtRange *ranges;
    size_t next_range, range_count;
    bool in_libc;
    size_t next_source; /* the first block that has no `first_edge` yet */
    Candidate candidates[BATCH];
    size_t candidate_count;
} Marker;

static void add_region(Marker *marker, size_t first, size_t after)
{
    HtRange range = {marker->blocks[first].start, marker->blocks[after - 1].end};
    Region region = {.shift = g_bit_storage((range.end - range.start) / (after - first))};
    size_t parts = ((range.end - range.start) >> region.shift) + 2;
    region.firsts = ht_new_by_id(uint32_t, parts);
    for (size_t part = 0, block = first; part < parts; part++) {
        while (block + 1 < after &&
               marker->blocks[block].end <= range.start + (part << region.shift))
            block++;
        region.firsts[part] = (uint32_t)block;
    }
    g_array_append_val(marker->region_ranges, range);
    g_array_append_val(marker->regions, region);
}

static void clear_region(void *region)
{
    g_free(((Region *)region)->firsts);
}

static void index_blocks(Marker *marker)
{
    for (size_t first = 0, after = 1; first < marker->count; after++) {
        ht_assert(after == marker->count ||
                  marker->blocks[after - 1].end <= marker->blocks[after].start);
        if (after == marker->count ||
            marker->blocks[after].start - marker->blocks[after - 1].end > REGION_GAP) {
            add_region(marker, first, after);
            first = after;
        }
    }
}

/* Where in the index a value falls, or NULL if no block is near. */
static inline const uint32_t *find_part(const Marker *marker, uint64_t value)
{
    if (value < marker->blocks[0].start || value >= marker->blocks[marker->count - 1].end)
        return NULL;
    const HtRange *range = ht_ranges_find(marker->region_ranges, value);
    if (!range)
        return NULL;
    const Region *region =
        &g_array_index(marker->regions, Region, range - (HtRange *)marker->region_ranges->data);
    return &region->firsts[(value - range->start) >> region->shift];
}

/* Returns the edge that a value stands for, or NOT_FOUND. */
static inline uint32_t find_target(const Marker *marker, const uint32_t *firsts, uint64_t value)
{
    uint32_t block = HT_BISECT(i, firsts[0], firsts[1], marker->blocks[i].end <= value);
    if (value < marker->blocks[block].start)
        return NOT_FOUND;
    return 2 * block + (value != marker->blocks[block].start);
}

static inline void note_offset(const Marker *marker, uint32_t edge, uint64_t value)
{
    if (!(edge & HT_EDGE_IS_INTERIOR))
        return;
    uint64_t offset = value - marker->blocks[edge / 2].start;
    uint16_t *lowest = &marker->graph->offsets[edge / 2];
    if (offset <= UINT16_MAX && (!*lowest || offset < *lowest))
        *lowest = (uint16_t)offset;
}

static void add_root(Marker *marker, uint64_t place, uint64_t value)
{
    const uint32_t *firsts = find_part(marker, value);
    uint32_t edge = firsts ? find_target(marker, firsts, value) : NOT_FOUND;
    if (edge == NOT_FOUND ||
        (marker->in_libc && ht_is_next_chunk(&marker->blocks[edge / 2], value)))
        return;
    note_offset(marker, edge, value);
    if (marker->root_pointers)
        g_array_append_vals(marker->root_pointers, &(HtRootPointer){place, edge}, 1);
    marker->graph->flags[edge / 2] |=
        edge & HT_EDGE_IS_INTERIOR ? HT_ROOTED_INSIDE : HT_ROOTED_AT_START;
}

static inline void add_edge(Marker *marker, const Candidate *candidate)
{
    size_t source = candidate->source;
    uint32_t edge = find_target(marker, candidate->firsts, candidate->value);
    /* A pointer to its own start is a cycle; one into itself is mostly to an inline buffer. */
    if (edge == NOT_FOUND || edge == 2 * source + HT_EDGE_IS_INTERIOR)
        return;
    note_offset(marker, edge, candidate->value);
    HtGraph *graph = marker->graph;
    while (marker->next_source <= source)
        graph->first_edge[marker->next_source++] = marker->edge_count;
    if (marker->edge_count > graph->first_edge[source] &&
        graph->edges[marker->edge_count - 1] == edge)
        return;
    HT_PAGES_RESERVE(graph->edges, graph->edge_capacity, marker->edge_count);
    graph->edges[marker->edge_count++] = edge;
}

static void resolve_candidates(Marker *marker)
{
    const Candidate *candidates = marker->candidates;
    for (size_t i = 0; i < marker->candidate_count; i++)
        __builtin_prefetch(&marker->blocks[candidates[i].firsts[0]]);
    for (size_t i = 0; i < marker->candidate_count; i++)
        add_edge(marker, &candidates[i]);
    marker->candidate_count = 0;
}

/* A look-up is two cache misses. They are made in batches, so that they overlap. */
static inline void add_candidate(Marker *marker, size_t source, uint64_t value)
{
    const uint32_t *firsts = find_part(marker, value);
    if (!firsts)
        return;
    __builtin_prefetch(firsts);
    marker->candidates[marker->candidate_count++] = (Candidate){value, source, firsts};
    if (marker->candidate_count == BATCH)
        resolve_candidates(marker);
}

static uint64_t round_up(uint64_t address)
{
    return (address + WORD - 1) & -(uint64_t)WORD;
}

static void visit_words(uint64_t address, const uint64_t *words, size_t count, void *data)
{
    Marker *marker = data;
    uint64_t end = address + count * WORD;
    HtRange hull = {marker->blocks[0].start, marker->blocks[marker->count - 1].end};
    for (; marker->next_range < marker->range_count; marker->next_range++) {
        const HtRange *range = &marker->ranges[marker->next_range];
        uint64_t stop = MIN(range->end, end);
        uint64_t start = round_up(MAX(range->start, address));
        for (size_t i = (start - address) / WORD,
                    after = stop > address ? (stop - address) / WORD : 0;
             i < after; i++) {
            if (G_LIKELY(words[i] - hull.start >= hull.end - hull.start))
                continue;
            if (marker->ranges == marker->blocks)
                add_candidate(marker, marker->next_range, words[i]);
            else
                add_root(marker, address + i * WORD, words[i]);
        }
        if (range->end > end)
            return;
    }
}

static void read_ranges(Marker *marker, const GArray *array, HtMemory *memory)
{
    const HtRange *ranges = marker->ranges = (const HtRange *)array->data;
    for (size_t first = 0, after = 1; first < array->len; after++) {
        if (after < array->len && ranges[after].start - ranges[after - 1].end < READ_GAP)
            continue;
        marker->next_range = first;
        marker->range_count = after;
        memory->visit(memory, ranges[first].start & -(uint64_t)WORD,
                      round_up(ranges[after - 1].end), visit_words, marker);
        first = after;
    }
}

static void read_roots(Marker *marker, const GArray *roots, const GArray *blocks, HtMemory *memory)
{
    g_autoptr(GArray) outside = ht_ranges_new();
    size_t next = 0;
    for (size_t i = 0; i < roots->len; i++) {
        HtRange root = g_array_index(roots, HtRange, i);
        if (next < marker->count && marker->blocks[next].end <= root.start)
            next = ht_ranges_seek(blocks, root.start);
        for (size_t block = next; block < marker->count && marker->blocks[block].start < root.end;
             block++) {
            ht_ranges_append(outside, root.start, marker->blocks[block].start);
            root.start =
                MAX(marker->blocks[block].end & -(uint64_t)WORD, marker->blocks[block].start + 1);
        }
        ht_ranges_append(outside, root.start, root.end);
    }
    read_ranges(marker, outside, memory);
}

void ht_graph_read(HtGraph *graph, const HtMarkerInput *input, HtMemory *memory)
{
    size_t count = input->blocks->len;
    *graph =
        (HtGraph){count, ht_new_by_id(uint8_t, count), ht_new_by_id(uint64_t, count),
                  .offsets = ht_new_by_id(uint16_t, count), .flags = ht_new_by_id(uint8_t, count)};
    if (count == 0)
        return;
    g_autoptr(GArray) region_ranges = ht_ranges_new();
    g_autoptr(GArray) regions = g_array_new(false, false, sizeof(Region));
    g_array_set_clear_func(regions, clear_region);
    Marker marker = {
        .blocks = (const HtRange *)input->blocks->data,
        .count = count,
        .region_ranges = region_ranges,
        .regions = regions,
        .graph = graph,
        .root_pointers = input->found,
    };
    index_blocks(&marker);

    read_ranges(&marker, input->blocks, memory);
    resolve_candidates(&marker);
    while (marker.next_source <= count)
        graph->first_edge[marker.next_source++] = marker.edge_count;
    for (size_t i = 0; i < input->values->len; i++)
        add_root(&marker, 0, g_array_index(input->values, uint64_t, i));
    read_roots(&marker, input->roots, input->blocks, memory);
    read_ranges(&marker, input->regions, memory);
    marker.in_libc = true;
    read_roots(&marker, input->libc_roots, input->blocks, memory);
}

void ht_graph_clear(HtGraph *graph)
{
    g_free(graph->kinds);
    g_free(graph->first_edge);
    g_free(graph->offsets);
    g_free(graph->flags);
    ht_pages_free(graph->edges, graph->edge_capacity * sizeof *graph->edges);
    *graph = (HtGraph){0};
}
