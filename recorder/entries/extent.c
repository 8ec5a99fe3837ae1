#include "recorder/entries/extent.h"

#include "recorder/entries/processor.h"
#include "recorder/symbols/demangle.h"

/* Returns the starts of the functions that match, as a tidy set of single bytes. */
static GArray *find_functions(const GArray *symbols, const char *const patterns[HT_FAMILY_LIST])
{
    GArray *starts = ht_ranges_new();
    for (size_t i = 0; patterns[0] && i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        if (symbol->is_function && ht_family_list_matches(patterns, symbol->name))
            ht_ranges_add(starts, symbol->address, symbol->address + 1);
    }
    return starts;
}

/* `pending` has addresses, and is emptied. */
static void add_reachable(HtCodeFile *file, GArray *pending, GArray *reached)
{
    /* tcmalloc defines these, and the program's own calls go through them too. */
    static const char *const mappers[HT_FAMILY_LIST] = {"mmap", "mmap64", "mremap", "sbrk",
                                                        "*do_mmap*"};
    g_autoptr(GArray) excluded = find_functions(ht_code_file_symbols(file), mappers);
    while (pending->len) {
        uint64_t address = g_array_index(pending, uint64_t, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (ht_ranges_find(reached, address) || ht_ranges_find(excluded, address))
            continue;
        HtCodeSection function = ht_code_function_at(ht_code_file_code(file), address);
        if (!function.size)
            continue;
        ht_ranges_add(reached, function.address, function.address + function.size);
        if (!function.is_stubs)
            ht_processor_list_references(function, pending);
    }
}

void ht_add_entries_extent(HtCodeFile *file, const GArray *found, HtEntryPlan *plan)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < found->len; i++) {
        const HtPlannedEntry *planned = &g_array_index(found, HtFoundEntry, i).planned;
        if (planned->shape.action != HT_ACTION_CONTROL)
            g_array_append_val(pending, planned->address);
    }
    add_reachable(file, pending, plan->code);
}

/* A library calls the functions that it exports through its linkage table. */
static void list_linked_callees(HtCodeFile *file, HtCodeSection code, GArray *callees)
{
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(uint64_t));
    ht_processor_list_slots(code, slots);
    for (size_t i = 0; i < (code.is_stubs ? MIN(slots->len, 1) : slots->len); i++) {
        uint64_t callee = ht_code_file_slot_target(file, g_array_index(slots, uint64_t, i));
        if (callee)
            g_array_append_val(callees, callee);
    }
}

/* Adds the functions that the operators reach without passing through one of the entries. Returns
 * whether they call an entry. */
static bool follow_operators(HtCodeFile *file, const GArray *found, GArray *reached)
{
    enum {
        LARGEST_STUB = 16
    };
    const GArray *symbols = ht_code_file_symbols(file);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        if (symbol->is_function && ht_operator_shape(symbol->name, &(HtEntryShape){0}))
            g_array_append_val(pending, symbol->address);
    }
    g_autoptr(GHashTable) stubs = g_hash_table_new(NULL, NULL);
    bool calls_entry = false;
    for (size_t i = 0; i < pending->len; i++) {
        uint64_t address = g_array_index(pending, uint64_t, i);
        HtCodeSection code = ht_code_function_at(ht_code_file_code(file), address);
        uint64_t offset = address - code.address;
        if (ht_found_at(found, code.address)) {
            calls_entry = true;
        } else if (code.is_stubs && g_hash_table_add(stubs, GSIZE_TO_POINTER(address))) {
            HtCodeSection stub = {address, MIN(code.size - offset, LARGEST_STUB),
                                  code.bytes + offset, true};
            list_linked_callees(file, stub, pending);
        } else if (!code.is_stubs && code.size && !ht_ranges_find(reached, address)) {
            ht_ranges_add(reached, code.address, code.address + code.size);
            ht_processor_list_references(code, pending);
            list_linked_callees(file, code, pending);
        }
    }
    return calls_entry;
}

static bool overlap(const GArray *ranges, const GArray *others)
{
    for (size_t i = 0; i < ranges->len; i++) {
        if (ht_ranges_overlap(others, g_array_index(ranges, HtRange, i)))
            return true;
    }
    return false;
}

bool ht_operators_bypass_entries(HtCodeFile *file, const GArray *found, const HtEntryPlan *plan)
{
    g_autoptr(GArray) reached = ht_ranges_new();
    bool calls_entry = follow_operators(file, found, reached), knows_slow_paths = false;
    for (size_t i = 0; i < ht_family_count; i++) {
        g_autoptr(GArray) slow_paths =
            find_functions(ht_code_file_symbols(file), ht_families[i].slow_paths);
        if (overlap(slow_paths, reached))
            return true;
        knows_slow_paths |= slow_paths->len != 0;
    }
    return !knows_slow_paths && (!calls_entry || overlap(reached, plan->code));
}

/* What follows the family's prefix in a name, or NULL. Internal names have an underscore first. */
static const char *skip_prefix(const HtFamily *family, const char *name)
{
    for (size_t i = 0; i < HT_FAMILY_LIST && family->prefixes[i]; i++) {
        const char *start = name + (*name == '_' && *family->prefixes[i] != '_');
        if (g_str_has_prefix(start, family->prefixes[i]))
            return start + strlen(family->prefixes[i]);
    }
    return NULL;
}

/* Such a function allocates or frees, but is no entry: a slow path, or a copy of an entry. */
static bool bypasses_entries(const HtFamily *family, const char *name)
{
    bool is_copy = ht_is_compilers_copy(name);
    g_autofree char *stem = is_copy ? ht_symbol_stem(name) : NULL;
    const char *rest = stem ? skip_prefix(family, stem) ?: stem : NULL;
    const HtEntryShape *shape = rest ? ht_family_shape(rest == stem ? NULL : family, rest) : NULL;
    return ht_family_list_matches(family->slow_paths, stem ?: name) ||
           (shape && (rest != stem || shape->action == HT_ACTION_ALLOCATE));
}

static const HtCodeSymbol *function_at(const GArray *symbols, uint64_t address)
{
    for (size_t i = 0; i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        if (symbol->is_function && address - symbol->address < symbol->size)
            return symbol;
    }
    return NULL;
}

/* Follows the callers of `starts` upward, through the allocator's internal functions. */
static const HtCodeSymbol *find_outside_caller(HtCodeFile *file, const HtFamily *family,
                                               const HtEntryPlan *plan, const GArray *starts,
                                               int levels)
{
    g_autoptr(GArray) calls = ht_processor_find_far_branches(ht_code_file_code(file), starts);
    g_autoptr(GArray) internal = ht_ranges_new();
    for (size_t i = 0; i < calls->len; i++) {
        uint64_t call = g_array_index(calls, HtBranch, i).from;
        const HtCodeSymbol *caller =
            ht_ranges_find(plan->code, call) ? NULL : function_at(ht_code_file_symbols(file), call);
        if (caller && !skip_prefix(family, caller->name))
            return caller;
        if (caller && (*caller->name == '_' || ht_is_compilers_copy(caller->name)))
            ht_ranges_add(internal, caller->address, caller->address + 1);
    }
    return levels && internal->len ? find_outside_caller(file, family, plan, internal, levels - 1)
                                   : NULL;
}

const HtCodeSymbol *ht_add_family_extent(HtCodeFile *file, const HtFamily *family,
                                         const GArray *found, HtEntryPlan *plan)
{
    enum {
        MOST_LEVELS = 4
    };
    const GArray *symbols = ht_code_file_symbols(file);
    g_autoptr(GArray) bypasses = ht_ranges_new();
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        if (symbol->is_function && bypasses_entries(family, symbol->name)) {
            ht_ranges_add(bypasses, symbol->address, symbol->address + 1);
            g_array_append_val(pending, symbol->address);
        } else if (ht_is_familys_own_entry(symbol, family, found)) {
            g_array_append_val(pending, symbol->address);
        } else if (!symbol->is_function && !symbol->is_imported && symbol->size &&
                   ht_family_list_matches(family->data, symbol->name)) {
            ht_ranges_add(plan->data, symbol->address, symbol->address + symbol->size);
        }
    }
    const HtCodeSymbol *inliner = find_outside_caller(file, family, plan, bypasses, MOST_LEVELS);

    g_autoptr(GArray) locks = find_functions(symbols, family->locks);
    g_autoptr(GArray) lockers = ht_processor_find_far_branches(ht_code_file_code(file), locks);
    for (size_t i = 0; i < lockers->len; i++)
        g_array_append_val(pending, g_array_index(lockers, HtBranch, i).from);
    add_reachable(file, pending, plan->family_code);
    g_array_append_vals(plan->code, plan->family_code->data, plan->family_code->len);
    ht_ranges_tidy(plan->code);
    return inliner;
}
