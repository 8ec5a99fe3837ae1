/* One cost, summed over the tree of stacks: the basis of tree.h and calls.h, and of any analysis
 * that must not pay for each stack's depth. Everything here takes time linear in the stacks. */
#pragma once

#include "profile/format/stack_walk.h"
#include "profile/read/recording.h"

typedef struct {
    const HtRecording *recording;
    /* By stack. Stack 0 is the root, and its own value is that of the blocks without a stack. */
    uint64_t *self, *inclusive;
    HtStackLinks links; /* of those with an inclusive value */
    /* By location: the frame that a stack's own value belongs to. */
    uint32_t *self_frames;
} HtStackCosts;

/* `values` is an array by origin. With `hide_wrappers`, each stack ends at its site. */
HtStackCosts *ht_stack_costs_new(const HtRecording *recording, const uint64_t *values,
                                 bool hide_wrappers);
void ht_stack_costs_free(HtStackCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtStackCosts, ht_stack_costs_free)

/* The value of the stacks that pass through a frame of a stack's location, and of those that end
 * there. */
static inline uint64_t ht_stack_costs_through(const HtStackCosts *costs, HtCursor at)
{
    bool inside = at.frame < costs->self_frames[costs->recording->stacks[at.stack].location];
    return at.stack ? costs->inclusive[at.stack] - (inside ? costs->self[at.stack] : 0)
                    : costs->self[0];
}

static inline uint64_t ht_stack_costs_ending(const HtStackCosts *costs, HtCursor at)
{
    bool own = at.frame == costs->self_frames[costs->recording->stacks[at.stack].location];
    return own ? costs->self[at.stack] : 0;
}

typedef struct {
    uint32_t frame, caller; /* frames; `caller` is 0 for an outermost one */
    uint64_t value, self;   /* through it, and ending in it; `value` may be 0 */
} HtVisit;

/* Visits every frame of the tree, depth first: once with `entering` set, and once more without
 * when all that it calls is done. To count recursion once, use ht_visit_is_outermost(). */
void ht_stack_costs_walk(const HtStackCosts *costs,
                         void (*visit)(const HtVisit *visit, bool entering, void *data),
                         void *data);
