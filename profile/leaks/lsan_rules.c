#include "profile/leaks/lsan_rules.h"

#include "profile/analysis/names.h"
#include "profile/leaks/foreign_names.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/pattern_index.h"

#include <string.h>

struct HtLsanMatcher {
    const HtRecording *recording;
    const GPtrArray *rules;
    bool idle; /* there is no rule of this kind */
    HtPatternIndex *patterns;
    HtPatternIndex *interceptors; /* those of the patterns that name one */
    /* The first rule that matches: by the address of a name, of a C library function's, and by id.
     */
    GHashTable *texts, *functions, *stacks;
};

bool ht_lsan_pattern_matches(const char *pattern, const char *text)
{
    if (!*text)
        return false;
    bool anchored = *pattern == '^', after_star = false;
    for (pattern += anchored; *pattern && *pattern != '$';) {
        size_t length = strcspn(pattern, "*$");
        after_star = !length;
        if (length) {
            const char *found = anchored ? (strncmp(text, pattern, length) ? NULL : text)
                                         : memmem(text, strlen(text), pattern, length);
            if (!found)
                return false;
            text = found + length;
        }
        pattern += MAX(length, 1);
        anchored = false;
    }
    return !*pattern || !*text || after_star;
}

static uint32_t earlier(uint32_t a, uint32_t b)
{
    return MIN(a, b);
}

static uint32_t search(const HtLsanMatcher *matcher, HtPatternIndex *index, const char *text)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(uint32_t));
    ht_pattern_index_search(index, text, candidates);
    uint32_t first = HT_NO_RULE;
    for (unsigned i = 0; i < candidates->len; i++) {
        uint32_t id = g_array_index(candidates, uint32_t, i);
        const HtSuppressionRule *rule = matcher->rules->pdata[id];
        if (id < first && ht_lsan_pattern_matches(rule->pattern, text))
            first = id;
    }
    return first;
}

/* `text` may be NULL, and must otherwise outlive the matcher. */
static uint32_t match_text(HtLsanMatcher *matcher, const char *text)
{
    void *known;
    if (!text)
        return HT_NO_RULE;
    if (g_hash_table_lookup_extended(matcher->texts, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t first = search(matcher, matcher->patterns, text);
    g_hash_table_insert(matcher->texts, (void *)text, GUINT_TO_POINTER(first));
    return first;
}

/* A sanitizer puts functions of its own in place of the C library's, and its stacks name those:
 * strdup or __interceptor_strdup, by its version. Only a rule that speaks of an interceptor is
 * tried on the second form, or leak:inter would match every stack. */
static uint32_t match_libc_function(HtLsanMatcher *matcher, const char *name)
{
    static const char *const prefixes[] = {"__interceptor_", "___interceptor_",
                                           "__interceptor_trampoline_"};
    void *known;
    if (g_hash_table_lookup_extended(matcher->functions, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t first = search(matcher, matcher->patterns, ht_libc_public_name(name));
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        /* Some that it replaces, such as __strdup and __getdelim, keep their underscores. */
        const char *const forms[] = {ht_libc_public_name(name),
                                     name +
                                         (g_str_has_prefix(name, "__GI_") ? strlen("__GI_") : 0)};
        for (size_t form = 0; form < G_N_ELEMENTS(forms); form++) {
            g_autofree char *text = g_strconcat(prefixes[i], forms[form], NULL);
            first = earlier(first, search(matcher, matcher->interceptors, text));
        }
    }
    g_hash_table_insert(matcher->functions, (void *)name, GUINT_TO_POINTER(first));
    return first;
}

static const char *demangle_allocator(const char *symbol)
{
    static const char *const names[][2] = {
        {"_Znwm", "operator new(unsigned long)"},
        {"_Znam", "operator new[](unsigned long)"},
        {"_ZnwmRKSt9nothrow_t", "operator new(unsigned long, std::nothrow_t const&)"},
        {"_ZnamRKSt9nothrow_t", "operator new[](unsigned long, std::nothrow_t const&)"},
        {"_ZnwmSt11align_val_t", "operator new(unsigned long, std::align_val_t)"},
        {"_ZnamSt11align_val_t", "operator new[](unsigned long, std::align_val_t)"},
        {"_ZnwmSt11align_val_tRKSt9nothrow_t",
         "operator new(unsigned long, std::align_val_t, std::nothrow_t const&)"},
        {"_ZnamSt11align_val_tRKSt9nothrow_t",
         "operator new[](unsigned long, std::align_val_t, std::nothrow_t const&)"},
    };
    for (size_t i = 0; symbol && i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(symbol, names[i][0]))
            return names[i][1];
    }
    return symbol;
}

static uint32_t match_location(HtLsanMatcher *matcher, uint32_t id)
{
    const HtRecording *recording = matcher->recording;
    const HtLocation *location = &recording->locations[id];
    uint32_t first = match_text(matcher, recording->modules[location->module].path);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const HtFrame *frame = &recording->frames[location->first_frame + i];
        first = earlier(first, match_text(matcher, recording->files[frame->file]));
        if (!recording->functions[frame->function].named)
            continue;
        first = earlier(first, match_text(matcher, recording->functions[frame->function].name));
        const char *stable = ht_function_stable_name(recording, frame->function);
        first = earlier(first, match_text(matcher, stable));
        if (ht_module_is_c_library(&recording->modules[location->module]))
            first = earlier(first, match_libc_function(matcher, stable));
    }
    return first;
}

uint32_t ht_lsan_matcher_find(HtLsanMatcher *matcher, uint32_t stack)
{
    if (matcher->idle)
        return HT_NO_RULE;
    const HtRecording *recording = matcher->recording;
    g_autoptr(GArray) untested = g_array_new(false, false, sizeof(uint32_t));
    void *known = NULL;
    uint32_t tested = stack;
    for (; tested &&
           !g_hash_table_lookup_extended(matcher->stacks, GUINT_TO_POINTER(tested), NULL, &known);
         tested = recording->whole_stacks[tested].parent)
        g_array_append_val(untested, tested);

    uint32_t first = tested ? GPOINTER_TO_UINT(known) : HT_NO_RULE;
    for (unsigned i = untested->len; i--;) {
        uint32_t node = g_array_index(untested, uint32_t, i);
        first = earlier(first, match_location(matcher, recording->stacks[node].location));
        g_hash_table_insert(matcher->stacks, GUINT_TO_POINTER(node), GUINT_TO_POINTER(first));
    }
    const char *allocator = ht_stack_location(recording, stack)->allocator;
    if (allocator && !g_str_has_prefix(allocator, "_Z"))
        first = earlier(first, match_libc_function(matcher, allocator));
    return earlier(first, match_text(matcher, demangle_allocator(allocator)));
}

HtLsanMatcher *ht_lsan_matcher_new(const HtRecording *recording, const GPtrArray *rules)
{
    HtLsanMatcher *matcher = g_new(HtLsanMatcher, 1);
    *matcher = (HtLsanMatcher){
        .recording = recording,
        .rules = rules,
        .idle = true,
        .patterns = ht_pattern_index_new(),
        .interceptors = ht_pattern_index_new(),
        .texts = g_hash_table_new(NULL, NULL),
        .functions = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new(NULL, NULL),
    };
    for (uint32_t i = 0; i < rules->len; i++) {
        const char *pattern = ((const HtSuppressionRule *)rules->pdata[i])->pattern;
        if (!pattern)
            continue;
        matcher->idle = false;
        /* What follows a $ plays no part. */
        g_autofree char *effective = g_strndup(pattern, strcspn(pattern, "$"));
        ht_pattern_index_add(matcher->patterns, effective, "*^", i);
        if (strstr(pattern, "interceptor_"))
            ht_pattern_index_add(matcher->interceptors, effective, "*^", i);
    }
    return matcher;
}

void ht_lsan_matcher_free(HtLsanMatcher *matcher)
{
    ht_pattern_index_free(matcher->patterns);
    ht_pattern_index_free(matcher->interceptors);
    g_hash_table_unref(matcher->texts);
    g_hash_table_unref(matcher->functions);
    g_hash_table_unref(matcher->stacks);
    g_free(matcher);
}
