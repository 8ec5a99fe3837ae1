/* Functions by their inclusive cost, and one function's callers, callees and lines. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/analysis/calls.h"
#include "profile/analysis/names.h"
#include "profile/base/compare.h"
#include "profile/base/units.h"

enum {
    LISTED_FUNCTIONS = 25,
    LISTED_CALLS = 10
};

typedef struct {
    const char *key, *title, *remark;
    bool with_self, with_place;
    uint32_t usual_count;
} List;

static char *describe_place(const HtRecording *recording, const HtShare *share)
{
    const char *file = ht_text_base_name(recording->files[share->file]);
    return share->line_value == share->inclusive ? g_strdup_printf("%s:%u", file, share->line)
                                                 : g_strconcat(file, ", several lines", NULL);
}

static void add_row(const HtReport *report, HtTextTable *table, const List *list,
                    const HtShare *share)
{
    const HtRecording *recording = report->recording;
    g_autofree char *line =
        share->file && list->with_place ? describe_place(recording, share) : NULL;
    ht_text_table_add(table, ht_format_cost(report->cost, share->inclusive).text);
    ht_text_table_add(table, ht_format_share((double)share->inclusive,
                                             (double)ht_report_total(report, report->cost))
                                 .text);
    ht_text_table_add(table, list->with_self && share->self
                                 ? ht_format_cost(report->cost, share->self).text
                                 : "");
    ht_text_table_add(table, ht_function_short_name(recording, share->function));
    ht_text_table_colour(table, report->colours->cyan);
    ht_text_table_add(
        table, line ?: recording->modules[recording->functions[share->function].module].name);
}

static void add_entry(const HtReport *report, const List *list, const HtShare *share)
{
    json_builder_begin_object(report->json);
    ht_json_set_function(report->json, report->recording, share->function);
    if (list->with_place) {
        ht_json_set_place(report->json, report->recording, share->file, share->line);
        ht_json_set_number(report->json, "line_value", (int64_t)share->line_value);
    }
    ht_json_set_number(report->json, "value", (int64_t)share->inclusive);
    ht_json_set_number(report->json, "self", (int64_t)share->self);
    json_builder_end_object(report->json);
}

/* Takes `shares` over. */
static void show(const HtReport *report, const List *list, GArray *shares)
{
    uint32_t shown = MIN(shares->len, report->top ?: list->usual_count);
    if (report->json) {
        ht_json_begin_array(report->json, list->key);
        for (uint32_t i = 0; i < shown; i++)
            add_entry(report, list, &g_array_index(shares, HtShare, i));
        json_builder_end_array(report->json);
    } else {
        g_autofree char *count = ht_describe_count(shown, shares->len, "entry", "entries");
        ht_print_heading(list->title, "%s; %s", list->remark, shown ? count : "none");
        g_autoptr(HtTextTable) table = ht_text_table_new("  ", "rdrrLdL");
        if (shown)
            ht_text_table_add_titles(
                table, (const char *[]){"inclusive", "", list->with_self ? "self" : "", "", ""});
        for (uint32_t i = 0; i < shown; i++)
            add_row(report, table, list, &g_array_index(shares, HtShare, i));
    }
    g_array_unref(shares);
}

static int compare_selves(const void *a, const void *b)
{
    const HtShare *left = a, *right = b;
    return HT_COMPARE(right->self, left->self);
}

bool ht_report_functions(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    g_autoptr(HtStackCosts) costs =
        ht_stack_costs_new(report->recording, ht_report_values(report, report->cost), true);
    g_autofree char *title = ht_report_cost_title(report, report->cost);
    GArray *shares = ht_costs_by_function(costs);
    /* As CPU profilers list them. The sort is stable. */
    if (report->cost == HT_COST_CPU)
        g_array_sort(shares, compare_selves);
    show(report,
         &(List){"functions", title, "by function, with recursion counted once", true, false,
                 LISTED_FUNCTIONS},
         shares);
    return true;
}

static void show_subject(const HtReport *report, const HtStackCosts *costs, const bool *functions)
{
    HtShare all = ht_costs_of_functions(costs, functions);
    if (report->json) {
        ht_json_set_number(report->json, "inclusive", (int64_t)all.inclusive);
        ht_json_set_number(report->json, "self", (int64_t)all.self);
        return;
    }
    uint32_t count = 0;
    for (uint32_t id = 1; id <= report->recording->function_count; id++)
        count += functions[id];
    g_autofree char *matches = g_strdup_printf(" (%u functions)", count);
    ht_print_heading(report->callers, "%s: %s inclusive, %s self%s",
                     ht_cost_kinds[report->cost].title,
                     ht_format_cost(report->cost, all.inclusive).text,
                     ht_format_cost(report->cost, all.self).text, count > 1 ? matches : "");
}

bool ht_report_callers(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    g_autofree bool *functions = ht_match_functions(report->recording, report->callers);
    /* Wrappers are shown, since the function may be one. */
    g_autoptr(HtStackCosts) costs =
        ht_stack_costs_new(report->recording, ht_report_values(report, report->cost), false);
    show_subject(report, costs, functions);
    show(report, &(List){"callers", "Callers", "what calls it", false, true, LISTED_CALLS},
         ht_costs_by_caller(costs, functions));
    show(report, &(List){"callees", "Callees", "what it calls", true, true, LISTED_CALLS},
         ht_costs_by_callee(costs, functions));
    show(report, &(List){"lines", "Lines", "where in its source", true, true, LISTED_CALLS},
         ht_costs_by_line(costs, functions, 0));
    return true;
}
