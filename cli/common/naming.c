#include "cli/common/naming.h"

#include "cli/common/options.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "recorder/symbols/debuginfod.h"

enum {
    MOST_MODULES_LISTED = 20
};

void ht_naming_options_add(GOptionContext *context, HtNamingOptions *options,
                           const char *output_help)
{
    const GOptionEntry output[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, output_help, "OUT"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Print only errors and warnings"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry entries[] = {
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &options->sysroot,
         "Look for programs and libraries under this root", "DIR"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->debug_folders,
         "Search this folder for debug files; may repeat", "DIR"},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &options->debuginfod, HT_DEBUGINFOD_HELP},
        G_OPTION_ENTRY_NULL,
    };
    ht_options_add(context, "Options:", output);
    ht_options_add(context, "Where to find symbols:", entries);
}

static bool check_folder(const char *option, const char *path, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
           ht_fail(error, HT_ERROR_USAGE, "%s takes a folder, and %s is not one", option, path);
}

bool ht_naming_options_check(const HtNamingOptions *options, GError **error)
{
    if (g_strcmp0(options->output, "-") == 0)
        return ht_fail(error, HT_ERROR_USAGE,
                       "a recording cannot go to standard output; name a file with -o");
    for (char **folder = options->debug_folders; folder && *folder; folder++) {
        if (!check_folder("--debug-dir", *folder, error))
            return false;
    }
    return check_folder("--sysroot", options->sysroot, error);
}

void ht_naming_options_clear(HtNamingOptions *options)
{
    g_free(options->output);
    g_free(options->sysroot);
    g_strfreev(options->debug_folders);
}

void ht_naming_check_debuginfod(void)
{
    const char *problem = ht_debuginfod_find_problem();
    if (problem)
        ht_print_warning("--debuginfod will fetch nothing: %s", problem);
}

HtFinder *ht_naming_begin(const HtNamingOptions *options)
{
    if (options->debuginfod) {
        ht_naming_check_debuginfod();
        ht_debuginfod_allow(options->quiet ? NULL : ht_progress_show_fetch);
    } else {
        ht_debuginfod_forbid();
    }
    return ht_finder_new(options->sysroot, options->debug_folders);
}

static void warn_of_module(const HtModuleOutcome *module)
{
    g_autofree char *build =
        module->build_id ? g_strconcat(" (build id ", module->build_id, ")", NULL) : g_strdup("");
    if (module->state == HT_MODULE_FOUND)
        ht_print_note("%s lacks symbols for %u of %u calls%s", module->path, module->unnamed,
                      module->addresses, build);
    else
        ht_print_warning("no symbols for %s%s: %s", module->path, build,
                         module->state == HT_MODULE_DIFFERS ? "only another build of it was found"
                                                            : "it was not found");
}

void ht_naming_warn(const HtFinder *finder, bool quiet, HtModuleFilter matters, const void *data)
{
    const GPtrArray *modules = ht_finder_outcomes(finder);
    unsigned count = 0;
    for (unsigned i = 0; i < modules->len; i++) {
        const HtModuleOutcome *module = modules->pdata[i];
        bool lacking = module->unnamed && !(quiet && module->state == HT_MODULE_FOUND) &&
                       (!matters || matters(module, data));
        if (!(module->problem || lacking) || ++count > MOST_MODULES_LISTED)
            continue;
        if (module->problem)
            ht_print_warning("%s: %s", module->path, module->problem);
        else
            warn_of_module(module);
    }
    if (count > MOST_MODULES_LISTED)
        ht_print_warning("%u more modules lack symbols", count - MOST_MODULES_LISTED);
    if (count && !quiet)
        ht_print_note("--sysroot and --debug-dir say where to find modules and their debug files; "
                      "--debuginfod fetches them");
}
