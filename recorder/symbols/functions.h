/* Finds the function around an address without DWARF: in the symbol table, or in .eh_frame. */
#pragma once

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdint.h>

typedef struct HtFunctions HtFunctions;

/* The module must outlive the result. Addresses are those of its file. */
HtFunctions *ht_functions_new(Dwfl_Module *module);
void ht_functions_free(HtFunctions *functions);

/* Returns the symbol, or NULL. Sets `start` to where the function begins, or else to `address`. */
const char *ht_functions_find(const HtFunctions *functions, uint64_t address, uint64_t *start);
