/* Names locations on a thread of its own, while the program still runs. */
#pragma once

#include "recorder/symbols/symbols.h"

#include <sys/stat.h>

/* A module's file, opened when the module was first seen. It must not change afterwards. */
typedef struct {
    uint32_t id;
    char *path;
    int file; /* -1 if what was mapped could not be found */
    struct stat status;
} HtModuleFile;

typedef struct HtSymbolWorker HtSymbolWorker;

/* Without a writer it names nothing, as a raw recording wants. */
HtSymbolWorker *ht_symbol_worker_new(HtWriter *writer);

/* `module` is NULL for generated code; otherwise it must outlive the worker. */
void ht_symbol_worker_add(HtSymbolWorker *worker, uint32_t location, const HtModuleFile *module,
                          uint64_t address);

/* For a location that has its name, but whose source has yet to be read for its checksum. `frame`
 * must outlive the worker. */
void ht_symbol_worker_add_named(HtSymbolWorker *worker, uint32_t location, uint32_t module,
                                const HtFrameText *frame);

/* Starts work on what has been added. */
void ht_symbol_worker_flush(HtSymbolWorker *worker);

/* Waits until all is done or the time is up. Returns how many locations are left, of `total`. */
size_t ht_symbol_worker_wait(HtSymbolWorker *worker, uint64_t microseconds, size_t *total);

/* For another thread that needs names now, also in a raw recording. The worker waits while it is
 * locked, and only then may a module's symbols be asked for. Each result is valid until the next.
 */
void ht_symbol_worker_lock(HtSymbolWorker *worker);
HtSymbols *ht_symbol_worker_symbols(HtSymbolWorker *worker, const HtModuleFile *module);
void ht_symbol_worker_unlock(HtSymbolWorker *worker);

/* What is left gets module+offset. Returns a warning for each module whose debug information
 * could not be read; the caller frees the list. Only freeing may follow. */
char **ht_symbol_worker_finish(HtSymbolWorker *worker);

void ht_symbol_worker_free(HtSymbolWorker *worker);
