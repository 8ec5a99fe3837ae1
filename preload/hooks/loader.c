/* Sees plugins come and go.
 *
 * dlopen searches the RUNPATH of whoever called it, so its hook can only jump to it, and never sees
 * it return. (dlsym too depends on its caller.) But the loader calls free at just the right
 * moments, while it holds its lock: once new modules are relocated and before their constructors
 * run; and for the link map of a module that it has unmapped, before another can take the address.
 */
#include "preload/hooks/loader.h"

#include "preload/linker/binding.h"
#include "preload/linker/entries.h"
#include "preload/linker/entry_table.h"
#include "preload/linker/namespaces.h"
#include "preload/stream/emit.h"
#include "preload/stream/modules.h"
#include "preload/system/restore.h"
#include "preload/unwind/arch/walk.h"

/* The thread's latest dlopen. It is under way while its return address is still on the stack. */
static HT_THREAD_LOCAL struct {
    uintptr_t stack_pointer; /* its caller's, or 0 */
    void *return_address;
    bool binds_deep;
} loading;

HT_EXPORT void *dlopen(const char *path, int flags)
{
    ht_session_ensure();
    if (flags & RTLD_DEEPBIND)
        ht_entries_hook_libc();
    loading.stack_pointer = (uintptr_t)HT_CALLERS_STACK_POINTER();
    loading.return_address = __builtin_return_address(0);
    loading.binds_deep = flags & RTLD_DEEPBIND;
    return ht_real.dlopen(path, flags); /* a tail call, which the build's -O2 ensures */
}

/* A look-up in a handle, or behind the caller, may find libc's own function; or the loader's, with
 * which it can do that unseen. */
static void before_look_up(const char *name)
{
    ht_session_ensure();
    if (name && (ht_is_allocator_name(name) || strncmp(name, "dl", 2) == 0))
        ht_entries_hook_libc();
}

/* A sanitizer that is linked into the executable replaces strlen and the like, and those crash
 * until it has looked up libc's. Starting the library during those look-ups would call them.
 * Returns the loader's function of that name in such a program, and else NULL. */
static void *find_for_sanitizer(const char *name)
{
    if (ht_session.started || !ht_linkage_find(_r_debug.r_map, "__sanitizer_print_stack_trace"))
        return NULL;
    return ht_linkage_search(ht_linkage_module_of(&ht_real)->l_next, name);
}

HT_EXPORT void *dlsym(void *handle, const char *name)
{
    typeof(dlsym) *early = find_for_sanitizer("dlsym");
    if (early)
        return early(handle, name);
    before_look_up(name);
    return ht_real.dlsym(handle, name);
}

HT_EXPORT void *dlvsym(void *handle, const char *name, const char *version)
{
    typeof(dlvsym) *early = find_for_sanitizer("dlvsym");
    if (early)
        return early(handle, name, version);
    before_look_up(name);
    return ht_real.dlvsym(handle, name, version);
}

static bool is_loading(void)
{
    return loading.stack_pointer &&
           ht_walk_is_in_call(loading.stack_pointer, loading.return_address);
}

/* `thread` may be NULL: bindings must be right whether or not anything is recorded. `is_loader`
 * says that this thread is the one that loads them. */
static void bind_new_modules(HtThread *thread, bool binds_deep, bool is_loader)
{
    /* They can be found by address from the moment that all of them are relocated. */
    HtLinkMap *first = ht_known.last_bound->l_next, *last = ht_linkage_last(ht_known.last_bound);
    if (!first || ht_linkage_module_of(last->l_ld) != last)
        return;
    loading.stack_pointer = 0;
    ht_known.last_bound = last;
    ht_restore_bindings(first);
    for (const HtLinkMap *module = first; module && thread; module = module->l_next) {
        /* RTLD_DEEPBIND looks in a plugin's own libraries first, so it finds libc and not the
         * hooks. After an attach, every module does. */
        if (binds_deep || !ht_known.preloaded)
            ht_binding_hook(module, binds_deep);
    }
    if (thread)
        ht_entries_hook_modules(thread, first, is_loader);
}

static void (*own_free)(void *);

static void free_for_loader(void *block)
{
    if (block)
        ht_loader_frees(block);
    own_free(block);
}

void ht_loader_watch(void)
{
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    ht_session_ensure();
    own_free = ht_known.preloaded ? ht_linkage_find(_r_debug.r_map, "free") : NULL;
    if (own_free)
        ht_linkage_replace_constant(ht_known.loader, own_free, free_for_loader);
}

/* Nearly every module calls this, if it exists, ahead of its constructors. So an allocator is
 * hooked before its first call, even where no exported hook would come that early. */
HT_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    ht_loader_watch();
    HtThread *thread = ht_enter();
    if (thread) {
        bind_new_modules(thread, is_loading() && loading.binds_deep, true);
        ht_leave();
    }
}

void ht_loader_frees(const void *block)
{
    if (block == ht_known.last_bound)
        ht_known.last_bound = ht_known.last_bound->l_prev;
    ht_entry_table_forget(block);
    HtThread *thread = ht_enter();
    if (thread) {
        ht_modules_forget(thread, block);
        ht_namespaces_check(thread);
    }
    /* libc also loads modules by itself, which matters only where they need patching. */
    bool by_program = is_loading();
    if (by_program || !ht_known.preloaded)
        bind_new_modules(thread, by_program && loading.binds_deep, by_program);
    if (thread)
        ht_leave();
}
