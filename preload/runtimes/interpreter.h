/* What a module for one interpreter provides. To add one, define its HtInterpreterClass, list that
 * in interpreters.c, and give its language a row in recorder/runtimes/scripts.c.
 *
 * All but `recognise` read only the calling thread's frames. They never allocate, lock or fault,
 * whatever the interpreter was doing, so a signal handler may call them. */
#pragma once

#include "preload/runtimes/reader.h"
#include "preload/system/linkage.h"
#include "preload/wire/records.h"
#include "preload/wire/scripts.h"

enum {
    HT_MAX_SCRIPT_FRAMES = 4096, /* each costs time at every allocation */
    HT_MAX_OUTER_STATES = 4,
};

typedef struct {
    uint64_t key;     /* frames with equal keys have equal descriptions */
    uintptr_t handle; /* the interpreter's own structure */
    /* An address among the local variables of the native frame that runs this one; 0 if that is the
     * same as for the next frame outward. */
    uintptr_t anchor;
} HtScriptFrame;

/* A thread's script frames, and what the interpreter's module keeps between two walks. */
typedef struct {
    HtSpan own; /* the thread's native stack, which the owner sets */
    /* Of the keys and the anchors: a coroutine may run its creator's frames further in. */
    uint64_t hash;
    uint32_t count;
    uintptr_t cut_at; /* the first frame that found no room, or 0 */
    /* The states of other interpreters, from which the thread has called this one. */
    uint32_t outer_count;
    uintptr_t outer_states[HT_MAX_OUTER_STATES];
    /* Where the last search in a table of lines has stopped. */
    struct {
        uint64_t code;
        size_t position, offset;
        int line;
    } lines;
    HtReader reader;
    HtScriptFrame frames[HT_MAX_SCRIPT_FRAMES]; /* innermost first */
} HtScriptStack;

typedef struct {
    uint32_t line;
    size_t length;
    char text[HT_CONTROL_MAX_TEXT]; /* the name, a NUL, and the file */
} HtScriptDescription;

typedef struct {
    uint32_t version;
    HtUnread unread;
} HtInterpreterBuild;

typedef struct {
    HtLanguage language;
    /* Returns whether the module has such an interpreter. */
    bool (*recognise)(const HtLinkMap *module, HtInterpreterBuild *build);
    /* Makes it the one that the rest read. */
    void (*start)(const HtLinkMap *module);
    /* Fills in the frames and their hash, at the cost of a few loads a frame. `is_running` says
     * that a script is on the native stack, so that the thread's state must be alive. */
    void (*walk)(HtScriptStack *stack, bool is_running);
    /* Finds what would be too slow for every walk: its result may lack anchors and outer frames,
     * but then its hash equals that of no completed stack with the same native frames. */
    void (*complete)(HtScriptStack *stack);
    /* Returns false for a frame that the language's own tracebacks leave out. */
    bool (*describe)(HtScriptStack *stack, const HtScriptFrame *frame,
                     HtScriptDescription *description);
} HtInterpreterClass;

static inline uint64_t ht_script_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}
