#include "recorder/scan/root_names.h"

#include "preload/wire/records.h"
#include "profile/base/bisect.h"
#include "profile/base/compare.h"
#include "profile/base/text.h"
#include "recorder/scan/frames.h"
#include "recorder/stacks/code_map.h"
#include "recorder/system/mappings.h"
#include "recorder/system/procfs.h"

enum {
    WORD = sizeof(uint64_t),
    RANKED_FRAMES = 32,
    READ_GAP = 4096, /* blocks that begin closer than this are read in one go */
};

/* A thread mostly works on what a global holds, a function on what its callers do, other threads on
 * what the main one does, and libc mostly borrows what the program does. */
typedef enum {
    RANK_GLOBAL,
    RANK_MAPPING,
    RANK_TLS,
    RANK_MAIN_FRAMES, /* these two from the outermost frame on */
    RANK_OTHER_FRAMES = RANK_MAIN_FRAMES + RANKED_FRAMES,
    RANK_REST_OF_STACK = RANK_OTHER_FRAMES + RANKED_FRAMES,
    RANK_LIBC,
    RANK_LAST,
} Rank;

/* A part of a thread: a frame, a register, its TLS, or the rest of its stack. */
typedef struct {
    HtRange range;
    const char *thread;
    Rank rank;
    uint64_t return_address; /* or 0 */
    uint32_t name;           /* 0 until needed */
} Place;

struct HtRootNames {
    const GArray *mappings, *modules, *blocks;
    HtSymbolWorker *symbols;
    GArray *frames, *areas; /* Places, by address; an area is a thread's TLS, or its whole stack */
    GHashTable *registers;  /* Places, by the index of the block that they point to */
    GStringChunk *texts;
    GArray *list;
    GByteArray *ranks;
    GHashTable *ids; /* by all that a name says */
    uint32_t fallback;
};

static uint32_t intern(HtRootNames *names, HtHolderName name, Rank rank)
{
    g_autofree char *key = ht_holder_name_key(&name);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(names->ids, key));
    if (id) {
        names->ranks->data[id] = MIN(names->ranks->data[id], rank);
        return id;
    }
    name.name = g_string_chunk_insert(names->texts, name.name);
    name.file = name.file ? g_string_chunk_insert_const(names->texts, name.file) : NULL;
    id = g_array_append_val(names->list, name)->len - 1;
    g_byte_array_append(names->ranks, &(uint8_t){rank}, 1);
    g_hash_table_insert(names->ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    return id;
}

/* Threads that have not named themselves bear the program's name. */
static const char *name_thread(HtRootNames *names, int pid, const HtProcessView *view,
                               const HtStoppedThread *thread)
{
    if (thread->thread_pointer == view->layout->first_thread_pointer)
        return "main thread";
    g_autofree char *path = g_strdup_printf("task/%d/comm", thread->tid);
    g_autoptr(GString) own = ht_proc_read(pid, path), program = ht_proc_read(pid, "comm");
    if (!own->len || g_string_equal(own, program))
        return "thread";
    g_autofree char *text = g_strconcat("thread ", g_strchomp(own->str), NULL);
    return g_string_chunk_insert_const(names->texts, text);
}

static void add_register(HtRootNames *names, uint64_t value, const Place *place)
{
    const HtRange *block = ht_ranges_find(names->blocks, value);
    if (!block)
        return;
    void *key = GSIZE_TO_POINTER(block - (const HtRange *)names->blocks->data);
    const Place *known = g_hash_table_lookup(names->registers, key);
    if (!known || place->rank <= known->rank)
        g_hash_table_insert(names->registers, key, g_memdup2(place, sizeof *place));
}

static void add_thread(HtRootNames *names, const HtProcessView *view, const HtStoppedThread *thread,
                       const char *name)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(HtFramePart));
    ht_frames_list_parts(view, thread, parts);
    Rank first = thread->thread_pointer == view->layout->first_thread_pointer ? RANK_MAIN_FRAMES
                                                                              : RANK_OTHER_FRAMES;
    for (size_t i = 0; i < parts->len; i++) {
        const HtFramePart *part = &g_array_index(parts, HtFramePart, i);
        Place place = {part->range, name, first + MIN(part->callers, RANKED_FRAMES - 1),
                       part->return_address};
        if (place.range.start < place.range.end)
            g_array_append_val(names->frames, place);
        else
            add_register(names, part->value, &place);
    }
    HtRange tls = {thread->thread_pointer - view->layout->tls_below,
                   thread->thread_pointer + view->layout->tls_above};
    g_array_append_vals(names->areas, &(Place){tls, name, RANK_TLS}, 1);
    uint64_t pointer = thread->registers.values[HT_REGISTER_SP];
    const HtMapping *stack = ht_mapping_at(view->mappings, pointer);
    if (stack && (g_str_equal(stack->path, "[stack]") ||
                  stack == ht_mapping_at(view->mappings, tls.start))) {
        HtRange range = {pointer - HT_RED_ZONE, stack->start < tls.start && tls.start < stack->end
                                                    ? tls.start
                                                    : stack->end};
        g_array_append_vals(names->areas, &(Place){range, name, RANK_REST_OF_STACK}, 1);
    }
}

static int compare_places(const void *a, const void *b)
{
    const Place *left = a, *right = b;
    return HT_COMPARE(left->range.start, right->range.start);
}

HtRootNames *ht_root_names_new(const HtProcessView *view, int pid, const GArray *blocks,
                               HtSymbolWorker *symbols)
{
    HtRootNames *names = g_new(HtRootNames, 1);
    *names = (HtRootNames){
        view->mappings,
        view->modules,
        blocks,
        symbols,
        .frames = g_array_new(false, false, sizeof(Place)),
        .areas = g_array_new(false, false, sizeof(Place)),
        .registers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .texts = g_string_chunk_new(1 << 12),
        .list = g_array_new(false, true, sizeof(HtHolderName)),
        .ranks = g_byte_array_append(g_byte_array_new(), &(uint8_t){0}, 1),
        .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_array_set_size(names->list, 1);
    names->fallback = intern(
        names, (HtHolderName){HT_HOLDER_MAPPING, "[the loader, or no named root]"}, RANK_LAST);
    for (size_t i = 0; i < view->threads->len; i++) {
        const HtStoppedThread *thread = &g_array_index(view->threads, HtStoppedThread, i);
        add_thread(names, view, thread, name_thread(names, pid, view, thread));
    }
    g_array_sort(names->frames, compare_places);
    g_array_sort(names->areas, compare_places);
    return names;
}

void ht_root_names_free(HtRootNames *names)
{
    g_array_unref(names->frames);
    g_array_unref(names->areas);
    g_hash_table_unref(names->registers);
    g_string_chunk_free(names->texts);
    g_array_unref(names->list);
    g_byte_array_unref(names->ranks);
    g_hash_table_unref(names->ids);
    g_free(names);
}

static HtSymbols *symbols_of(const HtRootNames *names, const HtLoadedModule *loaded)
{
    return ht_symbol_worker_symbols(names->symbols, ht_module_file(loaded->module));
}

static Place *find_place(const GArray *places, uint64_t address)
{
    Place *all = (Place *)places->data;
    size_t after = HT_BISECT(i, 0, places->len, all[i].range.start <= address);
    return after && address < all[after - 1].range.end ? &all[after - 1] : NULL;
}

static uint32_t name_place(HtRootNames *names, Place *place)
{
    if (place->name)
        return place->name;
    const HtLoadedModule *loaded = ht_loaded_find(names->modules, place->return_address - 1);
    HtFrameText function = {0};
    if (loaded && !(loaded->roles & HT_ROLE_PRELOAD)) {
        size_t count;
        const HtFrameText *frames = ht_symbols_resolve(
            symbols_of(names, loaded), place->return_address - 1 - loaded->base, &count);
        function = frames[count - 1];
    }
    /* Without the line, which would make another root of it at each inspection. */
    g_autofree char *text = function.name ? g_strconcat(place->thread, " in ", function.name, NULL)
                            : place->rank == RANK_TLS
                                ? g_strconcat(place->thread, ", thread-local", NULL)
                                : g_strdup(place->thread);
    return place->name =
               intern(names, (HtHolderName){HT_HOLDER_THREAD, text, function.file}, place->rank);
}

/* Sets `same` to the addresses from here on that have this name too. */
static uint32_t name_global(HtRootNames *names, const HtLoadedModule *loaded, uint64_t address,
                            HtRange *same)
{
    HtVariablePlace place;
    g_autofree char *text =
        ht_symbols_name_variable(symbols_of(names, loaded), address - loaded->base, &place);
    const char *module = ht_module_file(loaded->module)->path;
    text = text ?: g_strconcat("data of ", ht_text_base_name(module), NULL);
    *same = (HtRange){address, MIN(place.end, loaded->end - loaded->base) + loaded->base};
    return intern(names, (HtHolderName){HT_HOLDER_GLOBAL, text, place.file ?: module, place.line},
                  loaded->roles & (HT_ROLE_LIBC | HT_ROLE_LOADER) ? RANK_LIBC : RANK_GLOBAL);
}

static uint32_t name_mapping(HtRootNames *names, uint64_t address, HtRange *same)
{
    const HtMapping *mapping = ht_mapping_at(names->mappings, address);
    if (!mapping)
        return names->fallback;
    /* The kernel may have joined it to a module's data. */
    size_t next = HT_BISECT(i, 0, names->modules->len,
                            g_array_index(names->modules, HtLoadedModule, i).start <= address);
    *same = (HtRange){address, mapping->end};
    if (next < names->modules->len)
        same->end = MIN(same->end, g_array_index(names->modules, HtLoadedModule, next).start);
    const char *text = !*mapping->path                        ? "anonymous memory"
                       : g_str_equal(mapping->path, "[heap]") ? "inherited blocks, or sbrk memory"
                                                              : mapping->path;
    return intern(names, (HtHolderName){HT_HOLDER_MAPPING, text}, RANK_MAPPING);
}

/* A saved register lies in the frame of a function that was called by the one that has it. */
static Place *find_in_threads(const HtRootNames *names, const HtRootPointer *pointer)
{
    Place *frame = find_place(names->frames, pointer->place);
    Place *in_register =
        frame || !pointer->place
            ? g_hash_table_lookup(names->registers, GSIZE_TO_POINTER(pointer->edge / 2))
            : NULL;
    if (frame && in_register && frame->rank < in_register->rank)
        return frame;
    return in_register ?: frame ?: find_place(names->areas, pointer->place);
}

void ht_root_names_assign(HtRootNames *names, GArray *pointers)
{
    ht_symbol_worker_lock(names->symbols);
    HtRange same = {0};
    for (uint32_t i = 0, last = 0; i < pointers->len; i++) {
        HtRootPointer *pointer = &g_array_index(pointers, HtRootPointer, i);
        Place *place = find_in_threads(names, pointer);
        if (place) {
            pointer->name = name_place(names, place);
            continue;
        }
        if (pointer->place < same.start || pointer->place >= same.end) {
            const HtLoadedModule *loaded = ht_loaded_find(names->modules, pointer->place);
            same = (HtRange){0};
            last = loaded ? name_global(names, loaded, pointer->place, &same)
                          : name_mapping(names, pointer->place, &same);
        }
        pointer->name = last;
    }
    ht_symbol_worker_unlock(names->symbols);
}

/* make_shared puts the object behind a header with a vtable of its own. */
static char *unwrap_class(const char *name)
{
    static const char *const headers[] = {"std::_Sp_counted_ptr_inplace<",
                                          "std::__1::__shared_ptr_emplace<"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (!g_str_has_prefix(name, headers[i]))
            continue;
        const char *start = name + strlen(headers[i]), *end = start;
        for (int depth = 0; *end && (depth || *end != ','); end++)
            depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
        return g_strndup(start, (size_t)(end - start));
    }
    return g_strdup(name);
}

static uint32_t name_class(HtRootNames *names, const HtLoadedModule *loaded, uint64_t vtable)
{
    ht_symbol_worker_lock(names->symbols);
    const char *name = ht_symbols_name_class(symbols_of(names, loaded), vtable - loaded->base);
    g_autofree char *text = name ? unwrap_class(name) : NULL;
    ht_symbol_worker_unlock(names->symbols);
    return text ? intern(names, (HtHolderName){HT_HOLDER_BLOCKS, text}, RANK_LAST) : 0;
}

typedef struct {
    HtRootNames *names;
    uint32_t *classes;
    size_t next;       /* block */
    GHashTable *known; /* classes, by vtable */
} ClassSearch;

static void look_at_first_words(uint64_t address, const uint64_t *words, size_t count, void *data)
{
    ClassSearch *search = data;
    const GArray *blocks = search->names->blocks;
    for (; search->next < blocks->len; search->next++) {
        const HtRange *block = &g_array_index(blocks, HtRange, search->next);
        if (block->start >= address + count * WORD)
            return;
        if (block->start < address || block->start % WORD || block->end - block->start < WORD)
            continue;
        uint64_t word = words[(block->start - address) / WORD];
        const HtLoadedModule *loaded =
            word % WORD ? NULL : ht_loaded_find(search->names->modules, word);
        void *key = GSIZE_TO_POINTER(word), *class = NULL;
        if (loaded && !g_hash_table_lookup_extended(search->known, key, NULL, &class)) {
            class = GUINT_TO_POINTER(name_class(search->names, loaded, word));
            g_hash_table_insert(search->known, key, class);
        }
        search->classes[search->next] = GPOINTER_TO_UINT(class);
    }
}

void ht_root_names_find_classes(HtRootNames *names, HtMemory *memory, uint32_t *classes)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    ClassSearch search = {names, classes, 0, known};
    const HtRange *blocks = (const HtRange *)names->blocks->data;
    for (size_t first = 0, after = 1; first < names->blocks->len; after++) {
        if (after < names->blocks->len && blocks[after].start - blocks[after - 1].start < READ_GAP)
            continue;
        memory->visit(memory, blocks[first].start & -(uint64_t)WORD,
                      (blocks[after - 1].start & -(uint64_t)WORD) + WORD, look_at_first_words,
                      &search);
        first = after;
    }
}

uint32_t ht_root_names_fallback(const HtRootNames *names)
{
    return names->fallback;
}

const GArray *ht_root_names_list(const HtRootNames *names)
{
    return names->list;
}

const uint8_t *ht_root_names_ranks(const HtRootNames *names)
{
    return names->ranks->data;
}
