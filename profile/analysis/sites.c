#include "profile/analysis/sites.h"

#include "profile/analysis/lines.h"
#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/analysis/script_sites.h"
#include "profile/base/compare.h"
#include "profile/base/data.h"
#include "profile/base/pages.h"
#include "profile/read/private.h"

struct HtSites {
    GPtrArray *name_patterns, *path_patterns;
    /* By origin. */
    HtCursor *cursors;
    uint32_t *functions;
    uint32_t *stack_firsts; /* the first origin with the same stack; NULL if there is one thread */
    /* By frame: the first site frame with the same function, file and line. */
    uint32_t *calls;
};

typedef enum {
    UNTESTED,
    WRAPPER,
    NO_WRAPPER
} Verdict;

typedef struct {
    const HtRecording *recording;
    const HtSites *sites;
    uint8_t *functions, *files; /* a Verdict each */
    uint32_t *own_frames;       /* by location: 0 untested, or its first frame that is no wrapper */
    uint32_t *shortcuts;        /* by stack of a wrapper: 0, or the stack of its site */
} Finder;

#define NONE UINT32_MAX

static void add_patterns(HtSites *sites, char *const *lines)
{
    for (; lines && *lines; lines++) {
        char *pattern = g_strstrip(g_strdup(*lines));
        if (*pattern && *pattern != '#')
            g_ptr_array_add(strchr(pattern, '/') ? sites->path_patterns : sites->name_patterns,
                            pattern);
        else
            g_free(pattern);
    }
}

static Verdict judge(const GPtrArray *patterns, const char *text)
{
    for (unsigned i = 0; text && i < patterns->len; i++) {
        if (ht_pattern_matches(patterns->pdata[i], text))
            return WRAPPER;
    }
    return NO_WRAPPER;
}

/* The default patterns are about native code; a script's "test_malloc" is no wrapper. */
static bool is_users_wrapper(const HtRecording *recording, const HtFrame *frame)
{
    for (char **given = recording->private->wrappers; given && *given; given++) {
        g_autofree char *pattern = g_strstrip(g_strdup(*given));
        const char *text = strchr(pattern, '/') ? recording->files[frame->file]
                                                : recording->functions[frame->function].name;
        if (text && ht_pattern_matches(pattern, text))
            return true;
    }
    return false;
}

static bool is_wrapper(const HtFrame *frame, void *data)
{
    Finder *finder = data;
    const HtRecording *recording = finder->recording;
    if (ht_location_is_script(recording, frame->location))
        return is_users_wrapper(recording, frame);
    if (finder->functions[frame->function] == UNTESTED)
        finder->functions[frame->function] =
            judge(finder->sites->name_patterns, ht_function_bare_name(recording, frame->function));
    if (finder->files[frame->file] == UNTESTED)
        finder->files[frame->file] =
            judge(finder->sites->path_patterns, recording->files[frame->file]);
    return finder->functions[frame->function] == WRAPPER || finder->files[frame->file] == WRAPPER;
}

/* The stack's innermost location may hold its site. Returns that frame, or NONE. */
static uint32_t own_frame(Finder *finder, uint32_t stack)
{
    uint32_t id = finder->recording->stacks[stack].location;
    if (!finder->own_frames[id]) {
        const HtLocation *location = &finder->recording->locations[id];
        uint32_t frame = location->first_frame, end = frame + location->frame_count;
        while (frame < end && is_wrapper(&finder->recording->frames[frame], finder))
            frame++;
        finder->own_frames[id] = frame < end ? frame : NONE;
    }
    return finder->own_frames[id];
}

/* Leaves shortcuts behind, so that each run of wrappers is walked once. */
static HtCursor find_site(Finder *finder, uint32_t stack)
{
    const HtStackNode *stacks = finder->recording->stacks;
    uint32_t end = stack;
    while (end && own_frame(finder, end) == NONE && !finder->shortcuts[end])
        end = stacks[end].parent;
    uint32_t site = !end ? NONE : own_frame(finder, end) == NONE ? finder->shortcuts[end] : end;
    for (uint32_t passed = stack; passed != end; passed = stacks[passed].parent)
        finder->shortcuts[passed] = site;
    return site == NONE ? ht_cursor_at(finder->recording, stack)
                        : (HtCursor){site, own_frame(finder, site)};
}

/* An interpreter's own work is its script's, unless its frames are to be shown. */
static HtCursor find_running_frame(const HtRecording *recording, uint32_t stack)
{
    const HtStackNode *stacks = recording->stacks;
    uint32_t outer = stack;
    while (stacks != recording->whole_stacks &&
           recording->locations[stacks[outer].location].in_interpreter)
        outer = stacks[outer].parent;
    return ht_cursor_at(recording,
                        ht_location_is_script(recording, stacks[outer].location) ? outer : stack);
}

static void find_sites(const HtRecording *recording, HtSites *sites)
{
    sites->name_patterns = g_ptr_array_new_with_free_func(g_free);
    sites->path_patterns = g_ptr_array_new_with_free_func(g_free);
    g_autofree uint8_t *functions = g_malloc0(recording->function_count + 1ul);
    g_autofree uint8_t *files = g_malloc0(recording->file_count + 1ul);
    g_autofree uint32_t *own_frames = g_new0(uint32_t, recording->location_count + 1ul);
    g_autofree uint32_t *shortcuts = ht_new_by_id(uint32_t, recording->stack_count);
    Finder finder = {recording, sites, functions, files, own_frames, shortcuts};
    g_auto(GStrv) defaults = g_strsplit(ht_data_text("wrappers.txt"), "\n", -1);
    add_patterns(sites, defaults);
    add_patterns(sites, recording->private->wrappers);

    sites->cursors = ht_new_by_id(HtCursor, recording->origin_count);
    sites->functions = ht_new_by_id(uint32_t, recording->origin_count);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++)
        sites->cursors[origin] = find_site(&finder, recording->origins[origin].stack);
    ht_find_script_sites(recording, is_wrapper, &finder, sites->cursors);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (recording->run.known_costs & HT_KNOWN_CPU &&
            ht_origin_cpu_place(recording, origin) == HT_CPU_OWN)
            sites->cursors[origin] =
                find_running_frame(recording, recording->origins[origin].stack);
        sites->functions[origin] = recording->frames[sites->cursors[origin].frame].function;
    }
}

static void find_stack_firsts(const HtRecording *recording, HtSites *sites)
{
    g_autofree uint32_t *first_origins = ht_new_by_id(uint32_t, recording->stack_count);
    sites->stack_firsts = ht_new_by_id(uint32_t, recording->origin_count);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint32_t *first = &first_origins[recording->origins[origin].stack];
        sites->stack_firsts[origin] = *first = *first ?: origin;
    }
}

static void find_calls(const HtRecording *recording, HtSites *sites)
{
    g_autoptr(GHashTable) seen = ht_line_set_new();
    sites->calls = g_new0(uint32_t, recording->frame_count + 1ul);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint32_t id = sites->cursors[origin].frame;
        sites->calls[id] = sites->calls[id] ?: ht_line_set_intern(seen, recording->frames, id);
    }
}

static void free_sites(void *data)
{
    HtSites *sites = data;
    g_ptr_array_unref(sites->name_patterns);
    g_ptr_array_unref(sites->path_patterns);
    g_free(sites->cursors);
    g_free(sites->functions);
    g_free(sites->stack_firsts);
    g_free(sites->calls);
    g_free(sites);
}

static const HtSites *get_sites(const HtRecording *recording)
{
    HtRecordingPrivate *inner = recording->private;
    if (g_once_init_enter(&inner->sites)) {
        HtSites *sites = g_new0(HtSites, 1);
        find_sites(recording, sites);
        find_calls(recording, sites);
        if (recording->thread_count > 1)
            find_stack_firsts(recording, sites);
        inner->free_sites = free_sites;
        g_once_init_leave(&inner->sites, sites);
    }
    return inner->sites;
}

bool ht_frame_is_wrapper(const HtRecording *recording, uint32_t id)
{
    const HtSites *sites = get_sites(recording);
    const HtFrame *frame = &recording->frames[id];
    if (ht_location_is_script(recording, frame->location))
        return is_users_wrapper(recording, frame);
    return judge(sites->name_patterns, ht_function_bare_name(recording, frame->function)) ==
               WRAPPER ||
           judge(sites->path_patterns, recording->files[frame->file]) == WRAPPER;
}

bool ht_wrapper_matches_any(const HtRecording *recording, const char *pattern)
{
    bool paths = strchr(pattern, '/');
    for (uint32_t id = 1; id <= (paths ? recording->file_count : recording->function_count); id++) {
        if (ht_pattern_matches(pattern,
                               paths ? recording->files[id] : ht_function_bare_name(recording, id)))
            return true;
    }
    return false;
}

HtCursor ht_origin_site_cursor(const HtRecording *recording, uint32_t origin)
{
    return get_sites(recording)->cursors[origin];
}

uint32_t ht_origin_called_wrapper(const HtRecording *recording, uint32_t origin)
{
    HtCursor site = ht_origin_site_cursor(recording, origin);
    bool from_script = ht_location_is_script(recording, recording->frames[site.frame].location);
    uint32_t wrapper = 0;
    for (HtCursor at = ht_cursor_at(recording, recording->origins[origin].stack);
         !ht_cursor_equal(at, site); ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        /* A script's source names none of its interpreter's functions. */
        if (!from_script || !recording->locations[frame->location].in_interpreter)
            wrapper = frame->function;
    }
    return wrapper;
}

const uint32_t *ht_origin_sites(const HtRecording *recording)
{
    return get_sites(recording)->functions;
}

static int compare_sites(const void *a, const void *b, void *data)
{
    const HtSiteCost *left = a, *right = b;
    const HtFunction *functions = data;
    if (left->value != right->value)
        return left->value > right->value ? -1 : 1;
    return strcmp(functions[left->function].name, functions[right->function].name);
}

/* Moves each origin's value to the first origin with its stack. */
static uint64_t *merge_threads(const HtRecording *recording, const uint32_t *stack_firsts,
                               const uint64_t *values)
{
    uint64_t *merged = ht_new_by_id(uint64_t, recording->origin_count);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (values[origin])
            merged[stack_firsts[origin]] += values[origin];
    }
    return merged;
}

typedef struct {
    const HtFrame *frames;
    const uint32_t *ranks; /* by function */
} LineOrder;

static int compare_lines(const void *a, const void *b, void *data)
{
    const HtSiteLine *left = a, *right = b;
    const LineOrder *order = data;
    const HtFrame *first = &order->frames[left->frame], *second = &order->frames[right->frame];
    if (first->function != second->function)
        return order->ranks[first->function] < order->ranks[second->function] ? -1 : 1;
    if (left->value != right->value)
        return left->value > right->value ? -1 : 1;
    return HT_COMPARE(first->line, second->line);
}

static GArray *list_lines(const HtRecording *recording, const GArray *ranking,
                          const uint64_t *call_values)
{
    g_autofree uint32_t *ranks = g_new0(uint32_t, recording->function_count + 1ul);
    for (uint32_t i = 0; i < ranking->len; i++)
        ranks[g_array_index(ranking, HtSiteCost, i).function] = i;
    GArray *lines = g_array_new(false, false, sizeof(HtSiteLine));
    for (uint32_t frame = 1; frame <= recording->frame_count; frame++) {
        if (call_values[frame])
            g_array_append_val(lines, ((HtSiteLine){frame, call_values[frame]}));
    }
    g_array_sort_with_data(lines, compare_lines, &(LineOrder){recording->frames, ranks});
    return lines;
}

GArray *ht_sites_rank(const HtRecording *recording, const uint64_t *values)
{
    return ht_sites_rank_with_lines(recording, values, NULL);
}

GArray *ht_sites_rank_with_lines(const HtRecording *recording, const uint64_t *values,
                                 GArray **lines)
{
    const HtSites *sites = get_sites(recording);
    g_autofree uint64_t *merged =
        sites->stack_firsts ? merge_threads(recording, sites->stack_firsts, values) : NULL;
    const uint64_t *stack_values = merged ?: values;
    g_autofree uint64_t *call_values = g_new0(uint64_t, recording->frame_count + 1ul);
    g_autofree uint32_t *numbers = g_new0(uint32_t, recording->function_count + 1ul);
    GArray *ranking = g_array_new(false, true, sizeof(HtSiteCost));
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint64_t value = stack_values[origin];
        if (!value)
            continue;
        uint32_t function = sites->functions[origin],
                 call = sites->calls[sites->cursors[origin].frame];
        if (!numbers[function])
            numbers[function] = g_array_set_size(ranking, ranking->len + 1)->len;
        HtSiteCost *site = &g_array_index(ranking, HtSiteCost, numbers[function] - 1);
        site->function = function;
        site->value += value;
        site->stack_count++;
        if (value > site->stack_value) {
            site->stack_value = value;
            site->origin = origin;
        }
        site->line_count += !call_values[call];
        call_values[call] += value;
        if (call_values[call] > site->line_value) {
            site->line_value = call_values[call];
            site->frame = call;
        }
    }
    g_array_sort_with_data(ranking, compare_sites, (void *)recording->functions);
    if (lines)
        *lines = list_lines(recording, ranking, call_values);
    return ranking;
}
