#include "recorder/stacks/code_map.h"

#include "preload/wire/records.h"
#include "preload/wire/scripts.h"
#include "profile/base/bisect.h"
#include "recorder/runtimes/scripts.h"

struct HtCodeMap {
    HtModuleRegistry *modules;
    GArray *loaded;        /* HtLoadedModule, by address */
    GHashTable *locations; /* by return address and entry */
    GHashTable *scripts;
    HtGeneratedCode *generated;
};

bool ht_loaded_is_known_allocator(const HtLoadedModule *loaded)
{
    const HtEntryPlan *plan = ht_module_plan(loaded->module);
    return plan && plan->is_dedicated && !(loaded->roles & HT_ROLE_LIBC);
}

HtCodeMap *ht_code_map_new(HtModuleRegistry *modules, HtGeneratedCode *generated,
                           const GArray *inherited)
{
    HtCodeMap *map = g_new(HtCodeMap, 1);
    *map = (HtCodeMap){modules, g_array_new(false, false, sizeof(HtLoadedModule)),
                       g_hash_table_new(NULL, NULL), ht_scripts_new(), generated};
    if (inherited)
        g_array_append_vals(map->loaded, inherited->data, inherited->len);
    return map;
}

void ht_code_map_free(HtCodeMap *map)
{
    g_array_unref(map->loaded);
    g_hash_table_unref(map->locations);
    g_hash_table_unref(map->scripts);
    g_free(map);
}

bool ht_code_map_add_script_frame(HtCodeMap *map, const HtRecord *record)
{
    return ht_scripts_add_frame(map->scripts, record);
}

GArray *ht_code_map_list(const HtCodeMap *map)
{
    return g_array_copy(map->loaded);
}

/* The index of the first module that ends after the address. */
static unsigned seek(const GArray *loaded, uint64_t address)
{
    return HT_BISECT(i, 0, loaded->len, g_array_index(loaded, HtLoadedModule, i).end <= address);
}

const HtLoadedModule *ht_loaded_find(const GArray *loaded, uint64_t address)
{
    unsigned index = seek(loaded, address);
    if (index == loaded->len || g_array_index(loaded, HtLoadedModule, index).start > address)
        return NULL;
    return &g_array_index(loaded, HtLoadedModule, index);
}

const HtLoadedModule *ht_code_map_find(const HtCodeMap *map, uint64_t address)
{
    return ht_loaded_find(map->loaded, address);
}

bool ht_code_map_unload(HtCodeMap *map, uint64_t start, uint64_t end)
{
    unsigned index = seek(map->loaded, start), count = map->loaded->len;
    while (index < map->loaded->len &&
           g_array_index(map->loaded, HtLoadedModule, index).start < end)
        g_array_remove_index(map->loaded, index);
    if (map->loaded->len == count)
        return false;
    g_hash_table_remove_all(map->locations);
    return true;
}

bool ht_code_map_load(HtCodeMap *map, const HtLoadedModule *loaded)
{
    const HtLoadedModule *known = ht_code_map_find(map, loaded->start);
    if (known && known->module == loaded->module && known->base == loaded->base)
        return false;
    bool replaced = ht_code_map_unload(map, loaded->start, loaded->end);
    g_array_insert_vals(map->loaded, seek(map->loaded, loaded->start), loaded, 1);
    return replaced;
}

static uint32_t locate_outside_modules(HtCodeMap *map, uint64_t word, unsigned entry)
{
    if (!ht_is_script_word(word))
        return ht_generated_code_locate(map->generated, word - 1, entry);
    HtRuntimeFrame frame;
    if (!ht_scripts_find_frame(map->scripts, word, &frame))
        return ht_module_registry_locate(map->modules, NULL, word - 1, entry);
    uint32_t location = ht_module_registry_locate_named(map->modules, &frame, entry);
    g_hash_table_insert(map->locations, ht_location_key(word, entry), GUINT_TO_POINTER(location));
    return location;
}

uint32_t ht_code_map_locate(HtCodeMap *map, uint64_t return_address, unsigned entry)
{
    void *key = ht_location_key(return_address, entry);
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(map->locations, key));
    if (location)
        return location;
    uint64_t call = return_address - 1;
    const HtLoadedModule *loaded = ht_code_map_find(map, call);
    if (!loaded)
        return locate_outside_modules(map, return_address, entry);
    if (loaded->roles & HT_ROLE_PRELOAD)
        return 0;
    location = ht_module_registry_locate(map->modules, loaded->module, call - loaded->base, entry);
    g_hash_table_insert(map->locations, key, GUINT_TO_POINTER(location));
    return location;
}
