/* A stack is matched frame by frame. The state is how much of the path it has covered. */
#include "profile/analysis/tree_origins.h"

#include "profile/analysis/sites.h"

#define MISMATCH UINT32_MAX

static uint32_t advance(const HtRecording *recording, const HtTreeOptions *options, uint32_t state,
                        uint32_t frame)
{
    if (state >= options->path_length)
        return state;
    uint32_t function = recording->frames[frame].function;
    if (options->aliases)
        function = options->aliases[function];
    if (options->collapse_recursion && state && options->path[state - 1] == function)
        return state;
    return options->path[state] == function ? state + 1 : MISMATCH;
}

/* Takes the frames of one location, from its outermost in to the cursor's. */
static uint32_t advance_inward(const HtRecording *recording, const HtTreeOptions *options,
                               const uint32_t *states, HtCursor to)
{
    const HtStackNode *stack = &recording->stacks[to.stack];
    const HtLocation *location = &recording->locations[stack->location];
    uint32_t state = states[stack->parent];
    for (uint32_t frame = location->first_frame + location->frame_count; frame-- > to.frame;)
        state = advance(recording, options, state, frame);
    return state;
}

static uint32_t advance_outward(const HtRecording *recording, const HtTreeOptions *options,
                                HtCursor at)
{
    uint32_t state = 0;
    for (; at.frame && state < options->path_length; ht_cursor_step(recording, &at))
        state = advance(recording, options, state, at.frame);
    return state;
}

bool *ht_tree_origins(const HtRecording *recording, const HtTreeOptions *options)
{
    g_autofree uint32_t *states = g_new0(uint32_t, recording->stack_count + 1ul);
    for (uint32_t stack = 1; !options->bottom_up && stack <= recording->stack_count; stack++) {
        uint32_t outer = states[recording->stacks[stack].parent];
        states[stack] =
            outer >= options->path_length
                ? outer
                : advance_inward(recording, options, states, ht_cursor_at(recording, stack));
    }
    bool *origins = g_new0(bool, recording->origin_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        HtCursor end = options->hide_wrappers
                           ? ht_origin_site_cursor(recording, origin)
                           : ht_cursor_at(recording, recording->origins[origin].stack);
        uint32_t state = options->bottom_up ? advance_outward(recording, options, end)
                                            : advance_inward(recording, options, states, end);
        origins[origin] = state == options->path_length;
    }
    return origins;
}
