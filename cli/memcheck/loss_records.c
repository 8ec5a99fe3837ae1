/* The leaks as valgrind's loss records: one for each kind and shown stack, smallest first. */
#include "cli/memcheck/log.h"

#include "profile/base/compare.h"
#include "profile/base/units.h"
#include "profile/leaks/generate.h"

typedef struct {
    const HtLeakRow *row; /* the largest of those that it stands for */
    HtAmount own;
    uint64_t indirect_bytes;
} Record;

static uint32_t stack_of(const HtMemcheckReport *report, const HtLeakRow *row)
{
    return report->recording->origins[row->origin].stack;
}

static char *key_of(const HtMemcheckReport *report, const HtLeakRow *row)
{
    const HtMemcheckOptions *options = report->options;
    unsigned depth = MIN(options->callers, options->resolution ?: options->callers);
    g_autoptr(GPtrArray) frames = ht_memcheck_frames(report, stack_of(report, row), depth);
    GString *key = g_string_new(report->recording->processes[row->process].executable);
    g_string_append_printf(key, "\n%d %p", row->kind, (const void *)row->rule);
    for (unsigned i = 0; i < frames->len; i++)
        g_string_append_printf(key, "\n%s", (const char *)frames->pdata[i]);
    return g_string_free(key, FALSE);
}

static int compare_records(const void *a, const void *b)
{
    const Record *first = a, *second = b;
    uint64_t left = first->own.bytes + first->indirect_bytes,
             right = second->own.bytes + second->indirect_bytes;
    return HT_COMPARE(left, right);
}

/* What the default rules cover has no record: valgrind has the runtimes free it before it looks. */
static bool has_record(const HtLeakRow *row)
{
    return row->judged && row->kind != HT_LEAK_UNKNOWN &&
           !(row->rule && row->rule->source == HT_RULE_DEFAULT);
}

static GArray *collect_records(const HtMemcheckReport *report)
{
    const HtLeakList *leaks = report->verdict->leaks;
    GArray *records = g_array_new(false, false, sizeof(Record));
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < leaks->row_count; i++) {
        const HtLeakRow *row = &leaks->rows[i];
        if (!has_record(row))
            continue;
        char *key = key_of(report, row);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key))
                              ?: g_array_append_vals(records, &(Record){row}, 1)->len;
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
        Record *record = &g_array_index(records, Record, number - 1);
        ht_amount_add(&record->own, row->own);
        record->indirect_bytes += row->owned.bytes;
    }
    g_array_sort(records, compare_records);
    return records;
}

static void write_record(const HtMemcheckReport *report, const Record *record, unsigned number,
                         unsigned count)
{
    const HtLeakRow *row = record->row;
    g_autoptr(GString) bytes =
        g_string_new(ht_format_count(record->own.bytes + record->indirect_bytes).text);
    if (record->indirect_bytes)
        g_string_append_printf(bytes, " (%s direct, %s indirect)",
                               ht_format_count(record->own.bytes).text,
                               ht_format_count(record->indirect_bytes).text);
    ht_memcheck_begin_error(report);
    ht_log_file_add(report->log, "%s bytes in %s blocks are %s in loss record %s of %s", bytes->str,
                    ht_format_count(record->own.blocks).text,
                    row->kind == HT_LEAK_DIRECT ? "definitely lost" : ht_leak_kind_title(row->kind),
                    ht_format_count(number).text, ht_format_count(count).text);
    ht_memcheck_write_stack(report, stack_of(report, row));
    ht_memcheck_end_error(report, row->process, row->process_count - 1);
    if (report->options->generate_rules) {
        g_autofree char *rule = ht_leak_rule_text(report->recording, row);
        g_string_append(report->log->text, rule);
    }
}

void ht_memcheck_write_loss_records(HtMemcheckReport *report)
{
    g_autoptr(GArray) records = collect_records(report);
    for (unsigned i = 0; i < records->len; i++) {
        const Record *record = &g_array_index(records, Record, i);
        unsigned kind = 1u << record->row->kind;
        bool is_error = report->options->error_kinds & kind;
        if (record->row->rule) {
            report->suppressed_errors += is_error;
            report->suppressed_contexts += is_error;
            continue;
        }
        report->errors += is_error;
        report->contexts += is_error;
        if (report->options->shown_kinds & kind)
            write_record(report, record, i + 1, records->len);
    }
}
