#include "recorder/heap/mapped.h"

#include "profile/base/compare.h"

typedef struct {
    uint64_t start, end;
    uint32_t origin;
} Piece;

struct HtMapped {
    const HtHeapSink *sink;
    GTree *pieces; /* by their ends */
};

static int compare_ends(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Piece *left = a, *right = b;
    return HT_COMPARE(left->end, right->end);
}

HtMapped *ht_mapped_new(const HtHeapSink *sink)
{
    HtMapped *mapped = g_new(HtMapped, 1);
    *mapped = (HtMapped){sink, g_tree_new_full(compare_ends, NULL, g_free, NULL)};
    return mapped;
}

void ht_mapped_free(HtMapped *mapped)
{
    g_tree_unref(mapped->pieces);
    g_free(mapped);
}

static void insert(HtMapped *mapped, Piece piece)
{
    if (piece.start < piece.end)
        g_tree_insert(mapped->pieces, g_memdup2(&piece, sizeof piece), NULL);
}

void ht_mapped_add(HtMapped *mapped, uint64_t start, uint64_t end, uint32_t origin)
{
    insert(mapped, (Piece){start, end, origin});
    mapped->sink->add_mapping(mapped->sink->data, origin, (int64_t)(end - start));
}

bool ht_mapped_remove(HtMapped *mapped, uint64_t start, uint64_t end)
{
    bool touched = false;
    for (GTreeNode *node;
         start < end && (node = g_tree_upper_bound(mapped->pieces, &(Piece){.end = start}));) {
        Piece piece = *(Piece *)g_tree_node_key(node);
        if (piece.start >= end)
            break;
        g_tree_remove(mapped->pieces, &piece);
        insert(mapped, (Piece){piece.start, start, piece.origin});
        insert(mapped, (Piece){end, piece.end, piece.origin});
        mapped->sink->add_mapping(mapped->sink->data, piece.origin,
                                  -(int64_t)(MIN(piece.end, end) - MAX(piece.start, start)));
        touched = true;
    }
    return touched;
}
