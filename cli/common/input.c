#include "cli/common/input.h"

#include "cli/common/options.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"
#include "profile/analysis/scope.h"
#include "profile/analysis/sites.h"
#include "profile/base/error.h"
#include "profile/base/units.h"
#include "profile/open/open.h"
#include "profile/present/run.h"
#include "profile/present/times.h"

enum {
    MOST_NAMES_LISTED = 8,
    HELP_WIDTH = 90,
};

void ht_input_options_clear(HtInputOptions *options)
{
    char *texts[] = {options->process, options->thread,   options->function, options->module,
                     options->site,    options->min_size, options->max_size, options->at,
                     options->from,    options->to,       options->file,     options->search};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->hidden);
    g_strfreev(options->wrappers);
}

void ht_input_add_wrapper_option(GOptionGroup *group, HtInputOptions *options)
{
    const GOptionEntry entries[] = {
        {"wrapper", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->wrappers,
         "Treat this function as an allocator, and blame its callers; may repeat", "PATTERN"},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

void ht_input_add_options(GOptionContext *context, HtInputOptions *options)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry times[] = {
        {"at", 0, 0, text, &options->at, "Show what was live at that moment", "TIME"},
        {"from", 0, 0, text, &options->from, "Show what happened from that moment on", "TIME"},
        {"to", 0, 0, text, &options->to, "Show what happened up to that moment", "TIME"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry filters[] = {
        {"process", 0, 0, text, &options->process, "Count only these processes", "PID|NAME"},
        {"thread", 0, 0, text, &options->thread, "Count only blocks that these threads allocated",
         "ID|NAME"},
        {"function", 0, 0, text, &options->function, "Count only stacks through this function",
         "NAME"},
        {"module", 0, 0, text, &options->module,
         "Count only stacks through this program or library", "NAME"},
        {"site", 0, 0, text, &options->site, "Count only stacks whose site is this function",
         "NAME"},
        {"file", 0, 0, text, &options->file, "Count only stacks through this source file", "NAME"},
        {"search", 0, 0, text, &options->search,
         "Count only stacks with this text in a function's name", "TEXT"},
        {"hide", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->hidden,
         "Leave out stacks through this function; may repeat", "NAME"},
        {"min-size", 0, 0, text, &options->min_size, "Count only blocks at least this large",
         "SIZE"},
        {"max-size", 0, 0, text, &options->max_size, "Count only blocks at most this large",
         "SIZE"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry folding[] = {
        {"interpreter-frames", 0, 0, G_OPTION_ARG_NONE, &options->interpreter_frames,
         "Show Python's own native frames too", NULL},
        {0},
    };
    ht_options_add(context, "Which time:", times);
    ht_options_add(context, "Which blocks:", filters);
    ht_input_add_wrapper_option(ht_options_add(context, "Which frames:", folding), options);
}

void ht_input_clear(HtInput *input)
{
    g_clear_pointer(&input->recording, ht_recording_unref);
}

/* In place. `name` may be NULL. */
static const char *trim(char *name)
{
    return name ? g_strstrip(name) : NULL;
}

static bool parse_sizes(const HtInputOptions *options, HtSelection *selection, GError **error)
{
    uint64_t most = UINT64_MAX;
    if ((options->min_size && !ht_parse_size(options->min_size, &selection->min_size, error)) ||
        (options->max_size && !ht_parse_size(options->max_size, &most, error)))
        return false;
    selection->size_below = most + 1;
    return selection->min_size <= most ||
           ht_fail(error, HT_ERROR_USAGE, "--min-size is above --max-size, so no block can match");
}

static bool parse_moment(const HtRecording *recording, const char *option, const char *text,
                         HtMoment *moment, GError **error)
{
    if (!text)
        return true;
    if (!ht_moment_parse(recording, text, moment, error))
        return false;
    if (moment->is_before_start && !g_str_equal(option, "--from")) {
        g_autofree char *extent = ht_run_describe_extent(&recording->run);
        return ht_fail(error, HT_ERROR_USAGE, "%s %s is before the start of %s, which %s", option,
                       text, recording->path, extent);
    }
    /* The run's length is shown rounded, and may be typed back so. */
    uint64_t duration = recording->run.duration;
    if (moment->kind != HT_MOMENT_TIME || moment->value <= duration + duration / 100 ||
        g_str_equal(option, "--to"))
        return true;
    if (recording->run.timeless)
        return ht_fail(error, HT_ERROR_USAGE,
                       "%s was imported from a file without times; leave %s out", recording->path,
                       option);
    g_autofree char *extent = ht_run_describe_extent(&recording->run);
    return ht_fail(error, HT_ERROR_USAGE, "%s %s is after the end of %s, which %s", option, text,
                   recording->path, extent);
}

static bool fail_no_match(const HtRecording *recording, const char *noun, const char *pattern,
                          const GPtrArray *names, GError **error)
{
    g_autofree char *list = ht_text_list(names, MOST_NAMES_LISTED);
    return ht_fail(error, HT_ERROR_USAGE, "no %s of %s matches '%s'; it has %s", noun,
                   recording->path, pattern, names->len ? list : "none");
}

static void warn_of_unrecorded(const HtRecording *recording, const bool *selected)
{
    uint32_t count = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        if (selected[id] && process->not_recorded && !count++)
            ht_print_warning("%s (pid %d) was not recorded: %s", process->run_name, process->pid,
                             process->not_recorded);
    }
    if (count > 1)
        ht_print_warning(
            "%s of these processes were not recorded; 'heaptrack-c report --processes' lists them",
            ht_format_count(count).text);
}

static bool check_processes(const HtRecording *recording, const HtSelection *selection,
                            GError **error)
{
    g_autofree bool *processes = ht_select_processes(recording, selection);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (selection->process && !ht_any_selected(processes, recording->process_count)) {
        for (uint32_t id = 1; id <= recording->process_count; id++)
            g_ptr_array_add(names, (void *)recording->processes[id].run_name);
        return fail_no_match(recording, "process", selection->process, names, error);
    }
    if (selection->process)
        warn_of_unrecorded(recording, processes);

    g_autofree bool *threads = ht_select_threads(recording, selection);
    if (!selection->thread || ht_any_selected(threads, recording->thread_count))
        return true;
    for (uint32_t id = 1; id <= recording->thread_count; id++) {
        if (processes[recording->threads[id].process])
            g_ptr_array_add(names, (void *)recording->threads[id].name);
    }
    return fail_no_match(recording, "thread", selection->thread, names, error);
}

static void warn_of_function(const HtRecording *recording, const char *pattern)
{
    g_autofree bool *functions = pattern ? ht_match_functions(recording, pattern) : NULL;
    if (functions && !ht_any_selected(functions, recording->function_count))
        ht_print_warning("no stack of %s has a function '%s'; * stands for any text",
                         recording->path, pattern);
}

/* Code that never allocates is in no stack, so zero may well be the answer. */
static void warn_of_unmatched(const HtRecording *recording, const HtSelection *selection)
{
    warn_of_function(recording, selection->function);
    warn_of_function(recording, selection->site_name);
    for (const char *const *name = selection->hidden; name && *name; name++)
        warn_of_function(recording, *name);
    if (selection->file) {
        g_autofree bool *files = ht_match_files(recording, selection->file);
        if (!ht_any_selected(files, recording->file_count))
            ht_print_warning("no stack of %s has a source file '%s'; * stands for any text",
                             recording->path, selection->file);
    }
    if (selection->module) {
        g_autofree bool *modules = ht_match_modules(recording, selection->module);
        if (!ht_any_selected(modules, recording->module_count))
            ht_print_warning("%s has no module '%s'; * stands for any text", recording->path,
                             selection->module);
    }
}

static void warn_of_idle_wrappers(const HtRecording *recording, char **patterns)
{
    for (; patterns && *patterns; patterns++) {
        if (!ht_wrapper_matches_any(recording, trim(*patterns)))
            ht_print_warning("--wrapper '%s' matches nothing in %s; it takes one whole name "
                             "without parameters, where * stands for any text",
                             *patterns, recording->path);
    }
}

/* Not every output has a place for the times that it is about. A query reports any failure. */
static void warn_of_rounding(const HtRecording *recording, const HtSelection *selection)
{
    bool has_times = selection->at.kind || ht_selection_is_range(selection);
    g_autoptr(HtScope) scope = has_times && recording->run.max_file_size
                                   ? ht_scope_new(recording, selection, NULL, NULL)
                                   : NULL;
    g_autofree char *cpu =
        scope ? ht_run_describe_merged_cpu(recording, scope->from_time, scope->to_time) : NULL;
    if (cpu)
        ht_print_warning("%s", cpu);
    if (!scope || !scope->rounded)
        return;
    const HtRun *run = &recording->run;
    g_autofree char *times =
        scope->instant ? g_strconcat("is at ", ht_format_moment(run, scope->to_time).text, NULL)
                       : g_strconcat("is from ", ht_format_moment(run, scope->from_time).text,
                                     " to ", ht_format_moment(run, scope->to_time).text, NULL);
    ht_print_warning(
        "%s is capped, and keeps only some moments before %s; the answer %s", recording->path,
        ht_format_moment(run, ht_kept_log_start(ht_log_kept(scope->log))->time).text, times);
}

void ht_input_warn_if_incomplete(const HtInput *input)
{
    const HtRecording *recording = input->recording;
    if (recording && !recording->run.complete)
        ht_print_warning("%s is incomplete: %s", recording->path, recording->run.problem);
}

bool ht_input_open(HtInput *input, const HtInputOptions *options, const char *path, GError **error)
{
    HtSelection *selection = &input->selection;
    /* The kernel cuts a thread's name short, so that may well end in a space. */
    *selection = (HtSelection){
        trim(options->process),          options->thread,
        trim(options->function),         trim(options->module),
        .search = trim(options->search), .site_name = trim(options->site),
        .file = trim(options->file),     .hidden = (const char *const *)options->hidden};
    if (options->at && (options->from || options->to))
        return ht_fail(error, HT_ERROR_USAGE, "give either --at, or --from and --to");
    if (!parse_sizes(options, selection, error))
        return false;
    HtProgress progress = {0};
    HtOpenOptions how = {.wrappers = (const char *const *)options->wrappers,
                         .interpreter_frames = options->interpreter_frames,
                         .progress = ht_progress_show,
                         .progress_data = &progress};
    const HtRecording *recording = input->recording = ht_recording_open(path, &how, error);
    ht_progress_end(&progress);
    if (!recording)
        return false;
    if (!options->says_if_incomplete)
        ht_input_warn_if_incomplete(input);
    warn_of_unmatched(recording, selection);
    warn_of_idle_wrappers(recording, options->wrappers);
    if (!check_processes(recording, selection, error) ||
        !parse_moment(recording, "--at", options->at, &selection->at, error) ||
        !parse_moment(recording, "--from", options->from, &selection->from, error) ||
        !parse_moment(recording, "--to", options->to, &selection->to, error))
        return false;
    warn_of_rounding(recording, selection);
    return true;
}

bool ht_input_parse_cost(const char *option, const char *word, HtCost *cost, GError **error)
{
    if (word && g_ascii_strcasecmp(word, "leaked") == 0)
        return ht_fail(error, HT_ERROR_USAGE,
                       "'leaked' is ambiguous: write 'lost' for what nothing points to, or "
                       "'unfreed' for all that heaptrack calls leaked");
    int index = word ? ht_options_choose(option, word, ht_cost_kinds, error) : HT_COST_DEFAULT;
    *cost = (HtCost)MAX(index, 0);
    return index >= 0;
}

char *ht_input_help(const char *rest)
{
    GString *text = g_string_new("COST is");
    size_t line_start = 0;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        size_t following = HT_COST_COUNT - 1 - cost;
        const char *end = following > 1 ? "," : following ? " or" : ".";
        g_autofree char *entry = g_strconcat(
            ht_cost_kinds[cost].name, cost == HT_COST_DEFAULT ? " (the default)" : "", end, NULL);
        bool fits = text->len - line_start + 1 + strlen(entry) <= HELP_WIDTH;
        g_string_append_c(text, fits ? ' ' : '\n');
        line_start = fits ? line_start : text->len;
        g_string_append(text, entry);
    }
    g_string_append(text, "\nTIME is a time since the start (1.5s, 2m) or before the end (-10m), a "
                          "clock time (14:05,\n'2027-01-03 22:00'), a share of the run (50%), "
                          "start, peak, end or mark:NAME.\n");
    return g_string_free(g_string_append(text, rest), FALSE);
}
