/* The top sites of a cost, each with its lines and its heaviest stack. */
#include "cli/commands/report/report.h"

#include "cli/terminal/sparkline.h"
#include "cli/terminal/table.h"
#include "profile/analysis/cpu.h"
#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/units.h"
#include "profile/present/costs.h"
#include "profile/present/estimates.h"
#include "profile/present/frames.h"
#include "profile/present/overview.h"
#include "profile/present/possible_growth.h"

enum {
    LISTED_SITES = 10,
    LISTED_LINES = 5,
    OVERVIEW_LINES = 3,
    SHARE_WIDTH = 5,
    TEXT_COLUMNS = 4,
};

static const HtGrowingSite *find_growth(const HtReport *report, HtCost cost, uint32_t function)
{
    return cost == HT_COST_GROWTH ? ht_growth_of_site(report->growth, function) : NULL;
}

/* Whether the site reads just like one of its neighbours in the ranking, as one function that is
 * linked into several modules does. */
static bool has_lookalike(const HtRecording *recording, const GArray *ranking, uint32_t index)
{
    const HtSiteCost *sites = (const HtSiteCost *)ranking->data;
    const HtFrame *own = &recording->frames[sites[index].frame];
    uint32_t end = MIN(ranking->len, index + LISTED_SITES);
    for (uint32_t i = index - MIN(index, LISTED_SITES); own->file && i < end; i++) {
        const HtFrame *other = &recording->frames[sites[i].frame];
        if (other->file == own->file && other->line == own->line &&
            recording->functions[other->function].module !=
                recording->functions[own->function].module)
            return true;
    }
    return false;
}

static uint64_t error_of(const HtReport *report, HtCost cost, const HtSiteCost *site)
{
    return ht_estimate_error(report->recording, cost, report->costs->instant,
                             ht_report_values(report, cost), site->function);
}

static char *describe_site(const HtReport *report, HtCost cost, const HtSiteCost *site,
                           bool with_module)
{
    const HtRecording *recording = report->recording;
    g_autofree char *place = site->line_count > 1
                                 ? g_strdup(ht_frame_file_name(recording, site->frame))
                                 : ht_frame_place(recording, site->frame);
    GString *text = g_string_new(place);
    if (with_module)
        g_string_append_printf(
            text, " in %s", recording->modules[recording->functions[site->function].module].name);
    uint32_t wrapper = ht_origin_called_wrapper(recording, site->origin);
    const HtGrowingSite *growing = find_growth(report, cost, site->function);
    if (growing) {
        g_autofree char *sparkline = ht_sparkline_of_range(growing->levels, HT_GROWTH_POINTS);
        g_string_append_printf(text, "%s%s %s", text->len ? "  " : "", sparkline,
                               ht_format_growth_rate(growing->rate).text);
    } else if (wrapper && !report->overview && site->line_count == 1) {
        g_string_append_printf(text, "%sthrough %s", text->len ? ", " : "",
                               ht_function_short_name(recording, wrapper));
    }
    g_autofree char *error = ht_error_describe(cost, site->value, error_of(report, cost, site));
    g_string_append_printf(text, "%s%s", text->len && *error ? "  " : "", error);
    return g_string_free(text, FALSE);
}

/* Where a section's sites go: into a table for Markdown, and else into lines. */
typedef struct {
    HtTextTable *table; /* or NULL */
    int value_width;
} Layout;

/* `texts` are the site, its place, its callers and its holders. */
static void add_row(const HtReport *report, HtCost cost, HtTextTable *table, uint64_t value,
                    const char *const texts[TEXT_COLUMNS])
{
    ht_text_table_add(table, ht_format_cost(cost, value).text);
    ht_text_table_add(table,
                      ht_format_share((double)value, (double)ht_report_total(report, cost)).text);
    for (size_t i = 0; i < TEXT_COLUMNS; i++)
        ht_text_table_add(table, texts[i] ?: "");
}

static void print_line(const HtReport *report, HtCost cost, uint64_t value, Layout layout,
                       bool last, const char *place)
{
    if (layout.table) {
        g_autofree char *branch = g_strconcat(last ? "└ " : "├ ", place, NULL);
        add_row(report, cost, layout.table, value, (const char *[TEXT_COLUMNS]){NULL, branch});
        return;
    }
    int value_width = layout.value_width;
    const HtColours *colours = report->colours;
    size_t used = 2 + (size_t)value_width + 1 + SHARE_WIDTH + 4;
    g_autofree char *safe = ht_text_fit(place, report->width - MIN(report->width - 1, used));
    printf("  %*s %s%*s  %s%s %s\n", value_width, ht_format_cost(cost, value).text, colours->dim,
           SHARE_WIDTH, ht_format_share((double)value, (double)ht_report_total(report, cost)).text,
           last ? "└" : "├", colours->reset, safe);
}

/* The smallest are summed in one row, so that the rows always add up to the site. */
static void print_lines(const HtReport *report, HtCost cost, const HtSiteCost *site,
                        const HtSiteLine *lines, Layout layout)
{
    uint32_t rows = report->top == HT_NO_LIMIT ? HT_NO_LIMIT
                    : report->overview         ? OVERVIEW_LINES
                                               : LISTED_LINES;
    uint32_t shown = site->line_count <= rows ? site->line_count : rows - 1;
    uint64_t rest = site->value;
    for (uint32_t i = 0; i < shown; i++) {
        g_autofree char *place = ht_frame_place(report->recording, lines[i].frame);
        print_line(report, cost, lines[i].value, layout, i + 1 == site->line_count, place);
        rest -= lines[i].value;
    }
    if (shown == site->line_count)
        return;
    g_autofree char *others = g_strdup_printf("%u more lines", site->line_count - shown);
    print_line(report, cost, rest, layout, true, others);
}

static void print_stack(const HtReport *report, HtCost cost, const HtSiteCost *site, size_t indent)
{
    const HtRecording *recording = report->recording;
    HtCursor start = ht_origin_site_cursor(recording, site->origin);
    g_autoptr(GArray) lines = ht_report_stack_lines(report, start);
    if (report->overview && !report->depth) {
        ht_report_print_callers_in_a_row(report, indent, lines);
        return;
    }
    if (site->stack_count > 1 && lines->len > 1) {
        uint32_t line = site->line_count > 1 ? recording->frames[start.frame].line : 0;
        g_autofree char *where = line ? g_strdup_printf(", on line %u", line) : NULL;
        printf("%*s%sthe heaviest of %s stacks has %s%s:%s\n", (int)indent, "",
               report->colours->dim, ht_format_count(site->stack_count).text,
               ht_format_cost(cost, site->stack_value).text, where ?: "", report->colours->reset);
    }
    ht_report_print_callers(report, indent, lines);
}

static void print_site(const HtReport *report, HtCost cost, const HtSiteCost *site,
                       const HtSiteLine *lines, bool with_module, int value_width)
{
    const HtColours *colours = report->colours;
    size_t indent = 2 + (size_t)value_width + 1 + SHARE_WIDTH + 2;
    printf("  %s%*s%s %s%*s%s  ", cost == HT_COST_LOST ? colours->red : colours->bold, value_width,
           ht_format_cost(cost, site->value).text, colours->reset, colours->dim, SHARE_WIDTH,
           ht_format_share((double)site->value, (double)ht_report_total(report, cost)).text,
           colours->reset);
    g_autofree char *remark = describe_site(report, cost, site, with_module);
    ht_report_print_named(report, indent, colours->cyan,
                          ht_function_short_name(report->recording, site->function), remark);
    if (site->line_count > 1)
        print_lines(report, cost, site, lines, (Layout){NULL, value_width});
    print_stack(report, cost, site, indent);
    g_autofree char *held_by = ht_report_held_by(report, cost, site);
    g_autofree char *safe = held_by ? ht_text_fit(held_by, report->width - indent) : NULL;
    if (safe)
        printf("%*s%s\n", (int)indent, "", safe);
}

static void tabulate_site(const HtReport *report, HtCost cost, const HtSiteCost *site,
                          const HtSiteLine *lines, bool with_module, HtTextTable *table)
{
    const HtRecording *recording = report->recording;
    g_autoptr(GArray) stack =
        ht_report_stack_lines(report, ht_origin_site_cursor(recording, site->origin));
    g_autofree char *remark = describe_site(report, cost, site, with_module);
    g_autofree char *callers = ht_report_list_callers(report, stack);
    g_autofree char *held_by = ht_report_held_by(report, cost, site);
    add_row(report, cost, table, site->value,
            (const char *[]){ht_function_short_name(recording, site->function), remark, callers,
                             held_by});
    if (site->line_count > 1)
        print_lines(report, cost, site, lines, (Layout){table});
}

/* `values` are the cost's, or a part of them. */
static void print_ranking(const HtReport *report, HtCost cost, const uint64_t *values,
                          const char *title, const char *meaning, int value_width)
{
    g_autoptr(GArray) lines = NULL;
    g_autoptr(GArray) ranking = ht_sites_rank_with_lines(report->recording, values, &lines);
    const HtSiteCost *sites = (const HtSiteCost *)ranking->data;
    uint32_t shown = report->overview && !report->top
                         ? ht_overview_site_count(ranking, cost)
                         : MIN(ranking->len, report->top ?: LISTED_SITES);
    g_autofree char *count = ht_describe_count(shown, ranking->len, "site", "sites");
    const char *none = cost == HT_COST_GROWTH ? ht_no_growth_remark(report->growth) : "none";
    ht_print_heading(title, "%s; %s", meaning, ranking->len ? count : none);
    HtTextTable *table = report->markdown && shown ? ht_text_table_new("", "rrLlLl") : NULL;
    if (table)
        ht_text_table_add_titles(table,
                                 (const char *[]){ht_costs_title(report->costs, cost), "share",
                                                  "site", "place", "heaviest stack", ""});
    for (uint32_t i = 0, line = 0; i < shown; line += sites[i++].line_count) {
        const HtSiteLine *own = &g_array_index(lines, HtSiteLine, line);
        bool with_module = has_lookalike(report->recording, ranking, i);
        if (table)
            tabulate_site(report, cost, &sites[i], own, with_module, table);
        else
            print_site(report, cost, &sites[i], own, with_module, value_width);
    }
    g_clear_pointer(&table, ht_text_table_free);
    /* The holders of a script's objects have no names. */
    if (cost == HT_COST_GROWTH && shown &&
        ht_frame_module(report->recording, sites[0].frame)->kind != HT_MODULE_SCRIPT)
        ht_report_suggest_inspecting(report);
}

static void print_section(const HtReport *report, HtCost cost, int value_width)
{
    const uint64_t *values = ht_report_values(report, cost);
    g_autofree char *title = ht_report_cost_title(report, cost);
    print_ranking(report, cost, values, title,
                  ht_cost_meaning(report->recording, report->selection, cost), value_width);
    if (cost != HT_COST_CPU)
        return;
    uint64_t time;
    g_autofree uint64_t *part = ht_cpu_in_allocator(report->recording, values, &time);
    g_autofree char *meaning =
        g_strdup_printf("%s of that, by their callers", ht_format_duration(time).text);
    if (time)
        print_ranking(report, cost, part, "In malloc and free", meaning, value_width);
}

static void add_lines(const HtReport *report, const HtSiteLine *lines, uint32_t count)
{
    JsonBuilder *json = report->json;
    ht_json_begin_array(json, "lines");
    for (uint32_t i = 0; i < count; i++) {
        const HtFrame *call = &report->recording->frames[lines[i].frame];
        json_builder_begin_object(json);
        ht_json_set_place(json, report->recording, call->file, call->line);
        ht_json_set_number(json, "value", (int64_t)lines[i].value);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void add_site(const HtReport *report, const HtSiteCost *site, const HtSiteLine *lines)
{
    JsonBuilder *json = report->json;
    const HtFrame *call = &report->recording->frames[lines[0].frame];
    const HtGrowingSite *growing = find_growth(report, report->cost, site->function);
    json_builder_begin_object(json);
    ht_json_set_function(json, report->recording, site->function);
    ht_json_set_place(json, report->recording, call->file, call->line);
    ht_json_set_number(json, "value", (int64_t)site->value);
    if (ht_cost_is_estimated(report->recording, report->cost))
        ht_json_set_number(json, "error", (int64_t)error_of(report, report->cost, site));
    if (growing) {
        ht_json_set_number(json, "bytes_per_second", (int64_t)ht_round_rate(growing->rate));
        ht_json_set_number(json, "from_us", (int64_t)growing->from_time);
        ht_json_set_number(json, "to_us", (int64_t)growing->to_time);
    }
    add_lines(report, lines, site->line_count);
    ht_json_set_number(json, "stacks", site->stack_count);
    ht_json_set_number(json, "stack_value", (int64_t)site->stack_value);
    ht_report_add_stack(report, "stack", report->recording->origins[site->origin].stack,
                        ht_origin_site_cursor(report->recording, site->origin));
    json_builder_end_object(json);
}

void ht_report_add_sites(const HtReport *report, const uint64_t *values)
{
    g_autoptr(GArray) lines = NULL;
    g_autoptr(GArray) ranking =
        values ? ht_sites_rank_with_lines(report->recording, values, &lines) : NULL;
    ht_json_begin_array(report->json, "sites");
    uint32_t shown = ranking ? MIN(ranking->len, report->top ?: LISTED_SITES) : 0;
    for (uint32_t i = 0, line = 0; i < shown; i++) {
        const HtSiteCost *site = &g_array_index(ranking, HtSiteCost, i);
        add_site(report, site, &g_array_index(lines, HtSiteLine, line));
        line += site->line_count;
    }
    json_builder_end_array(report->json);
}

bool ht_report_sites(const HtReport *report, GError **error)
{
    if (report->json) {
        ht_report_add_sites(report, ht_report_values(report, report->cost));
        return (!report->overview && report->cost != HT_COST_LOST) ||
               ht_report_cycles(report, error);
    }
    HtCost costs[HT_COST_COUNT] = {report->cost};
    size_t count = report->overview ? ht_costs_list(HT_FLAG_OVERVIEW, costs) : 1;
    size_t width = strlen("1.00 kB");
    for (size_t i = 0; i < count; i++)
        width =
            MAX(width, strlen(ht_format_cost(costs[i], ht_report_total(report, costs[i])).text));
    for (size_t i = 0; i < count; i++) {
        if (!report->overview || ht_report_total(report, costs[i]))
            print_section(report, costs[i], (int)width);
        if (costs[i] == HT_COST_LOST && !ht_report_cycles(report, error))
            return false;
    }
    return true;
}
