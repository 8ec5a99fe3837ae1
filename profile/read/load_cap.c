/* Loads a file's cap, and which of its rows are shared. */
#include "profile/read/private.h"

static uint64_t read_members(HtRows *rows, HtSharing *sharing)
{
    uint64_t members = ht_rows_number(rows);
    ht_rows_require(rows, members > 0, "a row stands for nothing");
    sharing->rows++;
    sharing->members += members;
    return members;
}

static bool load_shared_processes(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable, "process, count",
                                         "shared_processes", " ");
    while (ht_rows_next(&rows)) {
        HtProcess *process =
            (HtProcess *)&recording->processes[ht_rows_id(&rows, recording->process_count)];
        process->members = read_members(&rows, &recording->run.shared_processes);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_shared_threads(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable, "thread, count",
                                         "shared_threads", " ");
    while (ht_rows_next(&rows)) {
        HtRecordedThread *thread =
            (HtRecordedThread *)&recording->threads[ht_rows_id(&rows, recording->thread_count)];
        thread->members = read_members(&rows, &recording->run.shared_threads);
    }
    return ht_rows_finish(&rows, error);
}

static bool load_leftovers(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "leftovers"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "origin, bytes, blocks", "leftovers", " ");
    GArray *leftovers = g_array_new(false, false, sizeof(HtLeftover));
    while (ht_rows_next(&rows)) {
        HtLeftover leftover = {ht_rows_id(&rows, recording->origin_count)};
        leftover.bytes = ht_rows_at_most(&rows, recording->run.totals.unfreed);
        leftover.blocks = ht_rows_at_most(&rows, recording->run.totals.allocations);
        g_array_append_val(leftovers, leftover);
    }
    recording->leftovers = ht_loader_keep_list(loader, leftovers, &recording->leftover_count);
    return ht_rows_finish(&rows, error);
}

bool ht_load_cap(HtLoader *loader, GError **error)
{
    if (!ht_database_has_table(loader->database, "cap"))
        return true;
    HtRun *run = &loader->recording->run;
    g_auto(HtRows) rows = ht_rows_select(loader->database, NULL, "max_file_size", "cap", " ");
    run->max_file_size = ht_rows_next(&rows) ? ht_rows_number(&rows) : 0;
    return ht_rows_finish(&rows, error) &&
           (!run->max_file_size ||
            (load_shared_processes(loader, error) && load_shared_threads(loader, error) &&
             load_leftovers(loader, error)));
}
