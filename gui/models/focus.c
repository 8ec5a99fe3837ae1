#include "gui/models/focus.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/analysis/tree_origins.h"

HtFocus ht_focus_copy(const HtFocus *focus)
{
    if (focus->path)
        g_array_ref(focus->path);
    return *focus;
}

void ht_focus_clear(HtFocus *focus)
{
    g_clear_pointer(&focus->path, g_array_unref);
    *focus = (HtFocus){0};
}

HtFocus ht_focus_on_leak(const HtRecording *recording, const HtLeakRow *row)
{
    return (HtFocus){HT_FOCUS_LEAK, ht_origin_sites(recording)[row->origin], row->origin, row->kind,
                     row->own};
}

static bool *node_origins(const HtFocus *focus, const HtRecording *recording)
{
    g_autofree uint32_t *aliases =
        focus->shape.by_stable_names ? ht_tree_aliases(recording, ht_function_stable_name) : NULL;
    HtTreeOptions options = {
        .bottom_up = focus->shape.bottom_up,
        .hide_wrappers = !focus->shape.show_wrappers,
        .collapse_recursion = focus->shape.collapse_recursion,
        .aliases = aliases,
        .path = (const uint32_t *)focus->path->data,
        .path_length = focus->path->len,
    };
    return ht_tree_origins(recording, &options);
}

static bool *function_origins(const HtFocus *focus, const HtRecording *recording)
{
    g_autofree bool *locations = g_new0(bool, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->frame_count; id++)
        locations[recording->frames[id].location] |=
            recording->frames[id].function == focus->function;
    g_autofree bool *stacks = g_new0(bool, recording->stack_count + 1ul);
    for (uint32_t id = 1; id <= recording->stack_count; id++)
        stacks[id] =
            stacks[recording->stacks[id].parent] | locations[recording->stacks[id].location];
    stacks[0] = locations[0];
    bool *origins = g_new0(bool, recording->origin_count + 1ul);
    for (uint32_t id = 1; id <= recording->origin_count; id++)
        origins[id] = stacks[recording->origins[id].stack];
    return origins;
}

bool *ht_focus_origins(const HtFocus *focus, const HtRecording *recording)
{
    if (focus->kind == HT_FOCUS_NODE)
        return node_origins(focus, recording);
    if (focus->kind == HT_FOCUS_FUNCTION)
        return function_origins(focus, recording);
    if (focus->kind == HT_FOCUS_SITE)
        return ht_select_origins(recording, &(HtSelection){.site = focus->function});
    bool *origins = g_new0(bool, recording->origin_count + 1ul);
    for (uint32_t id = 1; id <= recording->origin_count; id++)
        origins[id] = recording->origins[id].stack == recording->origins[focus->origin].stack;
    return origins;
}

static bool keeps_id(uint32_t function, const HtRecording *earlier, const HtRecording *later)
{
    return function <= later->function_count &&
           g_str_equal(earlier->functions[function].name, later->functions[function].name);
}

bool ht_focus_survives(const HtFocus *focus, const HtRecording *earlier, const HtRecording *later)
{
    bool same = keeps_id(focus->function, earlier, later);
    for (unsigned i = 0; same && focus->path && i < focus->path->len; i++)
        same = keeps_id(g_array_index(focus->path, uint32_t, i), earlier, later);
    return same;
}
