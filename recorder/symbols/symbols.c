#include "recorder/symbols/symbols.h"

#include "profile/base/memory_limits.h"
#include "profile/base/text.h"
#include "recorder/symbols/debug_cache.h"
#include "recorder/symbols/debug_link.h"
#include "recorder/symbols/debuginfod.h"
#include "recorder/symbols/demangle.h"
#include "recorder/symbols/dwarf.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/symbols/functions.h"
#include "recorder/symbols/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file is read, not mapped, because a build may overwrite it at any time and a mapping would then
 * fault. Only files too large to hold in memory are mapped. */
enum {
    LARGEST_FILE_READ = 512 << 20
};

#define ZSTD_PROBLEM                                                                               \
    "its debug information is compressed with zstd, which this libdw cannot read, so its lines "   \
    "and inlined calls are missing; run 'objcopy --decompress-debug-sections' on it"

enum {
    COMPRESSED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

typedef struct {
    char *name, *mangled;
} Name;

struct HtSymbols {
    int file;
    char *path;
    HtDebugSearch search;
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *module;
    HtFunctions *functions;
    HtVariables *variables; /* NULL until needed */
    HtDwarf *dwarf;
    uint64_t dwarf_shift; /* from the file's addresses to the debug file's */
    GHashTable *names;    /* by the address of the symbol's text */
    GArray *source_frames, *frames;
    char *offset_name;
    int found_file;   /* while loading: the separate debug file, or -1 */
    bool has_package; /* a .dwp file */
    const char *problem;
};

/* libdw decompresses the sections that it can. */
static bool has_zstd_section(Elf *elf)
{
    static const char *const needed[] = {".debug_info", ".debug_abbrev", ".debug_line",
                                         ".debug_str", NULL};
    for (HtElfSection section = {elf}; ht_elf_next_section(&section);) {
        GElf_Chdr compression;
        if (g_strv_contains(needed, section.name) && gelf_getchdr(section.handle, &compression) &&
            compression.ch_type == COMPRESSED_WITH_ZSTD)
            return true;
    }
    return false;
}

/* For when libdw has refused a file, and closed it. */
static const char *explain_refusal(int file)
{
    if (file < 0 || ht_elf_contents(file).symbols != HT_ELF_DWARF)
        return NULL;
    g_autoptr(Elf) elf = ht_elf_open(file);
    return has_zstd_section(elf)
               ? ZSTD_PROBLEM
               : "libdw cannot read its debug information, so its lines and inlined calls are "
                 "missing; the file may be damaged, or the recorder may be short of memory";
}

static int provide_elf(G_GNUC_UNUSED Dwfl_Module *module, void **data, const char *name,
                       G_GNUC_UNUSED Dwarf_Addr base, char **path, Elf **elf)
{
    const HtSymbols *symbols = *data;
    struct stat status;
    int file = fcntl(symbols->file, F_DUPFD_CLOEXEC, 0);
    if (file < 0 || fstat(file, &status) < 0)
        return file;
    *path = strdup(symbols->search.place ?: name);
    *elf = elf_begin(
        file, status.st_size > LARGEST_FILE_READ ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, NULL);
    return file;
}

/* libdw's full search ends by loading libdebuginfod, even if there is no server to ask. With curl
 * and its two dozen libraries, that takes a fifth of a short recording's time. */
static bool needs_full_search(const HtSymbols *symbols, Dwfl_Module *module, const char *path,
                              const char *link)
{
    Dwarf_Addr debug_bias = 0;
    dwfl_module_info(module, NULL, NULL, NULL, &debug_bias, NULL, NULL, NULL);
    bool is_for_supplement = debug_bias != (Dwarf_Addr)-1;
    if (ht_debuginfod_is_allowed() || is_for_supplement)
        return true;
    g_autoptr(GPtrArray) files = ht_debug_link_list_files(path, link, symbols->search.search_path);
    return files->len;
}

/* libdw asks first for the debug file, and then for any supplement that dwz has split off. */
static int provide_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum,
                              char **debug_path)
{
    HtSymbols *symbols = *data;
    int file = symbols->search.debug_file;
    symbols->search.debug_file = -1;
    if (file >= 0) {
        file = fcntl(file, F_DUPFD_CLOEXEC, 0);
    } else if (!needs_full_search(symbols, module, path, link)) {
        file = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum,
                                            debug_path);
    } else if (ht_debuginfod_begin_search(symbols->session)) {
        file = dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum,
                                            debug_path);
        ht_debuginfod_end_search();
    }
    if (file >= 0 && symbols->found_file < 0)
        symbols->found_file = fcntl(file, F_DUPFD_CLOEXEC, 0);
    errno = 0; /* or libdw would give up on the module's own symbols too */
    return file;
}

static void load_module(HtSymbols *symbols)
{
    symbols->callbacks = (Dwfl_Callbacks){provide_elf, provide_debug_file,
                                          .debuginfo_path = (char **)&symbols->search.search_path};
    symbols->session = dwfl_begin(&symbols->callbacks);
    Dwfl_Module *module = dwfl_report_module(symbols->session, symbols->path, 0, INT64_MAX);
    dwfl_report_end(symbols->session, NULL, NULL);
    void **data;
    if (!dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        return;
    *data = symbols;

    Dwarf_Addr bias, dwarf_bias;
    if (!dwfl_module_getelf(module, &bias))
        return;
    symbols->module = module;
    symbols->functions = ht_functions_new(module);
    Dwarf *dwarf = dwfl_module_getdwarf(module, &dwarf_bias);
    if (!dwarf) {
        symbols->problem = explain_refusal(symbols->file) ?: explain_refusal(symbols->found_file);
        return;
    }
    dwarf_new_oom_handler(dwarf, ht_limits_fail_for_memory);
    symbols->problem = has_zstd_section(dwarf_getelf(dwarf)) ? ZSTD_PROBLEM : NULL;
    symbols->dwarf = ht_dwarf_new(dwarf);
    symbols->dwarf_shift = bias - dwarf_bias;
    g_autofree char *package = g_strconcat(symbols->search.place ?: symbols->path, ".dwp", NULL);
    symbols->has_package = access(package, F_OK) == 0;
}

static void load(void *data)
{
    HtSymbols *symbols = data;
    int cached = symbols->search.debug_file < 0 ? ht_debug_cache_open(symbols->file) : -1;
    if (cached >= 0)
        symbols->search.debug_file = cached;
    load_module(symbols);
    if (cached >= 0) {
        symbols->search.debug_file = -1;
        close(cached);
    }
    if (symbols->found_file >= 0)
        close(symbols->found_file);
}

const char *ht_symbols_problem(const HtSymbols *symbols)
{
    if (symbols->problem || !symbols->dwarf || !ht_dwarf_lacks_split_units(symbols->dwarf))
        return symbols->problem;
    return symbols->has_package
               ? "its debug information is in a .dwp file, which this libdw cannot read, so its "
                 "inlined calls are missing; keep the .dwo files, or build without -gsplit-dwarf"
               : "the .dwo files with its debug information were not found, so its inlined calls "
                 "are missing; keep them where they were built, or build without -gsplit-dwarf";
}

static void free_name(void *data)
{
    Name *name = data;
    g_free(name->name);
    g_free(name->mangled);
    g_free(name);
}

HtSymbols *ht_symbols_open(int file, const char *path)
{
    return ht_symbols_open_with(file, path, &(HtDebugSearch){NULL, -1, HT_DEBUG_SEARCH_PATH});
}

static HtSymbols *new_symbols(int file, const char *path, const HtDebugSearch *search)
{
    HtSymbols *symbols = g_new0(HtSymbols, 1);
    symbols->search = *search;
    symbols->file = file;
    symbols->path = g_strdup(path);
    symbols->names = g_hash_table_new_full(NULL, NULL, NULL, free_name);
    symbols->source_frames = g_array_new(false, false, sizeof(HtSourceFrame));
    symbols->frames = g_array_new(false, false, sizeof(HtFrameText));
    symbols->found_file = -1;
    return symbols;
}

HtSymbols *ht_symbols_open_with(int file, const char *path, const HtDebugSearch *search)
{
    HtSymbols *symbols = new_symbols(file, path, search);
    /* The second try makes no search, and still has the module's own symbols. */
    while (file >= 0 && !ht_debuginfod_run(symbols->path, load, symbols))
        symbols = new_symbols(file, path, search);
    return symbols;
}

void ht_symbols_close(HtSymbols *symbols)
{
    g_clear_pointer(&symbols->functions, ht_functions_free);
    g_clear_pointer(&symbols->variables, ht_variables_free);
    g_clear_pointer(&symbols->dwarf, ht_dwarf_free);
    dwfl_end(symbols->session);
    g_hash_table_unref(symbols->names);
    g_array_unref(symbols->source_frames);
    g_array_unref(symbols->frames);
    g_free(symbols->offset_name);
    g_free(symbols->path);
    g_free(symbols);
}

/* Rust's legacy mangling leaves out what these functions allocate, which names their blocks. Takes
 * `demangled` over. */
static char *add_rust_argument(char *demangled, const char *source_name)
{
    static const char *const makers[] = {"alloc::boxed::Box<T>::new", "alloc::rc::Rc<T>::new",
                                         "alloc::sync::Arc<T>::new", NULL};
    if (!demangled || !source_name || !g_str_has_prefix(source_name, "new<") ||
        !g_strv_contains(makers, demangled))
        return demangled;
    char *whole = g_strconcat(demangled, source_name + strlen("new"), NULL);
    g_free(demangled);
    return whole;
}

static const Name *name_of(HtSymbols *symbols, const HtSourceFrame *source)
{
    const char *symbol = source->symbol;
    Name *name = g_hash_table_lookup(symbols->names, symbol);
    if (!name) {
        char *stem = ht_symbol_stem(symbol);
        char *demangled = add_rust_argument(ht_demangle(stem), source->source_name);
        name = g_new(Name, 1);
        *name = demangled ? (Name){demangled, stem} : (Name){stem};
        g_hash_table_insert(symbols->names, (char *)symbol, name);
    }
    return name;
}

/* The symbol table has the public name of a library's function, and the mangled name where DWARF
 * has none. DWARF knows which of several identical, folded functions this was written as. */
static const char *choose_symbol(const char *from_dwarf, const char *from_table)
{
    if (!from_dwarf || !from_table)
        return from_dwarf ?: from_table;
    return from_dwarf[0] == '_' || ht_is_mangled(from_table) ? from_table : from_dwarf;
}

const HtFrameText *ht_symbols_resolve(HtSymbols *symbols, uint64_t address, size_t *count)
{
    GArray *found = g_array_set_size(symbols->source_frames, 0);
    if (symbols->dwarf)
        ht_dwarf_find(symbols->dwarf, address + symbols->dwarf_shift, found);
    if (found->len == 0)
        g_array_append_vals(found, &(HtSourceFrame){0}, 1);
    uint64_t start = address;
    HtSourceFrame *outermost = &g_array_index(found, HtSourceFrame, found->len - 1);
    if (symbols->functions)
        outermost->symbol = choose_symbol(outermost->symbol,
                                          ht_functions_find(symbols->functions, address, &start));

    g_clear_pointer(&symbols->offset_name, g_free);
    g_array_set_size(symbols->frames, 0);
    for (size_t i = 0; i < found->len; i++) {
        const HtSourceFrame *source = &g_array_index(found, HtSourceFrame, i);
        HtFrameText frame = {.named = source->symbol, .file = source->file, .line = source->line};
        if (source->symbol) {
            const Name *name = name_of(symbols, source);
            frame.name = name->name;
            frame.mangled = name->mangled;
        } else {
            frame.name = symbols->offset_name =
                symbols->offset_name
                    ?: g_strdup_printf("%s+0x%" PRIx64, ht_text_base_name(symbols->path), start);
        }
        g_array_append_val(symbols->frames, frame);
    }
    *count = found->len;
    return (const HtFrameText *)symbols->frames->data;
}

static HtVariables *variables_of(HtSymbols *symbols)
{
    if (symbols->module && !symbols->variables)
        symbols->variables =
            ht_variables_new(symbols->module, symbols->dwarf, symbols->dwarf_shift);
    return symbols->variables;
}

char *ht_symbols_name_variable(HtSymbols *symbols, uint64_t address, HtVariablePlace *place)
{
    *place = (HtVariablePlace){UINT64_MAX};
    if (!variables_of(symbols))
        return NULL;
    HtVariable variable = ht_variables_find(symbols->variables, address);
    *place = (HtVariablePlace){variable.end, variable.file, variable.line};
    if (!variable.symbol)
        return NULL;
    GString *name = g_string_new(name_of(symbols, &(HtSourceFrame){variable.symbol})->name);
    g_string_replace(name, "[abi:cxx11]", "", 0);
    return g_string_free(g_string_append(name, variable.members), false);
}

const char *ht_symbols_name_class(HtSymbols *symbols, uint64_t vtable)
{
    static const char prefix[] = "vtable for ";
    const char *symbol =
        variables_of(symbols) ? ht_variables_find_symbol(symbols->variables, vtable).symbol : NULL;
    const char *name = symbol && g_str_has_prefix(symbol, "_ZTV")
                           ? name_of(symbols, &(HtSourceFrame){symbol})->name
                           : "";
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}
