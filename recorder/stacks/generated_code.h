/* The locations of one process's return addresses in generated code, named by its perf map.
 *
 * A JIT reuses addresses, and the map does not say when. So the map is read at each poll, which
 * orders its lines against the events, and a call gets no name where two could be meant:
 *
 * - A line that replaces another is in doubt until all events from before its reading are through.
 * - V8 and CPython write a line before its code runs, so their names are given at once.
 * - Others may write late. Their names are given when the process ends, to the calls that no other
 *   line has claimed meanwhile. A line that comes after its call must find the code as it was.
 *
 * Nothing is read before the first such address. */
#pragma once

#include "recorder/runtimes/perf_file.h"
#include "recorder/stacks/modules.h"

#include <stdatomic.h>

typedef struct HtGeneratedCode HtGeneratedCode;

typedef struct {
    HtProcessIds ids;
    int *files; /* by HtProcFile; they stay the image's */
} HtRuntimeProcess;

/* The lines that a forked child takes over. All zero for none. */
typedef struct {
    HtPerfTable *table;
    uint64_t batch, settled;
} HtInheritedCode;

void ht_inherited_code_clear(HtInheritedCode *inherited);

/* Takes over `inherited`, which may be NULL. `has_run` is for a process that is attached to. */
HtGeneratedCode *ht_generated_code_new(HtModuleRegistry *modules, HtRuntimeProcess process,
                                       bool has_run, HtInheritedCode *inherited);
/* Gives the names that are still due. */
void ht_generated_code_free(HtGeneratedCode *code);

HtInheritedCode ht_generated_code_fork(const HtGeneratedCode *code);

/* Whether any stack has had such an address. */
bool ht_generated_code_is_used(const HtGeneratedCode *code);

/* As ht_module_registry_locate(). */
uint32_t ht_generated_code_locate(HtGeneratedCode *code, uint64_t call, unsigned entry);

/* For after the process's sequence number, `latest`, has been read for a drain. All events up to
 * `applied` are through. Returns whether an address now has another location than it had. */
bool ht_generated_code_poll(HtGeneratedCode *code, uint64_t applied,
                            const _Atomic uint64_t *latest);
