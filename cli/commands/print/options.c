/* heaptrack_print's command line. GOption cannot take it: -p0, -p 0 and a bare -p all work there,
 * and so does any unambiguous start of a long name. */
#include "cli/commands/print/print.h"

#include "cli/common/options.h"
#include "profile/base/error.h"

#include <getopt.h>
#include <stddef.h>

typedef enum {
    SWITCH,
    BOOLEAN,
    COUNT,
    PERCENT,
    COST,
    TEXT
} Type;

typedef struct {
    const char *name;
    char letter;
    Type type;
    size_t offset;
    const char *value, *help;
} Flag;

#define AT(field) offsetof(HtPrintOptions, field)

static const Flag flags[] = {
    {"help", 'h', SWITCH, AT(help), NULL, "Show this help"},
    {"version", 'v', SWITCH, AT(version), NULL, "Show the version"},
    {"file", 'f', TEXT, AT(file), "FILE", "Read this recording"},
    {"diff", 'd', TEXT, AT(base), "FILE", "Subtract this older recording"},
    {"print-allocators", 'a', BOOLEAN, AT(allocators), "BOOL",
     "List the stacks that allocate most often (default 1)"},
    {"print-peaks", 'p', BOOLEAN, AT(peaks), "BOOL",
     "List the stacks that made the peak (default 1)"},
    {"print-leaks", 'l', BOOLEAN, AT(leaks), "BOOL",
     "List the stacks with unfreed bytes (default 0)"},
    {"print-temporary", 'T', BOOLEAN, AT(temporary), "BOOL",
     "List the stacks with temporary blocks (default 1)"},
    {"peak-limit", 'n', COUNT, AT(limit), "N", "Show this many entries in each list (default 10)"},
    {"sub-peak-limit", 's', COUNT, AT(sub_limit), "N",
     "Show this many stacks in each entry (default 5)"},
    {"merge-backtraces", 'm', BOOLEAN, AT(merge), "BOOL",
     "Group stacks by their first frame (default 1)"},
    {"shorten-templates", 't', BOOLEAN, AT(shorten_templates), "BOOL",
     "Write <> for template arguments (default 1)"},
    {"filter-bt-function", 0, TEXT, AT(function), "TEXT",
     "Count only stacks with this text in a function's name"},
    {"print-histogram", 'H', TEXT, AT(histogram), "OUT", "Write how often each size was allocated"},
    {"print-flamegraph", 'F', TEXT, AT(flamegraph), "OUT", "Write folded stacks"},
    {"flamegraph-cost-type", 0, COST, AT(flamegraph_cost), "TYPE",
     "Choose their cost: allocations (the default), temporary, leaked or peak"},
    {"print-massif", 'M', TEXT, AT(massif), "OUT", "Write a massif file"},
    {"massif-threshold", 0, PERCENT, AT(massif_threshold), "PERCENT",
     "Fold smaller stacks in it (default 1)"},
    {"massif-detailed-freq", 0, COUNT, AT(massif_detailed_every), "N",
     "Give every Nth snapshot a tree (default 2)"},
    {"suppressions", 0, TEXT, AT(suppressions), "FILE",
     "Leave out the leaks that these rules match"},
    {"print-suppressions", 0, BOOLEAN, AT(print_suppressions), "BOOL",
     "List the rules that matched (default 0)"},
    {"disable-builtin-suppressions", 0, SWITCH, AT(no_builtin), NULL,
     "Ignore heaptrack's own rules"},
    {"disable-embedded-suppressions", 0, SWITCH, AT(no_embedded), NULL,
     "Ignore the program's own rules"},
};

enum {
    FLAG_COUNT = G_N_ELEMENTS(flags),
    FIRST_LONG_CODE = 256,
    PLAIN_WORD_CODE = 1,
};

void ht_print_help(void)
{
    puts("Usage:\n  heaptrack-c print [OPTION...] FILE\n\n"
         "Report with the flags, sections and labels of heaptrack_print.\n\nOptions:");
    for (const Flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        char letter[] = {'-', flag->letter, ',', ' ', '\0'};
        g_autofree char *form = g_strconcat(flag->letter ? letter : "", "--", flag->name,
                                            flag->value ? "=" : NULL, flag->value, NULL);
        printf("  %-32s  %s\n", form, flag->help);
    }
    puts("\nBOOL is 1 or 0, on or off, yes or no, true or false. A flag without a value means 1.\n"
         "As in heaptrack, 'leaked' is all that is unfreed; 'heaptrack-c check' finds what is "
         "lost.\n\n"
         "Examples:\n"
         "  heaptrack-c print -l1 -p0 -a0 -T0 run.db\n"
         "  heaptrack-c print --diff old.zst new.zst");
}

/* Returns 1, 0, or -1 for any other word. */
static int parse_boolean(const char *word)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    for (size_t i = 0; word && i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i % 2;
    }
    return -1;
}

static bool is_count(const char *word)
{
    return word && g_ascii_string_to_unsigned(word, 10, 0, UINT_MAX, NULL, NULL);
}

static bool store_value(HtPrintOptions *options, const Flag *flag, const char *word, GError **error)
{
    static const char *const costs[HT_BACKTRACE_COSTS] = {"allocations", "temporary", "leaked",
                                                          "peak"};
    void *target = (char *)options + flag->offset;
    char *end;
    switch (flag->type) {
    case SWITCH:
    case BOOLEAN:
        *(bool *)target = parse_boolean(word) != 0;
        return !word || parse_boolean(word) >= 0 ||
               ht_fail(error, HT_ERROR_USAGE, "--%s takes 1 or 0, not '%s'", flag->name, word);
    case COUNT:
        if (is_count(word))
            *(unsigned *)target = (unsigned)strtoul(word, NULL, 10);
        return !word || is_count(word) ||
               ht_fail(error, HT_ERROR_USAGE, "--%s takes a count, not '%s'", flag->name, word);
    case PERCENT: {
        double percent = *(double *)target = g_ascii_strtod(word, &end);
        return (end > word && !end[*end == '%'] && percent >= 0 && percent <= 100) ||
               ht_fail(error, HT_ERROR_USAGE, "--%s takes 0 to 100, not '%s'", flag->name, word);
    }
    case COST: {
        int index = ht_options_choose("--flamegraph-cost-type", word, costs, error);
        *(HtBacktraceCost *)target = (HtBacktraceCost)MAX(index, 0);
        return index >= 0;
    }
    default:
        *(const char **)target = word && *word ? word : NULL;
        return true;
    }
}

static const Flag *find_flag(int code)
{
    for (int i = 0; i < FLAG_COUNT; i++) {
        if (code == FIRST_LONG_CODE + i || (code && code == flags[i].letter))
            return &flags[i];
    }
    return NULL;
}

static char *describe_flags(struct option long_options[FLAG_COUNT])
{
    GString *letters = g_string_new("-:");
    for (int i = 0; i < FLAG_COUNT; i++) {
        Type type = flags[i].type;
        int argument = type == SWITCH  ? no_argument
                       : type <= COUNT ? optional_argument
                                       : required_argument;
        long_options[i] = (struct option){flags[i].name, argument, NULL, FIRST_LONG_CODE + i};
        if (flags[i].letter)
            g_string_append_printf(letters, "%c%.*s", flags[i].letter, argument, "::");
    }
    return g_string_free(letters, false);
}

static bool take_file(HtPrintOptions *options, const char *word, GError **error)
{
    if (options->file)
        return ht_fail(error, HT_ERROR_USAGE, "print takes one recording, but has '%s' and '%s'",
                       options->file, word);
    options->file = word;
    return true;
}

static bool take_flag(HtPrintOptions *options, int code, char **argv, GError **error)
{
    const Flag *flag = find_flag(code);
    if (!flag) {
        char letter[] = {'-', (char)optopt, '\0'};
        return ht_fail(error, HT_ERROR_USAGE, "%s %s; see 'heaptrack-c print --help'",
                       optopt > 0 && optopt < FIRST_LONG_CODE ? letter : argv[optind - 1],
                       code == ':' ? "needs a value" : "is unknown or ambiguous");
    }
    const char *word = optarg, *next = argv[optind];
    if (!word && ((flag->type == BOOLEAN && parse_boolean(next) >= 0) ||
                  (flag->type == COUNT && is_count(next))))
        word = argv[optind++];
    return flag->offset == AT(file) ? take_file(options, word, error)
                                    : store_value(options, flag, word, error);
}

bool ht_print_parse(HtPrintOptions *options, int argc, char **argv, GError **error)
{
    *options = (HtPrintOptions){
        .shorten_templates = true,
        .merge = true,
        .peaks = true,
        .allocators = true,
        .temporary = true,
        .limit = 10,
        .sub_limit = 5,
        .massif_detailed_every = 2,
        .massif_threshold = 1,
    };
    struct option long_options[FLAG_COUNT + 1] = {0};
    g_autofree char *letters = describe_flags(long_options);
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        if (!(code == PLAIN_WORD_CODE ? take_file(options, optarg, error)
                                      : take_flag(options, code, argv, error)))
            return false;
    }
    for (; optind < argc; optind++) {
        if (!take_file(options, argv[optind], error))
            return false;
    }
    return options->file || options->help || options->version ||
           ht_fail(error, HT_ERROR_USAGE,
                   "print needs a recording; see 'heaptrack-c print --help'");
}
