#include "profile/check/valgrind_rules.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/check/judged.h"
#include "profile/text.h"

#include <string.h>

#define UNKNOWN_NAME "???"
#define BELOW_MAIN "(below main)"
#define ALLOCATOR_MODULE "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"
#define ALLOCATOR_SOURCE "vg_replace_malloc.c"

typedef struct {
    const char *symbol; /* mangled */
    const char *plain;  /* as in the source, which is how valgrind names an inlined call */
    const char *alias;  /* the public name of a function of the C library; else NULL */
} Spelling;

struct HtSpellings {
    const HtRecording *recording;
    Spelling *functions; /* by id */
    GStringChunk *strings;
    GHashTable *names; /* all of those, and the allocators' */
};

/* The allocator's frames, innermost first, and the program's frames after them. */
typedef struct {
    const char *allocators[2];
    int allocator_count;
    HtCursor cursor;
    bool after_main;
} Place;

/* Valgrind's own allocator functions call each other, and its rules show either or both. */
static const char *inner_allocator(const char *allocator)
{
    static const char *const aligned[] = {"posix_memalign", "aligned_alloc", "valloc", NULL};
    if (!allocator)
        return NULL;
    return g_str_equal(allocator, "realloc")     ? "malloc"
           : g_strv_contains(aligned, allocator) ? "memalign"
                                                 : NULL;
}

static const char *without_scope(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *next = name; *next && !g_str_has_prefix(start, "operator"); next++) {
        depth += (*next == '<' || *next == '(') - (*next == '>' || *next == ')');
        if (depth == 0 && g_str_has_prefix(next, "::"))
            start = next + 2;
    }
    return start;
}

/* Of the names at one address, valgrind shows the shortest: strdup for __GI___strdup. */
static const char *public_name(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_", "IO_new_", "IO_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        name += strspn(name, "_");
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    }
    /* Valgrind refuses clone3, so its threads always start in clone. */
    return g_str_equal(name, "clone3") ? "clone" : name;
}

static const char *keep(HtSpellings *spellings, const char *name)
{
    if (name)
        g_hash_table_add(spellings->names, (void *)name);
    return name;
}

static Spelling spell(HtSpellings *spellings, uint32_t id)
{
    const HtRecording *recording = spellings->recording;
    const HtFunction *function = &recording->functions[id];
    if (!function->named && function->module)
        return (Spelling){UNKNOWN_NAME, UNKNOWN_NAME};
    g_autofree char *stable = ht_name_stable(function->mangled);
    const char *symbol = g_string_chunk_insert(spellings->strings, stable);
    bool in_libc = ht_module_is_c_library(&recording->modules[function->module]);
    return (Spelling){keep(spellings, symbol),
                      keep(spellings, without_scope(ht_function_bare_name(recording, id))),
                      keep(spellings, in_libc ? public_name(symbol) : NULL)};
}

HtSpellings *ht_spellings_new(const HtRecording *recording)
{
    HtSpellings *spellings = g_new(HtSpellings, 1);
    *spellings =
        (HtSpellings){recording, g_new0(Spelling, recording->function_count + 1ul),
                      g_string_chunk_new(1 << 16), g_hash_table_new(g_str_hash, g_str_equal)};
    for (uint32_t id = 1; id <= recording->function_count; id++)
        spellings->functions[id] = spell(spellings, id);
    for (uint32_t id = 1; id <= recording->location_count; id++)
        keep(spellings, inner_allocator(keep(spellings, recording->locations[id].allocator)));
    keep(spellings, BELOW_MAIN);
    return spellings;
}

void ht_spellings_free(HtSpellings *spellings)
{
    g_free(spellings->functions);
    g_string_chunk_free(spellings->strings);
    g_hash_table_unref(spellings->names);
    g_free(spellings);
}

bool ht_valgrind_rule_may_match(const HtSpellings *spellings, const HtRule *rule)
{
    /* The first line may stand for an allocator whose name is not known. */
    for (unsigned i = 1; i < rule->lines->len; i++) {
        const HtRuleLine *line = &g_array_index(rule->lines, HtRuleLine, i);
        if (line->kind == HT_RULE_LINE_FUNCTION && !strpbrk(line->pattern, "*?") &&
            !g_hash_table_contains(spellings->names, line->pattern))
            return false;
    }
    return true;
}

static bool matches(const HtRuleLine *line, const char *text)
{
    return text && ht_pattern_matches(line->pattern, text);
}

static bool allocator_matches(const HtRuleLine *line, const char *allocator, bool first_line)
{
    if (line->kind == HT_RULE_LINE_MODULE)
        return matches(line, ALLOCATOR_MODULE);
    if (line->kind == HT_RULE_LINE_SOURCE)
        return matches(line, ALLOCATOR_SOURCE);
    if (allocator)
        return matches(line, allocator);
    return first_line && (matches(line, "malloc") || g_str_has_prefix(line->pattern, "_Zn") ||
                          strstr(line->pattern, "alloc") || strstr(line->pattern, "memalign"));
}

/* Recordings hold real paths, where /lib is often a link to /usr/lib. */
static bool module_matches(const HtRuleLine *line, const char *path)
{
    return matches(line, *path ? path : UNKNOWN_NAME) ||
           (g_str_has_prefix(path, "/usr/") && matches(line, path + strlen("/usr")));
}

static bool frame_matches(const HtSpellings *spellings, const HtRuleLine *line, const Place *place)
{
    const HtRecording *recording = spellings->recording;
    const HtFrame *frame = &recording->frames[place->cursor.frame];
    if (line->kind == HT_RULE_LINE_MODULE)
        return module_matches(
            line, recording->modules[recording->locations[frame->location].module].path);
    if (line->kind == HT_RULE_LINE_SOURCE)
        return frame->file && (!line->line || line->line == frame->line) &&
               matches(line, ht_text_base_name(recording->files[frame->file]));
    const Spelling *spelling = &spellings->functions[frame->symbol];
    return matches(line, spelling->symbol) || matches(line, spelling->alias) ||
           (frame->inlined && matches(line, spelling->plain)) ||
           (place->after_main && matches(line, BELOW_MAIN));
}

static void step(const HtSpellings *spellings, Place *place)
{
    const HtRecording *recording = spellings->recording;
    if (place->allocator_count) {
        place->allocator_count--;
        place->allocators[0] = place->allocators[1];
        return;
    }
    uint32_t function = recording->frames[place->cursor.frame].function;
    place->after_main = g_str_equal(recording->functions[function].name, "main");
    ht_cursor_step(recording, &place->cursor);
}

/* As for a pattern with stars, only the latest "..." needs to be tried further on. */
static bool lines_match(const HtSpellings *spellings, const GArray *lines, Place place)
{
    unsigned index = 0, after_dots = 0;
    Place resume = place;
    while (index < lines->len) {
        const HtRuleLine *line = &g_array_index(lines, HtRuleLine, index);
        if (line->kind == HT_RULE_LINE_ANY) {
            after_dots = ++index;
            resume = place;
        } else if (!place.allocator_count && !place.cursor.frame) {
            return false;
        } else if (place.allocator_count ? allocator_matches(line, place.allocators[0], !index)
                                         : frame_matches(spellings, line, &place)) {
            index++;
            step(spellings, &place);
        } else if (after_dots) {
            index = after_dots;
            step(spellings, &resume);
            place = resume;
        } else {
            return false;
        }
    }
    return true;
}

HtCursor ht_valgrind_first_caller(const HtRecording *recording, uint32_t stack)
{
    HtCursor cursor = ht_cursor_at(recording, stack);
    if (recording->locations[recording->stacks[stack].location].allocator)
        return cursor;
    while (cursor.frame &&
           g_str_has_prefix(recording->functions[recording->frames[cursor.frame].function].name,
                            "operator new"))
        ht_cursor_step(recording, &cursor);
    return cursor.frame ? cursor : ht_cursor_at(recording, stack);
}

bool ht_valgrind_rule_matches(const HtSpellings *spellings, const HtRule *rule, uint32_t stack,
                              HtLeakKind kind)
{
    /* A block that was not scanned may be of any kind. */
    if (!(kind == HT_LEAK_UNKNOWN ? rule->kinds : rule->kinds & 1u << kind))
        return false;
    const HtRecording *recording = spellings->recording;
    const char *allocator = recording->locations[recording->stacks[stack].location].allocator;
    HtCursor caller = ht_valgrind_first_caller(recording, stack);
    if (lines_match(spellings, rule->lines, (Place){{allocator}, 1, caller}))
        return true;
    const char *inner = inner_allocator(allocator);
    return inner && (lines_match(spellings, rule->lines, (Place){{inner}, 1, caller}) ||
                     lines_match(spellings, rule->lines, (Place){{inner, allocator}, 2, caller}));
}
