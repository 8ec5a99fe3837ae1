#include "recorder/entries/families.h"

#include "preload/wire/records.h"

#include <glib.h>

enum {
    GLIBC,
    JEMALLOC,
    TCMALLOC,
    MIMALLOC,
    ANY,
};

const HtFamily ht_families[] = {
    [GLIBC] = {"glibc", {"libc.so.*"}, .prefixes = {"__libc_"}},
    [JEMALLOC] = {"jemalloc",
                  {"libjemalloc*"},
                  .exports = {"*allocx*", "*mallctl*", "*malloc_stats_print", "pthread_create"},
                  .prefixes = {"je_", "_rjem_", "__libc_"},
                  .prefixed = {"malloc_conf", "malloc_message", "mallocx", "sdallocx", "mallctl"},
                  .markers = {"*mallctl", "*malloc_conf", "*malloc_init_hard*", "*sdallocx"},
                  .message = "^<jemalloc>: ",
                  .slow_paths = {"malloc_default", "*je_malloc_default", "free_default",
                                 "*je_free_default", "*sdallocx_default"},
                  .locks = {"*malloc_mutex_lock_slow*"}},
    [TCMALLOC] = {"tcmalloc",
                  {"libtcmalloc.*", "libtcmalloc-*", "libtcmalloc_minimal*", "libtcmalloc_debug*",
                   "libtcmalloc_and_profiler*"},
                  .prefixes = {"tc_", "__libc_"},
                  .markers = {"tc_newarray", "_ZN8tcmalloc*"},
                  .message = "^TCMALLOC_RELEASE_RATE",
                  .locks = {"_ZN8SpinLock8SlowLock*", "_ZN8SpinLock10SlowUnlock*"},
                  .data = {"_ZN8tcmalloc6Static*"}},
    [MIMALLOC] = {"mimalloc",
                  {"libmimalloc*"},
                  .exports = {"mi_*", "_mi_*", "__libc_*", "malloc_*", "*_malloc", "*memalign",
                              "vfree", "reallocarr"},
                  .prefixes = {"mi_", "__libc_"},
                  .markers = {"_mi_malloc_generic*", "_mi_heap_empty*", "mi_malloc_aligned"},
                  .message = "^mimalloc: warning: ",
                  .slow_paths = {"_mi_malloc_generic", "mi_find_page"},
                  .data = {"_mi_heap_main", "heap_main"},
                  .optional_beside = "PyObject_Malloc",
                  .tells_size_alone = true},
};
const size_t ht_family_count = G_N_ELEMENTS(ht_families);

#define ALLOCATES(as, ...)                                                                         \
    {                                                                                              \
        HT_ACTION_ALLOCATE, HT_ENTRY_##as, __VA_ARGS__                                             \
    }
#define RESIZES(as, ...)                                                                           \
    {                                                                                              \
        HT_ACTION_RESIZE, HT_ENTRY_##as, __VA_ARGS__                                               \
    }
#define COPIES(action, as, ...)                                                                    \
    {                                                                                              \
        HT_ACTION_COPY_##action, HT_ENTRY_##as, ZEROED, __VA_ARGS__                                \
    }
#define FREES                                                                                      \
    {                                                                                              \
        HT_ACTION_FREE, HT_ENTRY_free, .block = 1                                                  \
    }
#define TELLS_SIZE                                                                                 \
    {                                                                                              \
        HT_ACTION_TELL_SIZE, .block = 1                                                            \
    }
#define ZEROED .flags = HT_SHAPE_KEEP_CONTENTS

/* mimalloc has each of these also with a heap as its first argument. */
#define WITH_HEAP(X, heap, at)                                                                     \
    X(heap "malloc", ALLOCATES(malloc, .size = at + 1))                                            \
    X(heap "malloc_small", ALLOCATES(malloc, .size = at + 1))                                      \
    X(heap "mallocn", ALLOCATES(malloc, .count = at + 1, .size = at + 2))                          \
    X(heap "zalloc", ALLOCATES(calloc, ZEROED, .size = at + 1))                                    \
    X(heap "calloc", ALLOCATES(calloc, ZEROED, .count = at + 1, .size = at + 2))                   \
    X(heap "realloc", RESIZES(realloc, .block = at + 1, .size = at + 2))                           \
    X(heap "reallocn", RESIZES(realloc, .block = at + 1, .count = at + 2, .size = at + 3))         \
    X(heap "reallocf",                                                                             \
      RESIZES(realloc, .flags = HT_SHAPE_FREES_ON_FAILURE, .block = at + 1, .size = at + 2))       \
    X(heap "rezalloc", RESIZES(realloc, ZEROED, .block = at + 1, .size = at + 2))                  \
    X(heap "recalloc", RESIZES(realloc, ZEROED, .block = at + 1, .count = at + 2, .size = at + 3)) \
    X(heap "strdup", COPIES(TEXT, strdup))                                                         \
    X(heap "strndup", COPIES(TEXT, strndup))                                                       \
    X(heap "realpath", COPIES(TEXT, realpath, .block = at + 2))

/* Their alignment and offset come last. */
#define MIMALLOC_ROWS(name, ...)                                                                   \
    {MIMALLOC, name, __VA_ARGS__}, {MIMALLOC, name "_aligned", __VA_ARGS__},                       \
        {MIMALLOC, name "_aligned_at", __VA_ARGS__},

static const struct {
    int family;
    const char *name;
    HtEntryShape shape;
} entries[] = {
    {ANY, "malloc", ALLOCATES(malloc, .size = 1)},
    {ANY, "calloc", ALLOCATES(calloc, ZEROED, .count = 1, .size = 2)},
    {ANY, "realloc", RESIZES(realloc, .block = 1, .size = 2)},
    {ANY, "reallocarray", RESIZES(reallocarray, .block = 1, .count = 2, .size = 3)},
    {ANY, "reallocf", RESIZES(realloc, .flags = HT_SHAPE_FREES_ON_FAILURE, .block = 1, .size = 2)},
    {ANY, "posix_memalign", ALLOCATES(posix_memalign, .place = 1, .size = 3)},
    {ANY, "aligned_alloc", ALLOCATES(aligned_alloc, .size = 2)},
    {ANY, "memalign", ALLOCATES(memalign, .size = 2)},
    {ANY, "valloc", ALLOCATES(valloc, .size = 1)},
    {ANY, "pvalloc", ALLOCATES(pvalloc, .size = 1)},
    {ANY, "strdup", COPIES(TEXT, strdup)},
    {ANY, "strndup", COPIES(TEXT, strndup)},
    {ANY, "wcsdup", COPIES(WIDE_TEXT, wcsdup)},
    {ANY, "realpath", COPIES(TEXT, realpath, .block = 2)},
    {ANY, "free", FREES},
    {ANY, "cfree", FREES},
    {ANY, "free_sized", FREES},
    {ANY, "free_aligned_sized", FREES},
    {ANY, "malloc_usable_size", TELLS_SIZE},

    {JEMALLOC, "mallocx", ALLOCATES(mallocx, .size = 1)},
    {JEMALLOC, "rallocx", RESIZES(rallocx, .block = 1, .size = 2)},
    {JEMALLOC, "xallocx", {HT_ACTION_EXTEND, HT_ENTRY_xallocx, .block = 1, .size = 2, .count = 3}},
    {JEMALLOC, "dallocx", FREES},
    {JEMALLOC, "sdallocx", FREES},
    {JEMALLOC, "sallocx", TELLS_SIZE},
    {JEMALLOC, "mallctl", {HT_ACTION_CONTROL}},
    {JEMALLOC, "mallctlnametomib", {HT_ACTION_CONTROL}},

    {TCMALLOC, "malloc_skip_new_handler", ALLOCATES(malloc, .size = 1)},
    {TCMALLOC, "new", ALLOCATES(_Znwm, .size = 1)},
    {TCMALLOC, "new_nothrow", ALLOCATES(_Znwm, .size = 1)},
    {TCMALLOC, "new_aligned", ALLOCATES(_Znwm, .size = 1)},
    {TCMALLOC, "new_aligned_nothrow", ALLOCATES(_Znwm, .size = 1)},
    {TCMALLOC, "newarray", ALLOCATES(_Znam, .size = 1)},
    {TCMALLOC, "newarray_nothrow", ALLOCATES(_Znam, .size = 1)},
    {TCMALLOC, "newarray_aligned", ALLOCATES(_Znam, .size = 1)},
    {TCMALLOC, "newarray_aligned_nothrow", ALLOCATES(_Znam, .size = 1)},
    {TCMALLOC, "delete*", FREES},
    {TCMALLOC, "malloc_size", TELLS_SIZE},

    {MIMALLOC, "zalloc_small", ALLOCATES(calloc, ZEROED, .size = 1)},
    {MIMALLOC, "new", ALLOCATES(_Znwm, .size = 1)},
    {MIMALLOC, "new_nothrow", ALLOCATES(_Znwm, .size = 1)},
    {MIMALLOC, "new_aligned*", ALLOCATES(_Znwm, .size = 1)},
    {MIMALLOC, "new_n", ALLOCATES(_Znwm, .count = 1, .size = 2)},
    {MIMALLOC, "heap_alloc_new", ALLOCATES(_Znwm, .size = 2)},
    {MIMALLOC, "heap_alloc_new_n", ALLOCATES(_Znwm, .count = 2, .size = 3)},
    {MIMALLOC, "new_realloc", RESIZES(realloc, .block = 1, .size = 2)},
    {MIMALLOC, "new_reallocn", RESIZES(realloc, .block = 1, .count = 2, .size = 3)},
    {MIMALLOC, "reallocarr", RESIZES(reallocarray, .place = 1, .count = 2, .size = 3)},
    {MIMALLOC, "expand", RESIZES(realloc, ZEROED, .block = 1, .size = 2)},
    {MIMALLOC, "_expand", RESIZES(realloc, ZEROED, .block = 1, .size = 2)},
    {MIMALLOC, "aligned_recalloc", RESIZES(realloc, ZEROED, .block = 1, .count = 2, .size = 3)},
    {MIMALLOC, "aligned_offset_recalloc",
     RESIZES(realloc, ZEROED, .block = 1, .count = 2, .size = 3)},
    {MIMALLOC, "mbsdup", COPIES(TEXT, strdup)},
    {MIMALLOC, "free_size", FREES},
    {MIMALLOC, "free_aligned", FREES},
    {MIMALLOC, "free_size_aligned", FREES},
    {MIMALLOC, "heap_destroy", {HT_ACTION_FREE_HEAP, .block = 1}},
    {MIMALLOC, "usable_size", TELLS_SIZE},
    {MIMALLOC, "malloc_size", TELLS_SIZE},
    WITH_HEAP(MIMALLOC_ROWS, "", 0) WITH_HEAP(MIMALLOC_ROWS, "heap_", 1)};

static bool matches(const char *pattern, const char *symbol, size_t symbol_length)
{
    bool open_start = *pattern == '*';
    if (!open_start && *pattern != *symbol)
        return false;
    pattern += open_start;
    size_t length = (size_t)(strchrnul(pattern, '*') - pattern);
    if (symbol_length < length)
        return false;
    if (pattern[length])
        return open_start ? memmem(symbol, symbol_length, pattern, length) != NULL
                          : memcmp(symbol, pattern, length) == 0;
    return strcmp(open_start ? symbol + symbol_length - length : symbol, pattern) == 0;
}

bool ht_family_list_matches(const char *const patterns[HT_FAMILY_LIST], const char *symbol)
{
    size_t length = strlen(symbol);
    for (size_t i = 0; i < HT_FAMILY_LIST && patterns[i]; i++) {
        if (matches(patterns[i], symbol, length))
            return true;
    }
    return false;
}

const HtEntryShape *ht_family_shape(const HtFamily *family, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        if (*entries[i].name == *name &&
            (entries[i].family == ANY || &ht_families[entries[i].family] == family) &&
            matches(entries[i].name, name, strlen(name))) {
            /* glibc builds the rest on its malloc and realloc, whoever provides those. */
            const HtEntryShape *shape = &entries[i].shape;
            bool is_derived = shape->action == HT_ACTION_COPY_TEXT ||
                              shape->action == HT_ACTION_COPY_WIDE_TEXT ||
                              shape->entry == HT_ENTRY_reallocarray;
            return family == &ht_families[GLIBC] && is_derived ? NULL : shape;
        }
    }
    return NULL;
}

bool ht_operator_shape(const char *symbol, HtEntryShape *shape)
{
#define ENTRY_SYMBOL(symbol) #symbol,
    static const char *const names[] = {HT_ENTRIES(ENTRY_SYMBOL)};
    if (!g_str_has_prefix(symbol, "_Zn") && !g_str_has_prefix(symbol, "_Zd"))
        return false;
    for (size_t entry = 0; entry < G_N_ELEMENTS(names); entry++) {
        if (g_str_equal(symbol, names[entry])) {
            *shape = entry > HT_ENTRY_free
                         ? (HtEntryShape){HT_ACTION_FREE, (uint8_t)entry, .block = 1}
                         : (HtEntryShape){HT_ACTION_ALLOCATE, (uint8_t)entry, .size = 1};
            return true;
        }
    }
    return false;
}
