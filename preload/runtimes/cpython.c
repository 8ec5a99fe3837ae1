/* Recognises CPython by its dynamic symbols, which a stripped build has too. */
#include "preload/runtimes/cpython.h"

#include "preload/unwind/stack.h"

#include <string.h>

#define EVERY_VERSIONS_SYMBOL "PyEval_EvalFrameEx"

enum {
    RELEASE_CANDIDATE = 0xc0 /* in a version's last byte; the structures are final from then on */
};

HT_LARGE HtPython ht_python;

typedef void Deallocator(void *object);

static Deallocator *deallocate_code;
static uintptr_t watched_type;

/* An executable that uses a library's variable has the copy that counts. */
static uintptr_t find_variable(const HtLinkMap *module, const char *name)
{
    return (uintptr_t)(ht_linkage_find(_r_debug.r_map, name) ?: ht_linkage_find(module, name));
}

static uint32_t published(uintptr_t runtime, uint32_t place)
{
    return (uint32_t)HT_FIELD(uint64_t, runtime, place);
}

static const HtPyLayout *find_layout(unsigned long version)
{
    for (size_t i = 0; i < HT_PY_LAYOUT_COUNT; i++) {
        if (version >> 16 == (3 << 8 | ht_py_layouts[i].minor))
            return &ht_py_layouts[i];
    }
    return NULL;
}

/* A build that traces references has a longer header in every object. */
static bool is_usual_code_type(const HtPyLayout *layout, uintptr_t type)
{
    const char *name = (const char *)HT_FIELD(uintptr_t, type, HT_PY_TYPE_NAME);
    return HT_FIELD(size_t, type, HT_PY_TYPE_BASIC_SIZE) == layout->code_units &&
           ht_can_read((uintptr_t)name) == HT_READABLE && strcmp(name, "code") == 0;
}

static HtUnread judge(const HtLinkMap *module, unsigned long version)
{
    const HtPyLayout *layout = find_layout(version);
    if (!layout)
        return HT_UNREAD_VERSION;
    if ((uint8_t)version < RELEASE_CANDIDATE)
        return HT_UNREAD_PRERELEASE;
    uintptr_t runtime = find_variable(module, "_PyRuntime");
    uintptr_t code_type = find_variable(module, "PyCode_Type");
    if (!runtime || !code_type || !ht_linkage_find(module, "PyGILState_GetThisThreadState") ||
        !ht_linkage_find(module, "PyInterpreterState_Head") ||
        !ht_linkage_find(module, "PyInterpreterState_Main"))
        return HT_UNREAD_LAYOUT;
    if (layout->minor >= HT_PY_FIRST_PUBLISHING) {
        if (published(runtime, HT_PY_PUBLISHED_FREE_THREADED))
            return HT_UNREAD_FREE_THREADED;
        if (published(runtime, layout->published_state_frame) != layout->state_frame ||
            published(runtime, layout->published_frame_owner) != layout->frame_owner ||
            published(runtime, layout->published_code_lines) != HT_PY_CODE_LINES)
            return HT_UNREAD_LAYOUT;
    }
    return is_usual_code_type(layout, code_type) ? HT_UNREAD_NONE : HT_UNREAD_LAYOUT;
}

/* 0 before 3.11. */
static unsigned long version_of(const HtLinkMap *module)
{
    const unsigned long *version = ht_linkage_find(module, "Py_Version");
    return version ? *version : 0;
}

bool ht_python_is_in(const HtLinkMap *module)
{
    /* An extension may bring libpython into an executable that has its own, and overrides it. */
    return HT_UNLIKELY(ht_linkage_find(module, EVERY_VERSIONS_SYMBOL)) &&
           (module == _r_debug.r_map || !ht_linkage_find(_r_debug.r_map, EVERY_VERSIONS_SYMBOL));
}

static bool recognise(const HtLinkMap *module, HtInterpreterBuild *build)
{
    if (!ht_python_is_in(module))
        return false;
    unsigned long version = version_of(module);
    *build = (HtInterpreterBuild){(uint32_t)(version >> 8), judge(module, version)};
    return true;
}

static void count_death(void *code)
{
    atomic_fetch_add_explicit(ht_python_deaths_at((uintptr_t)code), 1, memory_order_relaxed);
    deallocate_code(code);
}

/* Nothing in a code object tells it from an earlier one at its address: its strings may well have
 * the same addresses too. And the interpreter's own allocator frees it unseen. */
static void watch_deaths(const HtLinkMap *module, uintptr_t type)
{
    Deallocator *_Atomic *slot = (Deallocator * _Atomic *)(type + HT_PY_TYPE_DEALLOCATOR);
    /* After an earlier attach, another tool may have wrapped our function in turn. */
    if (type == watched_type && ht_linkage_module_of(*slot) != module)
        return;
    for (size_t i = 0; watched_type && i < HT_PY_DEATH_COUNTERS; i++)
        ht_python.deaths[i]++; /* the library has been loaded again */
    watched_type = type;
    deallocate_code = *slot;
    *slot = count_death;
}

static void start(const HtLinkMap *module)
{
    HtPyLayout *layout = &ht_python.layout;
    *layout = *find_layout(version_of(module));
    ht_python.code_type = find_variable(module, "PyCode_Type");
    ht_python.runtime = find_variable(module, "_PyRuntime");
    ht_python.this_state = ht_linkage_find(module, "PyGILState_GetThisThreadState");
    ht_python.first_interpreter = ht_linkage_find(module, "PyInterpreterState_Head");
    ht_python.main_interpreter = ht_linkage_find(module, "PyInterpreterState_Main");
    if (layout->minor >= HT_PY_FIRST_PUBLISHING) {
        layout->runtime_finalizer = published(ht_python.runtime, HT_PY_PUBLISHED_FINALIZER);
        layout->interpreter_next = published(ht_python.runtime, HT_PY_PUBLISHED_NEXT_INTERPRETER);
        layout->interpreter_first_state = published(ht_python.runtime, HT_PY_PUBLISHED_FIRST_STATE);
    }
    watch_deaths(module, ht_python.code_type);
}

const HtInterpreterClass ht_cpython_class = {
    .language = HT_LANGUAGE_PYTHON,
    .recognise = recognise,
    .start = start,
    .walk = ht_python_walk,
    .complete = ht_python_complete,
    .describe = ht_python_describe,
};
