#include "profile/leaks/valgrind_frames.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/base/text.h"
#include "profile/leaks/foreign_names.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/pattern_index.h"

#include <string.h>

#define UNKNOWN_NAME "???"
#define UNKNOWN_INLINED "UnknownInlinedFun" /* its name is in another unit, as after LTO or dwz */
#define BELOW_MAIN "(below main)"
#define ALLOCATOR_MODULE "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"
#define ALLOCATOR_SOURCE "vg_replace_malloc.c"

struct HtFrameMatcher {
    const HtRecording *recording;
    GPtrArray *lines;                           /* of HtRuleLine, by id */
    GHashTable *ids;                            /* by line */
    HtPatternIndex *patterns[HT_RULE_LINE_ANY]; /* by kind of line */
    GHashTable *stems;                          /* the ids of the lines that have each */

    /* The answers so far. */
    GHashTable *frames, *allocators;
    GArray *unknown_allocator[2], *below_main;
};

static unsigned hash_line(const void *key)
{
    const HtRuleLine *line = key;
    return g_str_hash(line->pattern) + line->kind + line->line;
}

static gboolean same_line(const void *a, const void *b)
{
    const HtRuleLine *left = a, *right = b;
    return left->kind == right->kind && left->line == right->line &&
           g_str_equal(left->pattern, right->pattern);
}

static GArray *new_ids(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

static void free_ids(void *ids)
{
    if (ids)
        g_array_unref(ids);
}

HtFrameMatcher *ht_frame_matcher_new(const HtRecording *recording)
{
    HtFrameMatcher *matcher = g_new(HtFrameMatcher, 1);
    *matcher = (HtFrameMatcher){
        .recording = recording,
        .lines = g_ptr_array_new(),
        .ids = g_hash_table_new(hash_line, same_line),
        .stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_ids),
        .frames = g_hash_table_new_full(NULL, NULL, NULL, free_ids),
        .allocators = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_ids),
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(matcher->patterns); kind++)
        matcher->patterns[kind] = ht_pattern_index_new();
    return matcher;
}

void ht_frame_matcher_free(HtFrameMatcher *matcher)
{
    g_ptr_array_unref(matcher->lines);
    g_hash_table_unref(matcher->ids);
    for (size_t kind = 0; kind < G_N_ELEMENTS(matcher->patterns); kind++)
        ht_pattern_index_free(matcher->patterns[kind]);
    g_hash_table_unref(matcher->stems);
    g_hash_table_unref(matcher->frames);
    g_hash_table_unref(matcher->allocators);
    free_ids(matcher->unknown_allocator[false]);
    free_ids(matcher->unknown_allocator[true]);
    free_ids(matcher->below_main);
    g_free(matcher);
}

static void add_stem(HtFrameMatcher *matcher, const char *pattern, uint32_t id)
{
    /* Valgrind never gives a scope, and to drop one would widen the rule to other classes. */
    if (pattern[strcspn(pattern, ":< ")] == ':')
        return;
    g_autofree char *stem = ht_name_stem(pattern);
    GArray *ids = g_hash_table_lookup(matcher->stems, stem);
    if (!ids)
        g_hash_table_insert(matcher->stems, g_steal_pointer(&stem), ids = new_ids());
    g_array_append_val(ids, id);
}

uint32_t ht_frame_matcher_add(HtFrameMatcher *matcher, const HtRuleLine *line)
{
    void *known;
    if (g_hash_table_lookup_extended(matcher->ids, line, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = matcher->lines->len;
    g_ptr_array_add(matcher->lines, (void *)line);
    g_hash_table_insert(matcher->ids, (void *)line, GUINT_TO_POINTER(id));
    ht_pattern_index_add(matcher->patterns[line->kind], line->pattern, "*?", id);
    if (line->kind == HT_RULE_LINE_FUNCTION)
        add_stem(matcher, line->pattern, id);
    return id;
}

/* Appends the lines of one kind that match the text. `number` is that of a source line, or 0. */
static void collect(HtFrameMatcher *matcher, HtRuleLineKind kind, const char *text, uint32_t number,
                    GArray *ids)
{
    g_autoptr(GArray) candidates = new_ids();
    ht_pattern_index_search(matcher->patterns[kind], text, candidates);
    for (unsigned i = 0; i < candidates->len; i++) {
        uint32_t id = g_array_index(candidates, uint32_t, i);
        const HtRuleLine *line = matcher->lines->pdata[id];
        if ((!line->line || !number || line->line == number) &&
            ht_pattern_matches(line->pattern, text))
            g_array_append_val(ids, id);
    }
}

static void collect_stem(HtFrameMatcher *matcher, const char *stem, GArray *ids)
{
    const GArray *lines = g_hash_table_lookup(matcher->stems, stem);
    if (lines)
        g_array_append_vals(ids, lines->data, lines->len);
}

static void collect_inlined(HtFrameMatcher *matcher, uint32_t function, GArray *ids)
{
    g_autofree char *stem = ht_name_stem(ht_function_bare_name(matcher->recording, function));
    collect(matcher, HT_RULE_LINE_FUNCTION, stem, 0, ids);
    if (*stem)
        collect_stem(matcher, stem, ids);
    collect_stem(matcher, UNKNOWN_INLINED, ids);
}

/* A constructor or destructor has two symbols, with C1 and C2 or D1 and D2, and most often one
 * address for both. Valgrind may have chosen the other. */
static void collect_other_variants(HtFrameMatcher *matcher, char *symbol, GArray *ids)
{
    for (char *next = symbol; g_str_has_prefix(symbol, "_ZN") && (next = strpbrk(next, "CD"));
         next++) {
        char digit = next[1];
        if ((digit == '1' || digit == '2') && next[2] && strchr("EIB", next[2])) {
            next[1] = digit == '1' ? '2' : '1';
            collect(matcher, HT_RULE_LINE_FUNCTION, symbol, 0, ids);
            next[1] = digit;
        }
    }
}

static void collect_function(HtFrameMatcher *matcher, const HtFrame *frame, GArray *ids)
{
    const HtFunction *function = &matcher->recording->functions[frame->symbol];
    if (!function->named && function->module) {
        collect(matcher, HT_RULE_LINE_FUNCTION, UNKNOWN_NAME, 0, ids);
        return;
    }
    g_autofree char *symbol = ht_name_stable(function->mangled);
    collect(matcher, HT_RULE_LINE_FUNCTION, symbol, 0, ids);
    collect_other_variants(matcher, symbol, ids);
    if (ht_module_is_c_library(&matcher->recording->modules[function->module]))
        collect(matcher, HT_RULE_LINE_FUNCTION, ht_libc_public_name(symbol), 0, ids);
    if (frame->inlined)
        collect_inlined(matcher, frame->symbol, ids);
}

const GArray *ht_lines_of_frame(HtFrameMatcher *matcher, uint32_t id)
{
    GArray *ids = g_hash_table_lookup(matcher->frames, GUINT_TO_POINTER(id));
    if (ids)
        return ids;
    g_hash_table_insert(matcher->frames, GUINT_TO_POINTER(id), ids = new_ids());
    const HtRecording *recording = matcher->recording;
    const HtFrame *frame = &recording->frames[id];
    collect_function(matcher, frame, ids);
    const char *path = recording->modules[recording->locations[frame->location].module].path;
    collect(matcher, HT_RULE_LINE_MODULE, *path ? path : UNKNOWN_NAME, 0, ids);
    /* Recordings hold real paths, where /lib is often a link to /usr/lib. */
    if (g_str_has_prefix(path, "/usr/"))
        collect(matcher, HT_RULE_LINE_MODULE, path + strlen("/usr"), 0, ids);
    if (frame->file)
        collect(matcher, HT_RULE_LINE_SOURCE, ht_text_base_name(recording->files[frame->file]),
                frame->line ?: UINT32_MAX, ids);
    return ids;
}

static GArray *find_allocator_lines(HtFrameMatcher *matcher, const char *allocator)
{
    GArray *ids = new_ids();
    collect(matcher, HT_RULE_LINE_MODULE, ALLOCATOR_MODULE, 0, ids);
    collect(matcher, HT_RULE_LINE_SOURCE, ALLOCATOR_SOURCE, 0, ids);
    if (allocator)
        collect(matcher, HT_RULE_LINE_FUNCTION, allocator, 0, ids);
    return ids;
}

static GArray *find_lines_of_any_allocator(HtFrameMatcher *matcher)
{
    GArray *ids = find_allocator_lines(matcher, "malloc");
    for (uint32_t id = 0; id < matcher->lines->len; id++) {
        const HtRuleLine *line = matcher->lines->pdata[id];
        if (line->kind == HT_RULE_LINE_FUNCTION &&
            (g_str_has_prefix(line->pattern, "_Zn") || strstr(line->pattern, "alloc") ||
             strstr(line->pattern, "memalign")))
            g_array_append_val(ids, id);
    }
    return ids;
}

const GArray *ht_lines_of_allocator(HtFrameMatcher *matcher, const char *allocator, bool first_line)
{
    if (!allocator) {
        GArray **ids = &matcher->unknown_allocator[first_line];
        if (!*ids)
            *ids = first_line ? find_lines_of_any_allocator(matcher)
                              : find_allocator_lines(matcher, NULL);
        return *ids;
    }
    GArray *ids = g_hash_table_lookup(matcher->allocators, allocator);
    if (!ids)
        g_hash_table_insert(matcher->allocators, (void *)allocator,
                            ids = find_allocator_lines(matcher, allocator));
    return ids;
}

const GArray *ht_lines_below_main(HtFrameMatcher *matcher)
{
    if (!matcher->below_main)
        collect(matcher, HT_RULE_LINE_FUNCTION, BELOW_MAIN, 0, matcher->below_main = new_ids());
    return matcher->below_main;
}
