#include "recorder/symbols/worker.h"

#include "recorder/symbols/symbols.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    MAX_OPEN_MODULES = 256, /* a test suite may run thousands of executables */
};

typedef struct {
    const HtModuleFile *module;
    uint64_t address;
    uint32_t location;
} Job;

struct HtSymbolWorker {
    HtWriter *writer;
    GThreadPool *thread;
    GArray *batch;
    size_t added;
    atomic_size_t done;
    atomic_bool hurry;
    GMutex mutex;
    GCond batch_done;
    GHashTable *open; /* HtSymbols by module; the thread's own */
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

static void name_location(HtSymbolWorker *worker, const Job *job)
{
    if (job->module) {
        size_t count;
        const HtFrameText *frames =
            ht_symbols_resolve(symbols_of(worker, job->module), job->address, &count);
        ht_writer_set_frames(worker->writer, job->location, job->module->id, frames, count);
    } else {
        g_autofree char *name = g_strdup_printf("0x%" PRIx64, job->address);
        ht_writer_set_frames(worker->writer, job->location, 0, &(HtFrameText){name}, 1);
    }
}

static void work_on_batch(void *data, void *context)
{
    g_autoptr(GArray) batch = data;
    HtSymbolWorker *worker = context;
    for (size_t i = 0; i < batch->len; i++, worker->done++)
        name_location(worker, &g_array_index(batch, Job, i));
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->mutex);
    g_cond_signal(&worker->batch_done);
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
    worker->thread = g_thread_pool_new(work_on_batch, worker, 1, true, NULL);
    return worker;
}

void ht_symbol_worker_add(HtSymbolWorker *worker, uint32_t location, const HtModuleFile *module,
                          uint64_t address)
{
    if (!worker->writer)
        return;
    if (!worker->batch)
        worker->batch = g_array_new(false, false, sizeof(Job));
    g_array_append_vals(worker->batch, &(Job){module, address, location}, 1);
    worker->added++;
}

void ht_symbol_worker_flush(HtSymbolWorker *worker)
{
    if (worker->batch)
        g_thread_pool_push(worker->thread, g_steal_pointer(&worker->batch), NULL);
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

void ht_symbol_worker_free(HtSymbolWorker *worker)
{
    worker->hurry = true;
    ht_symbol_worker_flush(worker);
    g_thread_pool_free(worker->thread, false, true);
    g_hash_table_unref(worker->open);
    g_free(worker);
}
