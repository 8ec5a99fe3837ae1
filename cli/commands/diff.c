#include "cli/commands/commands.h"

#include "cli/common/holders.h"
#include "cli/common/input.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/terminal/markdown.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"
#include "profile/analysis/diff.h"
#include "profile/analysis/holder_tree.h"
#include "profile/analysis/names.h"
#include "profile/base/units.h"
#include "profile/costs/estimates.h"
#include "profile/present/changes.h"
#include "profile/present/frames.h"
#include "profile/present/selection.h"

enum {
    OLD,
    NEW,
    SIDES
};
enum {
    LISTED_SITES = 10
};

#define LEAST_HOLDER_SHARE 0.01

static const char *const side_names[SIDES] = {"old", "new"};

typedef struct {
    HtCost cost;
    bool cost_given;
    uint32_t top;
    HtStyle style;
    HtInputOptions options;
    HtInput inputs[SIDES];
    HtCosts *costs[SIDES];
    GArray *changes; /* of HtSiteChange; only sites that changed */
    gboolean wants_holders;
    HtHolderTree tree; /* without holders, unless both sides have them */
} Diff;

static void clear_diff(Diff *diff)
{
    ht_input_options_clear(&diff->options);
    for (int side = OLD; side < SIDES; side++) {
        ht_input_clear(&diff->inputs[side]);
        g_clear_pointer(&diff->costs[side], ht_costs_unref);
    }
    g_clear_pointer(&diff->changes, g_array_unref);
    ht_holder_tree_clear(&diff->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, clear_diff)

static const char help_end[] =
    "Filters and times apply to each recording by itself.\n"
    "\n"
    "Examples:\n"
    "  heaptrack-c diff before.db after.db\n"
    "  heaptrack-c diff --by allocations --process server before.db after.db\n";

/* The site as it is now; or as it was, if it is gone. */
static const HtSiteCost *latest(const Diff *diff, const HtSiteChange *change,
                                const HtRecording **recording)
{
    *recording = diff->inputs[change->new.function ? NEW : OLD].recording;
    return change->new.function ? &change->new : &change->old;
}

static HtComparedSide compared_side(const Diff *diff, int side)
{
    return (HtComparedSide){diff->inputs[side].recording, diff->costs[side]};
}

/* Of the change in a total, or in a site. */
static HtUncertainty uncertainty_of(const Diff *diff, HtCost cost, const HtSiteChange *change)
{
    return ht_uncertainty_of_change(compared_side(diff, OLD), compared_side(diff, NEW), cost,
                                    change);
}

static void add_change(HtTextTable *table, HtCost cost, uint64_t old, uint64_t new,
                       HtUncertainty uncertainty)
{
    bool is_noise = ht_change_is_uncertain(old, new, uncertainty);
    const HtColours *colours = ht_terminal_colours(stdout);
    const char *colour = is_noise    ? colours->dim
                         : new > old ? colours->red
                         : new < old ? colours->green
                                     : colours->dim;
    g_autofree char *relative = ht_describe_relative_change(old, new, uncertainty);
    ht_text_table_add(table, ht_format_cost(cost, old).text);
    ht_text_table_add(table, ht_format_cost(cost, new).text);
    ht_text_table_add(
        table, new == old ? "same"
                          : ht_format_change((int64_t)(new - old), ht_cost_kinds[cost].unit).text);
    ht_text_table_colour(table, colour);
    ht_text_table_add(table, relative);
}

static void print_sides(const Diff *diff)
{
    g_autoptr(HtTextTable) table = ht_text_table_new("", "dlLdLll");
    if (diff->style == HT_STYLE_MARKDOWN)
        ht_text_table_add_titles(table, (const char *[]){"", "recording", "command", "", ""});
    for (int side = OLD; side < SIDES; side++) {
        const HtRecording *recording = diff->inputs[side].recording;
        ht_text_table_add(table, side_names[side]);
        ht_text_table_add(table, recording->path);
        ht_text_table_add(table, recording->run.command);
        g_autofree char *times = ht_selection_describe_times(
            diff->inputs[side].recording, &diff->inputs[side].selection, diff->costs[side]);
        ht_text_table_add(table, times ?: "");
        ht_text_table_add(table, !recording->run.complete         ? "incomplete"
                                 : recording->run.sample_interval ? "estimates"
                                                                  : "");
        ht_text_table_colour(table, ht_terminal_colours(stdout)->yellow);
    }
}

static void print_totals(const Diff *diff)
{
    g_autoptr(HtTextTable) table = ht_text_table_new("  ", "lrrrdr");
    ht_text_table_add_titles(table, (const char *[]){"", "old", "new", "change", ""});
    const HtCosts *old = diff->costs[OLD], *new = diff->costs[NEW];
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        bool usual =
            ht_cost_has_flag(cost, HT_FLAG_MAIN) && (old->values[cost] || new->values[cost]);
        if (!usual && cost != diff->cost && !old->totals[cost] && !new->totals[cost])
            continue;
        ht_text_table_add(table, ht_costs_title(new, cost));
        if (old->values[cost] && new->values[cost]) {
            add_change(table, cost, old->totals[cost], new->totals[cost],
                       uncertainty_of(diff, cost, NULL));
            continue;
        }
        ht_text_table_add(table, old->values[cost] ? ht_format_cost(cost, old->totals[cost]).text
                                                   : "absent");
        ht_text_table_add(table, new->values[cost] ? ht_format_cost(cost, new->totals[cost]).text
                                                   : "absent");
        ht_text_table_add(table, "");
        ht_text_table_add(table, "");
    }
}

/* Lines cannot be matched between two builds, so one is named only where it has it all. */
static char *describe_place(const HtRecording *recording, const HtSiteCost *site,
                            const HtSiteChange *change)
{
    if (MAX(change->old.line_count, change->new.line_count) == 1 ||
        !recording->frames[site->frame].line)
        return ht_frame_place(recording, site->frame);
    return g_strconcat(ht_frame_file_name(recording, site->frame), ", several lines", NULL);
}

static void print_sites(const Diff *diff)
{
    const HtColours *colours = ht_terminal_colours(stdout);
    uint32_t count = diff->changes->len, shown = MIN(count, diff->top);
    g_autofree char *title =
        g_strconcat("Sites by ", ht_costs_title(diff->costs[NEW], diff->cost), NULL);
    g_autofree char *remark =
        g_strdup_printf("%u changed%s", count, shown < count ? "; --top 0 lists all" : "");
    ht_print_heading(title, "%s", count ? remark : "none changed");
    if (count == 0)
        return;
    g_autoptr(HtTextTable) table = ht_text_table_new("  ", "rrrdrLdL");
    ht_text_table_add_titles(table, (const char *[]){"old", "new", "change", "", "", ""});
    for (uint32_t i = 0; i < shown; i++) {
        const HtSiteChange *change = &g_array_index(diff->changes, HtSiteChange, i);
        const HtRecording *recording;
        const HtSiteCost *site = latest(diff, change, &recording);
        g_autofree char *place = describe_place(recording, site, change);
        add_change(table, diff->cost, change->old.value, change->new.value,
                   uncertainty_of(diff, diff->cost, change));
        ht_text_table_add(table, ht_function_short_name(recording, site->function));
        ht_text_table_colour(table, colours->cyan);
        ht_text_table_add(table, place);
    }
}

static HtHolderView holder_view(const Diff *diff)
{
    return (HtHolderView){true, diff->top == HT_NO_LIMIT ? 0 : LEAST_HOLDER_SHARE, diff->top,
                          HT_NO_LIMIT};
}

static uint64_t scan_time(const Diff *diff, int side)
{
    return side == OLD ? diff->tree.old_time
                       : diff->inputs[NEW].recording->scans[diff->tree.choice.scan].time;
}

static void print_holders(const Diff *diff)
{
    g_autofree char *remark =
        g_strdup_printf("what grew from the old inspection at %s to the new one at %s",
                        ht_format_duration(scan_time(diff, OLD)).text,
                        ht_format_duration(scan_time(diff, NEW)).text);
    ht_print_heading("Holders", "%s", remark);
    HtHolderView view = holder_view(diff);
    ht_holders_print(diff->tree.holders, &view);
}

static void print_line(const Diff *diff, const char *start, const char *rest)
{
    g_autofree char *line = g_strconcat(start, rest, NULL), *printable = ht_text_printable(line);
    if (diff->style == HT_STYLE_MARKDOWN)
        ht_markdown_paragraph(line);
    else
        puts(printable);
}

static void print_growth_notes(const Diff *diff)
{
    static const char *const starts[SIDES] = {"Old run. ", "New run. "};
    for (int side = OLD, printed = 0; side < SIDES; side++) {
        g_autofree char *note = ht_compared_growth_note(
            compared_side(diff, side), compared_side(diff, side == OLD ? NEW : OLD));
        if (note && !printed++ && diff->style == HT_STYLE_TEXT)
            putchar('\n');
        if (note)
            print_line(diff, starts[side], note);
    }
}

static void print_text(const Diff *diff)
{
    print_sides(diff);
    g_autofree char *filters = ht_selection_describe_filters(&diff->inputs[NEW].selection);
    if (filters)
        print_line(diff, "Only ", filters);
    putchar('\n');
    print_totals(diff);
    print_sites(diff);
    print_growth_notes(diff);
    if (diff->tree.holders)
        print_holders(diff);
}

static void print_markdown(const Diff *diff)
{
    g_autoptr(HtMarkdown) document = ht_markdown_open();
    ht_markdown_title("Changes in the heap", NULL);
    print_text(diff);
    ht_markdown_print(document);
}

static void add_sites(const Diff *diff, JsonBuilder *json)
{
    ht_json_begin_array(json, "sites");
    for (uint32_t i = 0; i < MIN(diff->changes->len, diff->top); i++) {
        const HtSiteChange *change = &g_array_index(diff->changes, HtSiteChange, i);
        const HtRecording *recording;
        const HtSiteCost *site = latest(diff, change, &recording);
        json_builder_begin_object(json);
        ht_json_set_function(json, recording, site->function);
        ht_json_set_place(json, recording, recording->frames[site->frame].file,
                          recording->frames[site->frame].line);
        ht_json_set_number(json, "value", change->change);
        HtUncertainty uncertainty = uncertainty_of(diff, diff->cost, change);
        if (uncertainty.error)
            ht_json_set_number(json, "error", (int64_t)uncertainty.error);
        if (uncertainty.undecided)
            ht_json_set_bool(json, "undecided", true);
        ht_json_set_number(json, "old", (int64_t)change->old.value);
        ht_json_set_number(json, "new", (int64_t)change->new.value);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void print_json(const Diff *diff)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    const HtCosts *old = diff->costs[OLD], *new = diff->costs[NEW];
    ht_json_set_number(json, "schema", 1);
    ht_json_set_bool(json, "complete",
                     diff->inputs[OLD].recording->run.complete &&
                         diff->inputs[NEW].recording->run.complete);
    ht_json_set_text(json, "cost", ht_cost_kinds[diff->cost].name);
    ht_json_begin_object(json, "totals");
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (new->values[cost] || new->absent[cost])
            ht_json_set_number_if(json, ht_cost_kinds[cost].name,
                                  old->values[cost] && new->values[cost],
                                  (int64_t)(new->totals[cost] - old->totals[cost]));
    }
    json_builder_end_object(json);
    for (int side = OLD; side < SIDES; side++) {
        const HtRecording *recording = diff->inputs[side].recording;
        ht_json_begin_object(json, side_names[side]);
        ht_json_set_text(json, "path", recording->path);
        ht_json_set_text(json, "command", recording->run.command);
        ht_json_set_bool(json, "complete", recording->run.complete);
        ht_json_set_number_if(json, "sample_interval", recording->run.sample_interval,
                              (int64_t)recording->run.sample_interval);
        ht_json_set_totals(json, "totals", diff->costs[side]);
        const HtGrowth *growth = diff->costs[side]->growth;
        if (growth)
            ht_json_set_number_if(json, "possible_growth_bytes", growth->judged,
                                  (int64_t)growth->possible);
        if (diff->tree.holders)
            ht_json_set_number(json, "scan_us", (int64_t)scan_time(diff, side));
        json_builder_end_object(json);
    }
    add_sites(diff, json);
    HtHolderView view = holder_view(diff);
    if (diff->tree.holders)
        ht_holders_add_json(json, diff->tree.holders, &view);
    ht_json_print(json_builder_end_object(json), stdout);
}

static bool parse(Diff *diff, int *argc, char ***argv, GError **error)
{
    g_autofree char *by = NULL, *top = NULL, *format_name = NULL;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, "Compare the sites by this cost", "COST"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top, "List this many sites (default 10); 0 lists all",
         "N"},
        {"holders", 0, 0, G_OPTION_ARG_NONE, &diff->wants_holders,
         "Fail unless both recordings have holders to compare"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "Choose the output: text (the default), json or markdown", "FORMAT"},
        {0},
    };
    g_autofree char *help = ht_input_help(help_end);
    HtUsage usage = {
        "OLD NEW",
        "Compare the totals and the sites of two recordings. Each change is NEW minus OLD.", help};
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_options_add(context, "Options:", entries);
    ht_input_add_options(context, &diff->options);
    if (!ht_options_parse(context, argc, argv, error) ||
        !ht_options_expect(*argc, *argv, SIDES, "two recordings", error))
        return false;
    diff->cost_given = by;
    return ht_options_parse_style(format_name, &diff->style, error) &&
           ht_input_parse_cost("--by", by, &diff->cost, error) &&
           ht_options_parse_limit("--top", top, &diff->top, error);
}

static bool open_side(Diff *diff, int side, const char *path, GError **error)
{
    if (!ht_input_open(&diff->inputs[side], &diff->options, path, error))
        return false;
    if (!diff->cost_given && diff->cost == HT_COST_DEFAULT)
        diff->cost = ht_recording_default_cost(diff->inputs[side].recording);
    return true;
}

static bool read_side(Diff *diff, int side, GError **error)
{
    const HtInput *input = &diff->inputs[side];
    diff->costs[side] = ht_costs_query(
        input->recording, &input->selection,
        ht_recording_totalled_costs(input->recording) | HT_COST_BIT(diff->cost), NULL, error);
    if (!diff->costs[side] || ht_costs_require(diff->costs[side], diff->cost, error))
        return diff->costs[side] != NULL;
    g_prefix_error(error, "%s: ", input->recording->path);
    return false;
}

static bool compare_holders(Diff *diff, GError **error)
{
    const HtInput *old = &diff->inputs[OLD], *new = &diff->inputs[NEW];
    g_autoptr(GError) cause = NULL;
    if (ht_holder_tree_query(&diff->tree, new->recording, &new->selection, old->recording,
                             &old->selection, &cause) ||
        (!diff->tree.choice.scan && !diff->wants_holders))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(Diff) diff = {.top = LISTED_SITES};
    if (!parse(&diff, &argc, &argv, error) || !open_side(&diff, OLD, argv[1], error) ||
        !open_side(&diff, NEW, argv[2], error) || !read_side(&diff, OLD, error) ||
        !read_side(&diff, NEW, error) || !compare_holders(&diff, error))
        return false;
    diff.changes =
        ht_diff_sites((HtDiffSide){diff.inputs[OLD].recording, diff.costs[OLD]->values[diff.cost]},
                      (HtDiffSide){diff.inputs[NEW].recording, diff.costs[NEW]->values[diff.cost]});
    unsigned changed = 0;
    while (changed < diff.changes->len && g_array_index(diff.changes, HtSiteChange, changed).change)
        changed++;
    g_array_set_size(diff.changes, changed);
    void (*const printers[])(const Diff *) = {print_text, print_json, print_markdown};
    printers[diff.style](&diff);
    return true;
}

int ht_command_diff(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
