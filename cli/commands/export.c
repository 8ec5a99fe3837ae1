#include "cli/commands/commands.h"

#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/export/export.h"
#include "profile/present/estimates.h"

#include <unistd.h>

typedef struct {
    char *format, *cost, *output;
    GStrv suppressions;
    gboolean no_source;
    HtInputOptions input;
} Options;

static void clear_options(Options *options)
{
    g_free(options->format);
    g_free(options->cost);
    g_free(options->output);
    g_strfreev(options->suppressions);
    ht_input_options_clear(&options->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static bool parse(Options *options, int *argc, char ***argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &options->format, "Write one of the formats below",
         "FORMAT"},
        {"cost", 0, 0, G_OPTION_ARG_FILENAME, &options->cost,
         "Choose the cost to show; see COST below", "COST"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "Write to this file instead of standard output", "OUT"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &options->no_source,
         "Leave source lines out of an html page"},
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->suppressions,
         "Apply these rules to an html page's verdict; may repeat", "FILE"},
        {0},
    };
    g_autoptr(GString) help = g_string_new("Formats:\n");
    for (size_t i = 0; i < ht_export_format_count; i++)
        g_string_append_printf(help, "  %-10s %s\n", ht_export_formats[i].name,
                               ht_export_formats[i].summary);
    g_autofree char *help_end = ht_input_help(
        "\n"
        "Examples:\n"
        "  heaptrack-c export --format html -o report.html run.db\n"
        "  heaptrack-c export --format svg -o peak.svg run.db\n"
        "  heaptrack-c export --format dot --cost lost run.db | dot -Tpdf > lost.pdf\n"
        "  heaptrack-c export --format folded --cost allocations --from 10s run.db\n");
    g_string_append_printf(help, "\n%s", help_end);
    HtUsage usage = {"FILE", "Write a recording as a web page, or in another tool's format.",
                     help->str};
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_options_add(context, "Options:", entries);
    ht_input_add_options(context, &options->input);
    if (!ht_options_parse(context, argc, argv, error) ||
        !ht_options_expect(*argc, *argv, 1, "one recording", error))
        return false;
    return options->format || ht_fail(error, HT_ERROR_USAGE,
                                      "export needs --format, such as html or svg; 'heaptrack-c "
                                      "export --help' lists all formats");
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    HtCost cost;
    if (!parse(&options, &argc, &argv, error) ||
        !ht_input_parse_cost("--cost", options.cost, &cost, error))
        return false;
    int index = ht_options_choose_row("--format", options.format, ht_export_formats,
                                      ht_export_format_count, sizeof(HtExportFormat), error);
    if (index < 0)
        return false;
    const HtExportFormat *format = &ht_export_formats[index];
    if (format->binary && !options.output && isatty(STDOUT_FILENO))
        return ht_fail(error, HT_ERROR_USAGE, "%s is not text; name a file with -o", format->name);
    if (format->only_peak && cost != HT_COST_PEAK)
        return ht_fail(error, HT_ERROR_USAGE, "%s always shows live bytes; leave --cost out",
                       format->name);
    if (options.suppressions && !format->is_report)
        return ht_fail(error, HT_ERROR_USAGE,
                       "only html applies suppressions, and %s does not; leave --suppressions out",
                       format->name);
    g_autoptr(HtSuppressions) suppressions =
        ht_suppressions_load((const char *const *)options.suppressions, error);
    if (!suppressions)
        return false;

    g_auto(HtInput) input = {0};
    if (!ht_input_open(&input, &options.input, argv[1], error))
        return false;
    if (!options.cost && !format->only_peak)
        cost = ht_recording_default_cost(input.recording);
    g_autoptr(HtCosts) costs =
        ht_export_costs(format, input.recording, &input.selection, cost, NULL, error);
    if (!costs)
        return false;
    FILE *stream = ht_output_open(options.output, argv[1], error);
    if (!stream)
        return false;
    HtExport export = {input.recording, &input.selection, cost, costs, stream,
                       suppressions,    options.no_source};
    bool written = format->write(&export, error);
    g_autofree char *sampled = ht_sampling_notice(&input.recording->run);
    if (written && sampled && format->lacks_notes)
        ht_print_note("%s", sampled);
    g_autofree char *growth =
        written && format->lacks_notes ? ht_export_growth_note(&export) : NULL;
    if (growth)
        ht_print_note("%s", growth);
    return ht_output_close(stream, options.output, written ? error : NULL) && written;
}

int ht_command_export(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
