#include "profile/leaks/suppressions.h"

#include "profile/analysis/names.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KIND(name) (1u << HT_LEAK_##name)
#define ALL_KINDS (KIND(DIRECT) | KIND(INDIRECT) | KIND(POSSIBLE) | KIND(REACHABLE))
#define MOST_FROM_A_PIPE (UINT64_C(1) << 30) /* bytes; it might never end */

enum {
    MOST_QUOTED = 80 /* bytes of a line in a message */
};

typedef struct {
    char *rest; /* of a copy of the text, which is cut up in place */
    const char *file;
    HtRuleSource source;
    uint32_t line;
    GPtrArray *rules;
    bool in_entry; /* between the braces of a valgrind rule */
} Parser;

static void clear_line(void *data)
{
    g_free(((HtRuleLine *)data)->pattern);
}

static void free_rule(void *data)
{
    HtSuppressionRule *rule = data;
    g_free(rule->name);
    g_free(rule->file);
    g_clear_pointer(&rule->lines, g_array_unref);
    g_free(rule);
}

/* The next line that is neither blank nor a comment, trimmed; NULL at the end. */
static char *next_line(Parser *parser)
{
    while (*parser->rest) {
        char *line = parser->rest, *end = line + strcspn(line, "\r\n");
        parser->rest = end + (g_str_has_prefix(end, "\r\n") ? 2 : *end ? 1 : 0);
        parser->line++;
        *end = '\0';
        /* Files that were joined with cat have a mark each. */
        if (g_str_has_prefix(line, BYTE_ORDER_MARK))
            line += strlen(BYTE_ORDER_MARK);
        g_strstrip(line);
        if (*line && *line != '#')
            return line;
    }
    return NULL;
}

/* What follows "key:" in the line, or NULL. */
static char *value_of(char *line, const char *key)
{
    if (!g_str_has_prefix(line, key))
        return NULL;
    char *colon = line + strlen(key);
    colon += strspn(colon, " \t");
    return *colon == ':' ? colon + 1 : NULL;
}

static bool fail_at(const Parser *parser, const char *found, const char *wanted, GError **error)
{
    return ht_fail(error, HT_ERROR_FAILED, "%s:%u: expected %s, not '%.*s%s'", parser->file,
                   parser->line, wanted, MOST_QUOTED, found,
                   strlen(found) > MOST_QUOTED ? "..." : "");
}

static HtSuppressionRule *add_rule(Parser *parser)
{
    HtSuppressionRule *rule = g_new(HtSuppressionRule, 1);
    *rule = (HtSuppressionRule){.source = parser->source,
                                .file = g_strdup(parser->file),
                                .line = parser->line,
                                .kinds = ALL_KINDS};
    g_ptr_array_add(parser->rules, rule);
    return rule;
}

static bool parse_kinds(const Parser *parser, const char *text, HtSuppressionRule *rule,
                        GError **error)
{
    static const struct {
        const char *word;
        unsigned kinds;
    } words[] = {{"definite", KIND(DIRECT)},   {"indirect", KIND(INDIRECT)},
                 {"possible", KIND(POSSIBLE)}, {"reachable", KIND(REACHABLE)},
                 {"all", ALL_KINDS},           {"none", 0}};
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", ",", -1);
    rule->kinds = 0;
    for (char **part = parts; *part; part++) {
        g_strstrip(*part);
        size_t i = 0;
        while (i < G_N_ELEMENTS(words) && !g_str_equal(words[i].word, *part))
            i++;
        if (i == G_N_ELEMENTS(words))
            return fail_at(parser, *part, "definite, indirect, possible, reachable, all or none",
                           error);
        rule->kinds |= words[i].kinds;
    }
    return true;
}

/* Valgrind names a frame by its symbol, with its version and the suffix of a compiler's clone. */
static HtRuleLine function_line(char *pattern)
{
    if (strchr(pattern, '<')) /* an inlined template, whose arguments may hold a path */
        return (HtRuleLine){HT_RULE_LINE_FUNCTION, g_strdup(pattern)};
    pattern[1 + strcspn(pattern + 1, "@")] = '\0';
    return (HtRuleLine){HT_RULE_LINE_FUNCTION, ht_name_stable(pattern)};
}

static HtRuleLine source_line(char *pattern)
{
    char *colon = strrchr(pattern, ':');
    guint64 number = 0;
    if (colon && g_ascii_string_to_unsigned(g_strchug(colon + 1), 10, 1, UINT32_MAX, &number, NULL))
        *colon = '\0';
    return (HtRuleLine){HT_RULE_LINE_SOURCE, g_strdup(pattern), (uint32_t)number};
}

static bool parse_frame(const Parser *parser, char *text, HtSuppressionRule *rule, GError **error)
{
    char *function = value_of(text, "fun"), *module = value_of(text, "obj"),
         *source = value_of(text, "src");
    const char *pattern = function ?: module ?: source;
    if (pattern && !*pattern)
        return fail_at(parser, text, "a pattern after the colon", error);
    HtRuleLine line = {HT_RULE_LINE_ANY};
    if (function)
        line = function_line(g_strchug(function));
    else if (module)
        line = (HtRuleLine){HT_RULE_LINE_MODULE, g_strdup(g_strchug(module))};
    else if (source)
        line = source_line(g_strchug(source));
    else if (!g_str_equal(text, "..."))
        return fail_at(parser, text, "fun:NAME, obj:PATH, src:FILE, ... or }", error);
    g_array_append_val(rule->lines, line);
    return true;
}

static bool names_a_frame(const HtSuppressionRule *rule)
{
    for (unsigned i = 0; i < rule->lines->len; i++) {
        if (g_array_index(rule->lines, HtRuleLine, i).kind != HT_RULE_LINE_ANY)
            return true;
    }
    return false;
}

static bool parse_tools(const Parser *parser, char *line, HtSuppressionRule *rule, bool *is_ours,
                        GError **error)
{
    char *colon = strchr(line, ':');
    if (!colon || value_of(line, "fun") || value_of(line, "obj") || value_of(line, "src") ||
        value_of(line, "match-leak-kinds"))
        return fail_at(parser, line, "Memcheck:Leak on the line after the rule's name", error);
    *colon = '\0';
    g_auto(GStrv) tools = g_strsplit_set(line, ", \t", -1);
    const char *kind = g_strchug(colon + 1);
    if (g_str_equal(kind, "Free"))
        rule->kinds = 1u << HT_RULE_FOR_FREES;
    *is_ours = g_strv_contains((const char *const *)tools, "Memcheck") &&
               (g_str_equal(kind, "Leak") || g_str_equal(kind, "Free"));
    return true;
}

/* Reads from after "{" through "}". Entries for other tools and errors are passed over. */
static bool parse_entry(Parser *parser, GError **error)
{
    HtSuppressionRule *rule = add_rule(parser);
    rule->lines = g_array_new(false, false, sizeof(HtRuleLine));
    g_array_set_clear_func(rule->lines, clear_line);
    bool is_ours = true;
    parser->in_entry = true;
    char *line;
    for (int index = 0; (line = next_line(parser)) && !g_str_equal(line, "{"); index++) {
        const char *kinds =
            index == 2 && rule->kinds == ALL_KINDS ? value_of(line, "match-leak-kinds") : NULL;
        if (g_str_equal(line, "}"))
            break;
        if (index == 0)
            rule->name = g_strdup(line);
        else if (index == 1 ? !parse_tools(parser, line, rule, &is_ours, error)
                            : is_ours && !(kinds ? parse_kinds(parser, kinds, rule, error)
                                                 : parse_frame(parser, line, rule, error)))
            return false;
    }
    parser->in_entry = line && *line != '}';
    if (!line || *line != '}')
        return ht_fail(error, HT_ERROR_FAILED, "%s:%u: the rule that begins here has no closing }",
                       parser->file, rule->line);
    if (is_ours && !names_a_frame(rule))
        return fail_at(parser, line, "a fun:, obj: or src: line", error);
    if (!is_ours)
        g_ptr_array_remove_index(parser->rules, parser->rules->len - 1);
    return true;
}

static bool parse_rule(Parser *parser, char *line, GError **error)
{
    if (g_str_equal(line, "{"))
        return parse_entry(parser, error);
    const char *pattern = value_of(line, "leak");
    if (!pattern)
        return fail_at(parser, line, "leak:PATTERN, or { alone to begin a valgrind rule", error);
    /* It would hide every leak, most often because a script's variable was empty. */
    if (!pattern[strspn(pattern, "^$")])
        return fail_at(parser, line, "a pattern after the colon", error);
    HtSuppressionRule *rule = add_rule(parser);
    rule->name = g_strconcat("leak:", pattern, NULL);
    rule->pattern = rule->name + strlen("leak:");
    return true;
}

/* Returns the line at which the next rule may begin, or NULL. */
static char *skip_rest_of_entry(Parser *parser)
{
    char *line = next_line(parser);
    while (parser->in_entry && line && !g_str_equal(line, "{") && !value_of(line, "leak")) {
        parser->in_entry = !g_str_equal(line, "}");
        line = next_line(parser);
    }
    parser->in_entry = false;
    return line;
}

/* With `warnings`, a malformed rule goes there and the others are kept. */
static bool parse(HtSuppressions *suppressions, Parser parser, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(free_rule);
    parser.rules = rules;
    for (char *line = next_line(&parser); line; line = skip_rest_of_entry(&parser)) {
        g_autoptr(GError) cause = NULL;
        unsigned count = rules->len;
        if (parse_rule(&parser, line, warnings ? &cause : error))
            continue;
        if (!warnings)
            return false;
        g_ptr_array_add(warnings, g_strconcat(cause->message, "; it is left out", NULL));
        g_ptr_array_set_size(rules, (int)count);
    }
    g_ptr_array_extend_and_steal(suppressions->rules, g_steal_pointer(&rules));
    return true;
}

bool ht_suppressions_add_text(HtSuppressions *suppressions, const char *text, const char *file,
                              HtRuleSource source, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    return parse(suppressions, (Parser){copy, file, source}, NULL, error);
}

static bool read_text(FILE *file, const char *path, GString *text, GError **error)
{
    struct stat status;
    bool regular = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    while (!feof(file)) {
        char buffer[BUFSIZ];
        size_t size = fread(buffer, 1, sizeof buffer, file);
        if (ferror(file))
            return ht_fail(error, HT_ERROR_FAILED, "cannot read %s: %s", path, g_strerror(errno));
        if (memchr(buffer, '\0', size))
            return ht_fail(
                error, HT_ERROR_FAILED,
                "%s is not a suppression file: it contains NUL bytes; if it is UTF-16, save it as "
                "UTF-8",
                path);
        if (!regular && text->len > MOST_FROM_A_PIPE)
            return ht_fail(error, HT_ERROR_FAILED,
                           "%s gives more than %s of rules; save them in a file", path,
                           ht_format_size(MOST_FROM_A_PIPE).text);
        g_string_append_len(text, buffer, (gssize)size);
    }
    return true;
}

char *ht_suppressions_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "cannot read %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    GString *text = g_string_new(NULL);
    bool whole = read_text(file, path, text, error);
    fclose(file);
    return g_string_free(text, !whole);
}

bool ht_suppressions_add_file(HtSuppressions *suppressions, const char *path, GError **error)
{
    g_autofree char *text = ht_suppressions_read(path, error);
    return text && parse(suppressions, (Parser){text, path, HT_RULE_GIVEN}, NULL, error);
}

bool ht_suppressions_add_file_leniently(HtSuppressions *suppressions, const char *path,
                                        GPtrArray *warnings, GError **error)
{
    g_autofree char *text = ht_suppressions_read(path, error);
    return text && parse(suppressions, (Parser){text, path, HT_RULE_GIVEN}, warnings, error);
}

const char *ht_rule_hint(const HtSuppressionRule *rule)
{
    if (rule->pattern && g_ascii_isspace(*rule->pattern))
        return "the space after the colon is part of the pattern";
    if (rule->pattern && strchr(rule->pattern, '#'))
        return "a # after the start of the line is part of the pattern";
    for (unsigned i = 0; rule->lines && i < rule->lines->len; i++) {
        const HtRuleLine *line = &g_array_index(rule->lines, HtRuleLine, i);
        if (line->kind == HT_RULE_LINE_FUNCTION &&
            line->pattern[strcspn(line->pattern, ":< ")] == ':')
            return "fun: takes a mangled name";
    }
    return NULL;
}

HtSuppressions *ht_suppressions_new(void)
{
    HtSuppressions *suppressions = g_atomic_rc_box_new(HtSuppressions);
    suppressions->rules = g_ptr_array_new_with_free_func(free_rule);
    return suppressions;
}

HtSuppressions *ht_suppressions_ref(HtSuppressions *suppressions)
{
    return g_atomic_rc_box_acquire(suppressions);
}

static void clear_suppressions(void *data)
{
    g_ptr_array_unref(((HtSuppressions *)data)->rules);
}

void ht_suppressions_unref(HtSuppressions *suppressions)
{
    g_atomic_rc_box_release_full(suppressions, clear_suppressions);
}

HtSuppressions *ht_suppressions_load(const char *const *paths, GError **error)
{
    g_autoptr(HtSuppressions) suppressions = ht_suppressions_new();
    for (; paths && *paths; paths++) {
        if (!ht_suppressions_add_file(suppressions, *paths, error))
            return NULL;
    }
    return g_steal_pointer(&suppressions);
}
