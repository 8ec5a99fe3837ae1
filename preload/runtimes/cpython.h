/* CPython 3.11 to 3.14, and what the files that read it share. */
#pragma once

#include "preload/runtimes/cpython_layout.h"
#include "preload/runtimes/interpreter.h"

extern const HtInterpreterClass ht_cpython_class;

enum {
    HT_PY_DEATH_COUNTERS = 4096,
    HT_PY_CODE_SPACING_BITS = 7, /* no code object is smaller */
};

typedef struct {
    HtPyLayout layout;
    uintptr_t code_type, runtime;
    /* None of these needs the GIL. The first is one call of pthread_getspecific. */
    uintptr_t (*this_state)(void);
    uintptr_t (*first_interpreter)(void), (*main_interpreter)(void);
    /* How many code objects have died, by a hash of their addresses. */
    _Atomic uint32_t deaths[HT_PY_DEATH_COUNTERS];
} HtPython;

extern HtPython ht_python HT_HIDDEN;

/* Whether a module is a CPython that may run, of whatever version. */
bool ht_python_is_in(const HtLinkMap *module);

/* The state of the thread that finalizes the interpreter or has done so; else 0. */
static inline uintptr_t ht_python_finalizer(void)
{
    return HT_FIELD(uintptr_t, ht_python.runtime, ht_python.layout.runtime_finalizer);
}

static inline _Atomic uint32_t *ht_python_deaths_at(uintptr_t code)
{
    return &ht_python.deaths[(code >> HT_PY_CODE_SPACING_BITS) % HT_PY_DEATH_COUNTERS];
}

/* Differs from that of every code object that has had the address before. */
static inline uint64_t ht_python_code_key(uintptr_t code)
{
    uint64_t deaths = atomic_load_explicit(ht_python_deaths_at(code), memory_order_relaxed);
    return (code + (deaths << 32)) * HT_GOLDEN_RATIO;
}

/* 3.14 keeps a tag in the pointer's lowest bit. */
static inline uintptr_t ht_python_code_of(const HtPyLayout *layout, uintptr_t frame)
{
    return HT_FIELD(uintptr_t, frame, layout->frame_code) & ~(uintptr_t)1;
}

/* See HtInterpreterClass. */
void ht_python_walk(HtScriptStack *stack, bool is_running);
void ht_python_complete(HtScriptStack *stack);
bool ht_python_describe(HtScriptStack *stack, const HtScriptFrame *frame,
                        HtScriptDescription *description);
