#include "profile/analysis/script_sites.h"

#include "profile/analysis/installed.h"
#include "profile/base/pages.h"

/* How good a site a frame makes. */
typedef enum {
    NO_SITE,
    NATIVE,
    INSTALLED_SCRIPT,
    FILELESS_SCRIPT, /* "<string>" is the user's with -c, but libraries make such code too */
    OWN,
} Rank;

typedef struct {
    uint32_t frame;
    Rank rank;
} Candidate;

typedef struct {
    const HtRecording *recording;
    HtWrapperTest *is_wrapper;
    void *data;
    const HtInstalledCode *installed;
} Ranker;

/* What an installer writes to start a package, such as bin/pytest, is in every stack of its run. */
static bool is_launcher(const HtModule *module, const HtFunction *function)
{
    g_autofree char *folder = g_path_get_dirname(module->path);
    return g_str_has_suffix(folder, "/bin") && !g_str_has_suffix(module->name, ".py") &&
           g_str_equal(function->name, "<module>");
}

static Rank rank_frame(const Ranker *ranker, const HtLocation *location, const HtFrame *frame)
{
    const HtRecording *recording = ranker->recording;
    const HtModule *module = &recording->modules[location->module];
    const HtFunction *function = &recording->functions[frame->function];
    if (ranker->is_wrapper(frame, ranker->data))
        return NO_SITE;
    bool is_installed = ht_frame_is_installed(ranker->installed, frame);
    /* node's own modules have no file to look at, and stand between any package and its cost. */
    if (module->kind == HT_MODULE_SCRIPT && !g_str_has_prefix(module->path, "node:"))
        return is_installed || is_launcher(module, function) ? INSTALLED_SCRIPT
               : *module->path == '<'                        ? FILELESS_SCRIPT
                                                             : OWN;
    if (!function->named && (location->in_interpreter || !location->module))
        return NO_SITE;
    return is_installed ? NATIVE : OWN;
}

static Candidate rank_location(const Ranker *ranker, const HtLocation *location)
{
    Candidate best = {0};
    for (uint32_t id = location->first_frame; id < location->first_frame + location->frame_count;
         id++) {
        Rank rank = rank_frame(ranker, location, &ranker->recording->frames[id]);
        if (rank > best.rank)
            best = (Candidate){id, rank};
    }
    return best;
}

/* Returns a new array by location. */
static Candidate *rank_locations(const HtRecording *recording, HtWrapperTest *is_wrapper,
                                 void *data)
{
    g_autoptr(HtInstalledCode) installed = ht_installed_code_new(recording);
    Ranker ranker = {recording, is_wrapper, data, installed};
    Candidate *candidates = g_new0(Candidate, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->location_count; id++)
        candidates[id] = rank_location(&ranker, &recording->locations[id]);
    return candidates;
}

static bool is_generated(const HtRecording *recording, uint32_t location)
{
    const char *runtime = recording->modules[recording->locations[location].module].runtime;
    return g_strcmp0(runtime, HT_RUNTIME_JAVASCRIPT) == 0 ||
           g_strcmp0(runtime, HT_RUNTIME_JAVA) == 0;
}

/* What a stack passes through. */
enum {
    INTERPRETER = 1 << 0,
    GENERATED_CODE = 1 << 1,
};

/* Returns a new array by location, or NULL if all are plain native code. */
static uint8_t *classify_locations(const HtRecording *recording)
{
    g_autofree uint8_t *kinds = g_malloc0(recording->location_count + 1ul);
    unsigned any = 0;
    for (uint32_t id = 1; id <= recording->location_count; id++) {
        if (is_generated(recording, id))
            kinds[id] = GENERATED_CODE;
        else if (recording->locations[id].in_interpreter || ht_location_is_script(recording, id))
            kinds[id] = INTERPRETER;
        any |= kinds[id];
    }
    return any ? g_steal_pointer(&kinds) : NULL;
}

void ht_find_script_sites(const HtRecording *recording, HtWrapperTest *is_wrapper, void *data,
                          HtCursor *cursors)
{
    g_autofree uint8_t *kinds = classify_locations(recording);
    if (!kinds)
        return;
    g_autofree Candidate *candidates = rank_locations(recording, is_wrapper, data);
    g_autofree uint32_t *sites = ht_new_by_id(uint32_t, recording->stack_count);
    g_autofree uint8_t *passed = ht_new_by_id(uint8_t, recording->stack_count);
    const HtStackNode *stacks = recording->stacks;
    for (uint32_t id = 1; id <= recording->stack_count; id++) {
        uint32_t parent = stacks[id].parent, location = stacks[id].location, outer = sites[parent];
        Rank rank = candidates[location].rank;
        /* Native code that only starts a virtual machine is not to blame for all that runs in it.
         * And what an embedding program hands to Python as text is its own code. */
        bool ignores_callers =
            rank == FILELESS_SCRIPT || (kinds[location] & ~passed[parent] & GENERATED_CODE);
        if (ignores_callers && !ht_location_is_script(recording, stacks[outer].location))
            outer = 0;
        sites[id] = rank && rank >= candidates[stacks[outer].location].rank ? id : outer;
        passed[id] = passed[parent] | kinds[location];
    }
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        uint32_t stack = recording->origins[origin].stack, site = sites[stack];
        if (passed[stack] && site)
            cursors[origin] = (HtCursor){site, candidates[stacks[site].location].frame};
    }
}
