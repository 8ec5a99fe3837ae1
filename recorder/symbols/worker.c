#include "recorder/symbols/worker.h"

#include "recorder/symbols/debuginfod.h"
#include "recorder/symbols/symbols.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    MAX_OPEN_MODULES = 256, /* a test suite may run thousands of executables */
    MOST_WARNINGS = 10,
};

typedef struct {
    const HtModuleFile *module;
    uint64_t address;
    uint32_t location;
    uint32_t named_module;
    const HtFrameText *named; /* by a runtime; or NULL */
} Job;

struct HtSymbolWorker {
    HtWriter *writer;
    GThread *thread;
    GAsyncQueue *batches; /* an empty one ends the thread */
    GArray *batch;
    size_t added;
    atomic_size_t done;
    atomic_bool hurry;
    GMutex mutex;
    GCond batch_done;
    GMutex symbols_mutex; /* for the next, and all use of what it has */
    GHashTable *open;     /* HtSymbols by module */
    GHashTable *troubled; /* the modules that have drawn a warning; the thread's own */
    GPtrArray *warnings;
};

static bool is_unchanged(const HtModuleFile *module)
{
    struct stat now;
    return fstat(module->file, &now) == 0 && now.st_size == module->status.st_size &&
           now.st_mtim.tv_sec == module->status.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == module->status.st_mtim.tv_nsec;
}

static HtSymbols *symbols_of(HtSymbolWorker *worker, const HtModuleFile *module)
{
    HtSymbols *symbols = g_hash_table_lookup(worker->open, module);
    if (symbols)
        return symbols;
    if (g_hash_table_size(worker->open) == MAX_OPEN_MODULES)
        g_hash_table_remove_all(worker->open);
    symbols = ht_symbols_open(worker->hurry ? -1 : module->file, module->path);
    /* No names are better than those of whatever has been written over the file. */
    if (!is_unchanged(module)) {
        ht_symbols_close(symbols);
        symbols = ht_symbols_open(-1, module->path);
    }
    g_hash_table_insert(worker->open, (void *)module, symbols);
    return symbols;
}

void ht_symbol_worker_lock(HtSymbolWorker *worker)
{
    g_mutex_lock(&worker->symbols_mutex);
}

HtSymbols *ht_symbol_worker_symbols(HtSymbolWorker *worker, const HtModuleFile *module)
{
    return symbols_of(worker, module);
}

void ht_symbol_worker_unlock(HtSymbolWorker *worker)
{
    g_mutex_unlock(&worker->symbols_mutex);
}

static void note_problem(HtSymbolWorker *worker, const HtModuleFile *module, const char *problem)
{
    if (problem && g_hash_table_add(worker->troubled, (void *)module) &&
        worker->warnings->len < MOST_WARNINGS)
        g_ptr_array_add(worker->warnings, g_strdup_printf("%s: %s", module->path, problem));
}

static void name_location(HtSymbolWorker *worker, const Job *job)
{
    if (job->named) {
        ht_writer_set_frames(worker->writer, job->location, job->named_module, job->named, 1);
    } else if (job->module) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->symbols_mutex);
        size_t count;
        HtSymbols *symbols = symbols_of(worker, job->module);
        const HtFrameText *frames = ht_symbols_resolve(symbols, job->address, &count);
        ht_writer_set_frames(worker->writer, job->location, job->module->id, frames, count);
        note_problem(worker, job->module, ht_symbols_problem(symbols));
    } else {
        g_autofree char *name = g_strdup_printf("0x%" PRIx64, job->address);
        ht_writer_set_frames(worker->writer, job->location, 0, &(HtFrameText){name}, 1);
    }
}

static void *work(void *data)
{
    HtSymbolWorker *worker = data;
    for (;;) {
        g_autoptr(GArray) batch = g_async_queue_pop(worker->batches);
        if (!batch->len)
            return NULL;
        for (size_t i = 0; i < batch->len; i++, worker->done++)
            name_location(worker, &g_array_index(batch, Job, i));
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->mutex);
        g_cond_signal(&worker->batch_done);
    }
}

static void close_symbols(void *symbols)
{
    ht_symbols_close(symbols);
}

HtSymbolWorker *ht_symbol_worker_new(HtWriter *writer)
{
    HtSymbolWorker *worker = g_new0(HtSymbolWorker, 1);
    worker->writer = writer;
    worker->open = g_hash_table_new_full(NULL, NULL, NULL, close_symbols);
    worker->troubled = g_hash_table_new(NULL, NULL);
    worker->warnings = g_ptr_array_new();
    worker->batches = g_async_queue_new();
    /* A thread pool would wait for ever for a thread that cannot be started. */
    worker->thread = g_thread_new("symbols", work, worker);
    return worker;
}

static void add_job(HtSymbolWorker *worker, Job job)
{
    if (!worker->writer)
        return;
    if (!worker->batch)
        worker->batch = g_array_new(false, false, sizeof(Job));
    g_array_append_val(worker->batch, job);
    worker->added++;
}

void ht_symbol_worker_add(HtSymbolWorker *worker, uint32_t location, const HtModuleFile *module,
                          uint64_t address)
{
    add_job(worker, (Job){module, address, location});
}

void ht_symbol_worker_add_named(HtSymbolWorker *worker, uint32_t location, uint32_t module,
                                const HtFrameText *frame)
{
    add_job(worker, (Job){.location = location, .named_module = module, .named = frame});
}

void ht_symbol_worker_flush(HtSymbolWorker *worker)
{
    if (worker->batch)
        g_async_queue_push(worker->batches, g_steal_pointer(&worker->batch));
}

size_t ht_symbol_worker_wait(HtSymbolWorker *worker, uint64_t microseconds, size_t *total)
{
    ht_symbol_worker_flush(worker);
    int64_t deadline = g_get_monotonic_time() + (int64_t)microseconds;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->mutex);
    while (worker->done < worker->added &&
           g_cond_wait_until(&worker->batch_done, &worker->mutex, deadline))
        continue;
    *total = worker->added;
    return worker->added - worker->done;
}

char **ht_symbol_worker_finish(HtSymbolWorker *worker)
{
    worker->hurry = true;
    ht_debuginfod_cancel();
    ht_symbol_worker_flush(worker);
    g_async_queue_push(worker->batches, g_array_new(false, false, sizeof(Job)));
    g_thread_join(g_steal_pointer(&worker->thread));
    unsigned more = g_hash_table_size(worker->troubled) - worker->warnings->len;
    if (more)
        g_ptr_array_add(
            worker->warnings,
            g_strdup_printf("the debug information of %u more modules cannot be read", more));
    g_ptr_array_add(worker->warnings, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&worker->warnings), false);
}

void ht_symbol_worker_free(HtSymbolWorker *worker)
{
    if (worker->thread)
        g_strfreev(ht_symbol_worker_finish(worker));
    g_async_queue_unref(worker->batches);
    g_hash_table_unref(worker->troubled);
    g_hash_table_unref(worker->open);
    g_free(worker);
}
