#include "recorder/heap/forks.h"

#include "preload/wire/records.h"
#include "profile/base/assert.h"
#include "recorder/heap/private.h"

enum {
    RETIRED_BEFORE_SIFTING = 4096
};

#define UNDER_WAY UINT64_MAX

struct HtFork {
    HtHeap *parent;
    GList link;
    uint64_t serial;
    uint64_t limit; /* the child has no block from this number on; or UNDER_WAY */
    unsigned flags;
    HtKnownMemory known;
};

typedef struct {
    uint64_t address, size, number;
    uint64_t fork_count; /* when it was freed */
} Retired;

static void clear_known(HtKnownMemory *known)
{
    g_clear_pointer(&known->own, g_array_unref);
    g_clear_pointer(&known->allocators, g_array_unref);
    g_clear_pointer(&known->root_regions, g_array_unref);
    g_clear_pointer(&known->modules, g_array_unref);
    g_clear_pointer(&known->freed, g_array_unref);
}

void ht_forks_init(HtHeap *heap, HtFork *parent_fork)
{
    if (parent_fork) {
        heap->known = parent_fork->known;
        parent_fork->known = (HtKnownMemory){0};
    } else {
        heap->known = (HtKnownMemory){ht_ranges_new(), ht_ranges_new(), ht_ranges_new(),
                                      ht_ranges_new(), ht_ranges_new()};
    }
    heap->parent_fork = parent_fork;
    heap->disowned = g_hash_table_new(NULL, NULL);
    heap->empty_arrays = g_hash_table_new(NULL, NULL);
    heap->possible = g_hash_table_new(NULL, NULL);
    heap->retired = g_array_new(false, false, sizeof(Retired));
}

void ht_forks_clear(HtHeap *heap)
{
    ht_assert(heap->forks.length == 0); /* each holds a reference */
    clear_known(&heap->known);
    g_clear_pointer(&heap->parent_fork, ht_fork_free);
    g_hash_table_unref(heap->disowned);
    g_hash_table_unref(heap->empty_arrays);
    g_hash_table_unref(heap->possible);
    g_array_unref(heap->retired);
}

bool ht_heap_has_inherited(const HtHeap *heap)
{
    return heap->parent_fork;
}

size_t ht_heap_count_ancestors_blocks(const HtHeap *heap)
{
    size_t count = 0;
    for (const HtFork *fork = heap->parent_fork; fork; fork = fork->parent->parent_fork)
        count += ht_live_table_count(fork->parent->blocks) + fork->parent->retired->len;
    return count;
}

bool ht_heap_has_children(const HtHeap *heap)
{
    return heap->forks.length;
}

bool ht_heap_lacks_threads(const HtHeap *heap)
{
    const HtFork *fork = heap->parent_fork;
    while (fork && fork->flags & HT_FORK_ALONE)
        fork = fork->parent->parent_fork;
    return fork;
}

void ht_heap_begin_exit(HtHeap *heap)
{
    heap->is_exiting = true;
}

void ht_heap_end(HtHeap *heap)
{
    heap->has_ended = true;
}

bool ht_heap_parent_is_exiting(const HtHeap *heap)
{
    const HtFork *fork = heap->parent_fork;
    while (fork && fork->parent->has_ended)
        fork = fork->parent->parent_fork;
    return fork && (fork->flags & HT_FORK_PARENT_EXITS || fork->parent->is_exiting);
}

HtFork *ht_heap_begin_fork(HtHeap *heap, unsigned flags)
{
    HtFork *fork = g_new0(HtFork, 1);
    fork->parent = g_rc_box_acquire(heap);
    fork->link.data = fork;
    fork->serial = ++heap->fork_count;
    fork->limit = heap->shared_below = UNDER_WAY;
    heap->forks_under_way++;
    fork->flags = flags;
    fork->known = (HtKnownMemory){g_array_copy(heap->known.own),
                                  g_array_copy(heap->known.allocators),
                                  g_array_copy(heap->known.root_regions),
                                  g_array_copy(heap->known.modules),
                                  g_array_copy(heap->known.freed),
                                  heap->known.has_blocks_in_roots,
                                  heap->known.excuses};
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
    ht_assert(heap->forks_under_way > 0);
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
    clear_known(&fork->known);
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

void ht_forks_retire(HtHeap *heap, uint64_t address, const HtBlock *block)
{
    Retired retired = {address, block->size, block->number, heap->fork_count};
    g_array_append_val(heap->retired, retired);
    if (heap->retired->len > 2 * heap->retired_after_sifting + RETIRED_BEFORE_SIFTING)
        sift_retired(heap);
}

void ht_forks_disown(HtHeap *heap, uint64_t address)
{
    if (heap->parent_fork)
        g_hash_table_insert(heap->disowned, GSIZE_TO_POINTER(address),
                            GSIZE_TO_POINTER(heap->fork_count + 1));
}

bool ht_forks_find_inherited(const HtHeap *heap, uint64_t address, HtBlock *block)
{
    for (const HtFork *fork = heap->parent_fork; fork; fork = fork->parent->parent_fork) {
        if (ht_live_table_find(fork->parent->blocks, address, block))
            return fork->limit != UNDER_WAY && block->number < fork->limit;
    }
    return false;
}

void ht_heap_leave_to_children(HtHeap *heap)
{
    heap->left_to_children = true;
}

/* The blocks of another thread would seem lost, as the child does not have that thread. */
static bool hands_over(const HtFork *fork)
{
    return fork && fork->flags & HT_FORK_ALONE && fork->parent->left_to_children;
}

bool ht_heap_can_take_over(const HtHeap *heap, bool skips_handlers)
{
    return hands_over(heap->parent_fork) &&
           (!skips_handlers || heap->parent_fork->flags & HT_FORK_PARENT_EXITS);
}

/* Makes it a block that only counts as a root. */
static bool withhold_own(HtHeap *heap, uint64_t address)
{
    HtBlock block;
    if (!ht_live_table_find(heap->blocks, address, &block))
        return false;
    ht_live_table_remove(heap->blocks, address, &block);
    block.origin = HT_PAUSED_ORIGIN;
    return ht_live_table_insert(heap->blocks, address, &block);
}

void ht_heap_withhold(HtHeap *heap, uint64_t address)
{
    if (!withhold_own(heap, address) &&
        !g_hash_table_contains(heap->disowned, GSIZE_TO_POINTER(address)))
        ht_forks_disown(heap, address);
}

void ht_heap_note_possible(HtHeap *heap, uint64_t address)
{
    g_hash_table_add(heap->possible, GSIZE_TO_POINTER(address));
}

void ht_heap_note_empty_array(HtHeap *heap, uint64_t address)
{
    g_hash_table_add(heap->empty_arrays, GSIZE_TO_POINTER(address));
}

bool ht_heap_claim_inherited(HtHeap *heap, uint64_t address, uint32_t origin, bool is_lost)
{
    for (const HtFork *fork = heap->parent_fork; hands_over(fork);
         fork = fork->parent->parent_fork) {
        HtHeap *owner = fork->parent;
        HtBlock block;
        if (ht_live_table_find(owner->blocks, address, &block) && block.origin == origin)
            return is_lost ? withhold_own(owner, address)
                           : g_hash_table_add(owner->possible, GSIZE_TO_POINTER(address));
    }
    return false;
}

typedef struct {
    const HtHeap *child;
    const HtFork *fork; /* of the ancestor whose blocks are being listed */
    GArray *ranges;
    GArray *taken_over; /* NULL if these blocks are not */
} Listing;

typedef enum {
    KEPT,
    FREED_ELSEWHERE, /* by an ancestor, after the fork that leads to the child */
    GONE,            /* freed by the child, or by an ancestor before that fork */
} Fate;

static Fate fate_of(const Listing *listing, uint64_t address)
{
    Fate fate = KEPT;
    uint64_t serial = UINT64_MAX;
    for (const HtHeap *heap = listing->child; heap != listing->fork->parent;
         serial = heap->parent_fork->serial, heap = heap->parent_fork->parent) {
        uint64_t freed_at =
            GPOINTER_TO_SIZE(g_hash_table_lookup(heap->disowned, GSIZE_TO_POINTER(address)));
        if (freed_at && freed_at <= serial)
            return GONE;
        fate = freed_at ? FREED_ELSEWHERE : fate;
    }
    return fate;
}

static void list_block(uint64_t address, const HtBlock *block, void *data)
{
    const Listing *listing = data;
    Fate fate = block->number < listing->fork->limit ? fate_of(listing, address) : GONE;
    if (fate == GONE)
        return;
    uint64_t used_size = ht_heap_used_size(listing->fork->parent, block->size);
    if (listing->taken_over && fate == KEPT && block->origin != HT_PAUSED_ORIGIN) {
        bool is_array =
            g_hash_table_contains(listing->fork->parent->empty_arrays, GSIZE_TO_POINTER(address));
        HtInheritedBlock inherited = {address, *block, used_size, is_array};
        g_array_append_val(listing->taken_over, inherited);
    } else {
        ht_ranges_append(listing->ranges, address, address + used_size);
    }
}

void ht_heap_list_inherited(const HtHeap *heap, GArray *ranges, GArray *taken_over)
{
    for (const HtFork *fork = heap->parent_fork; fork; fork = fork->parent->parent_fork) {
        taken_over = hands_over(fork) ? taken_over : NULL;
        Listing listing = {heap, fork, ranges, taken_over};
        ht_live_table_visit(fork->parent->blocks, list_block, &listing);
        listing.taken_over = NULL;
        const GArray *all_retired = fork->parent->retired;
        for (size_t i = 0; i < all_retired->len; i++) {
            const Retired *retired = &g_array_index(all_retired, Retired, i);
            if (retired->fork_count >= fork->serial)
                list_block(retired->address, &(HtBlock){retired->number, retired->size}, &listing);
        }
    }
}
