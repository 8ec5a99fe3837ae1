#include "cli/commands/commands.h"

#include "cli/commands/report/report.h"
#include "cli/common/input.h"
#include "cli/common/options.h"
#include "profile/advice/advice.h"
#include "profile/analysis/inspections.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

typedef bool (*View)(const HtReport *report, GError **error);

typedef struct {
    char *by, *top, *depth, *threshold, *format, *callers;
    gboolean tree, bottom_up, flat, histogram, processes, threads;
    gboolean advice, holders;
    HtInputOptions input;
} Options;

static void clear_options(Options *options)
{
    g_free(options->by);
    g_free(options->top);
    g_free(options->depth);
    g_free(options->threshold);
    g_free(options->format);
    g_free(options->callers);
    ht_input_options_clear(&options->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static const char help_end[] =
    "\n"
    "Examples:\n"
    "  heaptrack-c report run.db                        an overview\n"
    "  heaptrack-c report --by lost run.db              the leaks, with their stacks\n"
    "  heaptrack-c report --by growth run.db            what keeps growing\n"
    "  heaptrack-c report --advice run.db               what to change\n"
    "  heaptrack-c report --holders run.db              what keeps the blocks alive\n"
    "  heaptrack-c report --at 1.5s run.db              what was live then\n"
    "  heaptrack-c report --from 50% --by unfreed run.db\n"
    "  heaptrack-c report --callers parse --by allocations run.db\n";

static bool parse(Options *options, int *argc, char ***argv, GError **error)
{
    const GOptionEntry everyday[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &options->by,
         "Rank by one cost, such as peak or lost; see COST below", "COST"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &options->top, "List this many entries; 0 lists all",
         "N"},
        {"depth", 0, 0, G_OPTION_ARG_FILENAME, &options->depth,
         "Show this many callers, or levels of a tree; 0 shows all", "N"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &options->format,
         "Choose the output: text (the default), json or markdown", "FORMAT"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry views[] = {
        {"advice", 0, 0, G_OPTION_ARG_NONE, &options->advice,
         "Say what to change, and what that saves"},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &options->holders,
         "Show what keeps the blocks alive; needs record --inspect"},
        {"tree", 0, 0, G_OPTION_ARG_NONE, &options->tree,
         "Show the call tree, from the outermost caller down"},
        {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &options->bottom_up,
         "Show the call tree, from the sites up"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &options->threshold,
         "Leave smaller branches out of a tree (default 1%)", "PERCENT"},
        {"flat", 0, 0, G_OPTION_ARG_NONE, &options->flat,
         "List functions with inclusive and self costs"},
        {"callers", 0, 0, G_OPTION_ARG_FILENAME, &options->callers,
         "Show a function's callers, callees and lines", "NAME"},
        {"histogram", 0, 0, G_OPTION_ARG_NONE, &options->histogram,
         "Show the blocks' sizes and lifetimes"},
        {"processes", 0, 0, G_OPTION_ARG_NONE, &options->processes, "List every process"},
        {"threads", 0, 0, G_OPTION_ARG_NONE, &options->threads, "List every thread"},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *help = ht_input_help(help_end);
    HtUsage usage = {
        "FILE", "Say where the memory went: totals, the heap over time, and the top sites.", help};
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_options_add(context, "Everyday options:", everyday);
    ht_options_add(context, "Other views:", views);
    ht_input_add_options(context, &options->input);
    return ht_options_parse(context, argc, argv, error) &&
           ht_options_expect(*argc, *argv, 1, "one recording", error);
}

typedef struct {
    const HtReport *report;
    GError *error;
} GrowthJob;

static void *find_growth(void *data)
{
    GrowthJob *job = data;
    return ht_growth_query(job->report->recording, job->report->selection, NULL, &job->error);
}

/* Growth takes as long as all the other costs together, so it gets a thread. Where it cannot be
 * known, it is asked for as a cost, which says why. */
static bool query(const HtReport *report, HtCosts **costs, HtGrowth **growth, GError **error)
{
    const HtSelection *selection = report->selection;
    bool asked = report->cost == HT_COST_GROWTH;
    bool knowable =
        ht_recording_knows(report->recording, HT_COST_GROWTH) && !ht_selection_has_sizes(selection);
    GrowthJob job = {report};
    GThread *thread = knowable && (asked || (report->overview && !report->json))
                          ? g_thread_new("growth", find_growth, &job)
                          : NULL;
    HtCostSet wanted = ht_recording_totalled_costs(report->recording) | HT_ADVICE_COSTS |
                       (asked && thread ? 0 : HT_COST_BIT(report->cost));
    if (report->overview && !report->json)
        wanted |= ht_costs_flagged(HT_FLAG_OVERVIEW) & ~HT_COST_BIT(HT_COST_GROWTH);
    *costs = ht_costs_query(report->recording, selection, wanted, NULL, error);
    *growth = thread ? g_thread_join(thread) : NULL;
    if (job.error)
        g_propagate_error(*costs ? error : NULL, job.error);
    if (*growth && asked && !(*growth)->judged)
        ht_print_warning("growth was not judged: the processes, or the range, are too short for "
                         "that; record for longer, or select a longer range");
    return *costs && !job.error &&
           (report->overview || *growth || ht_costs_require(*costs, report->cost, error));
}

static bool names_a_view_by_cost(const Options *options)
{
    return options->tree || options->bottom_up || options->flat || options->callers ||
           options->histogram || options->processes || options->threads;
}

static bool names_a_view(const Options *options)
{
    return names_a_view_by_cost(options) || options->advice || options->holders;
}

/* JSON always has the processes and the sites; text has what was asked for. */
static bool show(const HtReport *report, const Options *options, GError **error)
{
    bool tree = options->tree || options->bottom_up;
    bool shows_functions = !names_a_view(options) || tree || options->flat;
    const struct {
        View view;
        bool wanted;
    } views[] = {
        {ht_report_summary, true},
        {ht_report_chart, report->overview && !report->json},
        {ht_report_memory, report->overview || report->json || report->cost == HT_COST_MAPPED},
        {ht_report_rss, report->overview || report->json || report->costs->scans[report->cost]},
        {ht_report_processes, report->overview || report->json || options->processes},
        {ht_report_bad_calls, report->overview && !report->json},
        {ht_report_fatal_stacks, !report->json && (report->overview || options->processes)},
        {ht_report_threads, options->threads},
        {ht_report_sites, !names_a_view(options) && !report->json},
        {ht_report_possible_growth, report->growth},
        {ht_report_holders, options->holders},
        {ht_report_functions, options->flat},
        {ht_report_callers, options->callers && !tree},
        {ht_report_tree, tree && !report->json},
        {ht_report_histograms, options->histogram},
        {ht_report_advice, report->advice},
        {ht_report_unread_scripts, report->json || shows_functions},
        {ht_report_missing_names, !report->json && shows_functions},
        /* In JSON, the long arrays come last. */
        {ht_report_cpu, report->json},
        {ht_report_sites, report->json},
        {ht_report_tree, tree && report->json},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        if (views[i].wanted && !views[i].view(report, error))
            return false;
    }
    return true;
}

static bool read_options(const Options *options, HtReport *report, HtStyle *style, GError **error)
{
    *report = (HtReport){
        .overview = !options->by && !names_a_view(options),
        .ranks_processes = options->by && options->processes,
        .threshold = 0.01,
        .callers = options->callers,
        .bottom_up = options->bottom_up,
    };
    if (options->holders && options->by && !names_a_view_by_cost(options) &&
        g_strcmp0(options->format, "json") != 0)
        return ht_fail(error, HT_ERROR_USAGE, "--holders always counts live bytes; leave out --by");
    return ht_options_parse_style(options->format, style, error) &&
           ht_input_parse_cost("--by", options->by, &report->cost, error) &&
           (!options->threshold || ht_parse_share(options->threshold, &report->threshold, error)) &&
           ht_options_parse_limit("--top", options->top, &report->top, error) &&
           ht_options_parse_limit("--depth", options->depth, &report->depth, error);
}

static bool check_callers(const HtReport *report, GError **error)
{
    g_autofree bool *functions =
        report->callers ? ht_match_functions(report->recording, report->callers) : NULL;
    return !functions || ht_any_selected(functions, report->recording->function_count) ||
           ht_fail(error, HT_ERROR_FAILED,
                   "no stack of %s has a function '%s'; * stands for any text",
                   report->recording->path, report->callers);
}

static bool print_report(HtReport report, const Options *options, const HtInput *input,
                         HtStyle style, GError **error)
{
    g_autoptr(JsonBuilder) json = style == HT_STYLE_JSON ? json_builder_new() : NULL;
    report.json = json ? json_builder_begin_object(json) : NULL;
    g_autoptr(HtMarkdown) markdown = style == HT_STYLE_MARKDOWN ? ht_markdown_open() : NULL;
    report.markdown = markdown;
    report.colours = ht_terminal_colours(stdout);
    report.width = ht_terminal_width(stdout);

    report.recording = input->recording;
    report.selection = &input->selection;
    if (!options->by && !report.overview)
        report.cost = ht_recording_default_cost(input->recording);

    g_autoptr(HtCosts) costs = NULL;
    g_autoptr(HtGrowth) growth = NULL;
    /* So that nothing is printed before it fails. */
    if (options->holders &&
        !ht_choose_inspection(input->recording, &input->selection, &(HtInspectionChoice){0}, error))
        return false;
    if (!check_callers(&report, error) || !query(&report, &costs, &growth, error))
        return false;
    report.costs = costs;
    report.growth = growth;
    g_autoptr(HtAdviceJob) advice =
        options->advice || (report.overview && !json) ? ht_advice_job_start(&report) : NULL;
    report.advice = advice;
    if (!show(&report, options, error))
        return false;
    if (json)
        ht_json_print(json_builder_end_object(json), stdout);
    if (markdown)
        ht_markdown_print(markdown);
    return true;
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(HtInput) input = {0};
    HtReport report;
    HtStyle style;
    if (!parse(&options, &argc, &argv, error) || !read_options(&options, &report, &style, error))
        return false;
    options.input.says_if_incomplete = style == HT_STYLE_TEXT;
    bool done = ht_input_open(&input, &options.input, argv[1], error) &&
                print_report(report, &options, &input, style, error);
    /* A report that fails has no summary to say it, and it may be the cause. */
    if (!done && options.input.says_if_incomplete)
        ht_input_warn_if_incomplete(&input);
    return done;
}

int ht_command_report(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
