#include "recorder/processes/scan_job.h"

#include "profile/base/error.h"
#include "profile/base/pages.h"
#include "recorder/processes/scan_steps.h"
#include "recorder/system/procfs.h"
#include "recorder/system/stop.h"

#include <sys/eventfd.h>

enum {
    STACK_SIZE = 1 << 20,
    SYMBOLS_STACK_SIZE = 8 << 20, /* the demangler recurses deeply */
    /* Resident bytes that take about a millisecond. For less, a thread costs more than it saves. */
    WORTH_A_THREAD = 2 << 20,
};

/* A process that ends without its exit handlers has had no inspection before them, and its globals
 * are still whole. */
static bool wants_holders(const HtScanJob *job)
{
    const HtScanSubject *subject = job->subject;
    if (!ht_scan_job_is_at_end(job))
        return ht_job_is_inspection(job->outcome.kind);
    return subject->run->options & HT_OPTION_INSPECT &&
           (job->outcome.kind == HT_JOB_SIGNAL ||
            ht_stream_header(subject->stream)->scan.skips_handlers);
}

void ht_scan_job_on_main_thread(HtScanJob *job, HtScanStep *step)
{
    if (!job->has_thread) {
        step(job);
        return;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->mutex);
    job->step = step;
    g_cond_broadcast(&job->changed);
    eventfd_write(job->subject->run->bell, 1);
    while (job->step)
        g_cond_wait(&job->changed, &job->mutex);
}

static void conclude(HtScanJob *job)
{
    const HtScanSubject *subject = job->subject;
    if (ht_scan_job_is_at_end(job))
        ht_stream_hold(subject->stream, false);
    if (job->found_unseen && !ht_job_is_inspection(job->outcome.kind))
        ht_stream_set_unseen(subject->stream, job->outcome.error->message);
    g_clear_pointer(&job->memory, g_free);
    subject->run->scans_under_way--;
    job->done = true;
}

/* The pid may by now be another program's, but the descriptor stays with this one's memory. */
static bool is_gone(HtScanJob *job)
{
    HtMemory *memory = &job->memory->memory;
    return !memory->read(memory, job->layout.initial_stack, &(char){0}, 1) && memory->gone;
}

static void *run_job(void *data)
{
    HtScanJob *job = data;
    HtStopTarget target = {
        .pid = job->subject->image.pid,
        .memory = &job->memory->memory,
        .request =
            ht_scan_job_was_asked_for(job) ? &ht_stream_header(job->subject->stream)->scan : NULL,
        .is_alone = job->is_alone,
        .finish_transfer = job->finish_transfer,
        .gives_up_soon = job->outcome.kind == HT_JOB_PLANNED,
    };
    if (ht_job_is_inspection(job->outcome.kind) && !ht_scan_job_was_asked_for(job))
        ht_scan_room_prepare(&job->room, job->block_count);
    if (ht_scan_job_was_asked_for(job) || !is_gone(job))
        job->threads = ht_stop_threads(&target, &job->outcome.error);
    else if (job->outcome.kind != HT_JOB_PLANNED)
        g_set_error(&job->outcome.error, HT_ERROR, HT_ERROR_FAILED, "it has ended");
    if (job->threads)
        ht_scan_job_scan_stopped(job);
    ht_scan_room_clear(&job->room);
    ht_scan_job_on_main_thread(job, conclude);
    if (job->threads)
        ht_stop_await_end(job->threads);
    g_clear_pointer(&job->threads, g_array_unref);
    return NULL;
}

static bool start_thread(HtScanJob *job)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, job->wants_holders ? SYMBOLS_STACK_SIZE : STACK_SIZE);
    job->has_thread = true;
    if (pthread_create(&job->thread, &attributes, run_job, job) != 0)
        job->has_thread = false;
    pthread_attr_destroy(&attributes);
    return job->has_thread;
}

static uint64_t anonymous_bytes(int pid)
{
    uint64_t resident = 0, file_backed = 0;
    ht_proc_add_resident(pid, &resident, &file_backed);
    return resident - file_backed;
}

HtScanJob *ht_scan_job_start(const HtScanSubject *subject, HtScanJobKind kind)
{
    const HtStreamTarget *image = &subject->image;
    ht_proc_files_fill(image->pid, image->files);
    HtScanJob *job = g_new0(HtScanJob, 1);
    job->subject = subject;
    job->block_count = ht_live_table_count(ht_heap_blocks(image->heap));
    job->outcome.kind = kind;
    job->wants_holders = wants_holders(job);
    job->memory = g_new(HtProcMemory, 1);
    *job->memory = ht_proc_memory(image->files[HT_FILE_MEM], image->files[HT_FILE_PAGEMAP]);
    job->layout = ht_stream_header(subject->stream)->layout;
    /* The program may have overwritten the layout, and a thread is sent to this address. */
    const HtLoadedModule *code = ht_code_map_find(image->code, job->layout.finish_transfer);
    if (code && code->roles & HT_ROLE_PRELOAD && !ht_scan_job_is_at_end(job))
        job->finish_transfer = job->layout.finish_transfer;
    if (kind == HT_JOB_PLANNED && job->block_count >= HT_MANY_BLOCKS)
        ht_pages_return_promptly();
    g_mutex_init(&job->mutex);
    g_cond_init(&job->changed);
    subject->run->scans_under_way++;

    job->anonymous = anonymous_bytes(image->pid);
    job->is_alone = ht_scan_job_was_asked_for(job) && ht_proc_has_one_thread(image->pid);
    bool is_quick = job->anonymous < WORTH_A_THREAD && !job->wants_holders;
    if ((job->is_alone && is_quick) || !start_thread(job)) {
        if (job->is_alone) {
            run_job(job);
        } else {
            g_set_error(&job->outcome.error, HT_ERROR, HT_ERROR_FAILED,
                        "the recorder could not start a thread");
            conclude(job);
        }
    }
    return job;
}

bool ht_scan_job_serve(HtScanJob *job, bool to_the_end, HtScanOutcome *outcome)
{
    while (!job->done && (to_the_end || job->step)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->mutex);
        while (!job->step)
            g_cond_wait(&job->changed, &job->mutex);
        job->step(job);
        job->step = NULL;
        g_cond_broadcast(&job->changed);
    }
    if (job->done)
        *outcome = job->outcome;
    return job->done;
}

bool ht_scan_job_has_let_go(const HtScanJob *job)
{
    return job->has_let_go;
}

void ht_scan_job_free(HtScanJob *job)
{
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    g_clear_pointer(&job->mappings, g_array_unref);
    g_clear_pointer(&job->modules, g_array_unref);
    g_clear_pointer(&job->moving, g_array_unref);
    g_clear_pointer(&job->inherited, g_array_unref);
    g_clear_pointer(&job->taken_over, g_array_unref);
    g_mutex_clear(&job->mutex);
    g_cond_clear(&job->changed);
    g_free(job);
}

void ht_scan_outcome_clear(HtScanOutcome *outcome)
{
    g_clear_pointer(&outcome->scan, ht_heap_scan_free);
    g_clear_error(&outcome->error);
    ht_scan_report_clear(&outcome->report);
    g_clear_pointer(&outcome->fatal_stack, g_array_unref);
}
