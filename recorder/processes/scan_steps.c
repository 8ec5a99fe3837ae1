#include "recorder/processes/scan_steps.h"

#include "profile/base/error.h"
#include "recorder/heap/pools.h"
#include "recorder/scan/frames.h"
#include "recorder/scan/reconcile.h"
#include "recorder/system/mappings.h"
#include "recorder/system/stop.h"

enum {
    WORTH_RECONCILING = 1 << 20, /* resident bytes, of a process that seems to hold no block */
    FEW_INHERITED = 8192,        /* blocks, which take less time to read than a second run */
};

static HtScanOccasion occasion_of(const HtScanJob *job)
{
    if (job->outcome.kind == HT_JOB_SNAPSHOT)
        return HT_OCCASION_SNAPSHOT;
    return ht_scan_job_was_asked_for(job) ? HT_OCCASION_EXIT : HT_OCCASION_PLANNED;
}

/* These read the ancestors' heaps, which the main thread changes. */
static void list_inherited(HtScanJob *job)
{
    job->view.inherited = job->inherited = ht_ranges_new();
    ht_heap_list_inherited(job->subject->image.heap, job->inherited, job->taken_over);
}

static void claim_inherited(HtScanJob *job)
{
    ht_heap_scan_claim_inherited(job->outcome.scan, job->subject->image.heap);
}

/* What a child has inherited is all roots, but may be far more than it has itself. So it is left
 * for a second run, where the process will still be there for that. */
static bool postpones_inherited(const HtScanJob *job)
{
    bool is_little = !job->has_thread && job->block_count &&
                     ht_heap_count_ancestors_blocks(job->subject->image.heap) <= FEW_INHERITED;
    return ht_scan_job_is_at_end(job) && !job->taken_over && !job->wants_holders && !is_little;
}

/* The stream is held from here on, so that the job can read the heap model. */
static void take_view(HtScanJob *job)
{
    const HtScanSubject *subject = job->subject;
    HtHeap *heap = subject->image.heap;
    ht_stream_drain_all(subject->stream);
    if (!ht_scan_job_was_asked_for(job))
        ht_stream_catch_up(subject->stream);
    ht_pools_restore_empty_arenas(heap);
    ht_stream_hold(subject->stream, true);
    job->outcome.time = ht_stream_time(subject->stream);
    job->level = ht_writer_process_level(subject->run->writer, subject->image.image);
    job->is_needless = job->outcome.kind == HT_JOB_PLANNED &&
                       !ht_inspection_is_worthwhile(subject->plan, job->level);
    if (job->is_needless)
        return;
    if (ht_job_is_inspection(job->outcome.kind)) {
        ht_inspection_begin(subject->plan, job->level);
        ht_scan_turns_announce(subject->turns, job->level);
        subject->run->has_inspected = true;
    }
    job->modules = ht_code_map_list(subject->image.code);
    job->moving = ht_stream_list_moving(subject->stream, &job->moving_sum);
    job->view = (HtProcessView){
        .memory = &job->memory->memory,
        .layout = &job->layout,
        .modules = job->modules,
        .known = ht_heap_known_memory(heap),
        .threads = job->threads,
        .lacks_threads = ht_heap_lacks_threads(heap),
        .given_stacks = subject->given_stacks,
        .moving = job->moving,
    };
    bool skips_handlers =
        ht_scan_job_is_at_end(job) && ht_stream_header(subject->stream)->scan.skips_handlers;
    if ((ht_scan_job_is_at_end(job) || job->outcome.kind == HT_JOB_LEAVING) &&
        ht_heap_can_take_over(heap, skips_handlers))
        job->taken_over = g_array_new(false, false, sizeof(HtInheritedBlock));
    /* A child that takes over its parent's blocks would show them as its own. */
    job->outcome.has_holders = job->wants_holders && !job->taken_over;
    if (ht_heap_has_inherited(heap) && !postpones_inherited(job))
        list_inherited(job);
}

static void resume_stream(HtScanJob *job)
{
    HtStream *stream = job->subject->stream;
    if (job->outcome.kind == HT_JOB_LEAVING && job->outcome.scan && !job->outcome.error)
        ht_stream_close(stream);
    else
        ht_stream_hold(stream, false);
    job->has_let_go = job->outcome.kind == HT_JOB_PLANNED || job->outcome.kind == HT_JOB_SNAPSHOT;
}

static bool find_roots(HtScanJob *job, GError **error)
{
    const HtStreamTarget *image = &job->subject->image;
    if (job->subject->inheritance_unknown)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it was cloned without fork, so what it inherited is unknown");
    job->view.mappings = job->mappings = ht_proc_mappings(image->files[HT_FILE_MAPS]);
    if (ht_job_is_inspection(job->outcome.kind))
        job->meter = ht_rss_meter_new(image->pid, job->memory, job->mappings);
    if (job->meter)
        ht_rss_meter_prepare(job->meter, job->outcome.scan, &job->view,
                             g_steal_pointer(&job->room.hashes));
    if (!ht_heap_scan_find_roots(job->outcome.scan, &job->view, error))
        return false;
    if (job->anonymous >= HT_LARGE_REMAINDER)
        ht_heap_scan_reconcile(job->outcome.scan, &job->view, ht_heap_has_inherited(image->heap));
    return true;
}

/* For once the roots are found. It would lengthen the pauses of a process that goes on. */
static bool check_nothing_unseen(HtScanJob *job)
{
    job->found_unseen =
        !job->subject->image.has_older_blocks && !ht_job_is_inspection(job->outcome.kind) &&
        !ht_heap_scan_check_glibc(job->outcome.scan, &job->view, &job->outcome.error);
    return !job->found_unseen;
}

/* Does all that needs the process stopped. Returns whether the scan has yet to run. */
static bool read_process(HtScanJob *job)
{
    const HtScanSubject *subject = job->subject;
    HtScanOutcome *outcome = &job->outcome;
    if (outcome->kind == HT_JOB_SIGNAL)
        outcome->fatal_stack =
            ht_frames_return_addresses(&job->view, (HtStoppedThread *)job->threads->data);
    if (ht_stream_unseen(subject->stream))
        return ht_fail(&outcome->error, HT_ERROR_FAILED,
                       "not all of its allocator's calls were seen");
    outcome->scan = ht_heap_scan_new(subject->image.heap, subject->image.origins, job->taken_over,
                                     &job->room, &outcome->error);
    if (!outcome->scan)
        return false;
    ht_heap_scan_add_reachable(outcome->scan, job->moving_sum);
    if (ht_heap_scan_is_all_reachable(outcome->scan) ||
        (ht_scan_job_was_asked_for(job) && ht_stream_header(subject->stream)->scan.turned_off)) {
        if ((job->anonymous >= WORTH_RECONCILING || ht_job_is_inspection(job->outcome.kind)) &&
            find_roots(job, NULL))
            check_nothing_unseen(job);
        outcome->has_holders &= ht_heap_scan_is_all_reachable(outcome->scan);
        ht_heap_scan_keep_all(outcome->scan);
        return false;
    }
    if (!find_roots(job, &outcome->error) || !check_nothing_unseen(job))
        return false;
    if (outcome->has_holders)
        ht_heap_scan_want_holders(outcome->scan, &job->view, subject->image.pid,
                                  subject->run->symbols);
    return ht_scan_job_is_at_end(job) || ht_heap_scan_copy_memory(outcome->scan, &outcome->error);
}

static void find_leaks(HtScanJob *job)
{
    HtHeapScan *scan = job->outcome.scan;
    GError **error = &job->outcome.error;
    if (!ht_heap_scan_run(scan, error) || ht_heap_scan_is_all_reachable(scan))
        return;
    if (job->taken_over) {
        ht_scan_job_on_main_thread(job, claim_inherited);
    } else if (!job->inherited && ht_heap_has_inherited(job->subject->image.heap)) {
        ht_scan_job_on_main_thread(job, list_inherited);
        if (ht_heap_scan_find_roots(scan, &job->view, error))
            ht_heap_scan_run(scan, error);
    }
}

static void work_out(HtScanJob *job)
{
    HtScanTurns *turns = job->subject->turns;
    if (job->outcome.kind != HT_JOB_PLANNED || job->block_count < HT_MANY_BLOCKS) {
        find_leaks(job);
    } else if (ht_scan_turns_take(turns, job->level)) {
        find_leaks(job);
        ht_scan_turns_give_back(turns);
    } else {
        g_clear_pointer(&job->outcome.scan, ht_heap_scan_free);
    }
}

void ht_scan_job_scan_stopped(HtScanJob *job)
{
    HtScanOutcome *outcome = &job->outcome;
    ht_scan_job_on_main_thread(job, take_view);
    bool must_run = !job->is_needless && read_process(job);
    if (!ht_scan_job_is_at_end(job)) {
        g_clear_pointer(&job->threads, g_array_unref);
        ht_scan_job_on_main_thread(job, resume_stream);
    }
    if (job->meter && !outcome->error)
        ht_rss_meter_finish(job->meter, outcome->scan, occasion_of(job));
    g_clear_pointer(&job->meter, ht_rss_meter_free);
    if (must_run)
        work_out(job);
    if (must_run && outcome->scan && !outcome->error)
        job->found_unseen = !ht_heap_scan_check_inner(outcome->scan, &outcome->error);
    if (outcome->error)
        g_clear_pointer(&outcome->scan, ht_heap_scan_free);
    else if (outcome->scan && outcome->kind != HT_JOB_FINAL_CHECK)
        outcome->report = ht_heap_scan_report(outcome->scan);
}
