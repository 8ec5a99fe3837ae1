#include "preload/binding.h"

#include "preload/real.h"

#include <string.h>

static bool is_operator(const char *name)
{
    return strncmp(name, "_Zn", 3) == 0 || strncmp(name, "_Zd", 3) == 0;
}

static bool is_jemalloc_entry(const char *name)
{
    const char *stem = strstr(name, "allocx");
    return stem && !stem[strlen("allocx")] && ht_linkage_find(ht_cast.own, name);
}

/* Programs test weak references to these to see whether jemalloc is there. */
static void *hide_absent_jemalloc(const HtSlot *slot, __attribute__((unused)) void *data)
{
    return is_jemalloc_entry(slot->name) && !ht_real_find(slot->name) ? NULL : slot->bound;
}

/* In a C program, a plugin's own operators would come first for it and for its libraries. */
static void *bind_to_own_operators(const HtSlot *slot, void *first)
{
    if (!is_operator(slot->name) || !ht_linkage_find(ht_cast.own, slot->name))
        return slot->bound;
    return ht_linkage_search(first, slot->name) ?: slot->bound;
}

static bool replaces_operators(const HtLinkMap *first)
{
    const HtLinkMap *module = ht_linkage_module_of(ht_linkage_search(first, "_Znwm"));
    return module && !ht_is_standard_library(module) && !ht_linkage_find(module, "malloc");
}

void ht_binding_restore(const HtLinkMap *first)
{
    bool own_operators =
        first != _r_debug.r_map && !ht_real_find_initial("_Znwm") && replaces_operators(first);
    for (const HtLinkMap *module = first; module; module = module->l_next) {
        if (ht_linkage_imports_weakly(module, is_jemalloc_entry))
            ht_linkage_patch(module, hide_absent_jemalloc, NULL);
        if (own_operators)
            ht_linkage_patch(module, bind_to_own_operators, (void *)first);
    }
}

typedef struct {
    const HtLinkMap *module;
    bool may_bind_deep, bypasses;
} Hooking;

static bool has_rival(const char *name, const void *first)
{
    for (const HtLinkMap *module = ht_linkage_module_of(first)->l_next; module;
         module = module->l_next) {
        if (module != ht_cast.own && ht_linkage_find(module, name))
            return true;
    }
    return false;
}

/* A slot that has not been bound yet points into its own module. With RTLD_DEEPBIND, it is certain
 * where that will lead only if nothing else defines the name. */
static bool will_bind_to(const Hooking *hooking, const HtSlot *slot, const void *next)
{
    return slot->may_be_lazy && ht_linkage_module_of(slot->bound) == hooking->module &&
           slot->bound != ht_linkage_find(hooking->module, slot->name) &&
           !(hooking->may_bind_deep && has_rival(slot->name, next));
}

static void *bind_to_hook(const HtSlot *slot, void *data)
{
    Hooking *hooking = data;
    const char *name = slot->name;
    void *hook = ht_linkage_find(ht_cast.own, name);
    if (!hook || slot->bound == hook ||
        (ht_cast.preloaded && ht_linkage_search(_r_debug.r_map, name) != hook))
        return slot->bound;
    void *next = ht_real_find(name);
    /* The standard library's operators end in malloc, where they are seen anyway. */
    if (!next || (is_operator(name) && !ht_span_holds(ht_cast.allocator_span, next)))
        return slot->bound;
    if (slot->bound == next || will_bind_to(hooking, slot, next))
        return hook;
    /* A variable that the program has pointed at a function of its own still leads to a hook. */
    const HtLinkMap *target = ht_linkage_module_of(slot->bound);
    hooking->bypasses |=
        hooking->may_bind_deep && strcmp(name, "malloc") == 0 &&
        (slot->may_be_lazy || (target && ht_linkage_find(target, name) == slot->bound));
    return slot->bound;
}

bool ht_binding_hook(const HtLinkMap *module, bool may_bind_deep)
{
    Hooking hooking = {module, may_bind_deep};
    ht_linkage_patch(module, bind_to_hook, &hooking);
    return !hooking.bypasses;
}

static void *bind_past_hook(const HtSlot *slot, __attribute__((unused)) void *data)
{
    bool hooked = slot->bound && slot->bound == ht_linkage_find(ht_cast.own, slot->name);
    return (hooked ? ht_real_find(slot->name) : NULL) ?: slot->bound;
}

static bool is_needed_by_earlier(const HtLinkMap *module)
{
    const HtLinkMap *earlier = module->l_prev;
    while (earlier && !ht_linkage_needs(earlier, module))
        earlier = earlier->l_prev;
    return earlier;
}

bool ht_binding_set_all(bool hooked)
{
    /* How a plugin was opened cannot be asked. They begin with the first module behind the loader
     * that none before it needs. */
    bool all_seen = true, behind_loader = false, may_be_plugin = false;
    for (const HtLinkMap *module = _r_debug.r_map; module; module = module->l_next) {
        may_be_plugin = may_be_plugin || (behind_loader && !is_needed_by_earlier(module));
        behind_loader |= module == ht_cast.loader;
        /* One that cannot be found by address yet is still being relocated by another thread. */
        if (module == ht_cast.own || ht_linkage_module_of(module->l_ld) != module)
            continue;
        if (hooked)
            all_seen &= ht_binding_hook(module, may_be_plugin);
        else
            ht_linkage_patch(module, bind_past_hook, NULL);
    }
    /* The loader has looked these up for itself, and keeps them in variables. */
    static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *hook = ht_linkage_find(ht_cast.own, names[i]), *real = ht_real_find(names[i]);
        ht_linkage_replace_constant(ht_cast.loader, hooked ? real : hook, hooked ? hook : real);
    }
    return all_seen;
}
