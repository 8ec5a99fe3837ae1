/* The constants of the tables `runtime_modules` and `runtime_frames`. */
#pragma once

#include <stdbool.h>

/* The values of `runtime_modules.runtime` that decide on sites. */
#define HT_RUNTIME_JAVASCRIPT "JavaScript"
#define HT_RUNTIME_JAVA "Java"

#define HT_PYTHON_EVALUATION_LOOP "_PyEval_EvalFrameDefault"

typedef enum {
    HT_MODULE_NATIVE,      /* it has no row */
    HT_MODULE_INTERPRETER, /* native code that runs scripts */
    HT_MODULE_SCRIPT,      /* a source file, whose locations are its lines */
    HT_MODULE_GENERATED,   /* machine code that a runtime has made and named */
    HT_MODULE_KIND_COUNT,
} HtModuleKind;

/* The word in `runtime_modules.role`. */
static inline const char *ht_module_kind_name(HtModuleKind kind)
{
    static const char *const names[] = {"native", "interpreter", "script", "generated"};
    return names[kind];
}

/* Whether the names of its locations come from a runtime, and not from a file's symbols. */
static inline bool ht_module_kind_is_named_by_runtime(HtModuleKind kind)
{
    return kind == HT_MODULE_SCRIPT || kind == HT_MODULE_GENERATED;
}
