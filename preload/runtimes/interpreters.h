/* The first readable interpreter that this process has loaded. A forked child keeps it. */
#pragma once

#include "preload/runtimes/interpreter.h"

typedef struct {
    const HtInterpreterClass *_Atomic class; /* NULL while there is none */
    const HtLinkMap *_Atomic module;
    HtSpan span;
    bool is_permanent; /* it cannot be unloaded */
} HtInterpreter;

extern HtInterpreter ht_interpreter HT_HIDDEN;

/* Returns whether a module has an interpreter, and then fills in an HT_CONTROL_INTERPRETER. It may
 * be shown the same module again. */
bool ht_interpreters_notice(const HtLinkMap *module, HtSpan span,
                            uint64_t fields[HT_INTERPRETER_FIELDS]);

/* For a module that has been unloaded; NULL stands for any. */
void ht_interpreters_forget(const void *module);

/* For memory that the program is about to unmap. */
static inline void ht_interpreters_note_unmapping(void)
{
    if (atomic_load_explicit(&ht_interpreter.class, memory_order_relaxed))
        ht_reader_unmappings++;
}
