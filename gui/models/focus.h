/* What the side pane shows: some of a recording's stacks, and one function in them. */
#pragma once

#include "profile/check/leaks.h"

typedef enum {
    HT_FOCUS_NONE,
    HT_FOCUS_SITE,     /* the stacks whose site is `function` */
    HT_FOCUS_FUNCTION, /* those that hold it */
    HT_FOCUS_NODE,     /* those of a node of a call tree */
    HT_FOCUS_LEAK,     /* the stack of `origin` */
} HtFocusKind;

/* How a call tree is made; see HtTreeOptions. */
typedef struct {
    bool bottom_up, show_wrappers, collapse_recursion;
    bool by_stable_names; /* as a comparison needs */
} HtTreeShape;

typedef struct {
    HtFocusKind kind;
    uint32_t function;
    uint32_t origin; /* of a leak, as are the next two */
    HtLeakKind leak_kind;
    HtAmount amount;
    GArray *path; /* of a node: its functions, from the root on. Never changed once here. */
    HtTreeShape shape;
} HtFocus;

HtFocus ht_focus_copy(const HtFocus *focus);
void ht_focus_clear(HtFocus *focus);

HtFocus ht_focus_on_leak(const HtRecording *recording, const HtLeakRow *row);

/* Whether it means the same in a later state of the run, where some functions have other ids. */
bool ht_focus_survives(const HtFocus *focus, const HtRecording *earlier, const HtRecording *later);

/* Returns a new array by origin, which says what the focus holds. */
bool *ht_focus_origins(const HtFocus *focus, const HtRecording *recording);
