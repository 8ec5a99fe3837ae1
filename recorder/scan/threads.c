#include "recorder/scan/threads.h"

#include "recorder/scan/frames.h"
#include "recorder/system/mappings.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_DESCRIPTOR = 1 << 14,
    LIST_HEAD_SIZE = 2 * WORD,
    MAX_LISTED = 1 << 22,
    MAX_TLS_MODULES = 1 << 16,
    IS_EXITING = 0x10,                /* of a descriptor's cancellation state */
    RESULT_BEFORE_ROUTINE = 2 * WORD, /* in a descriptor */
    /* How far from the stack pointer and from its hook a realloc keeps the new block's address. */
    MOVE_REACH = 4096,
    CHUNK_HEADER = 16,
};

typedef struct {
    const HtProcessView *view;
    const GArray *dead_tls;
    HtMarkerInput *input;
    GArray *dead;
    GHashTable *met; /* the descriptors that have been dealt with */
} Search;

static uint64_t read_word(const HtProcessView *view, uint64_t address)
{
    uint64_t word;
    return view->memory->read(view->memory, address, &word, sizeof word) ? word : 0;
}

/* With its TLS and descriptor; empty if there is none. */
static HtRange stack_of(const HtProcessView *view, uint64_t descriptor)
{
    uint64_t words[LARGEST_DESCRIPTOR / WORD];
    HtThreadStack stack;
    if (view->layout->descriptor_size > sizeof words ||
        !view->memory->read(view->memory, descriptor, words, view->layout->descriptor_size) ||
        !ht_find_thread_stack(view->layout, descriptor, words, &stack))
        return (HtRange){0};
    return (HtRange){stack.start + stack.guard_size, stack.start + stack.size};
}

/* Without the arguments and the environment above it. */
static HtRange first_stack(const HtProcessView *view)
{
    const HtMapping *mapping = ht_mapping_at(view->mappings, view->layout->initial_stack);
    return mapping ? (HtRange){mapping->start, view->layout->initial_stack} : (HtRange){0};
}

static void add_tls(const Search *search, uint64_t thread_pointer)
{
    const HtLayout *layout = search->view->layout;
    uint64_t start = thread_pointer - layout->tls_below;
    ht_ranges_append(search->input->roots, start, thread_pointer + layout->tls_above);
    for (size_t i = 0; i < search->dead_tls->len; i++) {
        const HtRange *part = &g_array_index(search->dead_tls, HtRange, i);
        ht_ranges_append(search->dead, start + part->start, start + part->end);
    }
}

/* A stack may have been allocated. */
static void keep_block_at(const Search *search, uint64_t address)
{
    const HtRange *block = ht_ranges_find(search->input->blocks, address);
    if (block)
        g_array_append_val(search->input->values, block->start);
}

static bool is_exiting(const HtProcessView *view, uint64_t descriptor)
{
    uint32_t state = 0;
    view->memory->read(view->memory, descriptor + view->layout->fields.cancel_state, &state,
                       sizeof state);
    return state & IS_EXITING;
}

/* A descriptor that glibc uses again still has the last thread's result. */
static void drop_old_result(const Search *search, const HtStoppedThread *thread, HtRange own)
{
    const HtProcessView *view = search->view;
    uint64_t descriptor = thread->thread_pointer + view->layout->descriptor;
    uint64_t result = descriptor + view->layout->fields.start_routine - RESULT_BEFORE_ROUTINE;
    if (read_word(view, result) && !is_exiting(view, descriptor) &&
        ht_frames_in_start_routine(view, thread, own))
        ht_ranges_append(search->dead, result, result + WORD);
}

static void add_live(const Search *search, const HtStoppedThread *thread)
{
    const HtProcessView *view = search->view;
    uint64_t pointer = thread->thread_pointer, descriptor = pointer + view->layout->descriptor;
    bool is_first = pointer == view->layout->first_thread_pointer;
    HtRange own = is_first ? first_stack(view) : stack_of(view, descriptor);
    ht_ranges_append(search->input->roots, own.start, own.end);
    add_tls(search, pointer);
    keep_block_at(search, descriptor);
    keep_block_at(search, thread->registers.values[HT_REGISTER_SP]);
    if (!is_first && own.end) {
        own.end = pointer - view->layout->tls_below;
        /* Where TLS lies above the descriptor, as on arm64, glibc leaves room for another below. */
        if (view->layout->descriptor)
            own.end -= view->layout->descriptor_size;
        drop_old_result(search, thread, own);
    }
    ht_frames_sort_out(view, thread, own, search->dead, search->input->values);
    g_hash_table_add(search->met, GSIZE_TO_POINTER(descriptor));
}

/* The TLS of plugins is in blocks of the loader's, which it keeps until the stack is used again. */
static void drop_dynamic_tls(const Search *search, uint64_t descriptor)
{
    enum {
        ENTRY_SIZE = 2 * WORD /* the TLS, and the block that holds it */
    };
    const HtProcessView *view = search->view;
    uint64_t table = read_word(view, descriptor + view->layout->fields.dtv);
    uint64_t length = read_word(view, table - ENTRY_SIZE);
    for (uint64_t i = 1; i <= MIN(length, MAX_TLS_MODULES); i++) {
        uint64_t start = read_word(view, table + i * ENTRY_SIZE + WORD);
        const HtRange *block = ht_ranges_find(search->input->blocks, start);
        if (block && block->start == start)
            ht_ranges_append(search->dead, block->start, block->end);
    }
}

/* It has not begun, or it has ended and can still be joined. Its descriptor holds its argument or
 * its result. */
static void add_unjoined(const Search *search, uint64_t descriptor, HtRange stack)
{
    const HtLayout *layout = search->view->layout;
    ht_ranges_append(search->input->regions, descriptor, descriptor + layout->descriptor_size);
    keep_block_at(search, descriptor);
    ht_ranges_append(search->dead, stack.start, descriptor);
    ht_ranges_append(search->dead, descriptor + layout->descriptor_size, stack.end);
    if (is_exiting(search->view, descriptor)) {
        uint64_t argument = descriptor + layout->fields.start_routine + WORD;
        ht_ranges_append(search->dead, argument, argument + WORD);
        drop_dynamic_tls(search, descriptor);
    }
}

static void add_cached(const Search *search, uint64_t descriptor, HtRange stack)
{
    ht_ranges_append(search->dead, stack.start, stack.end);
    drop_dynamic_tls(search, descriptor);
}

typedef void ThreadVisitor(const Search *search, uint64_t descriptor, HtRange stack);

/* A list that was being changed may lack a stack, which then stays a root. */
static void visit_list(const Search *search, uint64_t head, ThreadVisitor *visit)
{
    const HtProcessView *view = search->view;
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    for (uint64_t link = read_word(view, head);
         link && link != head && g_hash_table_size(links) < MAX_LISTED &&
         g_hash_table_add(links, GSIZE_TO_POINTER(link));
         link = read_word(view, link)) {
        uint64_t descriptor = link - view->layout->fields.list;
        if (!g_hash_table_add(search->met, GSIZE_TO_POINTER(descriptor)))
            continue;
        HtRange stack = stack_of(view, descriptor);
        if (stack.end)
            visit(search, descriptor, stack);
    }
}

/* Whether the memory has gone back to the allocator, which has made other blocks of it. */
static bool is_divided(const GArray *blocks, HtRange stack)
{
    size_t first = ht_ranges_seek(blocks, stack.start);
    if (first == blocks->len)
        return false;
    const HtRange *block = &g_array_index(blocks, HtRange, first);
    return block->start < stack.end && (block->start > stack.start || block->end < stack.end);
}

static void add_given_stacks(const Search *search)
{
    const HtProcessView *view = search->view;
    g_autoptr(GArray) descriptors = ht_given_stacks_list(view->given_stacks);
    for (size_t i = 0; i < descriptors->len; i++) {
        uint64_t descriptor = g_array_index(descriptors, uint64_t, i);
        HtRange stack = stack_of(view, descriptor); /* empty once the memory has another use */
        if (stack.end && is_exiting(view, descriptor) &&
            !is_divided(search->input->blocks, stack) &&
            !g_hash_table_contains(search->met, GSIZE_TO_POINTER(descriptor)))
            ht_given_stacks_find_dead(view->given_stacks, descriptor, stack, view->memory,
                                      search->dead);
    }
}

static void add_first(const Search *search)
{
    const HtProcessView *view = search->view;
    uint64_t pointer = view->layout->first_thread_pointer;
    HtRange stack = first_stack(view);
    if (!g_hash_table_contains(search->met, GSIZE_TO_POINTER(pointer + view->layout->descriptor)) &&
        !view->lacks_threads)
        ht_ranges_append(search->dead, stack.start, stack.end);
    /* libc never frees what it keeps in this thread's TLS. */
    add_tls(search, pointer);
}

typedef struct {
    const Search *search;
    uint64_t size;
} Move;

static void add_possible_copies(G_GNUC_UNUSED uint64_t address, const uint64_t *words, size_t count,
                                void *data)
{
    const Move *move = data;
    const Search *search = move->search;
    for (size_t i = 0; i < count; i++) {
        const HtMapping *mapping = ht_mapping_at(search->view->mappings, words[i]);
        if (mapping && mapping->writable && !mapping->inode &&
            !ht_ranges_find(search->input->blocks, words[i]))
            ht_ranges_append(search->input->roots, words[i],
                             MIN(words[i] + CHUNK_HEADER + move->size, mapping->end));
    }
}

/* A block that is being reallocated is in no table, and its pointers may already be in the new one
 * alone. Where that is, only the thread knows, so all that it may mean is a root. */
static void add_moves(const Search *search, const HtStoppedThread *thread)
{
    const HtProcessView *view = search->view;
    uint64_t hook = view->moving->len ? ht_frames_find_hook(view, thread) : 0;
    if (!hook)
        return;
    Move move = {search};
    for (size_t i = 0; i < view->moving->len; i++) {
        const HtRange *old = &g_array_index(view->moving, HtRange, i);
        move.size = MAX(move.size, old->end - old->start);
    }
    uint64_t bottom = (thread->registers.values[HT_REGISTER_SP] - HT_RED_ZONE) & -WORD;
    add_possible_copies(0, thread->registers.values, HT_REGISTER_COUNT, &move);
    view->memory->visit(view->memory,
                        hook - bottom < MOVE_REACH ? bottom : (hook - MOVE_REACH) & -WORD,
                        hook & -WORD, add_possible_copies, &move);
}

void ht_find_thread_roots(const HtProcessView *view, const GArray *dead_tls, HtMarkerInput *input,
                          GArray *dead)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    Search search = {view, dead_tls, input, dead, met};
    for (size_t i = 0; i < view->threads->len; i++) {
        add_live(&search, &g_array_index(view->threads, HtStoppedThread, i));
        add_moves(&search, &g_array_index(view->threads, HtStoppedThread, i));
    }
    g_array_append_vals(input->regions, view->moving->data, view->moving->len);
    add_first(&search);
    visit_list(&search, view->layout->used_stacks, add_unjoined);
    visit_list(&search, view->layout->user_stacks, add_unjoined);
    if (!view->lacks_threads)
        visit_list(&search, view->layout->user_stacks + LIST_HEAD_SIZE, add_cached);
    add_given_stacks(&search);
}

static void add_stack(const Search *search, G_GNUC_UNUSED uint64_t descriptor, HtRange stack)
{
    ht_ranges_append(search->dead, stack.start, stack.end);
}

void ht_add_thread_stacks(const HtProcessView *view, GArray *stacks)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    Search search = {.view = view, .dead = stacks, .met = met};
    visit_list(&search, view->layout->used_stacks, add_stack);
    visit_list(&search, view->layout->user_stacks, add_stack);
    visit_list(&search, view->layout->user_stacks + LIST_HEAD_SIZE, add_stack);
}
