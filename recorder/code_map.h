/* Which module lies where in one process, and so what its return addresses mean. */
#pragma once

#include "recorder/modules.h"

typedef struct {
    uint64_t start, end, base;
    unsigned roles;
    HtModule *module; /* NULL for the preloaded library, which recordings do not show */
} HtLoaded;

typedef struct {
    HtModules *modules;
    GArray *loaded;        /* HtLoaded, by address */
    GHashTable *locations; /* by return address and entry */
} HtCodeMap;

/* Starts with the modules of `parent`, unless that is NULL. */
void ht_code_map_init(HtCodeMap *map, HtModules *modules, const GArray *parent);
void ht_code_map_clear(HtCodeMap *map);

/* These return whether an address now means something else than it did. */
bool ht_code_map_load(HtCodeMap *map, const HtLoaded *loaded);
bool ht_code_map_unload(HtCodeMap *map, uint64_t start, uint64_t end);

const HtLoaded *ht_code_map_find(const HtCodeMap *map, uint64_t address);

/* As ht_modules_locate(), but for a return address in the process; 0 for one of our own. */
uint32_t ht_code_map_locate(HtCodeMap *map, uint64_t return_address, unsigned entry);
