/* Which blocks, and which part of the run, a query is about. All zero selects everything. */
#pragma once

#include "profile/analysis/moment.h"

/* A block must pass every filter that is set. Patterns cover a whole name, with * and ?. */
typedef struct {
    const char *process;   /* a pid, or a pattern for the executable or the command's first word */
    const char *thread;    /* a tid, or a pattern for the thread's name */
    const char *function;  /* stacks that hold such a function; its scope may be left out */
    const char *module;    /* stacks with a frame in such a module, by path or base name */
    const char *search;    /* stacks with a function whose name holds this text, in any case */
    const char *site_name; /* stacks whose site is such a function */
    const char *file;      /* stacks with a frame in such a source file, by path or base name */
    const char *const *hidden; /* stacks that hold no such function; NULL-ended */
    uint32_t process_id, thread_id, function_id, site;
    const bool *among;             /* an array by process; a copy only borrows it */
    const bool *origins;           /* the same, by origin */
    uint64_t min_size, size_below; /* a `size_below` of 0 sets no limit */

    HtMoment at;       /* an instant, */
    HtMoment from, to; /* or a range; either end may be left open */
} HtSelection;

/* A copy that owns its text, to hand to a worker. */
HtSelection *ht_selection_copy(const HtSelection *selection);
void ht_selection_free(HtSelection *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtSelection, ht_selection_free)

/* Whether the two have the same filters, times apart. */
bool ht_selection_same_filters(const HtSelection *a, const HtSelection *b);

/* Each returns a new array by id, which says what the selection's filters let through. */
bool *ht_select_processes(const HtRecording *recording, const HtSelection *selection);
bool *ht_select_threads(const HtRecording *recording, const HtSelection *selection);
bool *ht_select_origins(const HtRecording *recording, const HtSelection *selection);

/* The same for one pattern or text, as the fields above take them. */
bool *ht_match_functions(const HtRecording *recording, const char *pattern);
bool *ht_search_functions(const HtRecording *recording, const char *text);
bool *ht_match_modules(const HtRecording *recording, const char *pattern);
bool *ht_match_files(const HtRecording *recording, const char *pattern);

/* Whether such an array lets any id through. */
bool ht_any_selected(const bool *selected, uint32_t count);

/* Whether any filter but those of time is set. */
bool ht_selection_has_filter(const HtSelection *selection);

static inline bool ht_selection_has_sizes(const HtSelection *selection)
{
    return selection->min_size || selection->size_below;
}

static inline bool ht_selection_is_range(const HtSelection *selection)
{
    return selection->from.kind || selection->to.kind;
}
