#include "cli/commands/commands.h"

#include "cli/common/input.h"
#include "cli/common/naming.h"
#include "cli/common/options.h"
#include "cli/common/summary.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/write/writer.h"

#include <unistd.h>

static const HtUsage usage = {
    .arguments = "INPUT",
    .summary =
        "Make a recording from a file of heaptrack, gperftools, jemalloc, Massif or record --raw.\n"
        "INPUT may be compressed with gzip or zstd; - is standard input.",
    .examples = "Examples:\n"
                "  heaptrack-c import heaptrack.server.4242.zst\n"
                "  heaptrack-c import -o server.db server.0007.heap\n"
                "  heaptrack-c import --sysroot /mnt/device --debug-dir build run.raw.zst\n",
};

/* A name that the user did not choose never replaces a file. */
static bool choose_output(HtNamingOptions *options, const char *input, GError **error)
{
    if (g_str_equal(input, "-"))
        return ht_fail(error, HT_ERROR_USAGE,
                       "standard input has no name; name the recording with -o");
    g_autofree char *stem = g_strdup(ht_text_base_name(input));
    static const char *const suffixes[] = {".zst", ".gz", ".raw", ".heap"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(stem, suffixes[i]))
            stem[strlen(stem) - strlen(suffixes[i])] = '\0';
    }
    options->output = g_strconcat(stem, ".db", NULL);
    return access(options->output, F_OK) != 0 ||
           ht_fail(error, HT_ERROR_FAILED,
                   "%s exists; pass that name to -o to replace it, or choose another",
                   options->output);
}

static bool parse(HtNamingOptions *options, int *argc, char ***argv, GError **error)
{
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_naming_options_add(context, options,
                          "Write to this file; the default is INPUT's name with .db");
    if (!ht_options_parse(context, argc, argv, error) ||
        !ht_options_expect(*argc, *argv, 1, "one file", error) ||
        !ht_naming_options_check(options, error))
        return false;
    return (options->output || choose_output(options, (*argv)[1], error)) &&
           ht_writer_check_path(options->output, error);
}

static void print_last_tree(const HtRecording *recording)
{
    g_autofree char *mark = ht_text_printable(recording->marks[recording->mark_count - 1].name);
    fprintf(stderr, "  only massif's detailed snapshots have stacks; the last is --at mark:%s\n",
            mark);
}

static void print_totals(const HtRecording *recording)
{
    HtCostSet wanted = ht_costs_flagged(HT_FLAG_BRIEF) | HT_COST_BIT(HT_COST_UNKNOWN);
    g_autoptr(HtCosts) costs = ht_costs_query(recording, NULL, wanted, NULL, NULL);
    for (HtCost cost = 0; costs && cost < HT_COST_COUNT; cost++) {
        if (!ht_cost_has_flag(cost, HT_FLAG_BRIEF))
            continue;
        HtFigure total = ht_format_cost(cost, costs->totals[cost]);
        bool partial =
            ht_cost_has_flag(cost, HT_FLAG_PART_OF_UNFREED) && costs->totals[HT_COST_UNKNOWN];
        ht_summary_print_figure(ht_cost_kinds[cost].title,
                                costs->values[cost] ? total.text : "absent",
                                partial ? "(not all unfreed blocks were scanned)" : "");
    }
}

static void print_summary(const HtRecording *recording, const char *path)
{
    ht_print_note("wrote %s", path);
    print_totals(recording);
    if (recording->run.source == HT_RUN_SOURCE_MASSIF && recording->mark_count)
        print_last_tree(recording);
    ht_summary_print_next("report", path);
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(HtNamingOptions) options = {0};
    if (!parse(&options, &argc, &argv, error))
        return false;
    g_autoptr(HtFinder) finder = ht_naming_begin(&options);
    HtImportSymbols symbols = ht_finder_symbols(finder);
    HtProgress progress = {0};
    HtOpenOptions how = {.progress = options.quiet ? NULL : ht_progress_show,
                         .progress_data = &progress};
    g_autoptr(HtRecording) recording = ht_import(argv[1], &how, &symbols, error);
    ht_progress_end(&progress);
    if (!recording || !ht_import_save(recording, options.output, error))
        return false;
    if (!options.quiet)
        print_summary(recording, options.output);
    ht_naming_warn(finder, options.quiet, NULL, NULL);
    if (!recording->run.complete)
        ht_print_warning("%s is incomplete: %s", options.output, recording->run.problem);
    return true;
}

int ht_command_import(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
