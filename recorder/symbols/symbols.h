/* Turns the addresses of one module into frames: from DWARF, with inlined calls; else from the
 * symbol tables; else as module+offset of the enclosing function. Separate debug files are found by
 * build id and debuglink, and by debuginfod if that is allowed. Not thread-safe. */
#pragma once

#include "profile/write/writer.h"

typedef struct HtSymbols HtSymbols;

/* `file` stays the caller's. If it is -1, or no ELF file, every address is module+offset. */
HtSymbols *ht_symbols_open(int file, const char *path);

/* The same for a module that is not where it was. What this points to must outlive the result. */
typedef struct {
    const char *place;       /* the path that `file` has here */
    int debug_file;          /* its separate debug file, or -1 to search for one */
    const char *search_path; /* folders with colons between, as libdw takes them */
} HtDebugSearch;

HtSymbols *ht_symbols_open_with(int file, const char *path, const HtDebugSearch *search);

void ht_symbols_close(HtSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtSymbols, ht_symbols_close)

/* Why some of its debug information has gone unread so far, and the way out; or NULL. The text is
 * static. */
const char *ht_symbols_problem(const HtSymbols *symbols);

/* `address` is one in the file, inside the call instruction. Returns at least one frame, innermost
 * first. They are valid until the next call. */
const HtFrameText *ht_symbols_resolve(HtSymbols *symbols, uint64_t address, size_t *count);

typedef struct {
    uint64_t end;     /* up to here, addresses have the same name */
    const char *file; /* that declares the variable, or NULL */
    uint32_t line;
} HtVariablePlace;

/* A new text such as "server.db" for an address of the file's data, or NULL. */
char *ht_symbols_name_variable(HtSymbols *symbols, uint64_t address, HtVariablePlace *place);

/* The class whose table of virtual functions holds the address, or NULL. */
const char *ht_symbols_name_class(HtSymbols *symbols, uint64_t vtable);
