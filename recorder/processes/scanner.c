#include "recorder/processes/scanner.h"

#include "profile/base/error.h"
#include "recorder/processes/unrecordable.h"
#include "recorder/system/procfs.h"

enum {
    MAX_SCANS_AT_ONCE = 16,
    PARENT_TIMEOUT = 30000000,
};

typedef struct {
    HtSnapshotHandler *handle;
    void *data;
} Snapshot;

struct HtScanner {
    HtScanSubject subject;
    GQueue jobs;         /* under way, oldest first; all but the last have let the process go */
    HtScanJob *last_job; /* that is done, but whose thread may still be ending */
    HtInspectionPlan plan;
    bool takes_snapshot, is_in_exec;
    GQueue snapshots;
    uint32_t unanswered;
    uint64_t parent_deadline;
    bool has_final; /* a scan has been tried that stands for the end */
    HtScanOutcome final;
};

HtScanner *ht_scanner_new(HtRunContext *run, HtStream *stream, const HtStreamTarget *image,
                          bool inheritance_unknown)
{
    HtScanner *scanner = g_new0(HtScanner, 1);
    scanner->subject = (HtScanSubject){run,
                                       stream,
                                       *image,
                                       ht_given_stacks_new(),
                                       &scanner->plan,
                                       ht_scan_turns_new(),
                                       inheritance_unknown};
    return scanner;
}

static void answer_snapshot(HtScanner *scanner, const uint64_t *bytes, const GError *error)
{
    g_autofree Snapshot *snapshot = g_queue_pop_head(&scanner->snapshots);
    snapshot->handle(snapshot->data, bytes, error);
}

static void refuse_snapshots(HtScanner *scanner, const char *reason)
{
    g_autoptr(GError) error = g_error_new_literal(HT_ERROR, HT_ERROR_FAILED, reason);
    while (scanner->snapshots.length)
        answer_snapshot(scanner, NULL, error);
}

void ht_scanner_free(HtScanner *scanner)
{
    refuse_snapshots(scanner, "it has ended");
    scanner->subject.run->unanswered_checks -= scanner->unanswered > 0;
    g_clear_pointer(&scanner->last_job, ht_scan_job_free);
    ht_scan_outcome_clear(&scanner->final);
    ht_given_stacks_free(scanner->subject.given_stacks);
    ht_scan_turns_free(scanner->subject.turns);
    g_free(scanner);
}

void ht_scanner_follow_thread(HtScanner *scanner, const HtRecord *record)
{
    const HtScanSubject *subject = &scanner->subject;
    const uint64_t *numbers = record->numbers;
    if (record->detail == HT_CONTROL_STACK) {
        ht_given_stacks_expect(subject->given_stacks, numbers[0]);
        return;
    }
    if (record->detail == HT_CONTROL_THREAD) {
        if (numbers[HT_THREAD_GIVEN_STACK])
            ht_given_stacks_add(subject->given_stacks, numbers[HT_THREAD_GIVEN_STACK]);
        return;
    }
    int *files = subject->image.files;
    ht_proc_files_fill(subject->image.pid, files);
    HtProcMemory proc = ht_proc_memory(files[HT_FILE_MEM], files[HT_FILE_PAGEMAP]);
    ht_given_stacks_join(subject->given_stacks, numbers[2],
                         (HtRange){numbers[0], numbers[0] + (uint32_t)numbers[1]}, &proc.memory);
    if (!scanner->jobs.length)
        ht_proc_files_thin(files);
}

static HtScanRequest *request_of(const HtScanner *scanner)
{
    return &ht_stream_header(scanner->subject.stream)->scan;
}

static bool find_request(const HtScanner *scanner, HtScanJobKind *kind)
{
    switch (atomic_load(&request_of(scanner)->reason)) {
    case HT_SCAN_AT_EXIT:
        *kind = HT_JOB_EXIT;
        break;
    case HT_SCAN_AT_SIGNAL:
        *kind = HT_JOB_SIGNAL;
        break;
    case HT_SCAN_FINAL_CHECK:
        *kind = HT_JOB_FINAL_CHECK;
        break;
    case HT_SCAN_BEFORE_EXIT:
        *kind = HT_JOB_BEFORE_EXIT;
        break;
    case HT_SCAN_CHECK:
        *kind = HT_JOB_CHECK;
        break;
    default:
        return false;
    }
    return !scanner->unanswered && !scanner->jobs.length && !scanner->has_final;
}

bool ht_scanner_is_awaited(const HtScanner *scanner)
{
    return find_request(scanner, &(HtScanJobKind){0});
}

bool ht_scanner_is_busy(const HtScanner *scanner)
{
    return scanner->jobs.length;
}

bool ht_scanner_has_seen_end(const HtScanner *scanner)
{
    return scanner->has_final &&
           (scanner->final.kind == HT_JOB_EXIT || scanner->final.kind == HT_JOB_SIGNAL);
}

static void let_go(const HtScanner *scanner)
{
    request_of(scanner)->reason = HT_SCAN_NONE;
    ht_futex_wake(&request_of(scanner)->reason);
}

uint32_t ht_scanner_unanswered(const HtScanner *scanner)
{
    return scanner->unanswered;
}

void ht_scanner_answer(HtScanner *scanner, bool found_leaks)
{
    request_of(scanner)->found_leaks = found_leaks;
    scanner->subject.run->unanswered_checks--;
    scanner->unanswered = 0;
    let_go(scanner);
}

/* Returns its id, or 0 for a final one that does not fit. */
static uint32_t write_scan(const HtScanner *scanner, HtScanOutcome *outcome, bool final)
{
    HtScanResult *result = &outcome->report.result;
    result->process = scanner->subject.image.image;
    result->time = outcome->time;
    result->final = final;
    if (!ht_writer_add_scan(scanner->subject.run->writer, result))
        return 0;
    if (outcome->has_holders)
        ht_heap_scan_write_holders(outcome->scan, scanner->subject.run->writer);
    return ht_writer_totals(scanner->subject.run->writer).scans;
}

static void conclude_check(HtScanner *scanner, HtScanOutcome *outcome)
{
    const uint64_t *bytes = outcome->report.bytes;
    uint32_t id = outcome->scan ? write_scan(scanner, outcome, false) : 0;
    if (bytes[HT_LEAK_DIRECT] + bytes[HT_LEAK_INDIRECT]) {
        scanner->unanswered = id;
        scanner->subject.run->unanswered_checks++;
    } else {
        let_go(scanner);
    }
}

static void conclude_inspection(HtScanner *scanner, HtScanOutcome *outcome)
{
    HtRunContext *run = scanner->subject.run;
    if (outcome->scan)
        write_scan(scanner, outcome, false);
    if (outcome->kind == HT_JOB_SNAPSHOT) {
        scanner->takes_snapshot = false;
        answer_snapshot(scanner, outcome->scan ? outcome->report.bytes : NULL, outcome->error);
        return;
    }
    if (outcome->kind == HT_JOB_BEFORE_EXIT)
        let_go(scanner);
    /* It is tried again when the heap has grown as much as if this one had worked. */
    if (outcome->error)
        ht_inspection_begin(&scanner->plan,
                            ht_writer_process_level(run->writer, scanner->subject.image.image));
    HtProcStatus status;
    if (outcome->error && !run->inspection_problem &&
        ht_proc_status(scanner->subject.image.pid, &status) && status.state != 'Z')
        run->inspection_problem =
            g_strdup_printf("process %d could not be inspected: %s", scanner->subject.image.pid,
                            outcome->error->message);
}

static void conclude(HtScanner *scanner, HtScanOutcome *outcome)
{
    if (ht_job_is_inspection(outcome->kind)) {
        conclude_inspection(scanner, outcome);
    } else if (outcome->kind == HT_JOB_CHECK) {
        conclude_check(scanner, outcome);
    } else {
        scanner->has_final = true;
        scanner->final = *outcome;
        let_go(scanner);
        return;
    }
    ht_scan_outcome_clear(outcome);
}

/* Their results are written in the order in which they began. */
static void serve_jobs(HtScanner *scanner, bool to_the_end)
{
    if (!scanner->jobs.length)
        return;
    HtScanOutcome outcome;
    for (const GList *link = scanner->jobs.tail; link; link = link->prev)
        ht_scan_job_serve(link->data, to_the_end, &outcome);
    while (scanner->jobs.length && ht_scan_job_serve(scanner->jobs.head->data, false, &outcome)) {
        g_clear_pointer(&scanner->last_job, ht_scan_job_free);
        scanner->last_job = g_queue_pop_head(&scanner->jobs);
        conclude(scanner, &outcome);
    }
    if (!scanner->jobs.length)
        ht_proc_files_thin(scanner->subject.image.files);
}

static void start_job(HtScanner *scanner, HtScanJobKind kind)
{
    if (scanner->subject.run->scans_under_way >= MAX_SCANS_AT_ONCE)
        return;
    scanner->takes_snapshot |= kind == HT_JOB_SNAPSHOT;
    g_queue_push_tail(&scanner->jobs, ht_scan_job_start(&scanner->subject, kind));
    serve_jobs(scanner, false);
}

static const char *why_never_scanned(const HtScanner *scanner)
{
    const HtRunContext *run = scanner->subject.run;
    if (ht_stream_is_abandoned(scanner->subject.stream))
        return "some of its events are missing";
    if (run->sample_interval)
        return "it was recorded with --sample, so most of its blocks are unknown";
    if (run->attached)
        return "it was attached to, so its older blocks are unknown";
    if (scanner->subject.image.shares_row)
        return "it was counted together with similar processes, to stay under --max-file-size";
    return run->options & HT_OPTION_SCAN ? NULL : "it was recorded with --no-scan";
}

/* A child takes over the blocks of a parent that exits first, however soon it follows. */
static bool waits_for_parent(HtScanner *scanner)
{
    uint64_t now = scanner->subject.run->clock.now;
    if (!ht_heap_parent_is_exiting(scanner->subject.image.heap))
        return false;
    scanner->parent_deadline = scanner->parent_deadline ?: now + PARENT_TIMEOUT;
    return now < scanner->parent_deadline;
}

/* A peak does not wait for the last inspection to be worked out, so the next one cannot either. */
static bool is_inspection_due(HtScanner *scanner)
{
    const HtRunContext *run = scanner->subject.run;
    if (!(run->options & HT_OPTION_INSPECT) || scanner->has_final || request_of(scanner)->reason ||
        why_never_scanned(scanner) ||
        (scanner->jobs.length && !ht_scan_job_has_let_go(scanner->jobs.tail->data)))
        return false;
    uint64_t level = ht_writer_process_level(run->writer, scanner->subject.image.image);
    return ht_inspection_is_due(&scanner->plan, level, run->clock.now);
}

void ht_scanner_serve(HtScanner *scanner)
{
    serve_jobs(scanner, false);
    HtScanJobKind kind;
    if (find_request(scanner, &kind)) {
        if (kind == HT_JOB_EXIT || kind == HT_JOB_SIGNAL)
            ht_heap_begin_exit(scanner->subject.image.heap);
        if (!why_never_scanned(scanner) && !waits_for_parent(scanner))
            start_job(scanner, kind);
    } else if (scanner->is_in_exec) {
        return;
    } else if (scanner->snapshots.length && !scanner->takes_snapshot) {
        const char *refusal =
            ht_scanner_has_seen_end(scanner) ? "it is exiting" : why_never_scanned(scanner);
        if (refusal)
            refuse_snapshots(scanner, refusal);
        else if (!scanner->jobs.length)
            start_job(scanner, HT_JOB_SNAPSHOT);
    } else if (is_inspection_due(scanner)) {
        start_job(scanner, HT_JOB_PLANNED);
    }
}

void ht_scanner_wait(HtScanner *scanner)
{
    serve_jobs(scanner, true);
}

void ht_scanner_set_in_exec(HtScanner *scanner, bool is_in_exec)
{
    if (is_in_exec)
        ht_scanner_wait(scanner);
    scanner->is_in_exec = is_in_exec;
}

void ht_scanner_take_snapshot(HtScanner *scanner, HtSnapshotHandler *handle, void *data)
{
    g_queue_push_tail(&scanner->snapshots, g_memdup2(&(Snapshot){handle, data}, sizeof(Snapshot)));
    ht_scanner_serve(scanner);
}

bool ht_scanner_leave(HtScanner *scanner)
{
    scanner->parent_deadline = 1; /* no end is noticed any more */
    if (scanner->jobs.length)
        return false;
    if (scanner->has_final || why_never_scanned(scanner))
        return true;
    if (!ht_scanner_is_awaited(scanner))
        start_job(scanner, HT_JOB_LEAVING);
    return false;
}

static bool write_final(HtScanner *scanner)
{
    const HtStreamTarget *image = &scanner->subject.image;
    HtScanOutcome *final = &scanner->final;
    if (final->kind == HT_JOB_FINAL_CHECK) {
        ht_heap_scan_carry_forward(final->scan, image->heap);
        final->report = ht_heap_scan_report(final->scan);
    }
    if (!write_scan(scanner, final, true))
        return false;
    /* After a check of the program's own, it may drop what it likes, and so may its children. */
    if (ht_heap_has_children(image->heap) && ht_scanner_has_seen_end(scanner)) {
        ht_heap_scan_withhold(final->scan, image->heap);
        ht_heap_leave_to_children(image->heap);
    }
    return true;
}

char *ht_scanner_finish(HtScanner *scanner, HtEndKind ended, int status, const char *executable)
{
    const HtStreamTarget *image = &scanner->subject.image;
    const HtScanOutcome *final = &scanner->final;
    const GArray *stack = final->fatal_stack;
    uint32_t node =
        stack ? ht_origins_intern(image->origins, (uint64_t *)stack->data, stack->len) : 0;
    if (node)
        ht_writer_set_fatal_stack(image->writer, image->image, node);
    bool abandoned = ht_stream_is_abandoned(scanner->subject.stream);
    if (final->scan && !abandoned)
        return write_final(scanner) ? NULL
                                    : g_strdup("its lost blocks are too many for --max-file-size");
    if (final->error && !abandoned)
        return g_strconcat(final->kind == HT_JOB_LEAVING ? "it was still running, and " : "",
                           final->error->message, NULL);
    if (ended == HT_END_EXEC && !abandoned)
        return g_strdup("it called exec");
    if (why_never_scanned(scanner))
        return g_strdup(why_never_scanned(scanner));
    if (ended == HT_END_RUNNING)
        return g_strdup("it was still running");
    if (ended == HT_END_SIGNAL)
        return g_strdup_printf("it was killed by SIG%s", sigabbrev_np(status) ?: "RT");
    return g_strdup(ht_unrecordable_is_go(executable)
                        ? "it is a Go program, which exits without telling the C library"
                        : "it ended without calling exit");
}
