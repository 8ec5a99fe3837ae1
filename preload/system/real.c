#include "preload/system/real.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>

HtReal ht_real;
HtKnownModules ht_known;

static HtLinkMap *locate(const void *address, HtSpan *span)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;
    span->start = (uintptr_t)found.dlfo_map_start;
    span->size = (uintptr_t)found.dlfo_map_end - span->start;
    return found.dlfo_link_map;
}

static void *find_clock(void)
{
    HtLinkMap *kernel = ht_linkage_module_of((void *)getauxval(AT_SYSINFO_EHDR));
    void *clock = kernel ? ht_linkage_find(kernel, "__vdso_clock_gettime")
                               ?: ht_linkage_find(kernel, "__kernel_clock_gettime")
                         : NULL;
    return clock ?: ht_linkage_find(ht_known.libc, "clock_gettime");
}

static void *find_up_to(const char *name, const HtLinkMap *last)
{
    for (const HtLinkMap *module = ht_known.preloaded ? ht_known.own : _r_debug.r_map; module;
         module = module->l_next) {
        void *address = module == ht_known.own ? NULL : ht_linkage_find(module, name);
        if (address || module == last)
            return address;
    }
    return NULL;
}

void *ht_real_find(const char *name)
{
    return find_up_to(name, NULL);
}

void *ht_real_find_initial(const char *name)
{
    return find_up_to(name, ht_known.last_initial);
}

bool ht_is_standard_library(const HtLinkMap *module)
{
    return strstr(module->l_name, "libstdc++") || strstr(module->l_name, "libc++");
}

void ht_real_resolve(void)
{
    ht_known.own = locate(&ht_real, &ht_known.own_span);
    ht_known.last_initial = ht_known.last_bound = ht_linkage_last(ht_known.own);
    ht_known.preloaded = ht_linkage_search(ht_known.own->l_next, "gnu_get_libc_version");
#define RESOLVE(name) ht_real.name = ht_real_find(#name);
    HT_REAL_FUNCTIONS(RESOLVE)
    ht_real.tail_free = ht_real.free;
    RESOLVE(exit);
    RESOLVE(quick_exit);
    RESOLVE(_exit);
    RESOLVE(abort);
    RESOLVE(siglongjmp);
    RESOLVE(longjmp);
    RESOLVE(__longjmp_chk);
    RESOLVE(signal);
    RESOLVE(sysv_signal);
    RESOLVE(sigset);
    ht_known.libc = locate(ht_real_find("gnu_get_libc_version"), &ht_known.libc_span);
    ht_known.loader = locate(ht_real_find("__tls_get_addr"), &ht_known.loader_span);
    ht_known.own_malloc = ht_linkage_find(_r_debug.r_map, "malloc");
    ht_known.own_realloc = ht_linkage_find(_r_debug.r_map, "realloc");
    if (ht_real.malloc != ht_known.own_malloc)
        ht_known.allocator = locate(ht_real.malloc, &ht_known.allocator_span);
    ht_known.has_pvalloc = ht_span_holds(ht_known.allocator_span, ht_real.pvalloc);
    ht_known.sizes_blocks = ht_span_holds(ht_known.allocator_span, ht_real.malloc_usable_size);
    ht_real.fcloseall = ht_linkage_find(ht_known.libc, "fcloseall");
    ht_real.clock = find_clock();
}

size_t ht_suspect_usable_size(void *block)
{
    enum {
        IS_MAPPED = 2,
        FLAGS = 7,
    };
    if (ht_known.allocator != ht_known.libc)
        return ht_real.malloc_usable_size(block);
    /* glibc's function would follow this size to the next chunk, and crash where realloc aborts. */
    size_t header;
    memcpy(&header, (size_t *)block - 1, sizeof header);
    return (header & ~(size_t)FLAGS) - (header & IS_MAPPED ? 2 : 1) * sizeof header;
}

static _Atomic clockid_t clock_id = CLOCK_MONOTONIC;

void ht_clock_use_coarse(void)
{
    clock_id = CLOCK_MONOTONIC_COARSE;
}

uint64_t ht_clock(void)
{
    struct timespec now;
    ht_real.clock(clock_id, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

bool ht_is_operator(const char *name)
{
    return strncmp(name, "_Zn", 3) == 0 || strncmp(name, "_Zd", 3) == 0;
}

bool ht_is_allocator_name(const char *name)
{
    return strstr(name, "alloc") || strstr(name, "memalign") || strstr(name, "free") ||
           ht_is_operator(name);
}
