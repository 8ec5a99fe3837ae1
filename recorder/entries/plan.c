#include "recorder/entries/plan.h"

#include "profile/base/text.h"
#include "recorder/entries/extent.h"
#include "recorder/entries/finder.h"
#include "recorder/entries/inlining.h"
#include "recorder/entries/processor.h"
#include "recorder/entries/spec.h"
#include "recorder/symbols/demangle.h"

typedef struct {
    HtEntryPlan *plan;
    HtCodeFile *file;
    const char *name; /* the module's */
    const GArray *symbols;
    GArray *found; /* HtFoundEntry */
} Planner;

void ht_entry_plan_free(HtEntryPlan *plan)
{
    g_array_unref(plan->entries);
    g_ptr_array_unref(plan->names);
    g_ptr_array_unref(plan->patch_problems);
    g_array_unref(plan->code);
    g_array_unref(plan->family_code);
    g_array_unref(plan->data);
    g_free(plan->problem);
    g_free(plan);
}

static bool is_optional(const Planner *planner, const HtFamily *family)
{
    return family && family->optional_beside && planner->symbols &&
           ht_find_function(planner->symbols, family->optional_beside);
}

static G_GNUC_PRINTF(3, 4) void set_problem(Planner *planner, const HtFamily *family,
                                            const char *format, ...)
{
    HtEntryPlan *plan = planner->plan;
    bool may_be_unused = is_optional(planner, family);
    if (plan->problem && (may_be_unused || !plan->may_be_unused))
        return;
    g_free(plan->problem);
    va_list arguments;
    va_start(arguments, format);
    plan->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    plan->may_be_unused = may_be_unused;
}

static const HtFamily *family_of_library(const char *name)
{
    for (size_t i = 0; i < ht_family_count; i++) {
        if (ht_family_list_matches(ht_families[i].libraries, name))
            return &ht_families[i];
    }
    return NULL;
}

/* A library may have the name of an allocator's, and a part of the program in it too. */
static bool has_other_code(const GArray *exported, const HtFamily *family, const GArray *found)
{
    static const char *const runtime[HT_FAMILY_LIST] = {"_init",   "_fini", "_ZSt*", "_ZNSt*",
                                                        "_ZNKSt*", "_Zn*",  "_Zd*"};
    for (size_t i = 0; family->exports[0] && i < exported->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(exported, HtCodeSymbol, i);
        if (symbol->is_function && !ht_found_at(found, symbol->address) &&
            !ht_family_list_matches(family->exports, symbol->name) &&
            !ht_family_list_matches(runtime, symbol->name))
            return true;
    }
    return false;
}

/* Finds nothing unless the module is an allocator's own library. */
static bool find_dedicated(Planner *planner)
{
    const HtFamily *family = family_of_library(planner->name);
    if (!family)
        return false;
    const GArray *exported = ht_code_file_dynamic_symbols(planner->file);
    ht_find_entries(exported, family, planner->found);
    if (planner->found->len)
        ht_find_entries(exported, NULL, planner->found);
    ht_find_operators(exported, planner->found);
    if (has_other_code(exported, family, planner->found))
        g_array_set_size(planner->found, 0);
    return planner->found->len;
}

/* Every family gives memory back with madvise, which few other modules call. */
static bool may_hold_allocator(Planner *planner)
{
    const GArray *symbols = ht_code_file_dynamic_symbols(planner->file);
    bool may = false;
    for (size_t i = 0; i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        const char *name = symbol->name;
        may |= g_str_equal(name, symbol->is_imported ? "madvise" : "malloc");
        if (symbol->is_imported && g_str_has_prefix(name, "__libc_"))
            planner->plan->needs_libc |= ht_family_shape(NULL, name + strlen("__libc_")) != NULL;
        else if (symbol->is_imported)
            planner->plan->needs_libc |= g_str_equal(name, "cfree") ||
                                         g_str_equal(name, "free_sized") ||
                                         g_str_equal(name, "free_aligned_sized");
    }
    return may;
}

/* A stripped module may export the standard names, and still call the others. */
static bool has_own_names(const Planner *planner, const HtFamily *family)
{
    for (size_t i = 0; i < planner->symbols->len; i++) {
        if (ht_is_familys_own_entry(&g_array_index(planner->symbols, HtCodeSymbol, i), family,
                                    planner->found))
            return true;
    }
    return false;
}

/* Unlike the markers, which a program may define to configure or wrap a shared library. */
static bool has_internal_names(const Planner *planner, const HtFamily *family)
{
    for (size_t i = 0; i < planner->symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(planner->symbols, HtCodeSymbol, i);
        if (!symbol->is_imported && !symbol->is_exported &&
            (ht_family_list_matches(family->slow_paths, symbol->name) ||
             ht_family_list_matches(family->locks, symbol->name) ||
             ht_family_list_matches(family->data, symbol->name)))
            return true;
    }
    return false;
}

static bool has_allocating_entry(const Planner *planner, const HtFamily *family)
{
    for (size_t i = 0; i < planner->found->len; i++) {
        const HtFoundEntry *entry = &g_array_index(planner->found, HtFoundEntry, i);
        if (entry->family == family && entry->planned.shape.action == HT_ACTION_ALLOCATE)
            return true;
    }
    return false;
}

static void examine_family(Planner *planner, const HtFamily *family, bool has_markers,
                           bool has_message)
{
    const HtCodeSymbol *user =
        has_markers ? ht_add_family_extent(planner->file, family, planner->found, planner->plan)
                    : NULL;
    g_autofree char *demangled = user ? ht_demangle(user->name) : NULL;
    if (user)
        set_problem(planner, family,
                    "%s has %s inlined into %s, where its calls are not seen; build the "
                    "allocator without link-time optimisation",
                    planner->name, family->name, demangled ?: user->name);
    bool has_internals = has_markers && has_internal_names(planner, family);
    bool allocates = has_allocating_entry(planner, family);
    if (has_internals && !allocates)
        set_problem(planner, family,
                    "%s has %s linked in, but no function of it that allocates, which may be "
                    "inlined or renamed; build the allocator without link-time optimisation, or as "
                    "a shared library",
                    planner->name, family->name);
    if (has_message && !has_internals && !(allocates && has_own_names(planner, family)))
        set_problem(planner, family,
                    "%s has %s linked in, but no symbols to find it by; install its debug "
                    "symbols, or record a build that is not stripped",
                    planner->name, family->name);
}

static void find_linked_in(Planner *planner)
{
    g_autofree bool *has_markers = g_new(bool, ht_family_count);
    for (size_t i = 0; i < ht_family_count; i++) {
        has_markers[i] = ht_family_is_among(&ht_families[i], planner->symbols);
        if (has_markers[i])
            ht_find_entries(planner->symbols, &ht_families[i], planner->found);
    }
    ht_find_entries(planner->symbols, NULL, planner->found);
    if (planner->found->len) {
        ht_add_entries_extent(planner->file, planner->found, planner->plan);
        if (ht_operators_bypass_entries(planner->file, planner->found, planner->plan)) {
            ht_find_operators(planner->symbols, planner->found);
            ht_add_entries_extent(planner->file, planner->found, planner->plan);
        }
    }
    g_autofree const char **messages = g_new(const char *, ht_family_count);
    for (size_t i = 0; i < ht_family_count; i++)
        messages[i] = ht_families[i].message ? ht_families[i].message + 1 : NULL;
    g_autofree bool *has_message = g_new0(bool, ht_family_count);
    ht_code_file_find_strings(planner->file, messages, has_message, ht_family_count);
    for (size_t i = 0; i < ht_family_count; i++)
        examine_family(planner, &ht_families[i], has_markers[i], has_message[i]);
}

static void find_named(Planner *planner, GArray *specs)
{
    const char *copy = ht_find_named_entries(planner->symbols, specs, planner->found);
    if (copy)
        set_problem(planner, NULL,
                    "the compiler has copied an entry of %s as %s, whose calls are not seen; name "
                    "that with --allocator too, or declare the entry noipa",
                    planner->name, copy);
    for (size_t i = 0; i < planner->found->len; i++) {
        const HtFoundEntry *entry = &g_array_index(planner->found, HtFoundEntry, i);
        bool is_certain;
        if (!(entry->planned.shape.flags & HT_SHAPE_POOL) || strchr(entry->name, '.'))
            continue;
        HtSignature signature = ht_code_file_signature(planner->file, entry->planned.address);
        g_autofree char *mismatch = ht_entry_shape_mismatch(&entry->planned.shape, &signature);
        if (mismatch)
            set_problem(planner, NULL,
                        "--allocator describes %s in %s, but %s; correct the description",
                        entry->name, planner->name, mismatch);
        if (ht_entry_is_inlined(planner->file, planner->found, entry->planned.address, &is_certain))
            set_problem(planner, NULL,
                        "%s %s %s inlined into its callers, where its calls are not seen; declare "
                        "it noinline%s",
                        planner->name, is_certain ? "has" : "seems to have", entry->name,
                        is_certain ? "" : ", and build with -g so that heaptrack-c can be sure");
    }
}

static bool is_called_directly(const HtEntryPlan *plan, const GArray *branches, uint64_t entry)
{
    for (size_t i = 0; i < branches->len; i++) {
        const HtBranch *branch = &g_array_index(branches, HtBranch, i);
        if (branch->to == entry && !ht_ranges_find(plan->code, branch->from))
            return true;
    }
    return false;
}

static void plan_patches(Planner *planner)
{
    HtEntryPlan *plan = planner->plan;
    const HtCode *code = ht_code_file_code(planner->file);
    g_autoptr(GArray) sites = ht_ranges_new();
    for (size_t i = 0; i < planner->found->len; i++) {
        uint64_t address = g_array_index(planner->found, HtFoundEntry, i).planned.address;
        ht_ranges_add(sites, address, address + HT_PATCH_REACH);
    }
    g_autoptr(GArray) branches = ht_processor_find_far_branches(code, sites);
    for (size_t i = 0; i < planner->found->len; i++) {
        HtFoundEntry *entry = &g_array_index(planner->found, HtFoundEntry, i);
        HtPlannedEntry *planned = &entry->planned;
        const char *problem =
            ht_processor_plan_patch(code, planned->address, branches, &planned->patch);
        planned->symbol_suffices &= !is_called_directly(plan, branches, planned->address);
        plan->entries_may_be_unused =
            (i == 0 || plan->entries_may_be_unused) && is_optional(planner, entry->family);
        g_array_append_val(plan->entries, *planned);
        g_ptr_array_add(plan->names, ht_demangle(entry->name) ?: g_strdup(entry->name));
        g_ptr_array_add(plan->patch_problems, (char *)problem);
    }
}

HtEntryPlan *ht_entry_plan_new(int file, const char *path, GArray *specs)
{
    g_autoptr(HtCodeFile) code_file = ht_code_file_open(file, path);
    if (!code_file)
        return NULL;
    g_autoptr(HtEntryPlan) plan = g_new(HtEntryPlan, 1);
    *plan = (HtEntryPlan){g_array_new(false, false, sizeof(HtPlannedEntry)),
                          g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new(),
                          .code = ht_ranges_new(),
                          .family_code = ht_ranges_new(),
                          .data = ht_ranges_new()};
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(HtFoundEntry));
    Planner planner = {plan, code_file, ht_text_base_name(path), NULL, found};

    plan->is_dedicated = find_dedicated(&planner);
    if (!plan->is_dedicated) {
        bool may_hold = may_hold_allocator(&planner);
        bool has_specs = specs && specs->len;
        planner.symbols = may_hold || has_specs ? ht_code_file_symbols(code_file) : NULL;
        if (may_hold)
            find_linked_in(&planner);
        if (has_specs)
            find_named(&planner, specs);
    }
    for (size_t i = 0; i < found->len && !plan->family; i++)
        plan->family = g_array_index(found, HtFoundEntry, i).family;
    if (found->len)
        plan_patches(&planner);
    plan->googletest = ht_googletest_find(code_file);
    bool is_needed = found->len || plan->problem || plan->needs_libc || plan->googletest.vtable;
    return is_needed ? g_steal_pointer(&plan) : NULL;
}

char *ht_entry_plan_explain(const HtEntryPlan *plan, const char *path, uint64_t address,
                            HtUnhooked why)
{
    static const char *const causes[HT_UNHOOKED_COUNT] = {
        [HT_UNHOOKED_CHANGED] = "something else has patched it, perhaps a debugger",
        [HT_UNHOOKED_PROTECTED] =
            "the process may not change its code (MemoryDenyWriteExecute, SELinux or seccomp)",
        [HT_UNHOOKED_SHADOW_STACK] =
            "it begins with a call, which cannot be moved in a process with a shadow stack",
        [HT_UNHOOKED_NO_ROOM] = "there is no room for its hook",
        [HT_UNHOOKED_NO_LANDING] = "a debugger's breakpoint in its patch would crash the program",
        [HT_UNHOOKED_RUNNING] = "it was loaded without dlopen, and was running already",
        [HT_UNHOOKED_NOT_FOUND] = "the recorder could not read its symbols",
    };
    const char *name = "malloc", *cause = causes[why];
    for (size_t i = 0; plan && i < plan->entries->len; i++) {
        if (g_array_index(plan->entries, HtPlannedEntry, i).address == address) {
            name = plan->names->pdata[i];
            cause = cause ?: plan->patch_problems->pdata[i];
        }
    }
    if (why == HT_DOUBT_SIZE)
        return g_strdup_printf("%s in %s was called with a size or count of more than 32 bits; "
                               "check its position in --allocator, and give its type, as in "
                               "'int size' or 'long size'",
                               name, ht_text_base_name(path));
    if (why == HT_DOUBT_NAMESPACE)
        return g_strdup("a program has loaded modules with dlmopen, whose allocator is not seen; "
                        "load them with dlopen for the run");
    if (why == HT_DOUBT_HEAP)
        return g_strdup_printf("%s in %s was called, and heaptrack-c cannot tell which blocks it "
                               "freed; link that module with -Wl,-u," HT_HEAP_VISITOR,
                               name, ht_text_base_name(path));
    if (why == HT_DOUBT_ARENA)
        return g_strdup_printf(
            "%s in %s was given arena.N.reset or arena.N.destroy, and heaptrack-c cannot tell "
            "which blocks that frees; free them one by one instead",
            name, ht_text_base_name(path));
    return g_strdup_printf("calls of %s in %s may have been missed: it could not be hooked, "
                           "because %s",
                           name, ht_text_base_name(path), cause ?: causes[HT_UNHOOKED_NOT_FOUND]);
}
