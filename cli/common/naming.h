/* What the commands that turn addresses into names share: their options, and what they say. */
#pragma once

#include "recorder/symbols/finder.h"

typedef struct {
    char *output, *sysroot;
    char **debug_folders;
    gboolean quiet, debuginfod;
} HtNamingOptions;

/* Adds --output, --quiet, --sysroot, --debug-dir and --debuginfod. */
void ht_naming_options_add(GOptionContext *context, HtNamingOptions *options,
                           const char *output_help);
bool ht_naming_options_check(const HtNamingOptions *options, GError **error);
void ht_naming_options_clear(HtNamingOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtNamingOptions, ht_naming_options_clear)

/* The options must outlive the finder. */
HtFinder *ht_naming_begin(const HtNamingOptions *options);

/* Lists the modules whose files could not be read, and those without names for which `matters`
 * holds, or is NULL. */
typedef bool (*HtModuleFilter)(const HtModuleOutcome *module, const void *data);
void ht_naming_warn(const HtFinder *finder, bool quiet, HtModuleFilter matters, const void *data);

/* The help for --debuginfod, and a warning if it cannot work. */
#define HT_DEBUGINFOD_HELP "Fetch debug files from the servers in DEBUGINFOD_URLS"
void ht_naming_check_debuginfod(void);
