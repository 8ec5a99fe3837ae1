/* All that the user has chosen, at one moment. A view is counted and never changes, so a worker can
 * read one while the session moves on to the next. */
#pragma once

#include "gui/models/document.h"
#include "gui/models/focus.h"
#include "gui/models/results.h"

typedef struct {
    HtDocument *document;
    HtDocument *baseline;  /* the recording that it is compared with, or NULL */
    HtSelection selection; /* ids of a process and a thread, filters by text, and times */
    HtCost cost;
    HtTreeShape shape; /* each page sets its own direction */
    HtFocus focus;
    /* These may be NULL. */
    HtSuppressions *suppressions;
    GStrv suppression_files, source_folders;
} HtChoices;

/* Those of a selection in the recording, and of its like in the baseline (or NULL). */
typedef struct {
    HtResults *own, *baseline;
} HtResultsPair;

typedef struct {
    HtChoices chosen;
    const HtRecording *recording;
    HtResultsPair selected;
    HtResultsPair unsearched; /* the selection less its search */
    HtResults *whole_run;     /* the selection less its times */
    HtSelection *texts;       /* owns those of the selection */
} HtView;

/* Copies `chosen`, and takes over those results of `previous` (or NULL) that still hold. */
HtView *ht_view_new(const HtChoices *chosen, const HtView *previous);
HtView *ht_view_ref(HtView *view);
void ht_view_unref(HtView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtView, ht_view_unref)

static inline bool ht_view_is_instant(const HtView *view)
{
    return view->chosen.selection.at.kind != HT_MOMENT_NONE;
}

static inline bool ht_view_is_range(const HtView *view)
{
    return view->chosen.selection.to.kind != HT_MOMENT_NONE;
}

/* The selected times. Both are those of an instant; the whole run gives its start and end. */
void ht_view_times(const HtView *view, uint64_t *from, uint64_t *to);

/* For a worker: a call tree of the view's cost, beside its like in the baseline. */
bool ht_view_make_tree(const HtView *view, const HtResultsPair *pair, const HtTreeRequest *request,
                       HtComparedTree *result, GCancellable *cancellable, GError **error);

/* For the lists among the choices. Returns a new one, with `name` at its end or not at all; NULL in
 * place of an empty one. */
GStrv ht_names_change(const char *const *list, const char *name, bool wanted);
