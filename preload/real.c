#include "preload/real.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>

HtReal ht_real;
HtCast ht_cast;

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
    return clock ?: ht_linkage_find(ht_cast.libc, "clock_gettime");
}

static void *find_up_to(const char *name, const HtLinkMap *last)
{
    for (const HtLinkMap *module = ht_cast.preloaded ? ht_cast.own : _r_debug.r_map; module;
         module = module->l_next) {
        void *address = module == ht_cast.own ? NULL : ht_linkage_find(module, name);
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
    return find_up_to(name, ht_cast.last_initial);
}

bool ht_is_standard_library(const HtLinkMap *module)
{
    return strstr(module->l_name, "libstdc++") || strstr(module->l_name, "libc++");
}

void ht_real_resolve(void)
{
    ht_cast.own = ht_linkage_module_of(&ht_real);
    ht_cast.last_initial = ht_cast.last_greeted = ht_linkage_last(ht_cast.own);
    ht_cast.preloaded = ht_linkage_search(ht_cast.own->l_next, "gnu_get_libc_version");
#define RESOLVE(name) ht_real.name = ht_real_find(#name);
    HT_REAL_FUNCTIONS(RESOLVE)
    RESOLVE(exit);
    RESOLVE(quick_exit);
    RESOLVE(_exit);
    ht_cast.libc = locate(ht_real_find("gnu_get_libc_version"), &ht_cast.libc_span);
    ht_cast.loader = locate(ht_real_find("__tls_get_addr"), &ht_cast.loader_span);
    ht_cast.allocator = locate(ht_real.malloc, &ht_cast.allocator_span);
    ht_cast.sizes_blocks = ht_span_holds(ht_cast.allocator_span, ht_real.malloc_usable_size);
    ht_real.clock = find_clock();
}
