/* The selected processes, with their own totals over the whole run, and the cost that ranks them.
 */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/base/compare.h"
#include "profile/base/units.h"
#include "profile/present/run.h"

enum {
    OVERVIEW_PROCESSES = 6
};

static const char *trouble_of(const HtProcess *process)
{
    return process->not_recorded ?: process->problem;
}

/* In the overview the first process leads; then those with something missing; then the largest. */
static int compare_interest(const void *a, const void *b)
{
    const HtProcess *left = *(const HtProcess *const *)a, *right = *(const HtProcess *const *)b;
    if (!left->parent != !right->parent)
        return left->parent ? 1 : -1;
    if (!trouble_of(left) != !trouble_of(right))
        return trouble_of(left) ? -1 : 1;
    return HT_COMPARE(right->totals.peak, left->totals.peak);
}

static int compare_order(const void *a, const void *b)
{
    const HtProcess *left = *(const HtProcess *const *)a, *right = *(const HtProcess *const *)b;
    return HT_COMPARE(left, right);
}

static GPtrArray *list_selected(const HtReport *report)
{
    g_autofree bool *selected = ht_select_processes(report->recording, report->selection);
    GPtrArray *list = g_ptr_array_new();
    for (uint32_t id = 1; id <= report->recording->process_count; id++) {
        if (selected[id])
            g_ptr_array_add(list, (void *)&report->recording->processes[id]);
    }
    return list;
}

/* Some costs of every process. */
typedef struct {
    HtCost costs[HT_COST_COUNT + 1];
    uint64_t *totals[HT_COST_COUNT + 1]; /* for each of those, an array by process; or NULL */
    size_t count;
    size_t own_count; /* those after are shares of the selection, and not a process's own totals */
    size_t ranking;   /* the column of the report's cost, if that ranks the processes */
} Columns;

static bool is_narrowed_within_processes(const HtReport *report)
{
    HtSelection rest = *report->selection;
    rest.process = NULL;
    return ht_selection_has_filter(&rest) || ht_selection_is_range(&rest) || report->costs->instant;
}

static Columns read_columns(const HtReport *report)
{
    const HtRecording *recording = report->recording;
    Columns columns = {0};
    columns.count = ht_costs_list(report->json ? HT_FLAG_MAIN : HT_FLAG_BRIEF, columns.costs);
    bool own =
        ht_cost_has_flag(report->cost, HT_FLAG_MAIN) && !is_narrowed_within_processes(report);
    while (columns.ranking < columns.count &&
           (!own || columns.costs[columns.ranking] != report->cost))
        columns.ranking++;
    bool added = report->ranks_processes && columns.ranking == columns.count;
    columns.own_count = columns.count + (added && own);
    if (added)
        columns.costs[columns.count++] = report->cost;
    for (size_t i = 0; i < columns.count; i++)
        columns.totals[i] =
            i < columns.own_count
                ? ht_process_totals(recording, columns.costs[i])
                : ht_processes_sum(recording, ht_report_values(report, report->cost));
    return columns;
}

static void clear_columns(Columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        g_free(columns->totals[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, clear_columns)

/* Returns whether it is known. */
static bool get_total(const HtReport *report, const Columns *columns, size_t column,
                      const HtProcess *process, uint64_t *total)
{
    const uint64_t *totals = columns->totals[column];
    *total = totals ? totals[process - report->recording->processes] : 0;
    HtCost cost = columns->costs[column];
    bool needs_scan = ht_cost_has_flag(cost, HT_FLAG_PART_OF_UNFREED) && cost != HT_COST_UNKNOWN;
    uint32_t scan = cost == HT_COST_REACHABLE ? process->final_scan : process->latest_scan;
    return totals && !process->not_recorded && (!needs_scan || scan);
}

typedef struct {
    const HtProcess *processes;
    const uint64_t *totals;
} Ranking;

static int compare_costs(const void *a, const void *b, void *data)
{
    const Ranking *ranking = data;
    uint64_t left = ranking->totals[*(const HtProcess *const *)a - ranking->processes];
    uint64_t right = ranking->totals[*(const HtProcess *const *)b - ranking->processes];
    return HT_COMPARE(right, left);
}

static void add_row(const HtReport *report, HtTextTable *table, const HtProcess *process,
                    const Columns *columns)
{
    g_autofree char *end = ht_process_describe_end(process);
    ht_text_table_add(table, ht_format_owner_id(process->pid, process->members).text);
    for (size_t i = 0; i < columns->count; i++) {
        uint64_t total;
        bool known = get_total(report, columns, i, process, &total);
        ht_text_table_add(table, known ? ht_format_cost(columns->costs[i], total).text : "-");
        if (columns->costs[i] == HT_COST_LOST && total)
            ht_text_table_colour(table, report->colours->red);
    }
    ht_text_table_add(table, process->not_recorded ? "not recorded"
                             : process->problem    ? "incomplete"
                                                   : end);
    if (trouble_of(process))
        ht_text_table_colour(table, report->colours->yellow);
    ht_text_table_add(table, *process->command ? process->command : process->executable);
}

/* What is missing of a process, as the end of a sentence; or NULL. An exec needs no scan, and the
 * summary has given the run's problem. */
static char *describe_gap(const HtReport *report, const HtProcess *process)
{
    if (process->not_recorded)
        return g_strconcat("not recorded: ", process->not_recorded, NULL);
    if (process->problem)
        return g_strcmp0(process->problem, report->recording->run.problem) == 0
                   ? NULL
                   : g_strconcat("incomplete: ", process->problem, NULL);
    if (process->not_scanned && !report->overview && !ht_process_ended_in_exec(process))
        return g_strconcat("not scanned: ", process->not_scanned, NULL);
    return NULL;
}

/* Each reason once, with the first process that it is about. */
static void print_reasons(const HtReport *report, const GPtrArray *list)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < list->len; i++) {
        char *reason = describe_gap(report, list->pdata[i]);
        g_ptr_array_add(reasons, reason);
        if (reason)
            g_hash_table_insert(
                counts, reason,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)) + 1));
    }
    for (unsigned i = 0; i < list->len; i++) {
        const char *reason = reasons->pdata[i];
        unsigned count = reason ? GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)) : 0;
        if (!count)
            continue;
        g_hash_table_remove(counts, reason);
        g_autofree char *others =
            g_strdup_printf("and %s more were", ht_format_count(count - 1).text);
        g_autofree char *safe = ht_text_printable(reason);
        const HtProcess *first = list->pdata[i];
        printf("  %s%s %s %s%s\n", report->colours->dim,
               ht_format_owner_id(first->pid, first->members).text, count > 1 ? others : "was",
               safe, report->colours->reset);
    }
}

static HtTextTable *new_table(const HtReport *report, const Columns *columns)
{
    const char *titles[HT_COST_COUNT + 4] = {"pid"};
    size_t count = 1;
    for (size_t i = 0; i < columns->count; i++)
        titles[count++] = i >= columns->own_count && is_narrowed_within_processes(report)
                              ? "selected"
                              : ht_cost_kinds[columns->costs[i]].title;
    g_autofree char *figures = g_strnfill(count, 'r');
    g_autofree char *layout = g_strconcat(figures, "lL", NULL);
    titles[count++] = "end";
    titles[count] = "command";
    HtTextTable *table = ht_text_table_new("  ", layout);
    ht_text_table_add_titles(table, titles);
    return table;
}

static void print_processes(const HtReport *report, GPtrArray *list, const Columns *columns)
{
    unsigned count = list->len, missing = 0;
    for (unsigned i = 0; i < count; i++)
        missing += ((const HtProcess *)list->pdata[i])->not_recorded != NULL;
    if (!report->ranks_processes)
        g_ptr_array_sort(list, compare_interest);
    uint32_t most = report->overview ? MAX(report->top, OVERVIEW_PROCESSES) : report->top ?: HT_NO_LIMIT;
    g_ptr_array_set_size(list, (int)MIN(count, most));
    if (!report->ranks_processes)
        g_ptr_array_sort(list, compare_order);

    g_autofree char *shown = ht_describe_count(list->len, count, "process", "processes");
    g_autofree char *unrecorded = missing ? g_strdup_printf(", %u not recorded", missing) : NULL;
    g_autofree char *order =
        report->ranks_processes
            ? g_strconcat("by ", ht_costs_title(report->costs, report->cost), "; ", NULL)
            : NULL;
    const char *more = report->overview ? "; --processes lists all" : "; --top 0 lists all";
    ht_print_heading("Processes", "%s%s%s%s", order ?: "", shown, unrecorded ?: "",
                     list->len < count ? more : "");
    HtTextTable *table = new_table(report, columns);
    for (unsigned i = 0; i < list->len; i++)
        add_row(report, table, list->pdata[i], columns);
    ht_text_table_free(table);

    print_reasons(report, list);
}

static void add_process(const HtReport *report, const HtProcess *process, const Columns *columns)
{
    JsonBuilder *json = report->json;
    json_builder_begin_object(json);
    ht_json_set_number(json, "id", process - report->recording->processes);
    ht_json_set_number(json, "pid", process->pid);
    if (process->members)
        ht_json_set_number(json, "members", (int64_t)process->members);
    ht_json_set_number_if(json, "parent", process->parent, process->parent);
    ht_json_set_text(json, "name", process->run_name);
    ht_json_set_text(json, "executable", process->executable);
    ht_json_set_text(json, "command", process->command);
    ht_json_set_text(json, "began", ht_start_kind_name(process->began));
    ht_json_set_text(json, "ended", ht_end_kind_name(process->ended));
    ht_json_set_number_if(json, "status", process->status >= 0, process->status);
    ht_json_set_number(json, "start_us", (int64_t)process->start_time);
    ht_json_set_number_if(json, "end_us", process->ended != HT_END_NONE,
                          (int64_t)process->end_time);
    ht_json_set_text(json, "not_recorded", process->not_recorded);
    ht_json_set_text(json, "problem", process->problem);
    ht_json_set_text(json, "not_scanned", process->not_scanned);
    for (size_t i = 0; i < columns->count; i++) {
        uint64_t total;
        bool known = get_total(report, columns, i, process, &total);
        if (i < columns->own_count)
            ht_json_set_number_if(json, ht_cost_kinds[columns->costs[i]].name, known,
                                  (int64_t)total);
        if (report->ranks_processes && i == columns->ranking)
            ht_json_set_number_if(json, "value", known, (int64_t)total);
    }
    if (process->fatal_stack)
        ht_report_add_stack(report, "fatal_stack", process->fatal_stack,
                            ht_cursor_at(report->recording, process->fatal_stack));
    else
        ht_json_set_text(json, "fatal_stack", NULL);
    json_builder_end_object(json);
}

bool ht_report_processes(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const HtRecording *recording = report->recording;
    g_autoptr(GPtrArray) list = list_selected(report);
    g_auto(Columns) columns = read_columns(report);
    if (report->ranks_processes && columns.totals[columns.ranking])
        g_ptr_array_sort_with_data(
            list, compare_costs, &(Ranking){recording->processes, columns.totals[columns.ranking]});
    if (!report->json) {
        g_autofree char *gap =
            describe_gap(report, &recording->processes[recording->process_count]);
        if (!report->overview || recording->process_count > 1 || gap)
            print_processes(report, list, &columns);
        return true;
    }
    ht_json_begin_array(report->json, "processes");
    for (unsigned i = 0; i < list->len; i++)
        add_process(report, list->pdata[i], &columns);
    json_builder_end_array(report->json);
    return true;
}
