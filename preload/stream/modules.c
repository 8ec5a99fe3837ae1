#include "preload/stream/modules.h"

#include "preload/runtimes/interpreters.h"
#include "preload/stream/emit.h"
#include "preload/unwind/libunwind.h"
#include "preload/unwind/rule_cache.h"

#include <sys/single_threaded.h>

enum {
    /* More modules than this at once are announced again and again, and not seen to unload. */
    MAX_MODULES = 8192,
    MAX_BUILD_ID = 64,
};

typedef struct {
    const HtLinkMap *_Atomic module; /* NULL in a free slot */
    HtSpan span;
} Announced;

static HT_LARGE struct HT_WHOLE_PAGES {
    _Atomic uint32_t count;
    Announced slots[MAX_MODULES];
} announced;

/* Whether they are just those that the recorder has at the record of the latest fork. */
static _Atomic bool are_as_at_fork;

/* Another thread might be between a module's record and its slot. */
void ht_modules_before_fork(void)
{
    are_as_at_fork = __libc_single_threaded;
}

void ht_modules_after_fork(bool are_inherited)
{
    if (are_inherited && are_as_at_fork)
        return;
    ht_wipe(&announced, sizeof announced);
    ht_wipe(&ht_rule_cache, sizeof ht_rule_cache); /* as a rule says that its module is announced */
}

static Announced *find(const void *module)
{
    uint32_t count = announced.count;
    for (uint32_t i = 0; i < count; i++) {
        if (atomic_load_explicit(&announced.slots[i].module, memory_order_acquire) == module)
            return &announced.slots[i];
    }
    return NULL;
}

/* Two threads may announce and remember the same module, which does no harm. */
static void remember(const HtLinkMap *module, HtSpan span)
{
    for (uint32_t i = 0; i < MAX_MODULES; i++) {
        const HtLinkMap *none = NULL;
        if (!announced.slots[i].module &&
            atomic_compare_exchange_strong(&announced.slots[i].module, &none, module)) {
            announced.slots[i].span = span; /* only read at the unload, which cannot be under way */
            uint32_t count = announced.count;
            while (count <= i && !atomic_compare_exchange_weak(&announced.count, &count, i + 1))
                continue;
            return;
        }
    }
}

static size_t find_build_id(const HtLinkMap *module, const ElfW(Phdr) *segment, const void **id)
{
    size_t mask = (segment->p_align == 8 ? 8 : 4) - 1;
    const char *notes = (const char *)(module->l_addr + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        at = (content + note->n_descsz + mask) & ~mask;
        if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_descsz <= MAX_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            *id = notes + content;
            return note->n_descsz;
        }
    }
    return 0;
}

static uint64_t roles_of(const HtLinkMap *module)
{
    return (module == _r_debug.r_map ? HT_ROLE_EXECUTABLE : 0) |
           (module == ht_known.loader ? HT_ROLE_LOADER : 0) |
           (module == ht_known.libc ? HT_ROLE_LIBC : 0) |
           (module == ht_known.own ? HT_ROLE_PRELOAD : 0);
}

static void announce_interpreter(HtThread *thread, const HtLinkMap *module, HtSpan span)
{
    uint64_t fields[HT_INTERPRETER_FIELDS];
    bool had_one = ht_interpreter.class;
    if (!ht_interpreters_notice(module, span, fields))
        return;
    ht_emit_control(thread, HT_CONTROL_INTERPRETER, fields, HT_INTERPRETER_FIELDS, "", 0);
    if (!had_one && ht_interpreter.class)
        ht_image.unloads++; /* every thread's stacks have another meaning now */
}

void ht_modules_announce_only(HtThread *thread, const HtLinkMap *module)
{
    are_as_at_fork = false;
    HtSpan span = ht_linkage_span(module);
    if (!span.size)
        return;
    const void *id = "";
    size_t id_length = 0;
    const ElfW(Phdr) *segment;
    for (size_t count = ht_linkage_segments(module, &segment); count-- && !id_length; segment++) {
        if (segment->p_type == PT_NOTE)
            id_length = find_build_id(module, segment, &id);
    }

    size_t path_length = strnlen(module->l_name, HT_CONTROL_MAX_TEXT - MAX_BUILD_ID);
    char text[id_length + path_length + 1];
    memcpy(mempcpy(text, id, id_length), module->l_name, path_length);
    uint64_t fields[HT_MODULE_FIELDS] = {
        [HT_MODULE_START] = span.start,          [HT_MODULE_END] = span.start + span.size,
        [HT_MODULE_BASE] = module->l_addr,       [HT_MODULE_ROLES] = roles_of(module),
        [HT_MODULE_BUILD_ID_LENGTH] = id_length,
    };
    ht_emit_control(thread, HT_CONTROL_MODULE, fields, HT_MODULE_FIELDS, text,
                    id_length + path_length);
    remember(module, span);
    announce_interpreter(thread, module, span);
}

void ht_modules_announce(HtThread *thread, const HtLinkMap *module)
{
    if (find(module))
        return;
    ht_modules_announce_only(thread, module);
    /* These cannot be new to the recorder, and they are most of what a forked child announces. */
    if (!roles_of(module) && !ht_session.sample_filter)
        ht_emit_flush(thread);
}

void ht_modules_forget(HtThread *thread, const void *block)
{
    for (Announced *slot; (slot = find(block));) {
        are_as_at_fork = false;
        HT_EMIT_NUMBERS(thread, HT_CONTROL_UNLOAD, slot->span.start);
        ht_rule_cache_forget(slot->span);
        ht_libunwind_forget();
        ht_interpreters_forget(block);
        ht_image.unloads++;
        slot->module = NULL;
    }
}

void ht_modules_forget_all(void)
{
    ht_interpreters_forget(NULL);
    for (uint32_t i = 0; i < announced.count; i++)
        announced.slots[i].module = NULL;
}
