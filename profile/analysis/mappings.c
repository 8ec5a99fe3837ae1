#include "profile/analysis/mappings.h"

#include "profile/base/compare.h"
#include "profile/read/timeline.h"

/* Follows what some processes have mapped, through the changes and the processes' ends in order. */
typedef struct {
    const HtRecording *recording;
    const bool *selected; /* by process; NULL for all */
    uint64_t *held;       /* by process */
    GPtrArray *ends;      /* the processes that have one, in their order */
    unsigned next_end;
    uint64_t level;
} Walk;

static int compare_ends(const void *a, const void *b)
{
    const HtProcess *left = *(const HtProcess *const *)a, *right = *(const HtProcess *const *)b;
    return HT_COMPARE(left->end_position, right->end_position);
}

static Walk start_walk(const HtRecording *recording, const bool *selected)
{
    Walk walk = {recording, selected, g_new0(uint64_t, recording->process_count + 1ul),
                 g_ptr_array_new()};
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        if (recording->processes[id].end_position)
            g_ptr_array_add(walk.ends, (void *)&recording->processes[id]);
    }
    g_ptr_array_sort(walk.ends, compare_ends);
    return walk;
}

static void clear_walk(Walk *walk)
{
    g_free(walk->held);
    g_ptr_array_unref(walk->ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, clear_walk)

static void pass_ends(Walk *walk, uint64_t position, uint64_t time)
{
    for (; walk->next_end < walk->ends->len; walk->next_end++) {
        const HtProcess *process = walk->ends->pdata[walk->next_end];
        if (process->end_position > position || process->end_time > time)
            break;
        walk->level -= walk->held[process - walk->recording->processes];
    }
}

static void pass_mapping(Walk *walk, const HtMapChange *mapping)
{
    pass_ends(walk, mapping->position, UINT64_MAX);
    uint32_t process = ht_origin_process(walk->recording, mapping->origin);
    if (!walk->selected || walk->selected[process]) {
        walk->held[process] += (uint64_t)mapping->change;
        walk->level += (uint64_t)mapping->change;
    }
}

void ht_mappings_reduce(const HtRecording *recording, uint64_t from, uint64_t to, uint64_t *levels,
                        size_t count)
{
    g_auto(Walk) walk = start_walk(recording, NULL);
    const HtMapChange *mappings = recording->mappings;
    uint32_t next = 0;
    while (next < recording->mapping_count && mappings[next].time < from)
        pass_mapping(&walk, &mappings[next++]);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = ht_time_between(from, to, i, count);
        uint64_t end = ht_time_between(from, to, i + 1, count);
        pass_ends(&walk, next < recording->mapping_count ? mappings[next].position : UINT64_MAX,
                  start ? start - 1 : 0);
        levels[i] = walk.level;
        while (next < recording->mapping_count && mappings[next].time <= end) {
            pass_mapping(&walk, &mappings[next++]);
            levels[i] = MAX(levels[i], walk.level);
        }
    }
}

typedef struct {
    uint32_t mappings; /* before it */
    uint64_t position, time;
} Point;

/* The first point of the range at which the selected processes have most mapped. */
static Point find_highest(const HtScope *scope)
{
    const HtMapChange *mappings = scope->recording->mappings;
    g_auto(Walk) walk = start_walk(scope->recording, scope->processes);
    for (uint32_t i = 0; i < scope->from_mapping; i++)
        pass_mapping(&walk, &mappings[i]);
    pass_ends(&walk, scope->from, UINT64_MAX);
    Point point = {scope->from_mapping, scope->from, scope->from_time};
    uint64_t highest = walk.level;
    for (uint32_t i = scope->from_mapping; i < scope->to_mapping; i++) {
        pass_mapping(&walk, &mappings[i]);
        if (walk.level > highest) {
            highest = walk.level;
            point = (Point){i + 1, mappings[i].position, mappings[i].time};
        }
    }
    return point;
}

uint64_t ht_mappings_by_origin(const HtScope *scope, uint64_t *values)
{
    const HtRecording *recording = scope->recording;
    Point point = scope->instant
                      ? (Point){scope->to_mapping, scope->instant_position, scope->to_time}
                      : find_highest(scope);
    for (uint32_t i = 0; i < point.mappings; i++) {
        const HtMapChange *mapping = &recording->mappings[i];
        uint32_t process = ht_origin_process(recording, mapping->origin);
        if (ht_process_lives_at(&recording->processes[process], point.position))
            values[mapping->origin] += (uint64_t)mapping->change;
    }
    return point.time;
}
