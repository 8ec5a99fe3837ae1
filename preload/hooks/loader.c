/* Sees plugins come and go.
 *
 * dlopen searches the RUNPATH of whoever called it, so its hook can only jump to it, and never sees
 * it return. But the loader calls free at just the right moments, while it holds its lock: once new
 * modules are relocated and before their constructors run; and for the link map of a module that it
 * has unmapped, before another can take the address. */
#include "preload/hooks/loader.h"

#include "preload/emit.h"
#include "preload/modules.h"

/* The thread's latest dlopen. It is under way while its return address is still on the stack. */
static _Thread_local struct {
    void *const *return_slot;
    void *return_address;
    bool binds_deep;
} loading __attribute__((tls_model("initial-exec")));

HT_EXPORT void *dlopen(const char *path, int flags)
{
    ht_session_ensure();
    loading.return_slot = (void **)__builtin_frame_address(0) + 1;
    loading.return_address = __builtin_return_address(0);
    loading.binds_deep = flags & RTLD_DEEPBIND;
    return ht_real.dlopen(path, flags); /* a tail call, which the build's -O2 ensures */
}

static bool is_loading(HtThread *thread)
{
    void *const *slot = loading.return_slot;
    return (void *)slot > __builtin_frame_address(0) &&
           ht_stack_can_read(&thread->stack, (uintptr_t)slot) && *slot == loading.return_address;
}

typedef struct {
    const HtLinkMap *module;
    bool bypasses; /* it allocates where we cannot see */
} Rebinding;

/* RTLD_DEEPBIND looks in a plugin's own libraries first, and so finds libc's functions and not the
 * hooks. A slot gets the hook only if that leads on to the very function that the slot would. */
static void *rebind(const char *name, void *bound, void *data)
{
    Rebinding *rebinding = data;
    void *hook = ht_linkage_find(ht_cast.own, name);
    if (!hook || bound == hook || ht_linkage_search(_r_debug.r_map, name) != hook)
        return NULL;
    void *next = ht_linkage_search(ht_cast.own->l_next, name);
    bool is_lazy = next && ht_linkage_module_of(bound) == rebinding->module;
    if (next && (bound == next ||
                 (is_lazy && !ht_linkage_search(ht_linkage_module_of(next)->l_next, name))))
        return hook;
    rebinding->bypasses |= hook == (void *)malloc;
    return NULL;
}

static void greet_new_modules(HtThread *thread)
{
    const HtLinkMap *last = ht_cast.own;
    while (last->l_next)
        last = last->l_next;
    /* They can be found by address from the moment that all of them are relocated. */
    if (ht_modules_is_known(last) || ht_linkage_module_of(last->l_ld) != last)
        return;
    loading.return_slot = NULL;
    for (const HtLinkMap *module = last; module != ht_cast.own && !ht_modules_is_known(module);
         module = module->l_prev) {
        Rebinding rebinding = {module};
        if (loading.binds_deep)
            ht_linkage_patch(module, rebind, &rebinding);
        if (rebinding.bypasses)
            ht_emit_note(thread, HT_NOTE_BYPASSED, NULL, 0, "", 0);
        ht_modules_announce_only(thread, module);
    }
    ht_emit_flush(thread);
}

void ht_loader_frees(const void *block)
{
    HtThread *thread = ht_enter();
    if (!thread)
        return;
    ht_modules_forget(thread, block);
    if (is_loading(thread))
        greet_new_modules(thread);
    ht_leave();
}
