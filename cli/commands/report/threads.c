/* The selected threads, each with its share of the cost. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/base/compare.h"
#include "profile/base/units.h"
#include "profile/present/run.h"

static int compare_threads(const void *a, const void *b, void *data)
{
    const uint64_t *values = data;
    uint64_t left = values[*(const uint32_t *)a], right = values[*(const uint32_t *)b];
    return HT_COMPARE(right, left);
}

static void add_thread(const HtReport *report, HtTextTable *table, uint32_t id, uint64_t value)
{
    const HtRecordedThread *thread = &report->recording->threads[id];
    const HtProcess *process = &report->recording->processes[thread->process];
    if (report->json) {
        json_builder_begin_object(report->json);
        ht_json_set_number(report->json, "tid", thread->tid);
        if (thread->members)
            ht_json_set_number(report->json, "members", (int64_t)thread->members);
        ht_json_set_text(report->json, "name", thread->name);
        ht_json_set_number(report->json, "process", thread->process);
        ht_json_set_number(report->json, "value", (int64_t)value);
        json_builder_end_object(report->json);
        return;
    }
    g_autofree char *owner = g_strdup_printf(
        "%s %s", ht_format_owner_id(process->pid, process->members).text, process->run_name);
    ht_text_table_add(table, ht_format_cost(report->cost, value).text);
    ht_text_table_add(
        table, ht_format_share((double)value, (double)ht_report_total(report, report->cost)).text);
    ht_text_table_add(table, ht_format_owner_id(thread->tid, thread->members).text);
    ht_text_table_add(table, thread->name);
    ht_text_table_add(table, owner);
}

bool ht_report_threads(const HtReport *report, G_GNUC_UNUSED GError **error)
{
    const HtRecording *recording = report->recording;
    g_autofree uint64_t *sums = ht_threads_sum(recording, ht_report_values(report, report->cost));
    g_autofree bool *selected = ht_select_threads(recording, report->selection);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t id = 1; id <= recording->thread_count; id++) {
        if (selected[id])
            g_array_append_val(ids, id);
    }
    g_array_sort_with_data(ids, compare_threads, sums);
    uint32_t shown = MIN(ids->len, report->top ?: HT_NO_LIMIT);

    g_autoptr(HtTextTable) table = ht_text_table_new("  ", "rdrrlL");
    if (report->json) {
        ht_json_begin_array(report->json, "threads");
    } else {
        g_autofree char *count = ht_describe_count(shown, ids->len, "thread", "threads");
        ht_print_heading("Threads", "%s; %s",
                         report->cost == HT_COST_CPU ? "by the time that each ran"
                                                     : "by the blocks that each allocated",
                         count);
        ht_text_table_add_titles(table, (const char *[]){ht_cost_kinds[report->cost].title, "",
                                                         "tid", "name", "process"});
    }
    for (uint32_t i = 0; i < shown; i++)
        add_thread(report, table, g_array_index(ids, uint32_t, i),
                   sums[g_array_index(ids, uint32_t, i)]);
    if (report->json)
        json_builder_end_array(report->json);
    return true;
}
