#include "recorder/scan/roots.h"

#include "preload/wire/protocol.h"
#include "preload/wire/records.h"
#include "recorder/scan/threads.h"
#include "recorder/stacks/code_map.h"
#include "recorder/system/mappings.h"

#include <link.h>
#include <unistd.h>

enum {
    GLIBC_HEAP_SIZE = 64 << 20, /* and alignment, of those of the arenas for further threads */
    MAX_PRIVATE_MAPPINGS = 1 << 20,
    MAX_MODULES = 1 << 16,
    /* Runtimes reserve terabytes without access, which are not even worth asking pagemap about. */
    LARGEST_HIDDEN_ROOT = 256 << 20,
};

/* Returns an array of program headers; an empty one if there is no module at that address. */
static GArray *read_segments(HtMemory *memory, uint64_t address)
{
    GArray *segments = g_array_new(false, false, sizeof(ElfW(Phdr)));
    ElfW(Ehdr) header;
    if (!memory->read(memory, address, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || !header.e_phnum)
        return segments;
    g_array_set_size(segments, header.e_phnum);
    bool read = memory->read(memory, address + header.e_phoff, segments->data,
                             segments->len * sizeof(ElfW(Phdr)));
    return read ? segments : g_array_set_size(segments, 0);
}

static void add_module(const HtProcessView *view, uint64_t start, HtMarkerInput *input,
                       GArray *explained)
{
    const HtLoadedModule *known = ht_loaded_find(view->modules, start);
    bool is_no_root =
        known && (known->roles & HT_ROLE_PRELOAD || ht_loaded_is_known_allocator(known));
    /* glibc's allocator may be at work behind another library's malloc. */
    bool is_libc = known && known->roles & HT_ROLE_LIBC;
    if (is_no_root || is_libc)
        ht_ranges_append(explained, start, ht_page_end(known->end, 0));
    if (is_no_root)
        return;
    g_autoptr(GArray) segments = read_segments(view->memory, start);
    g_autoptr(GArray) data = ht_ranges_new();
    uint64_t base = 0;
    for (size_t i = 0, loads = 0; i < segments->len; i++) {
        const ElfW(Phdr) *segment = &g_array_index(segments, ElfW(Phdr), i);
        if (segment->p_type != PT_LOAD)
            continue;
        if (loads++ == 0)
            base = known ? known->base : start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_flags & PF_W)
            ht_ranges_add(data, base + segment->p_vaddr,
                          base + segment->p_vaddr + segment->p_memsz);
    }
    const HtEntryPlan *plan = known ? ht_module_plan(known->module) : NULL;
    for (size_t i = 0; plan && i < plan->data->len; i++) {
        const HtRange *variable = &g_array_index(plan->data, HtRange, i);
        ht_ranges_remove(data, base + variable->start, base + variable->end);
        ht_ranges_append(explained, base + variable->start, base + variable->end);
    }
    g_array_append_vals(is_libc ? input->libc_roots : input->roots, data->data, data->len);
}

static uint64_t tls_size_of(HtMemory *memory, const HtLoadedModule *module)
{
    g_autoptr(GArray) segments = read_segments(memory, module->start);
    for (size_t i = 0; i < segments->len; i++) {
        if (g_array_index(segments, ElfW(Phdr), i).p_type == PT_TLS)
            return g_array_index(segments, ElfW(Phdr), i).p_memsz;
    }
    return 0;
}

static bool has_known_allocator(const GArray *modules)
{
    for (size_t i = 0; i < modules->len; i++) {
        if (ht_loaded_is_known_allocator(&g_array_index(modules, HtLoadedModule, i)))
            return true;
    }
    return false;
}

/* An allocator's TLS is its data too: jemalloc caches addresses there. Returns a new array of the
 * ranges, measured from the start of a thread's static TLS. */
static GArray *find_allocator_tls(const HtProcessView *view)
{
    const HtLayout *layout = view->layout;
    HtMemory *memory = view->memory;
    GArray *ranges = ht_ranges_new();
    if (!has_known_allocator(view->modules))
        return ranges;
    struct link_map map;
    for (uint64_t address = layout->link_maps, count = 0;
         address && count < MAX_MODULES && memory->read(memory, address, &map, sizeof map);
         address = (uintptr_t)map.l_next, count++) {
        const HtLoadedModule *module = ht_loaded_find(view->modules, (uintptr_t)map.l_ld);
        int64_t offset;
        if (!module || !ht_loaded_is_known_allocator(module) ||
            !memory->read(memory, address + layout->tls_offset_field, &offset, sizeof offset) ||
            offset <= 0)
            continue;
        /* It counts away from the descriptor. */
        uint64_t start = layout->tls_below + (uint64_t)(layout->descriptor ? offset : -offset);
        uint64_t end = start + tls_size_of(memory, module);
        if (start < end && end <= layout->tls_below + layout->tls_above)
            ht_ranges_append(ranges, start, end);
    }
    return ranges;
}

/* Reading a device's memory may do anything. */
static bool is_device(const char *path)
{
    return g_str_has_prefix(path, "/sys/") ||
           (g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/") &&
            !g_str_has_prefix(path, "/dev/hugepages/") && !g_str_equal(path, "/dev/zero"));
}

static bool can_be_read(const HtMapping *mapping)
{
    return !is_device(mapping->path) &&
           (mapping->readable || mapping->end - mapping->start <= LARGEST_HIDDEN_ROOT);
}

static bool may_be_programs(const HtMapping *mapping)
{
    const char *path = mapping->path;
    return mapping->readable && (mapping->writable || !mapping->inode) &&
           !g_str_equal(path, "[heap]") && !g_str_has_prefix(path, "[v") &&
           !g_str_has_prefix(path, "/memfd:heaptrack-c");
}

void ht_add_private_mappings(const HtProcessView *view, GArray *explained)
{
    HtMemory *memory = view->memory;
    HtPrivateMapping mapping = {0};
    memory->read(memory, view->layout->private_mappings, &mapping.next, sizeof mapping.next);
    for (uint64_t address, count = 0; (address = mapping.next) && count < MAX_PRIVATE_MAPPINGS &&
                                      memory->read(memory, address, &mapping, sizeof mapping);
         count++)
        ht_ranges_append(explained, address, ht_page_end(address, mapping.size));
}

/* Each begins with a header, whose arena lies just behind the header of the first heap. */
static void add_if_glibc_heap(uint64_t start, const uint64_t *words, size_t count, void *heaps)
{
    enum {
        LARGEST_HEADER = 64
    };
    struct {
        uint64_t arena, previous, size, writable_size;
    } header;
    if (start % GLIBC_HEAP_SIZE || count * sizeof *words < sizeof header)
        return;
    memcpy(&header, words, sizeof header);
    if (header.arena && header.arena % GLIBC_HEAP_SIZE <= LARGEST_HEADER &&
        header.previous % GLIBC_HEAP_SIZE == 0 && header.size &&
        header.size <= header.writable_size && header.writable_size <= GLIBC_HEAP_SIZE)
        ht_ranges_append(heaps, start, start + header.writable_size);
}

void ht_add_glibc_heaps(HtMemory *memory, const GArray *unknown, GArray *heaps)
{
    for (size_t i = 0; i < unknown->len; i++) {
        const HtRange *range = &g_array_index(unknown, HtRange, i);
        /* Reading an untouched page would cost the process page tables, gigabytes in all. */
        for (uint64_t start = (range->start + GLIBC_HEAP_SIZE - 1) & -GLIBC_HEAP_SIZE;
             start < range->end; start += GLIBC_HEAP_SIZE)
            memory->visit(memory, start, MIN(range->end, start + HT_SMALLEST_SPARSE_VISIT),
                          add_if_glibc_heap, heaps);
    }
}

/* An allocator maps a large block by itself, next to anything. But a small one lies in a heap. */
bool ht_holds_small_block(const GArray *blocks, HtRange range)
{
    for (size_t i = ht_ranges_seek(blocks, range.start); i < blocks->len; i++) {
        const HtRange *block = &g_array_index(blocks, HtRange, i);
        if (block->start >= range.end)
            break;
        /* glibc's realloc leaves a block that has shrunk in its own mapping. */
        bool begins_page = block->start % (uint64_t)getpagesize() == 2 * sizeof(uint64_t);
        if (block->end - block->start < (uint64_t)getpagesize() && !begins_page)
            return true;
    }
    return false;
}

/* glibc's header before such a block says how far its mapping reaches on either side. The slack
 * still has the pointers of a block that has shrunk. */
static void add_glibc_mappings(HtMemory *memory, const GArray *blocks, HtRange range,
                               GArray *mappings)
{
    enum {
        IS_MAPPED = 2,
        FLAGS = 7
    };
    for (size_t i = ht_ranges_seek(blocks, range.start); i < blocks->len; i++) {
        const HtRange *block = &g_array_index(blocks, HtRange, i);
        struct {
            uint64_t padding, size;
        } header;
        uint64_t chunk = block->start - sizeof header;
        if (block->start >= range.end)
            break;
        if (!memory->read(memory, chunk, &header, sizeof header) ||
            (header.size & FLAGS) != IS_MAPPED)
            continue;
        HtRange own = {chunk - header.padding, chunk + header.size - IS_MAPPED};
        if ((own.start | own.end) % (uint64_t)getpagesize() == 0 && own.start <= chunk &&
            block->end <= own.end + 1)
            g_array_append_val(mappings, own);
    }
}

/* The mappings that were made by no call that the hooks see. `explained` is changed. */
static void add_unknown(const HtProcessView *view, GArray *unknown, GArray *explained,
                        HtMarkerInput *input, GArray *found)
{
    ht_add_private_mappings(view, explained);
    g_array_append_vals(explained, view->known->allocators->data, view->known->allocators->len);
    g_array_append_vals(explained, input->roots->data, input->roots->len);
    ht_add_glibc_heaps(view->memory, unknown, explained);
    ht_ranges_tidy(explained);
    g_autoptr(GArray) rest = ht_ranges_subtract(unknown, explained);
    g_autoptr(GArray) allocators = ht_ranges_new();
    for (size_t i = 0; i < rest->len; i++) {
        HtRange range = g_array_index(rest, HtRange, i);
        if (ht_holds_small_block(input->blocks, range))
            g_array_append_val(allocators, range);
        else
            add_glibc_mappings(view->memory, input->blocks, range, allocators);
    }
    ht_ranges_tidy(allocators);
    g_autoptr(GArray) programs = ht_ranges_subtract(rest, allocators);
    g_array_append_vals(found, programs->data, programs->len);
    g_array_append_vals(input->roots, found->data, found->len);
}

static void add_readable(GArray *to, const GArray *ranges, const GArray *unreadable)
{
    g_autoptr(GArray) tidy = g_array_copy((GArray *)ranges);
    ht_ranges_tidy(tidy);
    g_autoptr(GArray) readable = ht_ranges_subtract(tidy, unreadable);
    g_array_append_vals(to, readable->data, readable->len);
}

static void remove_freed(const HtKnownMemory *known, GArray *roots, GArray *explained)
{
    g_autoptr(GArray) freed = g_array_copy(known->freed);
    ht_ranges_tidy(freed);
    ht_ranges_tidy(roots);
    g_autoptr(GArray) rest = ht_ranges_subtract(roots, freed);
    g_array_append_vals(g_array_set_size(roots, 0), rest->data, rest->len);
    g_array_append_vals(explained, freed->data, freed->len);
}

void ht_find_roots(const HtProcessView *view, HtMarkerInput *input, GArray *dead,
                   GArray *unexplained)
{
    g_autoptr(GArray) unreadable = ht_ranges_new(), unknown = ht_ranges_new();
    g_autoptr(GArray) explained = ht_ranges_new();
    uint64_t readable_end = 0;
    for (size_t i = 0; i < view->mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(view->mappings, HtMapping, i);
        if (!can_be_read(mapping))
            continue;
        ht_ranges_append(unreadable, readable_end, mapping->start);
        readable_end = mapping->end;
        if (may_be_programs(mapping))
            ht_ranges_append(unknown, mapping->start, mapping->end);
        /* This list also has the modules of libc's own loading and of other namespaces. */
        if (ht_mapping_begins_module(view->mappings, i))
            add_module(view, mapping->start, input, explained);
    }
    ht_ranges_append(unreadable, readable_end, UINT64_MAX);

    add_readable(input->roots, view->known->own, unreadable);
    add_readable(input->regions, view->known->root_regions, unreadable);
    remove_freed(view->known, input->roots, explained);
    g_autoptr(GArray) allocator_tls = find_allocator_tls(view);
    ht_find_thread_roots(view, allocator_tls, input, dead);
    add_unknown(view, unknown, explained, input, unexplained);
    if (view->inherited)
        g_array_append_vals(input->roots, view->inherited->data, view->inherited->len);
    ht_ranges_tidy(input->roots);
    ht_ranges_tidy(input->libc_roots);
    ht_ranges_tidy(input->regions);
    ht_ranges_tidy(dead);
}
