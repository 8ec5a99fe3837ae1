#include "recorder/heap/heap.h"

enum {
    RETIRED_BEFORE_SIFTING = 4096
};

#define UNDER_WAY UINT64_MAX

struct HtFork {
    HtHeap *parent;
    GList link;
    uint64_t serial;
    uint64_t limit; /* the child has no block from this number on; or UNDER_WAY */
    GArray *mappings;
};

typedef struct {
    uint64_t address, size, number;
    uint64_t fork_count; /* when it was freed */
} Retired;

HtHeap *ht_heap_new(HtFork *birth)
{
    HtHeap *heap = g_rc_box_new0(HtHeap);
    heap->blocks = ht_live_table_new();
    heap->mappings = birth ? g_steal_pointer(&birth->mappings) : ht_ranges_new();
    heap->birth = birth;
    heap->ignored = g_hash_table_new(NULL, NULL);
    heap->disowned = g_hash_table_new(NULL, NULL);
    heap->slack = g_hash_table_new(NULL, NULL);
    heap->retired = g_array_new(false, false, sizeof(Retired));
    return heap;
}

static void clear_heap(void *data)
{
    HtHeap *heap = data;
    ht_live_table_free(heap->blocks);
    g_array_unref(heap->mappings);
    g_clear_pointer(&heap->birth, ht_fork_free);
    g_hash_table_unref(heap->ignored);
    g_hash_table_unref(heap->disowned);
    g_hash_table_unref(heap->slack);
    g_array_unref(heap->retired);
}

void ht_heap_unref(HtHeap *heap)
{
    g_rc_box_release_full(heap, clear_heap);
}

HtFork *ht_heap_begin_fork(HtHeap *heap)
{
    HtFork *fork = g_new0(HtFork, 1);
    fork->parent = g_rc_box_acquire(heap);
    fork->link.data = fork;
    fork->serial = ++heap->fork_count;
    fork->limit = heap->shared_below = UNDER_WAY;
    heap->forks_under_way++;
    fork->mappings = g_array_copy(heap->mappings);
    g_queue_push_tail_link(&heap->forks, &fork->link);
    return fork;
}

/* `shared_below` does not fall when a child ends, which would take a walk over all the others.
 * What is then retired for nobody goes at the next sifting. */
static void end_fork(HtFork *fork)
{
    HtHeap *heap = fork->parent;
    if (fork->limit != UNDER_WAY)
        return;
    fork->limit = MAX(heap->next_number, 1);
    if (--heap->forks_under_way == 0)
        heap->shared_below = fork->limit;
}

void ht_heap_end_fork(HtHeap *heap, uint64_t serial)
{
    for (const GList *link = heap->forks.tail; link; link = link->prev) {
        if (ht_fork_serial(link->data) == serial) {
            end_fork(link->data);
            return;
        }
    }
}

uint64_t ht_fork_serial(const HtFork *fork)
{
    return fork->serial;
}

void ht_fork_free(HtFork *fork)
{
    HtHeap *parent = fork->parent;
    end_fork(fork);
    g_queue_unlink(&parent->forks, &fork->link);
    if (!parent->forks.length) {
        parent->shared_below = parent->retired_after_sifting = 0;
        g_array_set_size(parent->retired, 0);
    }
    g_clear_pointer(&fork->mappings, g_array_unref);
    g_free(fork);
    ht_heap_unref(parent);
}

/* Drops the retired blocks that only children who have ended had. Both lists are in time order. */
static void sift_retired(HtHeap *heap)
{
    Retired *retired = (Retired *)heap->retired->data;
    const GList *next_fork = heap->forks.head;
    uint64_t limit = 0;
    unsigned count = 0;
    for (size_t i = 0; i < heap->retired->len; i++) {
        for (; next_fork && ((HtFork *)next_fork->data)->serial <= retired[i].fork_count;
             next_fork = next_fork->next)
            limit = MAX(limit, ((HtFork *)next_fork->data)->limit);
        if (retired[i].number < limit)
            retired[count++] = retired[i];
    }
    g_array_set_size(heap->retired, count);
    heap->retired_after_sifting = count;
}

void ht_heap_retire(HtHeap *heap, uint64_t address, const HtBlock *block)
{
    Retired retired = {address, block->size, block->number, heap->fork_count};
    g_array_append_val(heap->retired, retired);
    if (heap->retired->len > 2 * heap->retired_after_sifting + RETIRED_BEFORE_SIFTING)
        sift_retired(heap);
}

void ht_heap_disown(HtHeap *heap, uint64_t address)
{
    if (heap->birth)
        g_hash_table_insert(heap->disowned, GSIZE_TO_POINTER(address),
                            GSIZE_TO_POINTER(heap->fork_count + 1));
}

uint64_t ht_heap_used_size(const HtHeap *heap, uint64_t size)
{
    if (g_hash_table_size(heap->slack) == 0)
        return size;
    return size + GPOINTER_TO_SIZE(g_hash_table_lookup(heap->slack, GSIZE_TO_POINTER(size)));
}

void ht_heap_note_usable(HtHeap *heap, uint64_t address, uint64_t usable)
{
    HtBlock block;
    if (ht_live_table_find(heap->blocks, address, &block) &&
        usable > ht_heap_used_size(heap, block.size))
        g_hash_table_insert(heap->slack, GSIZE_TO_POINTER(block.size),
                            GSIZE_TO_POINTER(usable - block.size));
}

typedef struct {
    const HtHeap *heir;
    const HtFork *fork; /* of the ancestor whose blocks are being listed */
    GArray *ranges;
} Listing;

/* Whether the heir has freed it, or a forebear did so before the fork that leads to the heir. */
static bool was_disowned(const Listing *listing, uint64_t address)
{
    uint64_t serial = UINT64_MAX;
    for (const HtHeap *heap = listing->heir; heap != listing->fork->parent;
         serial = heap->birth->serial, heap = heap->birth->parent) {
        uint64_t mark =
            GPOINTER_TO_SIZE(g_hash_table_lookup(heap->disowned, GSIZE_TO_POINTER(address)));
        if (mark && mark <= serial)
            return true;
    }
    return false;
}

static void list_block(uint64_t address, const HtBlock *block, void *data)
{
    const Listing *listing = data;
    if (block->number < listing->fork->limit && !was_disowned(listing, address))
        ht_ranges_append(listing->ranges, address,
                         address + ht_heap_used_size(listing->fork->parent, block->size));
}

void ht_heap_list_inherited(const HtHeap *heap, GArray *ranges)
{
    for (const HtFork *fork = heap->birth; fork; fork = fork->parent->birth) {
        Listing listing = {heap, fork, ranges};
        ht_live_table_visit(fork->parent->blocks, list_block, &listing);
        const GArray *all_retired = fork->parent->retired;
        for (size_t i = 0; i < all_retired->len; i++) {
            const Retired *retired = &g_array_index(all_retired, Retired, i);
            if (retired->fork_count >= fork->serial)
                list_block(retired->address, &(HtBlock){retired->number, retired->size}, &listing);
        }
    }
}
