/* The leaks page's answer: the leaks to list, each with those that it holds under it. */
#pragma once

#include "gui/pages/page.h"
#include "gui/pages/tree_rows.h"

enum {
    HT_LEAK_COLUMN_SITE,
    HT_LEAK_COLUMN_KIND,
    HT_LEAK_COLUMN_BYTES,
    HT_LEAK_COLUMN_BLOCKS,
    HT_LEAK_COLUMN_HOLDS,
    HT_LEAK_COLUMN_PROCESS,
    HT_LEAK_COLUMN_TEST,
};

/* What is listed only on request. */
typedef enum {
    HT_SHOW_REACHABLE,
    HT_SHOW_SUPPRESSED,
    HT_SHOW_UNJUDGED,
    HT_SHOW_COUNT,
} HtLeakExtra;

typedef struct {
    HtAnswer base;
    bool shows[HT_SHOW_COUNT];
    const HtVerdict *verdict;
    HtTreeRows *rows; /* whose items are HtLeakRow */
} HtLeakAnswer;

/* For a worker. The page sets `shows` and empty `rows` first. */
bool ht_leak_answer_find(void *data, GCancellable *cancellable, GError **error);

const HtLeakRow *ht_leak_answer_get(const HtLeakAnswer *answer, uint32_t index);
/* An HtCellFunc. */
void ht_leak_answer_describe(void *data, uint32_t index, unsigned column, HtCellContent *cell);
