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
static void *hide_absent_jemalloc(const char *name, void *bound, __attribute__((unused)) void *data)
{
    return is_jemalloc_entry(name) && !ht_real_find(name) ? NULL : bound;
}

/* In a C program, a plugin's own operators would come first for it and for its libraries. */
static void *bind_to_own_operators(const char *name, void *bound, void *first)
{
    if (!is_operator(name) || !ht_linkage_find(ht_cast.own, name))
        return bound;
    return ht_linkage_search(first, name) ?: bound;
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
    bool binds_deep, bypasses;
} Hooking;

/* A slot that has not been bound yet points into its own module. With RTLD_DEEPBIND, it is
 * certain where that will lead only if nothing else defines the name. */
static bool will_bind_to(const Hooking *hooking, const char *name, void *bound, void *next)
{
    if (ht_linkage_module_of(bound) != hooking->module ||
        bound == ht_linkage_find(hooking->module, name))
        return false;
    void *rival =
        hooking->binds_deep ? ht_linkage_search(ht_linkage_module_of(next)->l_next, name) : NULL;
    return !rival || ht_linkage_module_of(rival) == ht_cast.own;
}

static void *bind_to_hook(const char *name, void *bound, void *data)
{
    Hooking *hooking = data;
    void *hook = ht_linkage_find(ht_cast.own, name);
    if (!hook || bound == hook ||
        (ht_cast.preloaded && ht_linkage_search(_r_debug.r_map, name) != hook))
        return bound;
    void *next = ht_real_find(name);
    /* The standard library's operators end in malloc, where they are seen anyway. */
    if (!next || (is_operator(name) && !ht_span_holds(ht_cast.allocator_span, next)))
        return bound;
    if (bound == next || will_bind_to(hooking, name, bound, next))
        return hook;
    hooking->bypasses |= hooking->binds_deep && strcmp(name, "malloc") == 0;
    return bound;
}

bool ht_binding_hook(const HtLinkMap *module, bool binds_deep)
{
    Hooking hooking = {module, binds_deep};
    ht_linkage_patch(module, bind_to_hook, &hooking);
    return !hooking.bypasses;
}

static void *bind_past_hook(const char *name, void *bound, __attribute__((unused)) void *data)
{
    return bound && bound == ht_linkage_find(ht_cast.own, name) ? ht_real_find(name) ?: bound
                                                                : bound;
}

void ht_binding_set_all(bool hooked)
{
    for (const HtLinkMap *module = _r_debug.r_map; module; module = module->l_next) {
        /* One that cannot be found by address yet is still being relocated by another thread. */
        if (module == ht_cast.own || ht_linkage_module_of(module->l_ld) != module)
            continue;
        if (hooked)
            ht_binding_hook(module, false);
        else
            ht_linkage_patch(module, bind_past_hook, NULL);
    }
    /* The loader has looked these up for itself, and keeps them in variables. */
    static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *hook = ht_linkage_find(ht_cast.own, names[i]), *real = ht_real_find(names[i]);
        ht_linkage_replace_constant(ht_cast.loader, hooked ? real : hook, hooked ? hook : real);
    }
}
