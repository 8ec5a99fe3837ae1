/* The flame graph page's answer: a call tree, laid out as boxes. */
#pragma once

#include "gui/pages/flame_colours.h"
#include "gui/pages/page.h"

#define HT_NARROWEST_BOX (1. / 1600) /* of the width: about a pixel */

/* The boxes begin with one for each step of the path; the tree's follow. */
typedef struct {
    HtAnswer base;
    HtTreeRequest request;
    HtComparedTree compared;
    HtFlameBox *boxes;
    uint32_t box_count;
    uint32_t *nodes; /* by box; the narrow calls have their caller's */
    uint64_t matched;
    GArray *matches; /* their boxes, widest first */
    HtFlameColours colours;
} HtFlameBoxes;

/* For a worker. The page sets `request`, `colours` and an empty `matches` first. */
bool ht_flame_boxes_find(void *data, GCancellable *cancellable, GError **error);
void ht_flame_boxes_clear(void *data);

/* 0 for the box of the whole. */
uint32_t ht_flame_boxes_function(const HtFlameBoxes *answer, uint32_t box);
/* Returns a box's tooltip. */
char *ht_flame_boxes_describe(void *data, uint32_t box);
