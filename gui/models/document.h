/* An open recording, with what every page needs of it. It is counted and never changes. */
#pragma once

#include "profile/analysis/footprint.h"

typedef struct {
    HtRecording *recording;
    HtHeapTimeline *timeline;
    HtFootprint footprint;
} HtDocument;

/* Slow: for a worker. */
HtDocument *ht_document_open(const char *path, GCancellable *cancellable, GError **error);
HtDocument *ht_document_ref(HtDocument *document);
void ht_document_unref(HtDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtDocument, ht_document_unref)

/* Whether `later` is the same run, read again. Its processes and threads then keep their ids. */
bool ht_document_continues(const HtDocument *earlier, const HtDocument *later);

/* Whether, besides, its functions keep their ids. Those still without symbols may not. */
bool ht_document_keeps_ids(const HtDocument *earlier, const HtDocument *later);
