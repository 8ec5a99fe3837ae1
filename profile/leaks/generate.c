#include "profile/leaks/generate.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/valgrind_rules.h"

#include <string.h>

enum {
    MOST_FRAMES = 23,  /* with the allocator's, the limit that valgrind documents; */
    LEAST_CALLERS = 2, /* but wrappers never crowd out the site and these */
};

/* Each byte that could not stand on a line of its own becomes a wildcard, as does no text. */
static void append_line(GString *rule, const char *prefix, const char *text)
{
    g_string_append_printf(rule, "   %s%s", prefix, *text ? "" : "*");
    for (const char *next = text; *next;) {
        gunichar character = g_utf8_get_char_validated(next, -1);
        bool inner_space = character == ' ' && next > text && next[1];
        if (inner_space ||
            (g_unichar_validate(character) && g_unichar_isgraph(character) && character != '#')) {
            g_string_append_unichar(rule, character);
            next = g_utf8_next_char(next);
        } else {
            g_string_append_c(rule, '?');
            next++;
        }
    }
    g_string_append_c(rule, '\n');
}

static void append_frame(GString *rule, const HtRecording *recording, const HtFrame *frame)
{
    const HtFunction *function = &recording->functions[frame->symbol];
    const HtModule *module = &recording->modules[function->module];
    if (!function->module || (function->named && !ht_module_is_c_library(module))) {
        g_autofree char *symbol = ht_name_stable(function->mangled);
        g_strdelimit(symbol, "@", '?');
        append_line(rule, "fun:", symbol);
        return;
    }
    const char *version = strstr(module->name, ".so.");
    g_autofree char *name =
        version ? g_strdup_printf("%.*s.so*", (int)(version - module->name), module->name)
                : g_strdup(module->name);
    append_line(rule, strchr(module->path, '/') ? "obj:*/" : "obj:", name);
}

/* `what` begins its name, and `kind` has the lines between that and the frames. */
static char *make_rule(const HtRecording *recording, uint32_t origin, const char *what,
                       const char *kind)
{
    uint32_t stack = recording->origins[origin].stack;
    HtCursor site = ht_origin_site_cursor(recording, origin);
    uint32_t function = recording->frames[site.frame].function;
    const HtFunction *named = &recording->functions[function];

    GString *rule = g_string_new("{\n");
    g_autofree char *title = g_strconcat(what, " in ", NULL);
    append_line(rule, title,
                named->named || !named->module ? ht_function_short_name(recording, function)
                                               : recording->modules[named->module].name);
    g_string_append(rule, kind);
    append_line(rule, "fun:", ht_stack_location(recording, stack)->allocator ?: "*");

    int written = 0, callers = -1;
    for (HtCursor at = ht_valgrind_first_caller(recording, stack);
         at.frame && (written++ < MOST_FRAMES || callers < LEAST_CALLERS);
         ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        if (!ht_frame_is_inlined_in_libc(recording, at.frame))
            append_frame(rule, recording, frame);
        callers += callers >= 0 || ht_cursor_equal(at, site);
        if (ht_frame_is_main(recording, at.frame))
            break;
    }
    g_string_append(rule, "}\n");
    return g_string_free(rule, FALSE);
}

char *ht_leak_rule_text(const HtRecording *recording, const HtLeakRow *row)
{
    /* Valgrind may call any member of a lost cycle the direct one. */
    static const char *const kinds[] = {"definite,indirect", "definite,indirect", "possible", "all",
                                        "reachable"};
    g_autofree char *kind =
        g_strdup_printf("   Memcheck:Leak\n   match-leak-kinds: %s\n", kinds[row->kind]);
    return make_rule(recording, row->origin, ht_leak_kind_title(row->kind), kind);
}

char *ht_bad_free_rule_text(const HtRecording *recording, const HtBadCall *call)
{
    g_autofree char *what = g_strconcat(ht_bad_kind_name(call->kind), " free", NULL);
    return make_rule(recording, call->origin, what, "   Memcheck:Free\n");
}
