#include "profile/analysis/backtraces.h"

#include "profile/base/compare.h"
#include "profile/base/keys.h"

#include <inttypes.h>

/* Equal keys mean the same place, or the same stack of places, in either recording. */
typedef struct {
    const char *function;
    GHashTable *places; /* keys by description */
    GHashTable *paths;  /* keys by the caller's key and the place's; NULL without a base */
    GArray *numbers;    /* by the key of a stack: its index in `stacks`, plus one */
    GArray *stacks;
} Builder;

static const char *name_at(const HtRecording *recording, uint32_t stack)
{
    return recording->functions[recording->frames[ht_cursor_at(recording, stack).frame].function]
        .name;
}

static bool is_outermost(const HtRecording *recording, uint32_t stack)
{
    const char *name = name_at(recording, stack);
    return ht_frame_is_main(recording, ht_cursor_at(recording, stack).frame) ||
           g_str_equal(name, "__libc_start_main") ||
           g_str_equal(name, "__static_initialization_and_destruction_0");
}

static bool is_operator_new(const char *name)
{
    static const char *const names[] = {
        "operator new(unsigned long)", "operator new[](unsigned long)",
        "operator new(unsigned int)", "operator new[](unsigned int)", NULL};
    return g_strv_contains(names, name);
}

uint32_t ht_backtrace_caller(const HtRecording *recording, uint32_t stack)
{
    return is_outermost(recording, stack) ? 0 : recording->stacks[stack].parent;
}

/* As in heaptrack, the functions that the first frame is inlined into play no part. */
static char *describe_place(const HtRecording *recording, const HtLocation *location)
{
    const HtFrame *frame = &recording->frames[location->first_frame];
    const HtFunction *function = &recording->functions[frame->function];
    /* Unlike module+0xOFFSET, a run-time address differs from run to run. */
    bool telling = function->named || strstr(function->name, "+0x");
    return g_strdup_printf("%s\n%s\n%s:%" PRIu32, recording->modules[location->module].path,
                           telling ? function->name : "", recording->files[frame->file] ?: "",
                           frame->line);
}

/* The table takes the key over. Numbers count from 1. */
static uint32_t number_of(GHashTable *numbers, void *key)
{
    uint32_t number =
        GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key)) ?: g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
    return number;
}

/* Returns keys by location. */
static uint32_t *find_places(Builder *builder, const HtRecording *recording)
{
    uint32_t *places = g_new0(uint32_t, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->location_count; id++)
        places[id] =
            number_of(builder->places, describe_place(recording, &recording->locations[id]));
    return places;
}

/* Returns keys by stack. */
static uint32_t *find_paths(Builder *builder, const HtRecording *recording, const uint32_t *places)
{
    uint32_t *paths = g_new0(uint32_t, recording->stack_count + 1ul);
    for (uint32_t id = 1; id <= recording->stack_count; id++) {
        const HtStackNode *node = &recording->stacks[id];
        void *path = ht_pair_key(paths[node->parent], places[node->location]);
        paths[id] = builder->paths ? number_of(builder->paths, path) : id;
    }
    return paths;
}

/* Returns by stack whether the filter lets it through. */
static bool *find_matches(const HtRecording *recording, const char *text)
{
    g_autofree bool *locations = g_new0(bool, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->frame_count; id++) {
        const HtFrame *frame = &recording->frames[id];
        locations[frame->location] |= !!strstr(recording->functions[frame->function].name, text);
    }
    bool *stacks = g_new0(bool, recording->stack_count + 1ul);
    for (uint32_t id = 1; id <= recording->stack_count; id++)
        stacks[id] =
            locations[recording->stacks[id].location] || stacks[ht_backtrace_caller(recording, id)];
    return stacks;
}

static void add_side(Builder *builder, const HtBacktraceSide *side, int64_t sign)
{
    const HtRecording *recording = side->recording;
    g_autofree uint32_t *places = find_places(builder, recording);
    g_autofree uint32_t *paths = find_paths(builder, recording, places);
    g_autofree bool *matches =
        builder->function ? find_matches(recording, builder->function) : NULL;
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint32_t stack = recording->origins[origin].stack;
        while (stack && is_operator_new(name_at(recording, stack)))
            stack = recording->stacks[stack].parent;
        if (matches && !matches[stack])
            continue;
        g_array_set_size(builder->numbers, MAX(builder->numbers->len, paths[stack] + 1));
        uint32_t *number = &g_array_index(builder->numbers, uint32_t, paths[stack]);
        if (!*number) {
            /* Until there are groups, `first` holds the place. */
            HtBacktrace new = {recording, stack,
                               .first = places[recording->stacks[stack].location]};
            *number = g_array_append_val(builder->stacks, new)->len;
        }
        HtBacktrace *backtrace = &g_array_index(builder->stacks, HtBacktrace, *number - 1);
        for (size_t cost = 0; cost < HT_BACKTRACE_COSTS; cost++)
            backtrace->costs[cost] +=
                side->values[cost] ? sign * (int64_t)side->values[cost][origin] : 0;
    }
}

static int compare_places(const void *a, const void *b)
{
    const HtBacktrace *left = a, *right = b;
    return HT_COMPARE(left->first, right->first);
}

static void drop_unchanged(GArray *stacks)
{
    static const int64_t nothing[HT_BACKTRACE_COSTS];
    HtBacktrace *all = (HtBacktrace *)stacks->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < stacks->len; i++) {
        if (memcmp(all[i].costs, nothing, sizeof nothing) != 0)
            all[kept++] = all[i];
    }
    g_array_set_size(stacks, kept);
}

static GArray *make_groups(GArray *stacks)
{
    g_array_sort(stacks, compare_places);
    GArray *groups = g_array_new(false, false, sizeof(HtBacktrace));
    for (unsigned i = 0; i < stacks->len; i++) {
        const HtBacktrace *member = &g_array_index(stacks, HtBacktrace, i);
        if (i == 0 || member->first != member[-1].first)
            g_array_append_vals(groups,
                                &(HtBacktrace){member->recording, member->stack, .first = i}, 1);
        HtBacktrace *group = &g_array_index(groups, HtBacktrace, groups->len - 1);
        group->count++;
        for (size_t cost = 0; cost < HT_BACKTRACE_COSTS; cost++)
            group->costs[cost] += member->costs[cost];
    }
    return groups;
}

HtBacktraces *ht_backtraces_new(const HtBacktraceSide *side, const HtBacktraceSide *base,
                                const char *function)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) paths = base ? g_hash_table_new(NULL, NULL) : NULL;
    g_autoptr(GArray) numbers = g_array_new(false, true, sizeof(uint32_t));
    Builder builder = {function, places, paths, numbers,
                       g_array_new(false, false, sizeof(HtBacktrace))};
    add_side(&builder, side, 1);
    if (base)
        add_side(&builder, base, -1);
    drop_unchanged(builder.stacks);
    HtBacktraces *backtraces = g_new(HtBacktraces, 1);
    *backtraces = (HtBacktraces){builder.stacks, make_groups(builder.stacks)};
    return backtraces;
}

void ht_backtraces_free(HtBacktraces *backtraces)
{
    g_array_unref(backtraces->stacks);
    g_array_unref(backtraces->groups);
    g_free(backtraces);
}

static int compare_costs(const void *a, const void *b, void *cost)
{
    int64_t left = ABS(((const HtBacktrace *)a)->costs[*(HtBacktraceCost *)cost]);
    int64_t right = ABS(((const HtBacktrace *)b)->costs[*(HtBacktraceCost *)cost]);
    return HT_COMPARE(right, left);
}

void ht_backtraces_sort(HtBacktrace *backtraces, size_t count, HtBacktraceCost cost)
{
    g_qsort_with_data(backtraces, (int)count, sizeof *backtraces, compare_costs, &cost);
}
