#include "profile/write/state.h"

#include "profile/base/assert.h"
#include "profile/base/pages.h"
#include "profile/write/cap.h"
#include "profile/write/database_file.h"
#include "profile/write/function_costs.h"
#include "profile/write/summaries.h"

bool ht_writer_check_path(const char *path, GError **error)
{
    return ht_destination_check(path, &ht_database_kind, error);
}

bool ht_writer_check_raw_path(const char *path, GError **error)
{
    return ht_sink_check_stream(path, error);
}

HtWriter *ht_writer_create(const char *path, const HtRunRow *run, GError **error)
{
    return ht_writer_create_in(ht_sink_for_file, path, run, error);
}

HtWriter *ht_writer_create_raw(const char *path, const HtRunRow *run, GError **error)
{
    return ht_writer_create_in(ht_sink_for_stream, path, run, error);
}

HtWriter *ht_writer_create_in(HtSinkMaker make_sink, const void *where, const HtRunRow *run,
                              GError **error)
{
    HtKnownCosts known = run->known_costs
                             ?: run->sample_interval ? HT_KNOWN_SAMPLES
                                                     : HT_KNOWN_HEAP;
    g_autofree char *known_costs = ht_known_costs_format(
        known | (run->mappings ? HT_KNOWN_MAPPED : 0) | (run->cpu ? HT_KNOWN_CPU : 0));
    HtRow row = HT_ROW(HT_ROW_RUN, ht_text(run->command), ht_text(run->directory),
                       ht_text(run->host), ht_id((uint64_t)run->started_at), ht_text(HT_VERSION),
                       ht_text(run->source), ht_text(known_costs), ht_number(run->cleared));
    HtSink *sink = make_sink(where, &row, error);
    ht_row_clear(&row);
    if (!sink)
        return NULL;

    HtStore *store = ht_store_new(sink, ht_cap_share(run->max_file_size, HT_SHARE_LAG));
    HtWriter *writer = g_new0(HtWriter, 1);
    writer->store = store;
    writer->ends_with_processes = run->ends_with_processes;
    writer->has_mappings = run->mappings;
    writer->names = ht_names_new(store);
    writer->weighing = known & HT_KNOWN_EVENTS ? run->sample_interval : 0;
    ht_sample_rows_init(&writer->samples, store, run->sample_interval);
    writer->thread_processes = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
    writer->timeline.due = ht_writer_sample_interval(0);
    ht_counter_table_init(&writer->counter_table);
    ht_chunk_encoder_begin(&writer->log);
    ht_writer_set_cap(writer, run->max_file_size);
    return writer;
}

void ht_writer_free(HtWriter *writer)
{
    ht_store_free(writer->store);
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++)
        ht_column_clear(&writer->log.columns[i]);
    ht_counter_table_clear(&writer->counter_table);
    ht_stack_tree_clear(&writer->stacks);
    g_clear_pointer(&writer->holder_names, g_hash_table_unref);
    ht_leak_rows_clear(&writer->leak_rows);
    ht_sample_rows_clear(&writer->samples);
    ht_test_rows_clear(&writer->tests);
    ht_cpu_rows_clear(&writer->cpu);
    ht_shared_rows_clear(&writer->shared);
    ht_leftovers_clear(&writer->leftovers);
    ht_names_free(writer->names);
    ht_pages_free(writer->processes, writer->process_capacity * sizeof *writer->processes);
    g_array_unref(writer->thread_processes);
    g_free(writer->problem);
    g_free(writer);
}

uint32_t ht_writer_add_module(HtWriter *writer, const char *path, const char *build_id)
{
    uint32_t id = ++writer->module_count;
    HT_STORE_PUT(writer->store, HT_ROW_MODULE, ht_number(id), ht_text(path), ht_text(build_id));
    return id;
}

void ht_writer_date_module(HtWriter *writer, uint32_t module, int64_t modified)
{
    ht_names_date_module(writer->names, module, modified);
}

uint32_t ht_writer_add_location(HtWriter *writer, uint32_t module, uint64_t address,
                                const char *allocator)
{
    uint32_t id = ++writer->location_count;
    HT_STORE_PUT(writer->store, HT_ROW_LOCATION, ht_number(id), ht_id(module), ht_number(address),
                 ht_text(allocator));
    return id;
}

void ht_writer_set_frames(HtWriter *writer, uint32_t location, uint32_t module,
                          const HtFrameText *frames, size_t count)
{
    ht_names_set_frames(writer->names, location, module, frames, count);
}

void ht_writer_set_module_kind(HtWriter *writer, uint32_t module, HtModuleKind kind,
                               const char *runtime, const char *problem)
{
    HT_STORE_PUT(writer->store, HT_ROW_RUNTIME_MODULE, ht_number(module),
                 ht_text(ht_module_kind_name(kind)), ht_text(runtime), ht_text(problem));
}

void ht_writer_keep_runtime_frame(HtWriter *writer, uint32_t location, const HtFrameText *frame)
{
    HT_STORE_PUT(writer->store, HT_ROW_RUNTIME_FRAME, ht_number(location), ht_text(frame->name),
                 ht_text(frame->file), ht_id(frame->line));
}

void ht_writer_set_location_module(HtWriter *writer, uint32_t location, uint32_t module)
{
    HT_STORE_PUT(writer->store, HT_ROW_LOCATION_MODULE, ht_number(module), ht_number(location));
}

uint32_t ht_writer_cut_location(HtWriter *writer)
{
    if (!writer->cut_location) {
        writer->cut_location = ht_writer_add_location(writer, 0, 0, NULL);
        ht_writer_set_frames(writer, writer->cut_location, 0,
                             &(HtFrameText){.name = HT_CUT_STACK_NAME, .named = true}, 1);
    }
    return writer->cut_location;
}

uint32_t ht_writer_intern_stack(HtWriter *writer, uint32_t parent, uint32_t location)
{
    ht_assert(location && location <= writer->location_count);
    return ht_stack_tree_intern(&writer->stacks, parent, location);
}

/* It is written twice, to the write-ahead log and to the database. */
static uint64_t room_for_commit(HtWriter *writer)
{
    uint64_t most = ht_cap_share(writer->cap, HT_SHARE_DATABASE);
    uint64_t used = ht_store_total_bytes(writer->store);
    return MAX((most - MIN(used, most)) / 2, ht_cap_share(writer->cap, HT_SHARE_TRANSACTION));
}

bool ht_writer_add_scan(HtWriter *writer, const HtScanResult *scan)
{
    g_autofree uint32_t *tests = writer->tests.ids ? g_new(uint32_t, scan->block_count) : NULL;
    for (size_t i = 0; tests && i < scan->block_count; i++)
        tests[i] = ht_test_rows_find(writer, scan->process, &scan->blocks[i]);
    ht_writer_commit_if_large(writer);
    return ht_leak_rows_write(&writer->leak_rows, writer->store, &writer->counter_table,
                              &writer->stacks, scan, tests,
                              writer->cap && scan->final ? room_for_commit(writer) : UINT64_MAX);
}

void ht_writer_set_fatal_stack(HtWriter *writer, uint32_t process, uint32_t stack)
{
    ht_leak_rows_write_stack(&writer->leak_rows, writer->store, &writer->stacks, stack);
    HT_STORE_PUT(writer->store, HT_ROW_FATAL_STACK, ht_number(process), ht_number(stack));
}

void ht_writer_add_resident(HtWriter *writer, uint64_t time, uint64_t rss, int64_t file_backed)
{
    HT_STORE_PUT(writer->store, HT_ROW_RESIDENT, ht_number(time), ht_number(rss),
                 ht_number_if(file_backed >= 0, (uint64_t)file_backed));
}

/* For rows that can never be dropped, and may come by the million before the caller stops. */
static bool has_room(HtWriter *writer)
{
    ht_writer_commit_if_large(writer);
    if (!ht_writer_is_full(writer))
        return true;
    writer->problem = writer->problem ?: g_strdup(HT_FULL_PROBLEM);
    return false;
}

void ht_writer_add_mark(HtWriter *writer, uint32_t process, const char *name)
{
    if (!has_room(writer))
        return;
    ht_cpu_rows_cut(&writer->cpu, writer->store, writer->time);
    HT_STORE_PUT(writer->store, HT_ROW_MARK, ht_number(writer->time), ht_number(writer->position),
                 ht_id(process), ht_text(name));
}

void ht_writer_add_mapping(HtWriter *writer, uint32_t origin, int64_t change)
{
    if (!has_room(writer))
        return;
    HT_STORE_PUT(writer->store, HT_ROW_MAPPING, ht_number(writer->time),
                 ht_number(writer->position), ht_number(origin), ht_number((uint64_t)change));
}

void ht_writer_add_dropped(HtWriter *writer, uint64_t samples)
{
    writer->samples.dropped += samples;
}

HtWriterTotals ht_writer_totals(const HtWriter *writer)
{
    HtWriterTotals totals = {
        .allocations = writer->totals.tally.allocations,
        .allocated = writer->totals.tally.allocated,
        .temporary = writer->totals.temporary,
        .peak = writer->totals.peak,
        .unfreed = writer->totals.tally.level + writer->ended_bytes,
        .cpu = writer->cpu.total,
        .dropped_samples = writer->samples.dropped,
        .lost = writer->leak_rows.lost,
        .unaccounted = writer->leak_rows.unaccounted,
        .processes = writer->process_count,
        .rows_reused = writer->rows_reused,
        .not_recorded = writer->not_recorded,
        .unscanned = writer->unscanned,
        .problem = writer->problem,
        .scans = writer->leak_rows.scans,
        .final_scans = writer->leak_rows.final_scans,
    };
    memcpy(totals.bad_calls, writer->bad_calls, sizeof totals.bad_calls);
    return totals;
}

uint64_t ht_writer_process_level(const HtWriter *writer, uint32_t process)
{
    return writer->processes[process].totals.tally.level;
}

/* Brings every table up to the current position. */
static void write_pending(HtWriter *writer)
{
    ht_writer_flush_log(writer);
    ht_cpu_rows_cut(&writer->cpu, writer->store, writer->time);
    for (uint32_t id = 1; id <= writer->process_count; id++)
        ht_writer_write_process_totals(writer, id);

    ht_sample_rows_write_dropped(&writer->samples, writer->store);
    ht_leftovers_write(&writer->leftovers, writer->store);
    HtWriterTotals totals = ht_writer_totals(writer);
    HT_STORE_PUT(writer->store, HT_ROW_RUN_TOTALS, ht_number(writer->time),
                 ht_number(writer->position), ht_number(totals.allocations),
                 ht_number(totals.allocated), ht_number(totals.temporary),
                 ht_number(totals.unfreed), ht_number(totals.peak), ht_number(writer->peak_time),
                 ht_number(writer->totals.peak_position));
}

void ht_writer_commit(HtWriter *writer)
{
    ht_writer_advance_timeline(writer);
    write_pending(writer);
    ht_names_commit(writer->names);
}

bool ht_writer_settle(HtWriter *writer)
{
    return ht_store_settle(writer->store);
}

bool ht_writer_is_full(HtWriter *writer)
{
    return ht_store_is_full(writer->store);
}

bool ht_writer_failed(HtWriter *writer)
{
    return ht_store_failed(writer->store);
}

bool ht_writer_saved_again(const HtWriter *writer)
{
    return ht_store_saved_again(writer->store);
}

bool ht_writer_finish(HtWriter *writer, const char *problem, GError **error)
{
    ht_writer_sum_up(writer);
    write_pending(writer);
    ht_stack_tree_seal(&writer->stacks);
    ht_leftovers_add_to_costs(&writer->leftovers, &writer->counter_table);
    ht_counter_table_write_costs(&writer->counter_table, writer->store);
    ht_write_function_costs(writer->store, &writer->counter_table, &writer->stacks, writer->names);
    problem = problem ?: writer->problem;
    HT_STORE_PUT(writer->store, HT_ROW_RUN_END, ht_number(!problem), ht_text(problem));
    return ht_store_finish(writer->store, error);
}
