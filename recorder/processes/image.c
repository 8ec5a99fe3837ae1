#include "recorder/processes/image.h"

#include "recorder/heap/bad_calls.h"
#include "recorder/heap/pools.h"
#include "recorder/system/procfs.h"

struct HtRecordedImage {
    HtRunContext *run;
    uint32_t id;
    int pid;
    char *executable, *command;
    int files[HT_FILE_COUNT]; /* -1 where there is none */
    bool inheritance_unknown, shares_row;
    GString *suppressions;
    int exit_status;

    HtStream *stream;
    HtHeap *heap;
    HtCodeMap *code;
    HtGeneratedCode *generated;
    HtOrigins *origins;
    HtScanner *scanner;
};

static uint32_t test_of_thread(void *data, uint32_t thread)
{
    const HtRecordedImage *image = data;
    return ht_cases_test_of_thread(ht_suite_cases(image->run->suite, image->id), thread);
}

static void begin_fork(HtRecordedImage *image, uint32_t number, unsigned flags,
                       HtHeapThread *thread)
{
    HtPendingFork *pending = g_new(HtPendingFork, 1);
    *pending = (HtPendingFork){
        .key = ht_pending_fork_key(image->id, number),
        .parent = image->id,
        .time = image->run->clock.now,
        .test = test_of_thread(image, thread->id),
        .executable = g_strdup(image->executable),
        .command = g_strdup(image->command),
        .fork = ht_heap_begin_fork(image->heap, flags),
        .inheritance_unknown = image->inheritance_unknown,
        .unseen = ht_stream_unseen(image->stream),
        .loaded = ht_code_map_list(image->code),
        .generated = ht_generated_code_fork(image->generated),
    };
    thread->fork_serial = ht_fork_serial(pending->fork);
    g_hash_table_replace(image->run->pending_forks, &pending->key, pending);
}

static void end_fork(HtRecordedImage *image, uint32_t number, int child, const HtHeapThread *thread)
{
    ht_heap_end_fork(image->heap, thread->fork_serial);
    uint64_t key = ht_pending_fork_key(image->id, number);
    HtPendingFork *pending = g_hash_table_lookup(image->run->pending_forks, &key);
    if (pending && child)
        pending->pid = child;
    else
        g_hash_table_remove(image->run->pending_forks, &key);
}

static void add_suppressions(HtRecordedImage *image, const char *text)
{
    image->suppressions = image->suppressions ?: g_string_new(NULL);
    if (image->suppressions->len < HT_SUPPRESSIONS_MAX)
        g_string_append(image->suppressions, text);
}

static void on_control(void *data, const HtRecord *record, HtHeapThread *thread)
{
    HtRecordedImage *image = data;
    const uint64_t *numbers = record->numbers;
    if (record->detail == HT_CONTROL_FORK)
        begin_fork(image, (uint32_t)numbers[0], (unsigned)numbers[1], thread);
    else if (record->detail == HT_CONTROL_FORKED)
        end_fork(image, (uint32_t)numbers[0], (int)numbers[1], thread);
    else if (record->detail == HT_CONTROL_SUPPRESSIONS)
        add_suppressions(image, record->text);
    else if (record->detail == HT_CONTROL_EXIT)
        image->exit_status = (uint8_t)numbers[0];
    else
        ht_scanner_follow_thread(image->scanner, record);
}

static uint64_t next_number(void *data)
{
    return ht_writer_next_number(((HtRecordedImage *)data)->run->writer);
}

static void add_events(void *data, HtEvent *events, size_t count)
{
    const HtRecordedImage *image = data;
    ht_writer_add_events(image->run->writer, image->id, events, count);
}

static void add_mapping(void *data, uint32_t origin, int64_t change)
{
    ht_writer_add_mapping(((HtRecordedImage *)data)->run->writer, origin, change);
}

static uint32_t locate_call(void *data, uint32_t thread, uint64_t release, const GArray *stack)
{
    return ht_stream_locate_call(((HtRecordedImage *)data)->stream, thread, release, stack);
}

static void take_files(HtRecordedImage *image, int files[HT_FILE_COUNT])
{
    for (size_t i = 0; i < HT_FILE_COUNT; i++) {
        image->files[i] = files[i];
        files[i] = -1;
    }
    /* A process that has changed its user cannot open them, where the recorder still may. */
    ht_proc_files_fill(image->pid, image->files);
    ht_proc_files_thin(image->files);
}

static void list_inherited_modules(const HtRecordedImage *image, const GArray *modules)
{
    for (size_t i = 0; i < modules->len; i++) {
        const HtLoadedModule *loaded = &g_array_index(modules, HtLoadedModule, i);
        if (ht_module_file(loaded->module)->id)
            ht_writer_map_module(image->run->writer, image->id, ht_module_file(loaded->module)->id,
                                 loaded->base);
    }
}

HtRecordedImage *ht_image_new(HtRunContext *run, const HtProcessStart *start, HtStream *stream,
                              HtReceived *join, HtPendingFork *fork)
{
    HtRecordedImage *image = g_new(HtRecordedImage, 1);
    *image = (HtRecordedImage){
        .run = run,
        .id = ht_writer_add_process(run->writer, start),
        .pid = start->pid,
        .executable = g_strdup(start->executable),
        .command = g_strdup(start->command),
        .inheritance_unknown = fork ? fork->inheritance_unknown : start->began == HT_START_FORK,
        .shares_row = start->is_shared,
        .exit_status = -1,
        .stream = stream,
        .heap = ht_heap_new(
            &(HtHeapSink){next_number, add_events, add_mapping, image, locate_call, test_of_thread},
            fork ? g_steal_pointer(&fork->fork) : NULL),
    };
    HtRuntimeProcess process = {{image->pid, join->request.own_pid, join->user}, image->files};
    image->generated = ht_generated_code_new(run->modules, process, start->began == HT_START_ATTACH,
                                             fork ? &fork->generated : NULL);
    image->code = ht_code_map_new(run->modules, image->generated, fork ? fork->loaded : NULL);
    image->origins = ht_origins_new(run->writer, image->code);
    if (start->began == HT_START_ATTACH)
        ht_heap_excuse(image->heap, HT_EXCUSE_OLDER_BLOCKS);
    if (image->inheritance_unknown)
        ht_heap_excuse(image->heap, HT_EXCUSE_UNKNOWN_ALLOCATOR);
    take_files(image, join->files);
    if (fork)
        list_inherited_modules(image, fork->loaded);
    HtStreamTarget target = {
        .clock = &run->clock,
        .writer = run->writer,
        .modules = run->modules,
        .image = image->id,
        .pid = image->pid,
        .has_older_blocks = start->began == HT_START_FORK || start->began == HT_START_ATTACH,
        .shares_row = start->is_shared,
        .files = image->files,
        .heap = image->heap,
        .code = image->code,
        .generated = image->generated,
        .origins = image->origins,
        .cases = ht_suite_cases(run->suite, image->id),
        .on_control = on_control,
        .data = image,
    };
    ht_stream_connect(stream, &target, start->start_time);
    ht_stream_set_unseen(stream, fork ? fork->unseen : NULL);
    image->scanner = ht_scanner_new(run, stream, &target, image->inheritance_unknown);
    return image;
}

uint32_t ht_image_id(const HtRecordedImage *image)
{
    return image->id;
}

int ht_image_pid(const HtRecordedImage *image)
{
    return image->pid;
}

HtStream *ht_image_stream(const HtRecordedImage *image)
{
    return image->stream;
}

HtScanner *ht_image_scanner(const HtRecordedImage *image)
{
    return image->scanner;
}

int ht_image_exit_status(const HtRecordedImage *image)
{
    return image->exit_status;
}

const char *ht_image_suppressions(const HtRecordedImage *image)
{
    return image->suppressions ? image->suppressions->str : NULL;
}

void ht_image_drain(HtRecordedImage *image)
{
    ht_scanner_wait(image->scanner);
    ht_stream_drain_all(image->stream);
}

static void free_image(HtRecordedImage *image)
{
    ht_stream_free(image->stream);
    ht_scanner_free(image->scanner);
    ht_generated_code_free(image->generated);
    ht_proc_files_close(image->files);
    ht_heap_unref(image->heap);
    ht_origins_free(image->origins);
    ht_code_map_free(image->code);
    if (image->suppressions)
        g_string_free(image->suppressions, true);
    g_free(image->executable);
    g_free(image->command);
    g_free(image);
}

/* The heap keeps the block, for the children that have inherited it. */
static void leave_block(G_GNUC_UNUSED uint64_t address, const HtBlock *block, void *data)
{
    const HtRecordedImage *image = data;
    if (block->origin != HT_PAUSED_ORIGIN)
        ht_writer_leave_block(image->run->writer, image->id, block);
}

void ht_image_end(HtRecordedImage *image, HtEndKind ended, int status)
{
    HtRunContext *run = image->run;
    ht_image_drain(image);
    ht_stream_finish(image->stream);
    ht_pools_restore_empty_arenas(image->heap);
    g_autofree char *not_scanned =
        ht_scanner_finish(image->scanner, ended, status, image->executable);
    ht_stream_write_bad_calls(image->stream, ended == HT_END_SIGNAL ? status : 0);
    if (image->shares_row && ended != HT_END_RUNNING)
        ht_live_table_visit(ht_heap_blocks(image->heap), leave_block, image);
    ht_writer_end_process(run->writer, image->id,
                          &(HtProcessEnd){ended, status, ht_stream_problem(image->stream),
                                          not_scanned, ht_image_suppressions(image)});
    ht_heap_end(image->heap);
    ht_stream_add_verified(image->stream, &run->stacks_verified, &run->stacks_differing);
    free_image(image);
}
