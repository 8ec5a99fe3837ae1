#include "profile/leaks/bad_calls.h"

#include "profile/analysis/names.h"
#include "profile/base/compare.h"
#include "profile/leaks/fingerprints.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/rule_matcher.h"

static const HtLocation *location_of(const HtRecording *recording, uint32_t origin)
{
    return ht_stack_location(recording, recording->origins[origin].stack);
}

const char *ht_origin_called_symbol(const HtRecording *recording, uint32_t origin)
{
    return location_of(recording, origin)->allocator;
}

static bool calls_operator(const HtLocation *location)
{
    return location->allocator && g_str_has_prefix(location->allocator, "_Z");
}

/* Whether the call is made by an operator new or delete, inlined or not. */
static bool is_in_operator(const HtRecording *recording, const HtLocation *location)
{
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const HtFrame *frame = &recording->frames[location->first_frame + i];
        const char *name = recording->functions[frame->function].name;
        if (strstr(name, "operator new") || strstr(name, "operator delete"))
            return true;
    }
    return false;
}

/* Returns a new array by process: those in which a module has an operator new of its own on top of
 * malloc. Its operator delete may leave no frame, as it only jumps to free. */
static bool *find_private_operators(const HtRecording *recording)
{
    g_autofree bool *locations = g_new0(bool, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->location_count; id++) {
        const HtLocation *location = &recording->locations[id];
        locations[id] =
            location->allocator && !calls_operator(location) && is_in_operator(recording, location);
    }
    bool *processes = g_new0(bool, recording->process_count + 1ul);
    for (uint32_t id = 1; id <= recording->origin_count; id++)
        processes[ht_origin_process(recording, id)] |=
            locations[recording->stacks[recording->origins[id].stack].location];
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        processes[id] |= process->began == HT_START_FORK && processes[process->parent];
    }
    return processes;
}

/* The hooks do not see an operator that is inlined, or private to its module, but the function that
 * it calls. Only the names of the frames tell, and only debug information names all of those. */
static bool is_true_mismatch(const HtRecording *recording, const HtBadCall *call,
                             bool has_private_operators)
{
    const HtLocation *sides[] = {location_of(recording, call->block_origin),
                                 location_of(recording, call->origin)};
    if (is_in_operator(recording, sides[0]) || is_in_operator(recording, sides[1]))
        return false;
    if (calls_operator(sides[0]) && calls_operator(sides[1]))
        return true;
    const HtLocation *plain = sides[calls_operator(sides[0])];
    return !has_private_operators && (recording->frames[plain->first_frame].line ||
                                      ht_module_is_c_library(&recording->modules[plain->module]));
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash ^ hash >> 29;
}

static uint64_t fingerprint_of(const HtBadCallInput *input, const HtBadCall *call)
{
    const HtRecording *recording = input->recording;
    const HtLocation *location = location_of(recording, call->origin);
    /* The outermost frame of a location is the one that does not depend on debug information. */
    uint32_t function = recording->frames[ht_location_outermost_frame(location)].function;
    uint32_t allocation = call->kind == HT_BAD_FAILED ? call->origin : call->block_origin;
    uint64_t hash = allocation ? ht_fingerprint_of_names(input->fingerprints, allocation) : 0;
    hash = hash_text(hash, ht_bad_kind_name(call->kind));
    hash = hash_text(hash, ht_pointer_kind_name(call->pointer) ?: "");
    return hash_text(hash, recording->functions[function].named
                               ? ht_function_stable_name(recording, function)
                               : recording->modules[location->module].name);
}

static uint64_t lines_of(const HtBadCallInput *input, uint32_t origin)
{
    return ht_fingerprint_of_lines(input->fingerprints, input->recording->origins[origin].stack);
}

static GBytes *key_of(const HtBadCallInput *input, const HtBadCallRow *row)
{
    const HtBadCall *call = &row->call;
    const char *executable = input->recording->processes[row->process].executable;
    const uint64_t key[] = {row->fingerprint,
                            row->judged,
                            (uintptr_t)row->rule,
                            hash_text(0, executable),
                            lines_of(input, call->origin),
                            lines_of(input, call->block_origin),
                            lines_of(input, call->first_origin)};
    return g_bytes_new(key, sizeof key);
}

/* Ids mostly come in order, so the search from the end is short. */
static void insert_id(const uint32_t **ids, uint32_t *count, uint32_t id)
{
    uint32_t place = *count;
    while (place && (*ids)[place - 1] > id)
        place--;
    if (place && (*ids)[place - 1] == id)
        return;
    uint32_t *longer = g_renew(uint32_t, (void *)*ids, *count + 1ul);
    memmove(longer + place + 1, longer + place, ((*count)++ - place) * sizeof id);
    longer[place] = id;
    *ids = longer;
}

static void add_call(HtBadCallRow *row, const HtBadCall *call, uint32_t process)
{
    row->call.count += call->count;
    if (call->kind == HT_BAD_FAILED)
        row->call.size = MAX(row->call.size, call->size);
    insert_id(&row->processes, &row->process_count, process);
    insert_id(&row->tests, &row->test_count, call->test);
}

static int compare_processes(const void *a, const void *b, void *recording)
{
    uint32_t left = ht_origin_process(recording, ((const HtBadCall *)a)->origin);
    uint32_t right = ht_origin_process(recording, ((const HtBadCall *)b)->origin);
    return HT_COMPARE(left, right);
}

static int compare_rows(const void *a, const void *b)
{
    const HtBadCall *left = &((const HtBadCallRow *)a)->call;
    const HtBadCall *right = &((const HtBadCallRow *)b)->call;
    return (int)left->kind - (int)right->kind ?: HT_COMPARE(right->count, left->count);
}

HtBadCallRow *ht_bad_call_rows_new(const HtBadCallInput *input, uint32_t *count)
{
    const HtRecording *recording = input->recording;
    *count = 0;
    if (!recording->bad_call_count)
        return NULL;
    g_autofree bool *processes = ht_select_processes(recording, input->selection);
    g_autofree bool *origins = ht_select_origins(recording, input->selection);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(HtBadCall));
    g_array_append_vals(calls, recording->bad_calls, recording->bad_call_count);
    g_array_sort_with_data(calls, compare_processes, (void *)recording);
    g_autofree bool *has_private_operators = find_private_operators(recording);
    GArray *rows = g_array_new(false, false, sizeof(HtBadCallRow));
    g_autoptr(GHashTable) indexes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (unsigned i = 0; i < calls->len; i++) {
        const HtBadCall *call = &g_array_index(calls, HtBadCall, i);
        uint32_t process = ht_origin_process(recording, call->origin);
        if (!processes[process] ||
            !(origins[call->origin] || (call->block_origin && origins[call->block_origin])) ||
            (call->kind == HT_BAD_MISMATCHED &&
             !is_true_mismatch(recording, call, has_private_operators[process])))
            continue;
        HtBadCallRow row = {*call, process, .judged = input->judged && input->judged[process],
                            .fingerprint = fingerprint_of(input, call)};
        row.call.count = 0;
        if (input->matcher && call->kind != HT_BAD_FAILED)
            row.rule =
                ht_rule_matcher_find(input->matcher, process, call->origin, HT_RULE_FOR_FREES);
        GBytes *key = key_of(input, &row);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, key))
                              ?: g_array_append_val(rows, row)->len;
        g_hash_table_insert(indexes, key, GUINT_TO_POINTER(number));
        add_call(&g_array_index(rows, HtBadCallRow, number - 1), call, process);
    }
    g_array_sort(rows, compare_rows);
    *count = rows->len;
    return (HtBadCallRow *)g_array_free(rows, false);
}

HtBadCallRow *ht_bad_call_rows_query(const HtRecording *recording, const HtSelection *selection,
                                     uint32_t *count)
{
    g_autoptr(HtFingerprints) fingerprints =
        recording->bad_call_count ? ht_fingerprints_new(recording) : NULL;
    return ht_bad_call_rows_new(&(HtBadCallInput){recording, selection, fingerprints}, count);
}

void ht_bad_call_rows_free(const HtBadCallRow *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        g_free((void *)rows[i].processes);
        g_free((void *)rows[i].tests);
    }
    g_free((void *)rows);
}

uint64_t ht_bad_calls_of_kind(const HtRecording *recording, HtBadKind kind)
{
    uint32_t count = 0;
    HtBadCallRow *rows = ht_bad_call_rows_query(recording, &(HtSelection){0}, &count);
    uint64_t calls = 0;
    for (uint32_t i = 0; i < count; i++)
        calls += rows[i].call.kind == kind ? rows[i].call.count : 0;
    ht_bad_call_rows_free(rows, count);
    return calls;
}
