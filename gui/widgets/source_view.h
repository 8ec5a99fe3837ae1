/* Source code with costs beside its lines. */
#pragma once

#include "gui/widgets/paint.h"

typedef struct {
    uint32_t line;
    char text[32];
} HtLineNote;

typedef struct {
    const char *path; /* chooses the language */
    const char *text; /* valid UTF-8 */
    uint32_t first_line, marked_line;
    const HtLineNote *notes;
    uint32_t note_count;
    bool notes_only; /* the text and its line are those on show, and stay where they are */
} HtSourceText;

#define HT_TYPE_SOURCE_VIEW (ht_source_view_get_type())
G_DECLARE_FINAL_TYPE(HtSourceView, ht_source_view, HT, SOURCE_VIEW, AdwBin)

/* Copies it all, and scrolls to the marked line. */
void ht_source_view_set(HtSourceView *self, const HtSourceText *source);
