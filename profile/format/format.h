/* The constants of the recording format, which docs/reference/database.md specifies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_APPLICATION_ID 0x48545243 /* "HTRC" */
#define HT_FORMAT_VERSION 3

/* The most events in a chunk of the log, and the most ids in a row of nodes or origins. */
#define HT_CHUNK_MAX_EVENTS (1u << 19)
#define HT_ROW_MAX_IDS (1u << 18)

/* Deeper stacks keep their innermost frames, under a root frame of this name. */
#define HT_STACK_MAX_FRAMES 16384
#define HT_CUT_STACK_NAME "[stack cut]"

/* The counters of one origin, in the order of the columns of `origin_costs`. */
typedef enum {
    HT_COUNTER_ALLOCATIONS,
    HT_COUNTER_ALLOCATED,
    HT_COUNTER_TEMPORARY,
    HT_COUNTER_UNFREED,
    HT_COUNTER_UNFREED_BLOCKS,
    HT_COUNTER_PEAK,
    HT_COUNTER_PEAK_BLOCKS,
    HT_COUNTER_COUNT,
} HtCounter;

/* A stack. Its parent, the caller's stack, has a lower id. */
typedef struct {
    uint32_t parent, location;
} HtStackNode;

/* What made a recording. */
typedef enum {
    HT_RUN_SOURCE_LAUNCH,
    HT_RUN_SOURCE_ATTACH,
    HT_RUN_SOURCE_HEAPTRACK,
    HT_RUN_SOURCE_MASSIF,
    HT_RUN_SOURCE_GPERFTOOLS,
    HT_RUN_SOURCE_JEMALLOC,
    HT_RUN_SOURCE_UNKNOWN, /* only read, for a word that this version does not have */
} HtRunSource;

/* The word in `run.source`. An import may add a remark after a space. */
static inline const char *ht_run_source_name(HtRunSource source)
{
    static const char *const names[] = {"launch",     "attach",   "heaptrack", "massif",
                                        "gperftools", "jemalloc", "unknown"};
    return names[source];
}

/* What a recording's source gives. Each bit is a word of `run.known_costs`. */
typedef enum {
    HT_KNOWN_ALLOCATIONS = 1 << 0,
    HT_KNOWN_ALLOCATED = 1 << 1,
    HT_KNOWN_TEMPORARY = 1 << 2,
    HT_KNOWN_PEAK = 1 << 3,
    HT_KNOWN_UNFREED = 1 << 4,
    HT_KNOWN_MAPPED = 1 << 5,
    HT_KNOWN_CPU = 1 << 6,
    /* The log has the program's own blocks, all or a sample, and not stand-ins for sums. */
    HT_KNOWN_EVENTS = 1 << 7,

    /* It has all of them if temporary is known. The word for the bit above is then left out. */
    HT_KNOWN_BLOCKS = HT_KNOWN_TEMPORARY,
    /* All that allocations and frees give. */
    HT_KNOWN_HEAP = HT_KNOWN_ALLOCATIONS | HT_KNOWN_ALLOCATED | HT_KNOWN_TEMPORARY | HT_KNOWN_PEAK |
                    HT_KNOWN_UNFREED,
    HT_KNOWN_SAMPLES = (HT_KNOWN_HEAP & ~HT_KNOWN_TEMPORARY) | HT_KNOWN_EVENTS,
} HtKnownCosts;

/* Returns new text for `run.known_costs`. */
char *ht_known_costs_format(HtKnownCosts known);

/* How a process image began. */
typedef enum {
    HT_START_LAUNCH,
    HT_START_ATTACH,
    HT_START_FORK,
    HT_START_SPAWN,
    HT_START_EXEC,
    HT_START_UNKNOWN, /* only read, for a word that this version does not have */
    HT_START_COUNT,
} HtStartKind;

/* The word in `processes.began`. */
static inline const char *ht_start_kind_name(HtStartKind kind)
{
    static const char *const names[] = {"launch", "attach", "fork", "spawn", "exec", "unknown"};
    return names[kind];
}

/* How a process image ended. */
typedef enum {
    HT_END_NONE, /* it is still being recorded, or the recorder was cut off */
    HT_END_EXIT,
    HT_END_SIGNAL,
    HT_END_EXEC,
    HT_END_UNKNOWN,
    HT_END_RUNNING, /* it outlived the recording */
    HT_END_COUNT,
} HtEndKind;

/* The word in `processes.ended`, which is NULL for HT_END_NONE. */
static inline const char *ht_end_kind_name(HtEndKind kind)
{
    static const char *const names[] = {NULL, "exit", "signal", "exec", "unknown", "running"};
    return names[kind];
}

/* What a scan found of a block. Reachable blocks have no row in `leaks`. */
typedef enum {
    HT_LEAK_DIRECT,
    HT_LEAK_INDIRECT,
    HT_LEAK_POSSIBLE,
    HT_LEAK_UNKNOWN,
    HT_LEAK_REACHABLE,
} HtLeakKind;

/* Which of CPython's objects a scan could judge. All zero without an interpreter. */
typedef struct {
    bool is_present;
    bool small_objects; /* they were blocks, and did not lie in its arenas */
    bool containers;    /* it was finalised, so its garbage collector held none */
} HtPythonSight;

/* The word for a kind in `leaks.kind`. */
static inline const char *ht_leak_kind_name(HtLeakKind kind)
{
    static const char *const names[] = {"direct", "indirect", "possible", "unknown", "reachable"};
    return names[kind];
}

/* The first kind from 0 up to `count` for which the function `name_of` gives `text`, or else
 * `count`. Both the text and the names may be NULL. */
#define HT_KIND_OF_WORD(text, name_of, count)                                                      \
    ({                                                                                             \
        const char *kind_word = (text);                                                            \
        unsigned kind_index = 0;                                                                   \
        while (kind_index < (count) && g_strcmp0(kind_word, name_of(kind_index)) != 0)             \
            kind_index++;                                                                          \
        kind_index;                                                                                \
    })

/* These read a column's text. A word that this version does not have gives the unknown kind, or no
 * bit. Only the last takes NULL. */
HtRunSource ht_run_source_parse(const char *text);
HtKnownCosts ht_known_costs_parse(const char *text);
HtStartKind ht_start_kind_parse(const char *text);
HtEndKind ht_end_kind_parse(const char *text);
