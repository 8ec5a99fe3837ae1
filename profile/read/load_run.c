/* Loads the run, its processes, threads and marks. */
#include "profile/read/private.h"

#include "profile/base/text.h"

#define TOTALS "allocations, allocated, temporary, unfreed, peak, peak_position"

/* Two thousand years: sums and small multiples of times cannot overflow. */
#define LONGEST_RUN (UINT64_C(1) << 56)

static void read_totals(HtRows *rows, const HtRun *run, HtStoredTotals *totals)
{
    totals->allocations =
        ht_rows_at_most(rows, !(run->known_costs & HT_KNOWN_BLOCKS) ? INT64_MAX : run->events);
    totals->allocated = ht_rows_number(rows);
    totals->temporary = ht_rows_at_most(rows, totals->allocations);
    totals->unfreed = ht_rows_at_most(rows, totals->allocated);
    totals->peak = ht_rows_at_most(rows, totals->allocated);
    totals->peak_position = ht_rows_at_most(rows, run->events);
}

static bool load_run(HtLoader *loader, GError **error)
{
    g_auto(HtRows) rows =
        ht_rows_select(loader->database, loader->cancellable,
                       "command, directory, host, started_at, source, known_costs, cleared,"
                       " finished, complete, problem, duration, events, peak_time, " TOTALS,
                       "run", " ");
    if (!ht_rows_require(&rows, ht_rows_next(&rows), "the row is missing"))
        return ht_rows_finish(&rows, error);
    HtRun *run = &loader->recording->run;
    run->command = ht_loader_text(loader, &rows);
    run->directory = ht_loader_text_or_null(loader, &rows);
    run->host = ht_loader_text_or_null(loader, &rows);
    run->started_at = (int64_t)ht_rows_bits(&rows);
    run->source_text = ht_loader_text(loader, &rows);
    run->source = ht_run_source_parse(run->source_text);
    run->known_costs = ht_known_costs_parse(ht_rows_text(&rows) ?: "");
    run->summarised = !(run->known_costs & HT_KNOWN_EVENTS);
    run->attached = run->source == HT_RUN_SOURCE_ATTACH;
    if (!run->attached && run->source != HT_RUN_SOURCE_LAUNCH)
        run->imported_from =
            g_string_chunk_insert_len(loader->recording->private->strings, run->source_text,
                                      (gssize)strcspn(run->source_text, " "));
    ht_rows_require(&rows,
                    run->imported_from || (run->known_costs & HT_KNOWN_SAMPLES) == HT_KNOWN_SAMPLES,
                    "a cost that every recording has is missing");
    run->cleared = ht_rows_at_most(&rows, 1);
    run->finished = ht_rows_at_most(&rows, 1);
    run->complete = ht_rows_at_most(&rows, run->finished);
    run->problem = ht_loader_text_or_null(loader, &rows);
    run->duration = ht_rows_at_most(&rows, LONGEST_RUN);
    run->timeless = run->summarised && !run->duration;
    run->events = ht_rows_number(&rows);
    run->peak_time = ht_rows_at_most(&rows, run->duration);
    read_totals(&rows, run, &run->totals);
    ht_rows_require(&rows, !ht_rows_next(&rows), "there is more than one row");

    run->live = !run->finished && loader->database->locked;
    if (run->complete)
        run->problem = NULL;
    else if (run->live)
        run->problem = "it is still being recorded";
    else if (!run->finished && !run->problem)
        run->problem = "the recorder was stopped before it could finish, or this is an early copy";
    else if (!run->problem)
        run->problem = "events are missing";
    return ht_rows_finish(&rows, error);
}

/* Commands can be long and many, so the rest is not parsed. */
static char *first_word(const char *command)
{
    const char *end = command;
    for (bool quoted = false; *end && (quoted || *end != ' '); end++) {
        quoted ^= *end == '\'';
        end += !quoted && *end == '\\' && end[1];
    }
    g_autofree char *word = g_strndup(command, (size_t)(end - command));
    return g_shell_unquote(word, NULL);
}

/* One executable may have many names: redis-server is a link to redis-check-rdb. */
static const char *find_run_name(HtLoader *loader, const HtProcess *process)
{
    const HtRecording *recording = loader->recording;
    const char *own = process->name;
    g_autofree char *word = recording->run.imported_from ? NULL : first_word(process->command);
    if (!word || g_str_equal(process->command, process->executable) ||
        g_str_equal(ht_text_base_name(word), own) || g_str_has_prefix(word, "/proc/") ||
        g_str_has_prefix(word, "/dev/fd/"))
        return own;
    /* By then, a server may have written its state behind its name. */
    if (recording->run.attached)
        word[strcspn(word, " :")] = '\0';
    const char *name = ht_text_base_name(word + (*word == '-')); /* the mark of a login shell */
    return *name ? g_string_chunk_insert_const(recording->private->strings, name) : own;
}

static HtProcess read_process(HtLoader *loader, HtRows *rows)
{
    const HtRun *run = &loader->recording->run;
    HtProcess process = {0};
    ht_rows_own_id(rows);
    process.pid = (int)ht_rows_at_most(rows, INT_MAX);
    process.parent = (uint32_t)ht_rows_at_most(rows, rows->count - 1);
    process.began = ht_start_kind_parse(ht_rows_text(rows) ?: "");
    process.executable = ht_loader_text(loader, rows);
    process.command = ht_loader_text(loader, rows);
    process.name = ht_text_base_name(process.executable);
    process.run_name = find_run_name(loader, &process);
    process.start_time = ht_rows_at_most(rows, run->duration);
    bool running = ht_rows_is_null(rows);
    process.end_time = ht_rows_at_most(rows, run->duration);
    process.end_time = running ? run->duration : MAX(process.end_time, process.start_time);
    process.ended = ht_end_kind_parse(ht_rows_text(rows));
    process.live = run->live && process.ended == HT_END_NONE;
    process.status = ht_rows_is_null(rows) ? -1 : 0;
    process.status += (int)ht_rows_at_most(rows, INT_MAX);
    process.not_recorded = ht_loader_text_or_null(loader, rows);
    process.problem = ht_loader_text_or_null(loader, rows);
    process.not_scanned = ht_loader_text_or_null(loader, rows);
    process.suppressions = ht_loader_text_or_null(loader, rows);
    process.end_position = ht_rows_at_most(rows, run->events);
    read_totals(rows, run, &process.totals);
    return process;
}

static bool load_processes(HtLoader *loader, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(
        loader->database, loader->cancellable,
        "id, pid, parent, began, executable, command, start_time, end_time, ended, status,"
        " not_recorded, problem, not_scanned, suppressions, end_position, " TOTALS,
        "processes", "ORDER BY id");
    GArray *processes = ht_loader_new_array(sizeof(HtProcess));
    g_array_index(processes, HtProcess, 0) = (HtProcess){.name = "",
                                                         .run_name = "",
                                                         .began = HT_START_UNKNOWN,
                                                         .executable = "",
                                                         .command = "",
                                                         .status = -1,
                                                         .live = loader->recording->run.live};
    while (ht_rows_next(&rows)) {
        HtProcess process = read_process(loader, &rows);
        g_array_append_val(processes, process);
    }
    HtRecording *recording = loader->recording;
    recording->processes = ht_loader_keep(loader, processes, &recording->process_count);
    return ht_rows_finish(&rows, error);
}

static bool load_threads(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "id, process, tid, name", "threads", "ORDER BY id");
    GArray *threads = ht_loader_new_array(sizeof(HtRecordedThread));
    g_array_index(threads, HtRecordedThread, 0).name = "";
    while (ht_rows_next(&rows)) {
        HtRecordedThread thread = {0};
        ht_rows_own_id(&rows);
        thread.process = ht_rows_id(&rows, recording->process_count);
        thread.tid = (int)ht_rows_at_most(&rows, INT_MAX);
        thread.name = ht_loader_text(loader, &rows);
        g_array_append_val(threads, thread);
    }
    recording->threads = ht_loader_keep(loader, threads, &recording->thread_count);
    return ht_rows_finish(&rows, error);
}

static bool load_marks(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "time, position, name", "marks", "ORDER BY rowid");
    GArray *marks = g_array_new(false, false, sizeof(HtMark));
    while (ht_rows_next(&rows)) {
        HtMark mark = {0};
        mark.time = ht_rows_at_most(&rows, recording->run.duration);
        mark.position = ht_rows_at_most(&rows, recording->run.events);
        mark.name = ht_loader_text(loader, &rows);
        g_array_append_val(marks, mark);
    }
    recording->marks = ht_loader_keep_list(loader, marks, &recording->mark_count);
    return ht_rows_finish(&rows, error);
}

bool ht_load_run(HtLoader *loader, GError **error)
{
    return load_run(loader, error) && load_processes(loader, error) &&
           load_threads(loader, error) && load_marks(loader, error);
}
