/* A module's machine code and symbols, for finding and patching functions. Each part is read when
 * it is first asked for. All addresses are the file's. */
#pragma once

#include "recorder/symbols/signature.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct HtCodeFile HtCodeFile;

/* `file` stays the caller's. Returns NULL if it is no ELF file. */
HtCodeFile *ht_code_file_open(int file, const char *path);
void ht_code_file_close(HtCodeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtCodeFile, ht_code_file_close)

typedef struct {
    const char *name;
    uint64_t address, size;
    bool is_function, is_global, is_exported, is_imported;
} HtCodeSymbol;

/* Arrays of HtCodeSymbol, which the file owns: those of dynamic linking; and these together with
 * the symbol table, which may be in a separate debug file. */
const GArray *ht_code_file_dynamic_symbols(HtCodeFile *file);
const GArray *ht_code_file_symbols(HtCodeFile *file);

/* The module's own function that the loader fills a slot of the linkage table with; or 0. */
uint64_t ht_code_file_slot_target(HtCodeFile *file, uint64_t slot);

enum {
    HT_LONGEST_SOUGHT_STRING = 64
};

/* Sets `found` for each text that one of its constant strings begins with. A text may be NULL. */
void ht_code_file_find_strings(HtCodeFile *file, const char *const *texts, bool *found,
                               size_t count);

typedef enum {
    HT_INLINING_UNKNOWN,
    HT_INLINING_NONE,
    HT_INLINING_SOME,
} HtInlining;

/* What its debug information says of a function. */
HtInlining ht_code_file_inlining(HtCodeFile *file, uint64_t function);

HtSignature ht_code_file_signature(HtCodeFile *file, uint64_t function);

typedef struct {
    uint64_t address, size;
    const uint8_t *bytes;
    bool is_stubs; /* for calls to other modules */
} HtCodeSection;

typedef struct {
    GArray *sections; /* HtCodeSection */
    GArray *starts; /* uint64_t, ascending: of all sections, and of the functions that are known */
} HtCode;

const HtCode *ht_code_file_code(HtCodeFile *file);

/* The piece of code from the last start at or before `address` to the next; or an empty one. */
HtCodeSection ht_code_function_at(const HtCode *code, uint64_t address);
