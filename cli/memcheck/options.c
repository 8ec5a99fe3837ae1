#include "cli/memcheck/options.h"

#include "cli/common/options.h"
#include "cli/memcheck/option_words.h"
#include "profile/base/error.h"

#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

enum {
    USUAL_CALLERS = 12,
    MOST_CALLERS = 500,
    HIGHEST_STATUS = 255,
    DEFINITE = 1u << HT_LEAK_DIRECT,
    INDIRECT = 1u << HT_LEAK_INDIRECT,
    POSSIBLE = 1u << HT_LEAK_POSSIBLE,
    REACHABLE = 1u << HT_LEAK_REACHABLE,
    ALL_KINDS = DEFINITE | INDIRECT | POSSIBLE | REACHABLE,
};

/* An option as it was given, and the field that its row names. */
typedef struct {
    HtMemcheckOptions *options;
    const char *name, *value;
    void *field;
} Given;

static bool read_switch(const Given *given, GError **error)
{
    static const char *const words[] = {"no", "yes"};
    int index = ht_options_choose(given->name, given->value, words, error);
    *(bool *)given->field = index == 1;
    return index >= 0;
}

static bool read_text(const Given *given, GError **error)
{
    *(const char **)given->field = given->value;
    return *given->value || ht_fail(error, HT_ERROR_USAGE, "%s needs a value", given->name);
}

static bool read_another(const Given *given, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(*(GPtrArray **)given->field, (void *)given->value);
    return true;
}

static bool read_number(const Given *given, unsigned least, unsigned most, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(given->value, 10, least, most, &number, NULL))
        return ht_fail(error, HT_ERROR_USAGE, "%s takes a number from %u to %u, not '%s'",
                       given->name, least, most, given->value);
    *(unsigned *)given->field = (unsigned)number;
    return true;
}

static bool read_callers(const Given *given, GError **error)
{
    return read_number(given, 1, MOST_CALLERS, error);
}

/* A larger number would be cut to a byte, and 256 would then read as success. */
static bool read_status(const Given *given, GError **error)
{
    return read_number(given, 0, HIGHEST_STATUS, error);
}

static bool read_descriptor(const Given *given, GError **error)
{
    given->options->log_file = NULL;
    return read_number(given, 0, G_MAXINT, error);
}

static bool read_leak_check(const Given *given, GError **error)
{
    static const char *const words[] = {"no", "summary", "full", "yes"};
    int index = ht_options_choose(given->name, given->value, words, error);
    given->options->leak_check = (HtLeakCheck)CLAMP(index, 0, HT_LEAK_CHECK_FULL);
    return index >= 0;
}

static bool read_resolution(const Given *given, GError **error)
{
    static const struct {
        const char *name;
        unsigned frames;
    } words[] = {{"low", 2}, {"med", 4}, {"high", 0}};
    int index = ht_options_choose(given->name, given->value, words, error);
    given->options->resolution = words[MAX(index, 0)].frames;
    return index >= 0;
}

static bool read_kinds(const Given *given, GError **error)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } words[] = {{"definite", DEFINITE},   {"indirect", INDIRECT}, {"possible", POSSIBLE},
                 {"reachable", REACHABLE}, {"all", ALL_KINDS},     {"none", 0}};
    g_auto(GStrv) names = g_strsplit(*given->value ? given->value : ",", ",", -1);
    unsigned *kinds = given->field;
    *kinds = 0;
    for (char **name = names; *name; name++) {
        int index = ht_options_choose(given->name, *name, words, error);
        if (index < 0)
            return false;
        *kinds |= words[index].kinds;
    }
    return true;
}

static bool read_shown(const Given *given, unsigned added, unsigned removed, GError **error)
{
    bool shown;
    if (!read_switch(&(Given){given->options, given->name, given->value, &shown}, error))
        return false;
    unsigned *kinds = &given->options->shown_kinds;
    *kinds = shown ? *kinds | added : *kinds & ~removed;
    return true;
}

static bool read_reachable(const Given *given, GError **error)
{
    return read_shown(given, ALL_KINDS, REACHABLE, error);
}

static bool read_possible(const Given *given, GError **error)
{
    return read_shown(given, POSSIBLE, POSSIBLE, error);
}

static bool read_generate(const Given *given, GError **error)
{
    /* Valgrind's "yes" stops to ask at each error. */
    static const char *const words[] = {"no", "all"};
    int index = ht_options_choose(given->name, given->value, words, error);
    given->options->generate_rules = index == 1;
    return index >= 0;
}

#define FIELD(name) offsetof(HtMemcheckOptions, name)

static const struct {
    const char *name, *values, *meaning;
    bool (*read)(const Given *given, GError **error);
    size_t field;
    const char *group; /* the title of the group of --help that it begins, or NULL */
} honoured[] = {
    {"--error-exitcode", "N", "Exit with N after any error (default 0, which is off)", read_status,
     FIELD(error_status), "Everyday options:"},
    {"--leak-check", "no|summary|full", "Leaks are errors only with full, the default",
     read_leak_check},
    {"--suppressions", "FILE", "Apply valgrind's or LeakSanitizer's rules; may repeat",
     read_another, FIELD(rule_files)},
    {"--gen-suppressions", "no|all", "Write a rule after each error", read_generate},
    {"--log-file", "FILE", "Write the log here; %p, %q{VARIABLE}, %n and %% are expanded",
     read_text, FIELD(log_file)},
    {"--errors-for-leak-kinds", "KINDS", "Count these leaks as errors (default definite,possible)",
     read_kinds, FIELD(error_kinds), "What is reported:"},
    {"--show-leak-kinds", "KINDS", "List these leaks (default definite,possible)", read_kinds,
     FIELD(shown_kinds)},
    {"--show-reachable", "no|yes", "List all kinds of leaks, reachable blocks included",
     read_reachable},
    {"--show-possibly-lost", "no|yes", "List possibly lost blocks (default yes)", read_possible},
    {"--leak-resolution", "low|med|high",
     "Merge leaks that share 2, 4 or all frames (default high)", read_resolution},
    {"--show-mismatched-frees", "no|yes",
     "Report mismatches, such as new[] with free (default yes)", read_switch,
     FIELD(mismatched_frees)},
    {"--default-suppressions", "no|yes", "Leave out what the runtimes keep (default yes)",
     read_switch, FIELD(default_rules)},
    {"--trace-children", "no|yes", "Also check your programs that PROGRAM starts (default yes)",
     read_switch, FIELD(children), "Which processes:"},
    {"--trace-children-skip", "PATTERNS", "Leave out these programs, and all that they start",
     read_text, FIELD(skipped_programs)},
    {"--trace-children-skip-by-arg", "PATTERNS", "Do the same for programs with such an argument",
     read_text, FIELD(skipped_arguments)},
    {"--child-silent-after-fork", "no|yes", "Leave out forks that execute no program", read_switch,
     FIELD(silent_forks)},
    {"--log-fd", "N", "Write the log to this file descriptor (default 2)", read_descriptor,
     FIELD(log_descriptor), "The log:"},
    {"--num-callers", "N", "Show this many frames of a stack (default 12)", read_callers,
     FIELD(callers)},
    {"--demangle", "no|yes", "Demangle names (default yes)", read_switch, FIELD(demangle)},
    {"--show-below-main", "no|yes", "Show the frames that call main too", read_switch,
     FIELD(below_main)},
    {"--fullpath-after", "TEXT", "Show what follows TEXT in a source path; may repeat",
     read_another, FIELD(path_prefixes)},
    {"--error-markers", "BEGIN,END", "Write these lines around each error", read_text,
     FIELD(markers)},
    {"--show-error-list", "no|yes", "List the rules that were used", read_switch,
     FIELD(list_rules)},
};

/* These tune valgrind's own machinery, or ask for what is done anyway. */
static const char *const without_effect[] = {
    "--aspace-minaddr",
    "--avg-transtab-entry-size",
    "--command-line-only",
    "--dsymutil",
    "--error-limit",
    "--fair-sched",
    "--keep-debuginfo",
    "--keep-stacktraces",
    "--main-stacksize",
    "--max-stackframe",
    "--max-threads",
    "--num-transtab-sectors",
    "--read-inline-info",
    "--read-var-info",
    "--run-cxx-freeres",
    "--run-libc-freeres",
    "--show-emwarns",
    "--sigill-diagnostics",
    "--sim-hints",
    "--smc-check",
    "--soname-synonyms",
    "--valgrind-stacksize",
    "--vex-iropt-register-updates",
    NULL,
};

#define NO_ACCESSES "reads and writes are not checked"

static const struct {
    const char *name;
    const char *harmless; /* the one value that asks for nothing more, or NULL */
    const char *reason;
} refused[] = {
    {"--tool", "memcheck", "only memcheck's checks of leaks and frees are done"},
    {"--track-origins", "no", NO_ACCESSES},
    {"--undef-value-errors", "no", NO_ACCESSES},
    {"--expensive-definedness-checks", "no", NO_ACCESSES},
    {"--partial-loads-ok", "yes", NO_ACCESSES},
    {"--redzone-size", NULL, NO_ACCESSES},
    {"--freelist-vol", NULL, NO_ACCESSES},
    {"--freelist-big-blocks", NULL, NO_ACCESSES},
    {"--malloc-fill", NULL, "blocks are not filled"},
    {"--free-fill", NULL, "blocks are not filled"},
    {"--track-fds", "no", "file descriptors are not tracked"},
    {"--xml", "no", "the log is text; 'heaptrack-c check --format' has JUnit and JSON"},
    {"--time-stamp", "no", "the log is written when the program has ended"},
    {"--exit-on-first-error", "no", "errors are known when the program has ended"},
    {"--leak-check-heuristics", "all", "all heuristics for interior pointers always apply"},
    {"--vgdb", "no", "there is no gdbserver"},
    {"--xtree-leak", "no", "'heaptrack-c export' writes such files"},
    {"--xtree-memory", "none", "'heaptrack-c export' writes such files"},
};

static bool read_flag(HtMemcheckOptions *options, const char *word)
{
    if (g_str_equal(word, "-q") || g_str_equal(word, "--quiet"))
        options->verbosity--;
    else if (g_str_equal(word, "-v") || g_str_equal(word, "--verbose"))
        options->verbosity++;
    else if (g_str_equal(word, "-s"))
        options->list_rules = true;
    else if (g_str_equal(word, "-h") || g_str_equal(word, "--help"))
        options->help = true;
    else if (g_str_equal(word, "--version"))
        options->version = true;
    else
        return false;
    return true;
}

static bool read_word(HtMemcheckOptions *options, const char *word, GError **error)
{
    if (read_flag(options, word))
        return true;
    size_t length = strcspn(word, "=");
    g_autofree char *name = g_strndup(word, length);
    const char *value = word + length + !!word[length], *colon = strchr(name, ':');
    /* --TOOL:OPTION is for that tool alone. */
    if (colon && g_str_has_prefix(name, "--")) {
        if (!g_str_has_prefix(name, "--memcheck:"))
            return true;
        memmove(name + strlen("--"), colon + 1, strlen(colon));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(honoured); i++) {
        if (!g_str_equal(name, honoured[i].name))
            continue;
        if (!word[length])
            return ht_fail(error, HT_ERROR_USAGE, "%s needs a value; write %s=%s", name, name,
                           honoured[i].values);
        return honoured[i].read(&(Given){options, name, value, (char *)options + honoured[i].field},
                                error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        if (g_str_equal(name, refused[i].name))
            return g_strcmp0(value, refused[i].harmless) == 0 ||
                   ht_fail(error, HT_ERROR_USAGE,
                           "cannot honour %s: %s; leave it out, or use valgrind", word,
                           refused[i].reason);
    }
    return g_strv_contains(without_effect, name) ||
           ht_fail(error, HT_ERROR_USAGE,
                   "cannot honour %s, which is unknown or not supported; '" HT_MEMCHECK_NAME
                   " --help' lists the options",
                   word);
}

bool ht_memcheck_options_parse(HtMemcheckOptions *options, char **argv, GError **error)
{
    *options = (HtMemcheckOptions){
        .leak_check = HT_LEAK_CHECK_FULL,
        .shown_kinds = DEFINITE | POSSIBLE,
        .error_kinds = DEFINITE | POSSIBLE,
        .mismatched_frees = true,
        .default_rules = true,
        .rule_files = g_ptr_array_new(),
        .children = true,
        .log_descriptor = STDERR_FILENO,
        .verbosity = 1,
        .callers = USUAL_CALLERS,
        .demangle = true,
        .path_prefixes = g_ptr_array_new(),
    };
    options->words = ht_option_words_collect(argv, &options->program);
    bool good = true;
    for (unsigned i = 0; i < options->words->len; i++) {
        const HtOptionWord *word = options->words->pdata[i];
        if (read_word(options, word->text, good ? error : NULL) || !good)
            continue;
        if (word->source)
            g_prefix_error(error, "%s: ", word->source);
        good = false;
    }
    g_ptr_array_add(options->rule_files, NULL);
    return good;
}

void ht_memcheck_options_clear(HtMemcheckOptions *options)
{
    g_clear_pointer(&options->rule_files, g_ptr_array_unref);
    g_clear_pointer(&options->path_prefixes, g_ptr_array_unref);
    g_clear_pointer(&options->words, g_ptr_array_unref);
}

void ht_memcheck_print_help(void)
{
    enum {
        OPTION_WIDTH = 38
    };
    puts("Usage:\n"
         "  " HT_MEMCHECK_NAME " [VALGRIND_OPTION...] PROGRAM [ARG...]\n"
         "\n"
         "Check a program for leaks and bad frees, with valgrind's options and its log.\n"
         "It does not check reads and writes, or uninitialised values.");
    for (size_t i = 0; i < G_N_ELEMENTS(honoured); i++) {
        if (honoured[i].group)
            printf("\n%s\n", honoured[i].group);
        printf("  %s=%-*s %s\n", honoured[i].name, OPTION_WIDTH - (int)strlen(honoured[i].name),
               honoured[i].values, honoured[i].meaning);
    }
    printf("  %-*s  Log only errors\n", OPTION_WIDTH, "-q, --quiet");
    printf("  %-*s  List the rules that were used; so does -s\n", OPTION_WIDTH, "-v, --verbose");
    puts("\n"
         "KINDS is all, none, or a comma-separated list of definite, indirect, possible and\n"
         "reachable. PATTERNS is such a list too, and takes the wildcards * and ?.\n"
         "\n"
         "Options that only tune valgrind itself have no effect, and all others are refused.\n"
         "Options are first read from ~/.valgrindrc, VALGRIND_OPTS and ./.valgrindrc.\n"
         "\n"
         "The exit status is the program's, or that of --error-exitcode after an error.\n"
         "It is 99 if there is no verdict.");
}
