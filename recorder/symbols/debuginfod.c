#include "recorder/symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <elfutils/version.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define SERVERS "DEBUGINFOD_URLS"

enum {
    TICK = G_USEC_PER_SEC / 4
};

#if !_ELFUTILS_PREREQ(0, 188)
/* This libdw keeps its client to itself, so its fetches show no sizes. */
typedef struct debuginfod_client debuginfod_client;
#define dwfl_get_debuginfod_client(session) ((void)(session), NULL)
#endif

/* Loaded at run time, as libdw does: with curl it is large, and it need not be installed. */
static struct {
    debuginfod_client *(*begin)(void);
    void (*end)(debuginfod_client *client);
    void (*set_progress)(debuginfod_client *client, int (*call)(debuginfod_client *, long, long));
    int (*find)(debuginfod_client *client, const char *build_id, int length, char **path);
} library;

/* Work on a thread of its own, and what its caller watches. */
typedef struct {
    void (*work)(void *data);
    void *data;
    const char *module;
    GMutex mutex; /* for all below */
    GCond ended;
    int64_t search_start; /* or 0, outside a search */
    uint64_t done, total;
    bool is_over, is_abandoned;
} Task;

static bool allowed;
static HtFetchProgress show_progress;
static atomic_bool cancelled, is_waiting;
static _Thread_local Task *current_task;

static bool load_library(void)
{
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    return handle && (library.begin = dlsym(handle, "debuginfod_begin")) &&
           (library.end = dlsym(handle, "debuginfod_end")) &&
           (library.set_progress = dlsym(handle, "debuginfod_set_progressfn")) &&
           (library.find = dlsym(handle, "debuginfod_find_debuginfo"));
}

const char *ht_debuginfod_find_problem(void)
{
    if (!*(g_getenv(SERVERS) ?: ""))
        return SERVERS " names no server";
    return load_library() ? NULL : "libdebuginfod is not installed";
}

void ht_debuginfod_allow(HtFetchProgress progress)
{
    allowed = !ht_debuginfod_find_problem();
    show_progress = progress;
}

void ht_debuginfod_forbid(void)
{
    allowed = false;
    g_unsetenv(SERVERS);
}

bool ht_debuginfod_is_allowed(void)
{
    return allowed;
}

void ht_debuginfod_cancel(void)
{
    cancelled = true;
}

void ht_debuginfod_cancel_if_waiting(void)
{
    if (is_waiting)
        ht_debuginfod_cancel();
}

/* The thread that would read it may be waiting for a scan, and that scan for this fetch. */
static bool is_interrupt_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

static void *run_task(void *data)
{
    Task *task = current_task = data;
    task->work(task->data);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->mutex);
    task->is_over = true;
    g_cond_signal(&task->ended);
    return NULL;
}

/* The client's callback is not enough: libdebuginfod 0.192 calls it only once a server has
 * answered. A cancelled client still gets one tick to stop by itself, and to remove its partial
 * download. */
static bool watch_task(Task *task)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->mutex);
    while (!task->is_over && !task->is_abandoned) {
        bool was_cancelled = cancelled;
        int64_t tick_start = g_get_monotonic_time();
        if (g_cond_wait_until(&task->ended, &task->mutex, tick_start + TICK) ||
            !task->search_start || task->search_start > tick_start)
            continue;
        task->is_abandoned = was_cancelled;
        if (is_interrupt_pending())
            ht_debuginfod_cancel();
        if (show_progress)
            show_progress(was_cancelled ? NULL : task->module, task->done, task->total);
    }
    return task->is_over;
}

bool ht_debuginfod_run(const char *module, void (*work)(void *data), void *data)
{
    if (!allowed) {
        work(data);
        return true;
    }
    Task *task = g_new(Task, 1);
    *task = (Task){work, data, module};
    g_mutex_init(&task->mutex);
    g_cond_init(&task->ended);
    GThread *thread = g_thread_new("debuginfod", run_task, task);
    if (!watch_task(task)) {
        g_thread_unref(thread);
        return false;
    }
    g_thread_join(thread);
    g_cond_clear(&task->ended);
    g_mutex_clear(&task->mutex);
    g_free(task);
    return true;
}

static int on_progress(G_GNUC_UNUSED debuginfod_client *client, long done, long total)
{
    Task *task = current_task;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->mutex);
    task->done = total > 0 ? (uint64_t)done : 0;
    task->total = (uint64_t)MAX(total, 0);
    if (show_progress && !cancelled)
        show_progress(task->module, task->done, task->total);
    return cancelled;
}

static bool begin_search(debuginfod_client *client)
{
    Task *task = current_task;
    if (cancelled)
        return false;
    if (client)
        library.set_progress(client, on_progress);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->mutex);
    task->search_start = g_get_monotonic_time();
    task->done = task->total = 0;
    is_waiting = true;
    return true;
}

bool ht_debuginfod_begin_search(Dwfl *session)
{
    return !current_task || begin_search(dwfl_get_debuginfod_client(session));
}

void ht_debuginfod_end_search(void)
{
    Task *task = current_task;
    if (!task)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->mutex);
    /* The caller has gone on, and may have closed what the work would use next. */
    while (task->is_abandoned)
        g_cond_wait(&task->ended, &task->mutex);
    task->search_start = 0;
    is_waiting = false;
    if (show_progress)
        show_progress(NULL, 0, 0);
}

typedef struct {
    char *build_id, *path;
} Fetch;

static void run_fetch(void *data)
{
    Fetch *fetch = data;
    debuginfod_client *client = library.begin();
    if (!client)
        return;
    if (begin_search(client)) {
        int file = library.find(client, fetch->build_id, 0, &fetch->path);
        ht_debuginfod_end_search();
        if (file >= 0)
            close(file);
    }
    library.end(client);
}

char *ht_debuginfod_fetch(const char *module, const char *build_id)
{
    /* It comes from a file, and becomes part of a URL and of a path. */
    bool plain = *build_id && !build_id[strspn(build_id, "0123456789abcdef")];
    if (!allowed || !plain)
        return NULL;
    Fetch *fetch = g_new0(Fetch, 1);
    fetch->build_id = g_strdup(build_id);
    if (!ht_debuginfod_run(module, run_fetch, fetch))
        return NULL;
    char *path = fetch->path;
    g_free(fetch->build_id);
    g_free(fetch);
    return path;
}
