#include "recorder/symbols/finder.h"

#include "profile/base/text.h"
#include "recorder/symbols/debug_link.h"
#include "recorder/symbols/debuginfod.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/symbols/symbols.h"

#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_OPEN_MODULES = 128
};

/* A file that is the module, or its debug information, or both. */
typedef struct {
    char *path;
    HtElfContents contents;
} Choice;

typedef struct {
    HtModuleOutcome outcome;
    Choice code, debug;
    int64_t run_start; /* or 0 */
    int file, debug_file;
    HtSymbols *symbols; /* NULL while the files are closed */
} Module;

struct HtFinder {
    const char *sysroot;
    char *const *debug_folders;
    char *search_path;
    GHashTable *index; /* arrays of the debug folders' files, by build id and by base name */
    GPtrArray *modules;
    GHashTable *by_id;
    unsigned open_count;
    int64_t run_start;
};

static void close_module(Module *module)
{
    if (!module->symbols)
        return;
    g_clear_pointer(&module->symbols, ht_symbols_close);
    if (module->file >= 0)
        close(module->file);
    if (module->debug_file >= 0)
        close(module->debug_file);
}

static void free_module(void *data)
{
    Module *module = data;
    close_module(module);
    g_free(module->outcome.path);
    g_free(module->outcome.build_id);
    g_free(module->code.path);
    g_free(module->debug.path);
    g_free(module);
}

static void add_to_index(HtFinder *finder, const char *key, const char *path)
{
    GPtrArray *paths = g_hash_table_lookup(finder->index, key);
    if (!paths)
        g_hash_table_insert(finder->index, g_strdup(key),
                            paths = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(paths, g_strdup(path));
}

static void index_debug_folders(HtFinder *finder)
{
    FTS *walk = fts_open(finder->debug_folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        int file = ht_open_regular(entry->fts_path);
        if (file < 0)
            continue;
        g_autofree char *build_id = ht_elf_build_id(file);
        close(file);
        if (build_id)
            add_to_index(finder, build_id, entry->fts_path);
        add_to_index(finder, entry->fts_name, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
}

HtFinder *ht_finder_new(const char *sysroot, char *const *debug_folders)
{
    HtFinder *finder = g_new(HtFinder, 1);
    *finder = (HtFinder){
        .sysroot = sysroot,
        .debug_folders = debug_folders,
        .index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify)g_ptr_array_unref),
        .modules = g_ptr_array_new_with_free_func(free_module),
        .by_id = g_hash_table_new(NULL, NULL),
    };
    GString *search_path = g_string_new(HT_DEBUG_SEARCH_PATH);
    if (sysroot) {
        g_autofree char *root = g_canonicalize_filename(sysroot, NULL);
        g_string_append_printf(search_path, ":%s" HT_SYSTEM_DEBUG_FOLDER, root);
    }
    for (char *const *folder = debug_folders; folder && *folder; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, NULL);
        g_string_append_printf(search_path, ":%s", absolute);
    }
    finder->search_path = g_string_free(search_path, false);
    if (debug_folders)
        index_debug_folders(finder);
    return finder;
}

void ht_finder_free(HtFinder *finder)
{
    g_free(finder->search_path);
    g_hash_table_unref(finder->index);
    g_ptr_array_unref(finder->modules);
    g_hash_table_unref(finder->by_id);
    g_free(finder);
}

void ht_finder_set_run_start(HtFinder *finder, int64_t started_at)
{
    finder->run_start = started_at;
}

static void choose(Choice *choice, const char *path, HtElfContents contents)
{
    g_free(choice->path);
    *choice = (Choice){g_strdup(path), contents};
}

/* Without a recorded build id, the first file that is found says which build is meant. */
static void consider(Module *module, const char *path)
{
    int file = ht_open_regular(path);
    if (file < 0)
        return;
    g_autofree char *build_id = ht_elf_build_id(file);
    HtElfContents contents = ht_elf_contents(file);
    struct stat status;
    bool newer = fstat(file, &status) < 0 || ht_modified_time(&status) > module->run_start;
    close(file);
    HtModuleOutcome *outcome = &module->outcome;
    if (module->run_start && !outcome->build_id && (build_id || newer)) {
        outcome->state = HT_MODULE_DIFFERS;
        return;
    }
    if (!outcome->build_id && contents.code && !module->code.path)
        outcome->build_id = g_strdup(build_id);
    if (g_strcmp0(build_id, outcome->build_id) != 0) {
        outcome->state = HT_MODULE_DIFFERS;
        return;
    }
    if (contents.code && (!module->code.path || contents.symbols > module->code.contents.symbols))
        choose(&module->code, path, contents);
    if (build_id && contents.symbols > module->debug.contents.symbols)
        choose(&module->debug, path, contents);
}

static void consider_indexed(const HtFinder *finder, Module *module, const char *key)
{
    const GPtrArray *paths = key ? g_hash_table_lookup(finder->index, key) : NULL;
    for (unsigned i = 0; paths && i < paths->len; i++)
        consider(module, paths->pdata[i]);
}

static void find_files(const HtFinder *finder, Module *module)
{
    HtModuleOutcome *outcome = &module->outcome;
    if (finder->sysroot) {
        g_autofree char *rooted = g_build_filename(finder->sysroot, outcome->path, NULL);
        consider(module, rooted);
    }
    consider_indexed(finder, module, ht_text_base_name(outcome->path));
    /* This machine's file of that name can stand in for the other's only if it is the same. */
    if (!finder->sysroot || outcome->build_id)
        consider(module, outcome->path);
    consider_indexed(finder, module, outcome->build_id);
    g_autofree char *by_id = ht_debug_file_path(finder->sysroot ?: "", outcome->build_id);
    consider(module, by_id);
    /* Where the module itself is here, libdw fetches, after it has tried the debuglink. */
    if (outcome->build_id && !module->code.path && module->debug.contents.symbols != HT_ELF_DWARF) {
        g_autofree char *fetched = ht_debuginfod_fetch(outcome->path, outcome->build_id);
        consider(module, fetched);
    }
    if (module->code.path || module->debug.path)
        outcome->state = HT_MODULE_FOUND;
}

static void open_module(HtFinder *finder, Module *module)
{
    if (finder->open_count++ == MAX_OPEN_MODULES) {
        for (unsigned i = 0; i < finder->modules->len; i++)
            close_module(finder->modules->pdata[i]);
        finder->open_count = 1;
    }
    const char *path = module->code.path ?: module->debug.path;
    bool separate = module->debug.contents.symbols > module->code.contents.symbols;
    module->file = ht_open_regular(path);
    module->debug_file = separate ? ht_open_regular(module->debug.path) : -1;
    HtDebugSearch search = {path, module->debug_file, finder->search_path};
    module->symbols = ht_symbols_open_with(module->file, module->outcome.path, &search);
}

static Module *get_module(HtFinder *finder, const HtImportModule *wanted)
{
    Module *module = g_hash_table_lookup(finder->by_id, GUINT_TO_POINTER(wanted->module));
    if (!module) {
        module = g_new0(Module, 1);
        module->outcome = (HtModuleOutcome){g_strdup(wanted->path), g_strdup(wanted->build_id),
                                            HT_MODULE_MISSING, wanted->module};
        module->run_start = finder->run_start;
        g_ptr_array_add(finder->modules, module);
        g_hash_table_insert(finder->by_id, GUINT_TO_POINTER(wanted->module), module);
        find_files(finder, module);
    }
    if (!module->symbols)
        open_module(finder, module);
    return module;
}

static uint64_t address_of(void *finder, const HtImportModule *wanted, uint64_t offset)
{
    return ht_elf_address_of(get_module(finder, wanted)->file, offset);
}

static size_t frames_of(void *finder, const HtImportModule *wanted, uint64_t address,
                        const HtFrameText **frames)
{
    Module *module = get_module(finder, wanted);
    size_t count;
    *frames = ht_symbols_resolve(module->symbols, address, &count);
    module->outcome.problem = module->outcome.problem ?: ht_symbols_problem(module->symbols);
    module->outcome.addresses++;
    module->outcome.unnamed += !(*frames)[count - 1].named;
    return count;
}

HtImportSymbols ht_finder_symbols(HtFinder *finder)
{
    return (HtImportSymbols){address_of, frames_of, finder};
}

const GPtrArray *ht_finder_outcomes(const HtFinder *finder)
{
    return finder->modules;
}
