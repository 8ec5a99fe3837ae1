/* Loads the tests, and those of the processes, threads and leaks. */
#include "profile/read/private.h"

static bool load_names(HtLoader *loader, GArray *tests, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "id, parent, kind, name, place", "tests", "ORDER BY id");
    while (ht_rows_next(&rows)) {
        HtTest test = {0};
        ht_rows_own_id(&rows);
        test.parent = (uint32_t)ht_rows_at_most(&rows, rows.count - 1);
        test.kind = HT_ROWS_KIND(&rows, ht_test_kind_name, HT_TEST_KIND_COUNT);
        test.name = ht_loader_text(loader, &rows);
        test.place = ht_loader_text(loader, &rows);
        g_array_append_val(tests, test);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_process_tests(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable, "process, test",
                                         "process_tests", " ");
    while (ht_rows_next(&rows)) {
        HtProcess *process =
            (HtProcess *)&recording->processes[ht_rows_id(&rows, recording->process_count)];
        process->test = ht_rows_id(&rows, recording->test_count);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_leak_tests(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable, "leak, test", "leak_tests", " ");
    while (ht_rows_next(&rows)) {
        HtLeak *leak = (HtLeak *)&recording->leaks[ht_rows_id(&rows, recording->leak_count)];
        leak->test = ht_rows_id(&rows, recording->test_count);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_spans(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable, "thread, first_allocation, test",
                       "thread_tests", "ORDER BY 1, 2, rowid");
    GArray *spans = g_array_new(false, false, sizeof(HtTestSpan));
    while (ht_rows_next(&rows)) {
        HtTestSpan span = {0};
        span.thread = ht_rows_id(&rows, recording->thread_count);
        span.first = ht_rows_number(&rows);
        span.test = (uint32_t)ht_rows_at_most(&rows, recording->test_count);
        g_array_append_val(spans, span);
    }
    recording->test_spans = ht_loader_keep_list(loader, spans, &recording->test_span_count);
    return ht_rows_finish(&rows, error);
}

bool ht_load_tests(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    GArray *tests = ht_loader_new_array(sizeof(HtTest));
    g_array_index(tests, HtTest, 0) = (HtTest){.name = "", .place = ""};
    bool sound =
        !ht_database_has_table(loader->database, "tests") || load_names(loader, tests, error);
    recording->tests = ht_loader_keep(loader, tests, &recording->test_count);
    return sound && (!recording->test_count ||
                     (load_process_tests(loader, error) && load_leak_tests(loader, error) &&
                      load_spans(loader, error)));
}
