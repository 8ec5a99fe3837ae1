#include "profile/analysis/calls.h"

#include "profile/base/compare.h"
#include "profile/base/keys.h"

typedef enum {
    BY_FRAME,
    BY_CALLER,
    BY_CALLEE
} Rule;

/* Sums visits under keys, which count from 1; key 0 takes what is of no interest. */
typedef struct {
    const HtFrame *frames;
    Rule rule;
    const bool *functions;
    const uint32_t *keys; /* by frame, or NULL for its function */
    HtShare *shares;
    uint32_t *open;
} Sums;

static void add_visit(const HtVisit *visit, bool entering, void *data)
{
    Sums *sums = data;
    uint32_t named = sums->rule == BY_CALLER ? visit->caller : visit->frame;
    uint32_t tested = sums->rule == BY_CALLEE ? visit->caller : visit->frame;
    if (sums->functions && !sums->functions[sums->frames[tested].function])
        return;
    uint32_t key = sums->keys ? sums->keys[named] : sums->frames[named].function;
    bool outermost = ht_visit_is_outermost(&sums->open[key], entering);
    if (!entering)
        return;
    HtShare *share = &sums->shares[key];
    const HtFrame *call = &sums->frames[sums->rule == BY_FRAME ? visit->frame : visit->caller];
    if (!share->inclusive)
        *share = (HtShare){sums->frames[named].function, call->file, call->line};
    share->self += visit->self;
    if (!outermost)
        return;
    share->inclusive += visit->value;
    if (call->file == share->file && call->line == share->line)
        share->line_value += visit->value;
}

static int compare_shares(const void *a, const void *b)
{
    const HtShare *left = a, *right = b;
    return HT_COMPARE(right->inclusive, left->inclusive);
}

/* Returns a new array by key. */
static HtShare *sum_by_key(const HtStackCosts *costs, Rule rule, const bool *functions,
                           const uint32_t *keys, uint32_t key_count)
{
    HtShare *shares = g_new0(HtShare, key_count + 1ul);
    g_autofree uint32_t *open = g_new0(uint32_t, key_count + 1ul);
    ht_stack_costs_walk(costs, add_visit,
                        &(Sums){costs->recording->frames, rule, functions, keys, shares, open});
    return shares;
}

static GArray *sum_up(const HtStackCosts *costs, Rule rule, const bool *functions,
                      const uint32_t *keys, uint32_t key_count)
{
    g_autofree HtShare *shares = sum_by_key(costs, rule, functions, keys, key_count);
    GArray *list = g_array_new(false, false, sizeof(HtShare));
    for (uint32_t key = 1; key <= key_count; key++) {
        if (shares[key].inclusive)
            g_array_append_val(list, shares[key]);
    }
    g_array_sort(list, compare_shares);
    return list;
}

GArray *ht_costs_by_function(const HtStackCosts *costs)
{
    return sum_up(costs, BY_FRAME, NULL, NULL, costs->recording->function_count);
}

GArray *ht_costs_by_caller(const HtStackCosts *costs, const bool *functions)
{
    return sum_up(costs, BY_CALLER, functions, NULL, costs->recording->function_count);
}

GArray *ht_costs_by_callee(const HtStackCosts *costs, const bool *functions)
{
    return sum_up(costs, BY_CALLEE, functions, NULL, costs->recording->function_count);
}

GArray *ht_costs_by_line(const HtStackCosts *costs, const bool *functions, uint32_t file)
{
    const HtRecording *recording = costs->recording;
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *keys = g_new0(uint32_t, recording->frame_count + 1ul);
    for (uint32_t id = 1; id <= recording->frame_count; id++) {
        const HtFrame *frame = &recording->frames[id];
        if (!frame->file || !frame->line || (file && frame->file != file))
            continue;
        void *line = ht_pair_key(frame->file, frame->line);
        keys[id] = GPOINTER_TO_UINT(g_hash_table_lookup(lines, line));
        if (!keys[id]) {
            keys[id] = g_hash_table_size(lines) + 1;
            g_hash_table_insert(lines, line, GUINT_TO_POINTER(keys[id]));
        }
    }
    return sum_up(costs, BY_FRAME, functions, keys, g_hash_table_size(lines));
}

HtShare ht_costs_of_functions(const HtStackCosts *costs, const bool *functions)
{
    g_autofree uint32_t *keys = g_new(uint32_t, costs->recording->frame_count + 1ul);
    for (uint32_t id = 0; id <= costs->recording->frame_count; id++)
        keys[id] = 1;
    g_autoptr(GArray) one = sum_up(costs, BY_FRAME, functions, keys, 1);
    return one->len ? g_array_index(one, HtShare, 0) : (HtShare){0};
}

HtShare *ht_costs_by_symbol(const HtStackCosts *costs)
{
    const HtRecording *recording = costs->recording;
    g_autofree uint32_t *keys = g_new(uint32_t, recording->frame_count + 1ul);
    for (uint32_t id = 0; id <= recording->frame_count; id++)
        keys[id] = recording->frames[id].symbol;
    return sum_by_key(costs, BY_FRAME, NULL, keys, recording->function_count);
}
