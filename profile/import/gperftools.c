/* The heap profiles of gperftools and jemalloc: sums by stack at one moment, then the mappings.
 *
 *   heap profile: BLOCKS: BYTES [ALLOCATIONS: ALLOCATED] @ heapprofile      or @ heap_v2/INTERVAL
 *   BLOCKS: BYTES [ALLOCATIONS: ALLOCATED] @ 0xADDRESS...        return addresses, innermost first
 *   MAPPED_LIBRARIES:
 *   START-END PERMISSIONS OFFSET DEVICE INODE PATH
 *
 * jemalloc's begin with heap_v2/INTERVAL. A stack's "@ 0xADDRESS..." is followed by a line of sums
 * for all threads, after "t*:", and by one for each thread. With an interval, the sums are those of
 * samples. */
#include "profile/import/importer.h"

#include "profile/base/bisect.h"
#include "profile/base/compare.h"
#include "profile/base/error.h"
#include "profile/base/text.h"

#include <inttypes.h>

enum {
    ENTRY_BYTES = 192,
    ADDRESS_BYTES = 64,
};

typedef struct {
    HtSums sums;
    unsigned first_address, address_count;
} Entry;

typedef struct {
    uint64_t start, end, offset;
    const char *path;
} Mapping;

typedef struct {
    HtImporter *importer;
    HtRunSource source;
    uint64_t interval; /* 0 if every allocation is counted */
    HtSums stated, listed;
    Entry next;     /* jemalloc's stack whose sums are to come */
    bool has_stack; /* in `next` */
    GArray *entries, *addresses, *mappings;
    GStringChunk *paths;
    GHashTable *modules;   /* ids by path */
    GHashTable *locations; /* ids by an entry of `addresses` */
} Reader;

static void clear_reader(Reader *reader)
{
    g_array_unref(reader->entries);
    g_array_unref(reader->addresses);
    g_array_unref(reader->mappings);
    g_string_chunk_free(reader->paths);
    g_hash_table_unref(reader->modules);
    g_hash_table_unref(reader->locations);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

static bool scan_sums(const char **next, HtSums *sums)
{
    return ht_scan_number(next, 10, &sums->unfreed_blocks) && ht_scan_word(next, ":") &&
           ht_scan_number(next, 10, &sums->unfreed) && ht_scan_word(next, "[") &&
           ht_scan_number(next, 10, &sums->allocations) && ht_scan_word(next, ":") &&
           ht_scan_number(next, 10, &sums->allocated) && ht_scan_word(next, "]");
}

static bool read_header(Reader *reader, GError **error)
{
    HtImporter *importer = reader->importer;
    HtLine line;
    if (!ht_importer_read_line(importer, &line) || !line.whole)
        return ht_importer_fail(importer, error);
    const char *next = line.text;
    if (reader->source == HT_RUN_SOURCE_GPERFTOOLS &&
        (!ht_scan_word(&next, "heap profile:") || !scan_sums(&next, &reader->stated) ||
         !ht_scan_word(&next, "@"))) {
        ht_importer_reject(importer, "the totals are missing");
        return ht_importer_fail(importer, error);
    }
    if (ht_scan_word(&next, "heapprofile"))
        return true;
    if (!ht_scan_word(&next, "heap_v2/"))
        return ht_fail(
            error, HT_ERROR_FAILED,
            "%s is a profile of the kind '%.40s'; only 'heapprofile' and 'heap_v2' can be "
            "imported",
            importer->name, next + strspn(next, " "));
    if (!ht_scan_number(&next, 10, &reader->interval) ||
        reader->interval - 1 >= HT_LARGEST_SAMPLE_INTERVAL)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s has no sampling interval from 1 byte to 1 GiB; for tcmalloc, set "
                       "TCMALLOC_SAMPLE_PARAMETER=524288",
                       importer->name);
    return true;
}

/* As jeprof and pprof do, this takes all of a stack's samples to have their mean size. */
static void weigh(uint64_t interval, uint64_t *blocks, uint64_t *bytes)
{
    double weight =
        *blocks && *bytes ? 1 / -expm1(-(double)*bytes / (double)*blocks / (double)interval) : 1;
    *bytes = (uint64_t)MIN((double)*bytes * weight + 0.5, (double)HT_IMPORT_MOST);
    *blocks = (uint64_t)MIN((double)*blocks * weight + 0.5, (double)HT_IMPORT_MOST);
    *blocks = MAX(*blocks, *bytes > 0);
}

static bool add_entry(Reader *reader, Entry *entry)
{
    HtSums *sums = &entry->sums;
    if (reader->interval) {
        weigh(reader->interval, &sums->unfreed_blocks, &sums->unfreed);
        weigh(reader->interval, &sums->allocations, &sums->allocated);
        sums->allocations = MAX(sums->allocations, sums->unfreed_blocks);
        sums->allocated = MAX(sums->allocated, sums->unfreed);
    }
    if (sums->unfreed_blocks > sums->allocations || sums->unfreed > sums->allocated ||
        (sums->allocated && !sums->allocations) || (sums->unfreed && !sums->unfreed_blocks) ||
        sums->allocations >= HT_IMPORT_MOST - reader->listed.allocations ||
        sums->allocated >= HT_IMPORT_MOST - reader->listed.allocated)
        return ht_importer_reject(reader->importer, "its figures cannot be");
    reader->listed.allocations += sums->allocations;
    reader->listed.allocated += sums->allocated;
    if (sums->allocations)
        g_array_append_val(reader->entries, *entry);
    return true;
}

static bool read_stack(Reader *reader, const char *next, Entry *entry)
{
    HtImporter *importer = reader->importer;
    entry->first_address = reader->addresses->len;
    for (uint64_t address; !ht_scan_is_at_end(next); entry->address_count++) {
        if (!ht_scan_word(&next, "0x") || !ht_scan_number(&next, 16, &address))
            return ht_importer_reject(importer, "an address is missing");
        if (entry->address_count == HT_STACK_MAX_FRAMES)
            return ht_importer_reject(importer, "a stack has over 16,384 frames");
        g_array_append_val(reader->addresses, address);
    }
    return ht_importer_charge(importer, ENTRY_BYTES + ADDRESS_BYTES * entry->address_count);
}

static bool read_entry(Reader *reader, const char *next)
{
    Entry entry = {0};
    if (!scan_sums(&next, &entry.sums) || !ht_scan_word(&next, "@"))
        return ht_importer_reject(reader->importer, "it is not a stack's entry");
    return read_stack(reader, next, &entry) && add_entry(reader, &entry);
}

/* Its other lines are for single threads or, from version 5.4 on, for single blocks. */
static bool read_jemalloc_line(Reader *reader, const char *next)
{
    if (ht_scan_word(&next, "@")) {
        reader->next = (Entry){0};
        return reader->has_stack = read_stack(reader, next, &reader->next);
    }
    if (!ht_scan_word(&next, "t*:"))
        return g_ascii_islower(*next) ||
               ht_importer_reject(reader->importer, "it is not a stack's entry");
    HtSums *sums = reader->has_stack ? &reader->next.sums : &reader->stated;
    if (!scan_sums(&next, sums))
        return ht_importer_reject(reader->importer, "a stack's sums are missing");
    bool has_stack = reader->has_stack;
    reader->has_stack = false;
    return !has_stack || add_entry(reader, &reader->next);
}

/* Steps past a word and the spaces after it. */
static const char *skip_field(const char *next)
{
    next += strspn(next, " \t");
    next += strcspn(next, " \t");
    return next + strspn(next, " \t");
}

/* As in pprof, a line that is not the mapping of a file is of no interest. */
static bool read_mapping(Reader *reader, const char *next)
{
    Mapping mapping;
    if (!ht_scan_number(&next, 16, &mapping.start) || !ht_scan_word(&next, "-") ||
        !ht_scan_number(&next, 16, &mapping.end))
        return true;
    next = skip_field(next);
    if (!ht_scan_number(&next, 16, &mapping.offset))
        return true;
    const char *path = skip_field(skip_field(next));
    if (!*path || *path == '[')
        return true;
    mapping.path = g_string_chunk_insert_const(reader->paths, path);
    g_array_append_val(reader->mappings, mapping);
    return ht_importer_charge(reader->importer, ENTRY_BYTES + 3 * strlen(path));
}

static void read_lines(Reader *reader)
{
    HtImporter *importer = reader->importer;
    bool in_mappings = false;
    for (HtLine line; !importer->problem && ht_importer_read_line(importer, &line);) {
        const char *text = g_strstrip(line.text);
        if (!line.whole && !(in_mappings && g_str_has_suffix(text, "]")))
            ht_importer_note(importer, "is cut short");
        else if (in_mappings)
            read_mapping(reader, text);
        else if (g_str_equal(text, "MAPPED_LIBRARIES:"))
            in_mappings = true;
        else if (reader->source == HT_RUN_SOURCE_JEMALLOC)
            read_jemalloc_line(reader, text);
        else
            read_entry(reader, text);
    }
    if (!in_mappings)
        ht_importer_note(importer, "is cut short: it lacks its list of mappings");
    if (!reader->interval && (reader->listed.allocations != reader->stated.allocations ||
                              reader->listed.allocated != reader->stated.allocated))
        ht_importer_note(importer,
                         "lists %" PRIu64 " allocations of %" PRIu64 " bytes, but gives its totals "
                         "as %" PRIu64 " and %" PRIu64,
                         reader->listed.allocations, reader->listed.allocated,
                         reader->stated.allocations, reader->stated.allocated);
}

static int compare_mappings(const void *a, const void *b)
{
    const Mapping *left = a, *right = b;
    return HT_COMPARE(left->start, right->start);
}

static const Mapping *find_mapping(const Reader *reader, uint64_t address)
{
    const Mapping *mappings = (Mapping *)reader->mappings->data;
    size_t after = HT_BISECT(i, 0, reader->mappings->len, mappings[i].start <= address);
    return after && address < mappings[after - 1].end ? &mappings[after - 1] : NULL;
}

static uint32_t add_location(Reader *reader, uint64_t address)
{
    HtImporter *importer = reader->importer;
    const Mapping *mapping = find_mapping(reader, address);
    HtImportModule module = {0};
    if (mapping) {
        module.path = mapping->path;
        module.module = GPOINTER_TO_UINT(g_hash_table_lookup(reader->modules, module.path));
        if (!module.module) {
            module.module = ht_writer_add_module(importer->writer, module.path, NULL);
            g_hash_table_insert(reader->modules, (char *)module.path,
                                GUINT_TO_POINTER(module.module));
        }
        address = importer->symbols->address_of(importer->symbols->data, &module,
                                                address - mapping->start + mapping->offset);
    }
    HtFoundFrames found;
    ht_importer_find_frames(importer, mapping ? &module : NULL, address, &found);
    uint32_t id = ht_writer_add_location(importer->writer, module.module, address, NULL);
    ht_writer_set_frames(importer->writer, id, module.module, found.frames, found.count);
    return id;
}

/* A sample's stack begins inside the allocator, whose library has few symbols. */
static unsigned count_allocator_frames(const Reader *reader, const Entry *entry)
{
    unsigned count = 0;
    for (; reader->interval && count + 1 < entry->address_count; count++) {
        const Mapping *mapping = find_mapping(
            reader, g_array_index(reader->addresses, uint64_t, entry->first_address + count));
        const char *name = mapping ? ht_text_base_name(mapping->path) : "";
        if (!g_str_has_prefix(name, "libjemalloc") && !g_str_has_prefix(name, "libtcmalloc"))
            break;
    }
    return count;
}

static void write_entry(Reader *reader, const Entry *entry)
{
    HtImporter *importer = reader->importer;
    uint32_t stack = 0;
    for (unsigned i = entry->address_count, inner = count_allocator_frames(reader, entry);
         i-- > inner;) {
        uint64_t *address = &g_array_index(reader->addresses, uint64_t, entry->first_address + i);
        uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(reader->locations, address));
        if (!location) {
            location = add_location(reader, *address - (*address > 0));
            g_hash_table_insert(reader->locations, address, GUINT_TO_POINTER(location));
        }
        stack = ht_writer_intern_stack(importer->writer, stack, location);
    }
    ht_writer_add_sums(importer->writer, importer->process, ht_importer_origin(importer, stack),
                       &entry->sums);
}

/* tcmalloc's samples are all of live blocks, and so are jemalloc's without prof_accum. */
static HtKnownCosts find_known_costs(const Reader *reader)
{
    bool has_freed = !reader->interval ||
                     (reader->source == HT_RUN_SOURCE_JEMALLOC && reader->stated.allocations);
    return HT_KNOWN_UNFREED | (has_freed ? HT_KNOWN_ALLOCATIONS | HT_KNOWN_ALLOCATED : 0);
}

static bool import(HtImporter *importer, HtRunSource source, GError **error)
{
    g_auto(Reader) reader = {
        .importer = importer,
        .source = source,
        .entries = g_array_new(false, false, sizeof(Entry)),
        .addresses = g_array_new(false, false, sizeof(uint64_t)),
        .mappings = g_array_new(false, false, sizeof(Mapping)),
        .paths = g_string_chunk_new(1 << 12),
        .modules = g_hash_table_new(NULL, NULL),
        .locations = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    if (!read_header(&reader, error))
        return false;
    read_lines(&reader);
    g_array_sort(reader.mappings, compare_mappings);

    /* The profile has no command line, but a program is mapped below its libraries. */
    const char *program =
        reader.mappings->len ? g_array_index(reader.mappings, Mapping, 0).path : "";
    HtRunRow run = {
        .command = program,
        .source = ht_run_source_name(source),
        .known_costs = find_known_costs(&reader),
        .sample_interval = reader.interval,
    };
    if (!ht_importer_begin(importer, run, program, false))
        return ht_importer_fail(importer, error);
    for (unsigned i = 0; i < reader.entries->len; i++)
        write_entry(&reader, &g_array_index(reader.entries, Entry, i));
    return ht_importer_finish(importer, NULL, error);
}

bool ht_import_gperftools(HtImporter *importer, GError **error)
{
    return import(importer, HT_RUN_SOURCE_GPERFTOOLS, error);
}

bool ht_import_jemalloc(HtImporter *importer, GError **error)
{
    return import(importer, HT_RUN_SOURCE_JEMALLOC, error);
}
