/* Loads modules, files, functions, locations and frames. */
#include "profile/read/private.h"

#include "profile/base/text.h"

#include <inttypes.h>

enum {
    MOST_INLINED_FRAMES = 4096
};

typedef struct {
    HtLoader *loader;
    GArray *functions, *locations, *frames;
} Symbols;

static HtRows select_all(const HtLoader *loader, const char *columns, const char *table,
                         const char *order)
{
    return ht_rows_select(loader->database, loader->cancellable, columns, table, "ORDER BY %s",
                          order);
}

static bool load_modules(HtLoader *loader, GError **error)
{
    g_auto(HtRows) rows = select_all(loader,
                                     loader->database->version >= 3 ? "id, path, build_id, modified"
                                                                    : "id, path, build_id, NULL",
                                     "modules", "id");
    GArray *modules = ht_loader_new_array(sizeof(HtModule));
    g_array_index(modules, HtModule, 0) = (HtModule){"", ""};
    while (ht_rows_next(&rows)) {
        HtModule module = {0};
        ht_rows_own_id(&rows);
        module.path = ht_loader_text(loader, &rows);
        module.name = ht_text_base_name(module.path);
        module.build_id = ht_loader_text_or_null(loader, &rows);
        module.modified = (int64_t)ht_rows_bits(&rows);
        g_array_append_val(modules, module);
    }
    loader->recording->modules = ht_loader_keep(loader, modules, &loader->recording->module_count);
    return ht_rows_finish(&rows, error);
}

static bool load_process_modules(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = select_all(loader, "process, module, base", "process_modules", "1, 2, 3");
    GArray *list = g_array_new(false, false, sizeof(HtProcessModule));
    while (ht_rows_next(&rows)) {
        HtProcessModule entry = {0};
        entry.process = ht_rows_id(&rows, recording->process_count);
        entry.module = ht_rows_id(&rows, recording->module_count);
        entry.base = ht_rows_bits(&rows);
        g_array_append_val(list, entry);
    }
    recording->process_modules =
        ht_loader_keep_list(loader, list, &recording->process_module_count);
    return ht_rows_finish(&rows, error);
}

static bool load_files(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    bool digested = loader->database->version >= 3;
    g_auto(HtRows) rows = select_all(
        loader, digested ? "id, path, checksum, size, modified" : "id, path, NULL, NULL, NULL",
        "files", "id");
    GArray *files = ht_loader_new_array(sizeof(char *));
    GArray *digests = ht_loader_new_array(sizeof(HtSourceDigest));
    while (ht_rows_next(&rows)) {
        ht_rows_own_id(&rows);
        const char *path = ht_loader_text(loader, &rows);
        HtSourceDigest digest = {0};
        digest.checksum = ht_loader_text_or_null(loader, &rows);
        digest.size = ht_rows_number(&rows);
        digest.modified = (int64_t)ht_rows_bits(&rows);
        g_array_append_val(files, path);
        g_array_append_val(digests, digest);
    }
    recording->files = ht_loader_keep(loader, files, &recording->file_count);
    recording->digests = ht_loader_keep(loader, digests, &recording->file_count);
    return ht_rows_finish(&rows, error);
}

static bool load_functions(Symbols *symbols, GError **error)
{
    HtLoader *loader = symbols->loader;
    g_auto(HtRows) rows = select_all(loader, "id, module, name, mangled, named", "functions", "id");
    g_array_index(symbols->functions, HtFunction, 0) = (HtFunction){.name = "", .mangled = ""};
    while (ht_rows_next(&rows)) {
        HtFunction function = {0};
        ht_rows_own_id(&rows);
        function.module = (uint32_t)ht_rows_at_most(&rows, loader->recording->module_count);
        function.name = ht_loader_text(loader, &rows);
        function.mangled = ht_loader_text_or_null(loader, &rows) ?: function.name;
        function.named = ht_rows_at_most(&rows, 1);
        g_array_append_val(symbols->functions, function);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_locations(Symbols *symbols, GError **error)
{
    HtLoader *loader = symbols->loader;
    g_auto(HtRows) rows = select_all(loader, "id, module, address, allocator", "locations", "id");
    while (ht_rows_next(&rows)) {
        HtLocation location = {0};
        ht_rows_own_id(&rows);
        location.module = (uint32_t)ht_rows_at_most(&rows, loader->recording->module_count);
        location.address = ht_rows_bits(&rows);
        location.allocator = ht_loader_text_or_null(loader, &rows);
        g_array_append_val(symbols->locations, location);
    }
    return ht_rows_finish(&rows, error);
}

static void add_frame(Symbols *symbols, HtFrame frame)
{
    HtLocation *location = &g_array_index(symbols->locations, HtLocation, frame.location);
    if (location->frame_count++ == 0)
        location->first_frame = symbols->frames->len;
    else
        g_array_index(symbols->frames, HtFrame, symbols->frames->len - 1).inlined = true;
    g_array_append_val(symbols->frames, frame);
}

static bool load_frames(Symbols *symbols, GError **error)
{
    g_auto(HtRows) rows =
        select_all(symbols->loader, "location, depth, function, file, line", "frames", "1, 2");
    uint32_t previous = 0;
    while (ht_rows_next(&rows)) {
        HtFrame frame = {.location = ht_rows_id(&rows, symbols->locations->len - 1)};
        uint64_t depth = ht_rows_at_most(&rows, MOST_INLINED_FRAMES);
        frame.symbol = ht_rows_id(&rows, symbols->functions->len - 1);
        frame.file = (uint32_t)ht_rows_at_most(&rows, symbols->loader->recording->file_count);
        frame.line = (uint32_t)ht_rows_at_most(&rows, UINT32_MAX);
        uint32_t known = g_array_index(symbols->locations, HtLocation, frame.location).frame_count;
        if (ht_rows_require(&rows, frame.location >= previous && depth == known,
                            "a location's frames have a gap"))
            add_frame(symbols, frame);
        previous = frame.location;
    }
    return ht_rows_finish(&rows, error);
}

/* Gives a frame to the empty stack, and to the locations that the recorder had not yet named. */
static void name_the_rest(Symbols *symbols)
{
    HtRecording *recording = symbols->loader->recording;
    for (uint32_t id = 0; id < symbols->locations->len; id++) {
        const HtLocation *location = &g_array_index(symbols->locations, HtLocation, id);
        if (location->frame_count)
            continue;
        g_autofree char *text =
            g_strdup_printf("%s%s0x%" PRIx64, recording->modules[location->module].name,
                            location->module ? "+" : "", location->address);
        const char *name =
            id ? g_string_chunk_insert(recording->private->strings, text) : HT_NO_STACK_NAME;
        add_frame(symbols, (HtFrame){.symbol = symbols->functions->len, .location = id});
        HtFunction function = {location->module, id == 0, name, name};
        g_array_append_val(symbols->functions, function);
    }
}

static unsigned hash_function(const void *key)
{
    const HtFunction *function = key;
    return g_str_hash(function->name) + function->module;
}

static gboolean same_function(const void *a, const void *b)
{
    const HtFunction *left = a, *right = b;
    return left->module == right->module && g_str_equal(left->name, right->name);
}

/* A constructor, or a generic function of Rust, has several symbols under one name. */
static void merge_symbols_by_name(Symbols *symbols)
{
    HtFunction *functions = (HtFunction *)symbols->functions->data;
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_function, same_function);
    g_autofree uint32_t *first_of = g_new0(uint32_t, symbols->functions->len);
    for (uint32_t id = 1; id < symbols->functions->len; id++) {
        const HtFunction *first = g_hash_table_lookup(seen, &functions[id]);
        if (!first)
            g_hash_table_add(seen, &functions[id]);
        first_of[id] = first ? (uint32_t)(first - functions) : id;
    }
    for (uint32_t id = 1; id < symbols->frames->len; id++) {
        HtFrame *frame = &g_array_index(symbols->frames, HtFrame, id);
        frame->function = first_of[frame->symbol];
    }
}

bool ht_load_symbols(HtLoader *loader, GError **error)
{
    Symbols symbols = {loader, ht_loader_new_array(sizeof(HtFunction)),
                       ht_loader_new_array(sizeof(HtLocation)),
                       ht_loader_new_array(sizeof(HtFrame))};
    bool loaded = load_modules(loader, error) && load_process_modules(loader, error) &&
                  load_files(loader, error) && load_functions(&symbols, error) &&
                  load_locations(&symbols, error) && load_frames(&symbols, error);
    if (loaded) {
        name_the_rest(&symbols);
        merge_symbols_by_name(&symbols);
    }
    HtRecording *recording = loader->recording;
    recording->functions = ht_loader_keep(loader, symbols.functions, &recording->function_count);
    recording->locations = ht_loader_keep(loader, symbols.locations, &recording->location_count);
    recording->frames = ht_loader_keep(loader, symbols.frames, &recording->frame_count);
    return loaded;
}
