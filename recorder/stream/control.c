/* The records that are not allocations or frees. */
#include "recorder/stream/private.h"

#include "preload/wire/scripts.h"
#include "recorder/heap/bad_calls.h"
#include "recorder/heap/blocks.h"
#include "recorder/heap/freed.h"
#include "recorder/heap/inner.h"
#include "recorder/heap/pools.h"
#include "recorder/runtimes/scripts.h"
#include "recorder/symbols/elf_file.h"

/* What a signal handler does in a ring of its own is still the work of its thread. */
static void share_id(HtStream *stream, HtThreadStream *handler)
{
    for (size_t i = 0; i < stream->threads->len; i++) {
        HtThreadStream *thread = stream->threads->pdata[i];
        if (thread != handler && thread->tid == handler->tid) {
            ht_stream_introduce(stream, thread);
            handler->heap.id = handler->stack.thread = thread->heap.id;
            handler->interrupted = thread->interrupted ?: thread;
            return;
        }
    }
}

static void begin_thread(HtStream *stream, HtThreadStream *thread, const HtRecord *record)
{
    ht_heap_undo_move(stream->to.heap, &thread->heap);
    ht_stack_decoder_cut(&thread->stack, 0);
    int tid = (int)record->numbers[HT_THREAD_TID];
    if (tid == thread->tid)
        return;
    ht_stream_give_up_id(stream, thread);
    ht_stack_decoder_clear(&thread->stack);
    g_clear_pointer(&thread->kept_stacks, g_hash_table_unref);
    uint64_t start = record->numbers[HT_THREAD_STACK_START];
    thread->heap = (HtHeapThread){.stack = {start, start + record->numbers[HT_THREAD_STACK_SIZE]},
                                  .call_stack = thread->heap.call_stack};
    thread->tid = tid;
    thread->interrupted = NULL;
    thread->last_sampled = 0;
    g_strlcpy(thread->name, record->text, sizeof thread->name);
    if (record->numbers[HT_THREAD_IS_HANDLER]) {
        share_id(stream, thread);
        return;
    }
    stream->to.on_control(stream->to.data, record, &thread->heap);
    ht_stream_find_threads_test(stream, thread);
}

/* A thread that has no ring yet will bring its name itself. */
static void rename_thread(HtStream *stream, const HtRecord *record)
{
    for (size_t i = 0; i < stream->threads->len; i++) {
        HtThreadStream *thread = stream->threads->pdata[i];
        if ((uint64_t)thread->tid != record->numbers[0])
            continue;
        g_strlcpy(thread->name, record->text, sizeof thread->name);
        if (thread->heap.id)
            ht_writer_rename_thread(stream->to.writer, thread->heap.id, thread->name);
    }
}

void ht_stream_forget_addresses(HtStream *stream)
{
    ht_origins_forget_addresses(stream->to.origins);
    for (size_t i = 0; i < stream->threads->len; i++)
        ht_stack_decoder_cut(&((HtThreadStream *)stream->threads->pdata[i])->stack, 0);
}

static void load(HtStream *stream, HtLoadedModule *loaded, const char *name, const char *build_id)
{
    const HtStreamTarget *to = &stream->to;
    HtModuleDescription description = {to->pid,  to->files,     name,
                                       build_id, loaded->start, loaded->roles & HT_ROLE_PRELOAD};
    loaded->module = ht_module_registry_find(to->modules, &description);
    if (ht_module_file(loaded->module)->id)
        ht_writer_map_module(to->writer, to->image, ht_module_file(loaded->module)->id,
                             loaded->base);
    const HtLoadedModule *known = ht_code_map_find(to->code, loaded->start);
    if (!known || known->module != loaded->module || known->base != loaded->base) {
        ht_heap_add_module(to->heap, (HtRange){loaded->start, loaded->end});
        ht_stream_plan_entries(stream, loaded);
    }
    if (ht_code_map_load(to->code, loaded))
        ht_stream_forget_addresses(stream);
}

static void unload(HtStream *stream, uint64_t address)
{
    const HtLoadedModule *loaded = ht_code_map_find(stream->to.code, address);
    if (!loaded)
        return;
    ht_heap_remove_module(stream->to.heap, (HtRange){loaded->start, loaded->end});
    ht_code_map_unload(stream->to.code, address, address + 1);
    ht_stream_forget_addresses(stream);
}

static void add_module(HtStream *stream, const HtRecord *record)
{
    const uint64_t *fields = record->numbers;
    HtLoadedModule loaded = {fields[HT_MODULE_START], fields[HT_MODULE_END], fields[HT_MODULE_BASE],
                             (unsigned)fields[HT_MODULE_ROLES]};
    size_t id_length = fields[HT_MODULE_BUILD_ID_LENGTH];
    if (loaded.start >= loaded.end || id_length > record->text_length) {
        ht_stream_set_problem(stream, HT_OVERWRITTEN);
        return;
    }
    /* A forked child may announce its modules anew. Those with a role cannot have changed. */
    if (loaded.roles && ht_code_map_find(stream->to.code, loaded.start))
        return;
    g_autofree char *build_id = id_length ? ht_build_id_text(record->text, id_length) : NULL;
    load(stream, &loaded, record->text + id_length, build_id);
}

static void note_interpreter(HtStream *stream, const HtRecord *record)
{
    const HtLoadedModule *loaded =
        ht_code_map_find(stream->to.code, record->numbers[HT_INTERPRETER_ADDRESS]);
    const char *problem = NULL;
    g_autofree char *runtime = ht_scripts_describe_interpreter(record, &problem);
    if (runtime && loaded && ht_module_file(loaded->module)->id)
        ht_writer_set_module_kind(stream->to.writer, ht_module_file(loaded->module)->id,
                                  HT_MODULE_INTERPRETER, runtime, problem);
    else
        ht_stream_set_problem(stream, HT_OVERWRITTEN);
}

static HtRange pages_of(const HtRecord *record)
{
    return (HtRange){record->numbers[0], ht_page_end(record->numbers[0], record->numbers[1])};
}

/* For a record that may free objects of a pool. */
static HtHeapThread *freeing_thread(const HtStream *stream, HtThreadStream *thread)
{
    if (ht_pools_are_used(stream->to.heap))
        ht_stream_introduce(stream, thread);
    return &thread->heap;
}

void ht_stream_apply_control(HtStream *stream, HtThreadStream *thread, const HtRecord *record)
{
    const uint64_t *numbers = record->numbers;
    HtHeap *heap = stream->to.heap;
    switch ((HtControl)record->detail) {
    case HT_CONTROL_THREAD:
        begin_thread(stream, thread, record);
        break;
    case HT_CONTROL_NAME:
        rename_thread(stream, record);
        break;
    case HT_CONTROL_STAYED:
        ht_heap_undo_move(heap, &thread->heap);
        break;
    case HT_CONTROL_MOVED:
        ht_heap_finish_move(heap, &thread->heap);
        break;
    case HT_CONTROL_USABLE:
        ht_heap_set_usable_size(heap, numbers[0], numbers[1]);
        break;
    case HT_CONTROL_MODULE:
        add_module(stream, record);
        break;
    case HT_CONTROL_UNLOAD:
        unload(stream, numbers[0]);
        break;
    case HT_CONTROL_INTERPRETER:
        note_interpreter(stream, record);
        break;
    case HT_CONTROL_SCRIPT_FRAME:
        if (!ht_code_map_add_script_frame(stream->to.code, record))
            ht_stream_set_problem(stream, HT_OVERWRITTEN);
        break;
    case HT_CONTROL_FETCH_ENTRIES:
        ht_stream_send_entries(stream, numbers[0]);
        break;
    case HT_CONTROL_UNHOOKED:
        ht_stream_note_unhooked(stream, numbers[0], numbers[1]);
        break;
    case HT_CONTROL_FREE_RANGE:
        ht_stream_introduce(stream, thread);
        ht_heap_free_within(heap, &thread->heap, (HtRange){numbers[0], numbers[0] + numbers[1]});
        break;
    case HT_CONTROL_FREE_IF_LIVE:
        ht_stream_introduce(stream, thread);
        ht_heap_free_if_live(heap, &thread->heap, numbers[0]);
        break;
    case HT_CONTROL_CALL_STACK:
        ht_stream_set_call_stack(thread, record);
        break;
    case HT_CONTROL_FAILED:
        ht_stream_introduce(stream, thread);
        ht_heap_add_failure(heap, &thread->heap, numbers[0], numbers[1]);
        break;
    case HT_CONTROL_UNRECORDED:
        ht_heap_add_unrecorded(heap, numbers[0]);
        break;
    case HT_CONTROL_INNER:
        ht_inner_add(heap, &thread->heap, (HtRange){numbers[0], numbers[0] + numbers[1]},
                     ht_stream_inner_caller(stream, numbers[2]));
        break;
    case HT_CONTROL_MAP:
        thread->mapped_for_allocator = ht_stream_is_allocators_mapping(stream, record);
        ht_heap_map(heap, pages_of(record), thread->mapped_for_allocator);
        break;
    case HT_CONTROL_REMAP:
        ht_heap_remap(heap, &thread->heap, pages_of(record));
        break;
    case HT_CONTROL_UNMAP:
        ht_heap_unmap(heap, freeing_thread(stream, thread), pages_of(record));
        break;
    case HT_CONTROL_POOL_FREE:
        ht_pools_expect_object(heap, numbers[0], numbers[1]);
        ht_pools_free_object(heap, freeing_thread(stream, thread), numbers[0]);
        break;
    case HT_CONTROL_POOL_MOVE:
        ht_pools_expect_object(heap, numbers[0], numbers[1]);
        ht_pools_begin_move(heap, &thread->heap, numbers[0]);
        break;
    case HT_CONTROL_POOL_MOVED:
        ht_pools_finish_move(heap, freeing_thread(stream, thread), numbers[0]);
        break;
    case HT_CONTROL_IGNORE:
        ht_heap_ignore(heap, numbers[0]);
        break;
    case HT_CONTROL_ADD_ROOT:
        ht_heap_add_root_region(heap, (HtRange){numbers[0], numbers[0] + numbers[1]});
        break;
    case HT_CONTROL_REMOVE_ROOT:
        ht_heap_remove_root_region(heap, (HtRange){numbers[0], numbers[0] + numbers[1]});
        break;
    case HT_CONTROL_TEST:
    case HT_CONTROL_OLDER_THREAD:
    case HT_CONTROL_SHELL:
        ht_stream_follow_test(stream, thread, record);
        break;
    case HT_CONTROL_CPU:
        ht_stream_add_cpu(stream, thread, record);
        break;
    case HT_CONTROL_UNSAMPLED:
        ht_stream_add_unsampled(stream, record);
        break;
    case HT_CONTROL_MARK:
        ht_writer_add_mark(stream->to.writer, stream->to.image, record->text);
        break;
    default:
        stream->to.on_control(stream->to.data, record, &thread->heap);
    }
}
