#include "profile/analysis/stack_costs.h"

#include "profile/analysis/sites.h"
#include "profile/base/pages.h"

HtStackCosts *ht_stack_costs_new(const HtRecording *recording, const uint64_t *values,
                                 bool hide_wrappers)
{
    HtStackCosts *costs = g_new(HtStackCosts, 1);
    *costs = (HtStackCosts){
        .recording = recording,
        .self = ht_new_by_id(uint64_t, recording->stack_count),
        .inclusive = ht_new_by_id(uint64_t, recording->stack_count),
        .links.first_child = ht_new_by_id(uint32_t, recording->stack_count),
        .links.next_sibling = ht_new_by_id(uint32_t, recording->stack_count),
        .self_frames = g_new(uint32_t, recording->location_count + 1ul),
    };
    for (uint32_t id = 0; id <= recording->location_count; id++)
        costs->self_frames[id] = recording->locations[id].first_frame;
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (!values[origin])
            continue;
        uint32_t stack = recording->origins[origin].stack;
        if (hide_wrappers) {
            HtCursor site = ht_origin_site_cursor(recording, origin);
            stack = site.stack;
            costs->self_frames[recording->stacks[stack].location] = site.frame;
        }
        costs->self[stack] += values[origin];
        costs->inclusive[stack] += values[origin];
    }
    for (uint32_t stack = recording->stack_count; stack; stack--) {
        if (!costs->inclusive[stack])
            continue;
        costs->inclusive[recording->stacks[stack].parent] += costs->inclusive[stack];
        ht_stack_link(costs->links, recording->stacks, stack);
    }
    return costs;
}

void ht_stack_costs_free(HtStackCosts *costs)
{
    g_free(costs->self);
    g_free(costs->inclusive);
    g_free(costs->links.first_child);
    g_free(costs->links.next_sibling);
    g_free(costs->self_frames);
    g_free(costs);
}

typedef struct {
    const HtStackCosts *costs;
    void (*visit)(const HtVisit *visit, bool entering, void *data);
    void *data;
} Walk;

static void visit_frames(uint32_t stack, bool entering, void *data)
{
    const Walk *walk = data;
    const HtRecording *recording = walk->costs->recording;
    const HtLocation *location = ht_stack_location(recording, stack);
    uint32_t parent = recording->stacks[stack].parent;
    uint32_t last = ht_location_outermost_frame(location);
    uint32_t outer_caller = parent ? ht_cursor_at(recording, parent).frame : 0;
    for (uint32_t i = 0; i < location->frame_count; i++) {
        HtCursor at = {stack, entering ? last - i : location->first_frame + i};
        HtVisit visit = {at.frame, at.frame == last ? outer_caller : at.frame + 1,
                         ht_stack_costs_through(walk->costs, at),
                         ht_stack_costs_ending(walk->costs, at)};
        walk->visit(&visit, entering, walk->data);
    }
}

void ht_stack_costs_walk(const HtStackCosts *costs,
                         void (*visit)(const HtVisit *visit, bool entering, void *data), void *data)
{
    Walk walk = {costs, visit, data};
    if (costs->self[0]) {
        visit_frames(0, true, &walk);
        visit_frames(0, false, &walk);
    }
    ht_stack_walk(costs->links, costs->recording->stacks, visit_frames, &walk);
}
