/* Which module lies where in one process, and so what its return addresses mean. */
#pragma once

#include "recorder/stacks/generated_code.h"

typedef struct {
    uint64_t start, end, base;
    unsigned roles;
    HtModuleVersion *module;
} HtLoadedModule;

/* Whether it is an allocator whose data is full of pointers to blocks that it once handed out. Any
 * other library that defines malloc may well be the program's own. */
bool ht_loaded_is_known_allocator(const HtLoadedModule *loaded);

/* In an array of them, by address. */
const HtLoadedModule *ht_loaded_find(const GArray *loaded, uint64_t address);

typedef struct HtCodeMap HtCodeMap;

/* Starts with the HtLoadedModules of `inherited`, unless that is NULL. `generated` stays the
 * caller's. */
HtCodeMap *ht_code_map_new(HtModuleRegistry *modules, HtGeneratedCode *generated,
                           const GArray *inherited);
void ht_code_map_free(HtCodeMap *map);

/* For HT_CONTROL_SCRIPT_FRAME. Returns false for garbage. */
bool ht_code_map_add_script_frame(HtCodeMap *map, const HtRecord *record);

/* These return whether an address now means something else than it did. */
bool ht_code_map_load(HtCodeMap *map, const HtLoadedModule *loaded);
bool ht_code_map_unload(HtCodeMap *map, uint64_t start, uint64_t end);

const HtLoadedModule *ht_code_map_find(const HtCodeMap *map, uint64_t address);

/* A new array of the HtLoadedModules, by address. */
GArray *ht_code_map_list(const HtCodeMap *map);

/* As ht_module_registry_locate(), but for a word of a stack in the process; 0 for one of ours. */
uint32_t ht_code_map_locate(HtCodeMap *map, uint64_t return_address, unsigned entry);
