/* Decides which blocks are reachable. Memory is read once, in address order, to find the pointers
 * between blocks; all else is a walk of that graph. Does no I/O of its own. */
#pragma once

#include "profile/format/format.h"
#include "recorder/heap/ranges.h"
#include "recorder/system/memory.h"

/* A pointer from outside the blocks. */
typedef struct {
    uint64_t place; /* its own address; 0 for one of the `values` */
    uint32_t edge;  /* as in the graph */
    uint32_t name;  /* the caller's to fill in */
} HtRootPointer;

typedef struct {
    GArray *blocks;     /* HtRange, ascending; an empty block has one byte */
    GArray *roots;      /* tidy ranges. Where they cover blocks, those are not roots. */
    GArray *libc_roots; /* likewise, but they hold the pointers of glibc's allocator */
    GArray *values;     /* uint64_t: pointers from outside memory, such as registers */
    GArray *regions;    /* tidy ranges that are roots even inside blocks */
    GArray *found;      /* gets the HtRootPointers, unless it is NULL */
} HtMarkerInput;

typedef struct {
    size_t count;
    uint8_t *kinds;       /* HtLeakKind, by block */
    uint64_t *first_edge; /* by block, and one more */
    uint32_t *edges;      /* the target's index, times 2; plus 1 if it points into the interior */
    size_t edge_capacity;
    uint16_t *offsets; /* by block: the lowest at which a pointer leads into its interior, or 0 */
    uint8_t *flags;    /* by block */
} HtGraph;

enum {
    HT_ROOTED_INSIDE = 1 << 0,
    HT_ROOTED_AT_START = 1 << 1,
    /* The caller may set one of these before it has the graph classified. */
    HT_INTERIOR_HOLDS = 1 << 2, /* as a pointer to the start would */
    HT_INTERIOR_MEANS_NOTHING = 1 << 3,
};

enum {
    HT_EDGE_IS_INTERIOR = 1
};

/* The most blocks that can be marked. */
#define HT_MARKER_MAX_BLOCKS (UINT32_MAX / 2)

/* The first finds the pointers, and the second the kinds. */
void ht_graph_read(HtGraph *graph, const HtMarkerInput *input, HtMemory *memory);
void ht_graph_classify(HtGraph *graph);

/* For when lost blocks have been taken for reachable: what only they held becomes direct. */
void ht_graph_reclassify_lost(HtGraph *graph);
void ht_graph_clear(HtGraph *graph);

static inline bool ht_graph_is_lost(const HtGraph *graph, size_t block)
{
    return graph->kinds[block] == HT_LEAK_DIRECT || graph->kinds[block] == HT_LEAK_INDIRECT;
}

/* glibc points at a free chunk's header, 16 bytes before its memory. The first half of that header
 * is the last word of the block in front, if that block's size reaches into it. */
static inline bool ht_is_next_chunk(const HtRange *block, uint64_t value)
{
    return value != block->start && (value - block->start) % 16 == 0 &&
           block->end - value <= sizeof value;
}
