#include "cli/commands/check/options.h"

#include "cli/commands/check/check.h"
#include "cli/commands/check/rule_file.h"
#include "cli/common/options.h"
#include "profile/base/error.h"
#include "profile/base/files.h"
#include "profile/base/units.h"

#include <errno.h>
#include <unistd.h>

#define TEXT G_OPTION_ARG_FILENAME

void ht_check_options_clear(HtCheckOptions *options)
{
    char *texts[] = {options->fail_on,   options->baseline, options->format, options->report_file,
                     options->rule_file, options->root,     options->top,    options->depth};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++)
        g_free(options->budgets[kind]);
    g_strfreev(options->suppressions);
    g_strfreev(options->processes);
    g_strfreev(options->ignored);
    ht_input_options_clear(&options->input);
    ht_record_flags_clear(&options->record);
}

static GOptionContext *new_context(HtCheckOptions *options, const char *formats)
{
    const GOptionEntry everyday[] = {
        {"fail-on", 0, 0, TEXT, &options->fail_on,
         "Choose what fails: lost (the default), possible, unfreed or none", "KIND"},
        {"format", 0, 0, TEXT, &options->format, "Write one of the formats below", "FORMAT"},
        {"report-file", 0, 0, TEXT, &options->report_file,
         "Write the report to this file, and print the text report too", "OUT"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry known[] = {
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->suppressions,
         "Apply LeakSanitizer's or valgrind's rules; may repeat", "FILE"},
        {"generate-suppressions", 0, 0, TEXT, &options->rule_file,
         "Add rules for these leaks to a file; - prints them", "OUT"},
        {"baseline", 0, 0, TEXT, &options->baseline,
         "Fail only on leaks that are new or larger since that recording", "OLD.db"},
        {"show-unused-rules", 0, 0, G_OPTION_ARG_NONE, &options->show_unused_rules,
         "List each of your rules that matched nothing"},
        {"no-default-suppressions", 0, 0, G_OPTION_ARG_NONE, &options->no_default_rules,
         "Also count what the C, C++ and Python runtimes keep"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry budgets[] = {
        {ht_budget_options[HT_BUDGET_LOST], 0, 0, TEXT, &options->budgets[HT_BUDGET_LOST],
         "Fail only if more than this is lost", "SIZE"},
        {ht_budget_options[HT_BUDGET_PEAK], 0, 0, TEXT, &options->budgets[HT_BUDGET_PEAK],
         "Fail if the heap's peak is higher", "SIZE"},
        {ht_budget_options[HT_BUDGET_ALLOCATIONS], 0, 0, TEXT,
         &options->budgets[HT_BUDGET_ALLOCATIONS], "Fail if there are more allocations", "N"},
        {ht_budget_options[HT_BUDGET_GROWTH], 0, 0, TEXT, &options->budgets[HT_BUDGET_GROWTH],
         "Fail if the heap steadily gains more, even if it is freed at exit", "SIZE"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry judged[] = {
        {"process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->processes,
         "Judge only these processes; may repeat", "PID|NAME"},
        {"ignore-process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->ignored,
         "Do not judge these processes; may repeat", "PID|NAME"},
        {"thread", 0, 0, TEXT, &options->input.thread,
         "Judge only blocks that these threads allocated", "ID|NAME"},
        {"allow-unscanned", 0, 0, G_OPTION_ARG_NONE, &options->allow_unscanned,
         "Pass even if a process could not be recorded or scanned"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry listing[] = {
        {"top", 0, 0, TEXT, &options->top, "List this many leaks; 0 lists all", "N"},
        {"depth", 0, 0, TEXT, &options->depth, "Show this many frames of each stack; 0 shows all",
         "N"},
        {"source-root", 0, 0, TEXT, &options->root,
         "Give source paths relative to this, not to the working folder", "FOLDER"},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *help = g_strconcat(
        formats,
        "\nThe exit status is 0 if the run is clean; 23 for a leak, a bad free or an exceeded "
        "budget;\n"
        "24 if there is no verdict; and 125 if heaptrack-c failed. If PROGRAM fails, its status "
        "wins.\n"
        "\nExamples:\n"
        "  heaptrack-c check -- make test\n"
        "  heaptrack-c check -o run.db --format junit --report-file leaks.xml -- ./tests\n"
        "  heaptrack-c check --generate-suppressions leaks.supp run.db\n"
        "  heaptrack-c check --suppressions leaks.supp --max-peak 200MB run.db\n",
        NULL);
    HtUsage usage = {"(FILE | -- PROGRAM [ARG...])",
                     "Run PROGRAM, and check it and its descendants for leaks and bad frees.\n"
                     "Given a FILE, check that earlier recording instead.",
                     help};
    GOptionContext *context = ht_options_new(&usage);
    GOptionGroup *first = ht_options_add(context, "Everyday options:", everyday);
    ht_options_add(context, "Known leaks:", known);
    ht_options_add(context, "Budgets:", budgets);
    ht_options_add(context, "What is judged:", judged);
    ht_input_add_wrapper_option(ht_options_add(context, "What is listed:", listing),
                                &options->input);
    GOptionGroup *last =
        ht_options_add(context, "How PROGRAM is recorded:", (GOptionEntry[]){G_OPTION_ENTRY_NULL});
    ht_record_flags_add(first, last, &options->record);
    return context;
}

static bool take_file(HtCheckOptions *options, int argc, char **argv, GError **error)
{
    const HtRecordFlags *flags = &options->record;
    if (argc < 2)
        return ht_fail(error, HT_ERROR_USAGE,
                       "check needs a recording, or -- and a program; see 'heaptrack-c check "
                       "--help'");
    if (argc > 2 || flags->output || flags->no_children || flags->no_scan || flags->linger ||
        flags->allocators || flags->debuginfod)
        return ht_fail(error, HT_ERROR_USAGE,
                       "check takes one recording, and no options for making one; to run a "
                       "program, write 'heaptrack-c check [OPTION...] -- PROGRAM [ARG...]'");
    options->file = argv[1];
    return true;
}

bool ht_check_options_parse(HtCheckOptions *options, int argc, char **argv, const char *formats,
                            GError **error)
{
    int own = 1;
    while (own < argc && !g_str_equal(argv[own], "--"))
        own++;
    options->program = own < argc ? argv + own + 1 : NULL;
    g_autoptr(GOptionContext) context = new_context(options, formats);
    if (!ht_options_parse(context, &own, &argv, error))
        return false;
    for (char **name = options->processes; name && *name; name++)
        g_strstrip(*name);
    for (char **name = options->ignored; name && *name; name++)
        g_strstrip(*name);
    if (!options->program)
        return take_file(options, own, argv, error);
    if (own > 1)
        return ht_fail(error, HT_ERROR_USAGE,
                       "check takes a recording or a program, not both; remove '%s' before the --",
                       argv[1]);
    return *options->program ||
           ht_fail(error, HT_ERROR_USAGE,
                   "a program must follow the --, as in 'heaptrack-c check -- make test'");
}

bool ht_check_options_read_limits(const HtCheckOptions *options, HtVerdictOptions *limits,
                                  GError **error)
{
    int fail_on = ht_options_choose("--fail-on", options->fail_on, ht_fail_on_names, error);
    if (fail_on < 0)
        return false;
    limits->fail_on = (HtFailOn)fail_on;
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++) {
        HtBudget *budget = &limits->budgets[kind];
        budget->set = options->budgets[kind];
        HtUnit unit = ht_cost_kinds[ht_budget_costs[kind]].unit;
        if (budget->set && !ht_parse_amount(options->budgets[kind], unit, &budget->limit, error)) {
            g_prefix_error(error, "--%s: ", ht_budget_options[kind]);
            return false;
        }
    }
    return true;
}

/* Whether writing `output` would replace `other`. Either may be NULL, or not exist yet. */
static bool overwrites(const char *output, const char *other)
{
    if (!output || !other || g_str_equal(output, "-"))
        return false;
    if (!g_file_test(output, G_FILE_TEST_EXISTS))
        return g_str_equal(output, other);
    return g_file_test(output, G_FILE_TEST_IS_REGULAR) && ht_is_same_file(output, other);
}

/* A long test run should not be the way to learn of a typing error. */
static bool check_writable(const char *path, GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    int cause = g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR : 0;
    if (!cause && access(path, W_OK) != 0 && (errno != ENOENT || access(folder, W_OK) != 0))
        cause = errno;
    return !cause ||
           ht_fail(error, HT_ERROR_FAILED, "cannot write %s: %s", path, g_strerror(cause));
}

bool ht_check_options_check_outputs(const HtCheckOptions *options, GError **error)
{
    const char *report = options->report_file, *output = options->record.output;
    bool clash = overwrites(report, options->rule_file) || overwrites(report, options->baseline) ||
                 overwrites(report, output) ||
                 (options->program && overwrites(report, *options->program));
    for (char **path = options->suppressions; path && *path; path++)
        clash |= overwrites(report, *path);
    if (clash)
        return ht_fail(
            error, HT_ERROR_USAGE,
            "--report-file %s would overwrite a file that this check uses; choose another name",
            report);
    if (overwrites(output, options->baseline))
        return ht_fail(error, HT_ERROR_USAGE,
                       "-o %s would overwrite the baseline; choose another name", output);
    return check_writable(report, error) && check_writable(options->rule_file, error) &&
           (!options->rule_file || ht_rule_file_check(options->rule_file, error));
}
