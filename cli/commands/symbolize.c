/* heaptrack-c symbolize: names a recording's frames again. */
#include "profile/import/symbolize.h"
#include "cli/commands/commands.h"
#include "cli/common/naming.h"
#include "cli/common/options.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

static const HtUsage usage = {
    .arguments = "FILE",
    .summary =
        "Add function names and source lines to a recording, from debug files that it lacked.\n"
        "Existing names are never lost. A debug file must come from the build that was recorded.",
    .examples = "Examples:\n"
                "  heaptrack-c symbolize run.db\n"
                "  heaptrack-c symbolize --debug-dir build/symbols run.db\n"
                "  heaptrack-c symbolize --debuginfod -o named.db run.db\n",
};

static bool parse(HtNamingOptions *options, int *argc, char ***argv, GError **error)
{
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_naming_options_add(context, options, "Write to this file, and leave the recording as it is");
    return ht_options_parse(context, argc, argv, error) &&
           ht_options_expect(*argc, *argv, 1, "one recording", error) &&
           ht_naming_options_check(options, error);
}

static void print_summary(const HtSymbolized *result, const char *output)
{
    ht_print_note("%s %s: %s of %s calls have gained names or lines, and %s have no name",
                  result->written ? "wrote" : "did not change", output,
                  ht_format_count(result->improved).text, ht_format_count(result->locations).text,
                  ht_format_count(result->unnamed).text);
}

/* A module whose file is gone may have had all its names from the start. */
static bool lacks_names(const HtModuleOutcome *module, const void *data)
{
    const HtRecording *recording = data;
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        if (recording->functions[id].module == module->id && !recording->functions[id].named)
            return true;
    }
    return false;
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(HtNamingOptions) options = {0};
    if (!parse(&options, &argc, &argv, error))
        return false;
    g_autoptr(HtRecording) recording = ht_symbolize_open(argv[1], error);
    if (!recording)
        return false;
    g_autoptr(HtFinder) finder = ht_naming_begin(&options);
    ht_finder_set_run_start(finder, recording->run.started_at);
    HtImportSymbols symbols = ht_finder_symbols(finder);
    const char *output = options.output ?: argv[1];
    HtSymbolized result;
    if (!ht_symbolize(recording, &symbols, output, &result, error))
        return false;
    if (!options.quiet)
        print_summary(&result, output);
    ht_naming_warn(finder, options.quiet, lacks_names, recording);
    return true;
}

int ht_command_symbolize(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
