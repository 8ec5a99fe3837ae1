/* Sees plugins come and go.
 *
 * dlopen searches the RUNPATH of whoever called it, so its hook can only jump to it, and never sees
 * it return. But the loader calls free at just the right moments, while it holds its lock: once new
 * modules are relocated and before their constructors run; and for the link map of a module that it
 * has unmapped, before another can take the address. */
#include "preload/hooks/loader.h"

#include "preload/binding.h"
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

static bool is_loading(void)
{
    void *const *slot = loading.return_slot;
    return (void *)slot > __builtin_frame_address(0) && ht_can_read((uintptr_t)slot) &&
           *slot == loading.return_address;
}

/* `thread` may be NULL: bindings must be right whether or not anything is recorded. */
static void greet_new_modules(HtThread *thread, bool binds_deep)
{
    /* They can be found by address from the moment that all of them are relocated. */
    HtLinkMap *first = ht_cast.last_greeted->l_next, *last = ht_linkage_last(ht_cast.last_greeted);
    if (!first || ht_linkage_module_of(last->l_ld) != last)
        return;
    loading.return_slot = NULL;
    ht_cast.last_greeted = last;
    ht_binding_restore(first);
    for (const HtLinkMap *module = first; module && thread; module = module->l_next) {
        /* RTLD_DEEPBIND looks in a plugin's own libraries first, so it finds libc and not the
         * hooks. After an attach, every module does. */
        if ((binds_deep || !ht_cast.preloaded) && !ht_binding_hook(module, binds_deep))
            ht_emit_note(thread, HT_NOTE_BYPASSED, NULL, 0, "", 0);
        ht_modules_announce_only(thread, module);
    }
    if (thread)
        ht_emit_flush(thread);
}

void ht_loader_frees(const void *block)
{
    if (block == ht_cast.last_greeted)
        ht_cast.last_greeted = ht_cast.last_greeted->l_prev;
    HtThread *thread = ht_enter();
    if (thread)
        ht_modules_forget(thread, block);
    /* libc also loads modules by itself, which matters only where they need patching. */
    bool by_program = is_loading();
    if (by_program || !ht_cast.preloaded)
        greet_new_modules(thread, by_program && loading.binds_deep);
    if (thread)
        ht_leave();
}
