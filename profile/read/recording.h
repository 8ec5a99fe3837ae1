/* A recording, opened for reading: its run, processes, symbols and stacks as plain arrays.
 *
 * Opening checks every id, so an id found here can be used as an index without a test. Arrays
 * "by id" have `count` + 1 entries, of which entry 0 is a harmless blank that stands for none.
 * Text is the program's own and may be invalid UTF-8 (see profile/base/text.h); it is never NULL
 * unless the field says so. Times are microseconds since the run began; schema.sql explains the
 * fields.
 *
 * A recording never changes once open, even if its file is still being written: open it again to
 * see more. Any number of threads may query one at the same time. Most queries start
 * from profile/costs/costs.h. */
#pragma once

#include "profile/format/bad_calls.h"
#include "profile/format/chunk.h"
#include "profile/format/cpu.h"
#include "profile/format/format.h"
#include "profile/format/holders.h"
#include "profile/format/rss.h"
#include "profile/format/runtimes.h"
#include "profile/format/source_digest.h"
#include "profile/format/tests.h"

#include <gio/gio.h>

#define HT_NO_STACK_NAME "[no stack]"
#define HT_MAIN_NAME "main"

typedef struct {
    uint64_t allocations, allocated, temporary, unfreed, peak, peak_position;
} HtStoredTotals;

/* The rows of a capped file that stand for one process or thread after another. */
typedef struct {
    uint32_t rows;
    uint64_t members;
} HtSharing;

typedef struct {
    const char *command;
    HtRunSource source;
    const char *source_text; /* as stored, with any remark */
    HtKnownCosts known_costs;
    const char *directory, *host; /* or NULL */
    const char *imported_from;    /* the other tool, in a word; NULL if the recorder made it */
    const char *problem;          /* why the recording is not complete; NULL if it is */
    int64_t started_at;           /* or 0 */
    bool cleared, finished, complete;
    bool live;       /* its recorder was still at work when it was opened */
    bool attached;   /* blocks from before the run are unknown, and nothing is scanned */
    bool summarised; /* imported from sums: the log's blocks only stand in for the program's */
    bool timeless;   /* imported from the sums of one moment */
    uint64_t sample_interval; /* 0 unless the heap's figures are estimates */
    uint64_t weighing;        /* the same, if the log's blocks are the samples; else 0 */
    uint64_t dropped_samples;
    uint64_t duration, events, peak_time;
    uint64_t max_file_size; /* or 0 */
    HtSharing shared_processes, shared_threads;
    HtStoredTotals totals;
} HtRun;

/* `started_at`, if the run's times can be told on a clock; else 0. */
static inline int64_t ht_run_clock_start(const HtRun *run)
{
    const int64_t latest = G_TIME_SPAN_DAY * 365 * 4000; /* a damaged file may say anything */
    return run->started_at > 0 && run->started_at < latest && run->duration < (uint64_t)latest
               ? run->started_at
               : 0;
}

typedef struct {
    int pid;
    uint32_t parent;
    const char *name;     /* the executable's base name, by which lists and baselines know it */
    const char *run_name; /* the name that it was run by, which is the one to show */
    const char *executable, *command;
    HtStartKind began;
    HtEndKind ended;
    int status;                                                      /* or -1 */
    const char *not_recorded, *problem, *not_scanned, *suppressions; /* or NULL */
    uint64_t start_time, end_time; /* without an end, the run's duration */
    uint64_t end_position;         /* 0 without an end event */
    uint32_t fatal_stack;          /* where a signal killed it, or 0 */
    uint32_t test;                 /* that started it, or 0 */
    uint32_t final_scan;           /* or 0 */
    uint32_t latest_scan;          /* the final one, or else its last snapshot; or 0 */
    bool live;                     /* still being recorded */
    uint64_t members;              /* of a shared row, whose pid is 0; else 0 */
    HtStoredTotals totals;
} HtProcess;

typedef struct {
    uint32_t process;
    int tid;
    const char *name;
    uint64_t members; /* of a shared row, whose tid is 0; else 0 */
} HtRecordedThread;

typedef struct {
    const char *path, *name; /* `name` is the base name */
    const char *build_id;    /* or NULL */
    int64_t modified;        /* when its file was written, in microseconds since 1970; or 0 */
    HtModuleKind kind;
    const char *runtime; /* NULL for a native module */
    const char *problem; /* why an interpreter's scripts have no frames; or NULL */
} HtModule;

typedef struct {
    uint32_t process, module;
    uint64_t base;
} HtProcessModule;

typedef struct {
    uint32_t module;
    bool named;          /* false for module+0xOFFSET */
    const char *name;    /* demangled, with parameters; profile/analysis/names.h shortens it */
    const char *mangled; /* equals `name` where there is no other */
} HtFunction;

/* One function of those that a location stands for. */
typedef struct {
    uint32_t function;   /* one id for all symbols of the same name and module */
    uint32_t symbol;     /* the entry of `functions` with this frame's own mangled name */
    uint32_t file, line; /* or 0 */
    uint32_t location;
    bool inlined; /* into the next frame of the array */
} HtFrame;

typedef struct {
    uint64_t address;
    uint32_t module;
    uint32_t first_frame, frame_count; /* innermost first; there is always one */
    const char *allocator;             /* or NULL */
    HtCpuPlace cpu_place;              /* if it is the innermost of a CPU sample */
    bool in_interpreter;               /* one whose scripts have frames */
} HtLocation;

typedef struct {
    uint32_t thread, stack;
} HtStackOrigin;

typedef struct {
    uint32_t process;
    bool final;
    uint64_t edge_count, indirect_blocks; /* in the graph of its leaks */
    bool has_holders;                     /* it is an inspection; see profile/read/holders.h */
    uint64_t time, reachable, reachable_blocks;
    uint64_t possible;    /* the bytes of its leaks of that kind */
    uint64_t unaccounted; /* resident bytes in no heap, stack or module; 0 if they are few */
    HtPythonSight python;
    bool has_rss; /* it has measured the next three, and what profile/read/rss.h reads */
    HtScanOccasion occasion;
    const char *allocator; /* NULL if unknown */
    uint64_t rss[HT_RSS_PART_COUNT];
} HtScan;

typedef struct {
    uint32_t scan, origin;
    HtLeakKind kind;
    uint64_t bytes, blocks;
    uint32_t test; /* or 0 */
} HtLeak;

typedef struct {
    uint32_t parent;
    HtTestKind kind;
    const char *name, *place;
} HtTest;

typedef struct {
    uint64_t time, position;
    const char *name;
    uint32_t mappings; /* how many came before it */
} HtMark;

typedef struct {
    uint64_t time, position;
    int64_t change;
    uint32_t origin;
} HtMapChange;

typedef struct {
    uint32_t process;
    HtUnsampledKind kind;
    uint64_t threads, cpu;
} HtUnsampled;

/* What the processes of a shared row held at their ends, of one origin. */
typedef struct {
    uint32_t origin;
    uint64_t bytes, blocks;
} HtLeftover;

typedef struct HtRecordingPrivate HtRecordingPrivate;

typedef struct {
    const char *path; /* as it was given */
    HtRun run;

    /* By id. Stack 0 has location 0, whose one frame is the function HT_NO_STACK_NAME. */
    const HtProcess *processes;
    const HtRecordedThread *threads;
    const HtModule *modules;
    const char *const *files;      /* entry 0 is NULL */
    const HtSourceDigest *digests; /* by file */
    const HtFunction *functions;
    const HtFrame *frames;
    const HtLocation *locations;
    /* Under a script, `stacks` passes over the interpreter's frames, but for those between the
     * allocator and the first other frame. The ids and locations are the same in both. */
    const HtStackNode *stacks, *whole_stacks;
    const HtStackOrigin *origins;
    const uint64_t *smallest_samples; /* by origin; NULL for an exact recording */
    const HtScan *scans;
    const HtLeak *leaks;
    const HtHolderName *holder_names;
    uint32_t process_count, thread_count, module_count, file_count, function_count, frame_count,
        location_count, stack_count, origin_count, scan_count, leak_count, holder_name_count;

    /* Plain lists, from index 0. */
    const HtProcessModule *process_modules;
    const HtMark *marks;
    const HtMapChange *mappings; /* in order of time */
    uint32_t process_module_count, mark_count, mapping_count;

    const HtBadCall *bad_calls; /* as stored; profile/leaks/bad_calls.h groups and judges them */
    uint32_t bad_call_count;

    const HtUnsampled *unsampled; /* the threads whose CPU time is in no sample */
    uint32_t unsampled_count;
    const HtLeftover *leftovers;
    uint32_t leftover_count;

    const HtTest *tests;          /* by id */
    const HtTestSpan *test_spans; /* from index 0, as ht_test_spans_find() needs them */
    uint32_t test_count, test_span_count;

    HtRecordingPrivate *private;
} HtRecording;

typedef struct {
    const char *const *wrappers; /* patterns besides those of data/wrappers.txt; NULL-ended */
    bool interpreter_frames;     /* `stacks` is to be `whole_stacks` */
    GCancellable *cancellable;
    /* Called now and then while another tool's file is read. `total` is 0 if unknown. */
    void (*progress)(uint64_t done, uint64_t total, void *data);
    void *progress_data;
    /* This very process is writing the file, and would lose its locks if any descriptor of it were
     * closed. The file is then touched through SQLite alone. */
    bool own;
} HtOpenOptions;

/* Reads a file in our own format; profile/open/open.h takes any. Time and memory follow the number
 * of stacks; the log is read only by the queries that need it. */
HtRecording *ht_recording_read(const char *path, const HtOpenOptions *options, GError **error);
HtRecording *ht_recording_ref(HtRecording *recording);
void ht_recording_unref(HtRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtRecording, ht_recording_unref)

static inline uint32_t ht_origin_process(const HtRecording *recording, uint32_t origin)
{
    return recording->threads[recording->origins[origin].thread].process;
}

/* The innermost one. */
static inline const HtLocation *ht_stack_location(const HtRecording *recording, uint32_t stack)
{
    return &recording->locations[recording->stacks[stack].location];
}

/* The frame of the function that the others are inlined into. */
static inline uint32_t ht_location_outermost_frame(const HtLocation *location)
{
    return location->first_frame + location->frame_count - 1;
}

static inline HtCpuPlace ht_origin_cpu_place(const HtRecording *recording, uint32_t origin)
{
    return ht_stack_location(recording, recording->origins[origin].stack)->cpu_place;
}

/* The test in which a block was allocated, or 0. */
static inline uint32_t ht_block_test(const HtRecording *recording, const HtBlock *block)
{
    return ht_test_spans_find(recording->test_spans, recording->test_span_count,
                              recording->origins[block->origin].thread, block->number)
               ?: recording->processes[ht_origin_process(recording, block->origin)].test;
}

/* Whether a child's scan found it among the blocks that the child took over from an ancestor. */
static inline bool ht_leak_is_inherited(const HtRecording *recording, const HtLeak *leak)
{
    return ht_origin_process(recording, leak->origin) != recording->scans[leak->scan].process;
}

static inline const HtModule *ht_frame_module(const HtRecording *recording, uint32_t frame)
{
    return &recording->modules[recording->functions[recording->frames[frame].function].module];
}

static inline bool ht_location_is_script(const HtRecording *recording, uint32_t location)
{
    return recording->modules[recording->locations[location].module].kind == HT_MODULE_SCRIPT;
}

/* Whether the module is an interpreter and nothing else, and not a program that has one linked in.
 */
bool ht_module_is_only_interpreter(const HtModule *module);

/* What calls main is the same in every stack, so those that are shown or matched stop there. */
static inline bool ht_frame_is_main(const HtRecording *recording, uint32_t frame)
{
    return g_str_equal(recording->functions[recording->frames[frame].function].name,
                       HT_MAIN_NAME) &&
           !ht_module_kind_is_named_by_runtime(ht_frame_module(recording, frame)->kind);
}

static inline bool ht_process_ended_in_exec(const HtProcess *process)
{
    return process->ended == HT_END_EXEC;
}

static inline bool ht_process_is_running(const HtProcess *process)
{
    return process->ended == HT_END_NONE || process->ended == HT_END_RUNNING;
}

/* Whether its blocks are still in the heap at a position of the log. */
static inline bool ht_process_lives_at(const HtProcess *process, uint64_t position)
{
    return !process->end_position || process->end_position > position;
}

/* Fails for an import that has only sums. */
bool ht_recording_require_blocks(const HtRecording *recording, GError **error);

/* The last image of the first process, whose end is that of the program. */
const HtProcess *ht_recording_main_process(const HtRecording *recording);

/* The latest of the scans that stand in for a process's final one, or NULL. */
const HtScan *ht_recording_last_snapshot(const HtRecording *recording);

/* Of the processes' latest scans, the one with the most unaccounted bytes; NULL if none has any.
 * `chosen` is by process, or NULL for all. */
const HtScan *ht_recording_most_unaccounted(const HtRecording *recording, const bool *chosen);

/* How a process ended, in words: "exit status 1", "killed by SIGSEGV", "exec", "still running". */
char *ht_process_describe_end(const HtProcess *process);

/* A place in a stack. To visit every frame, inlined ones included, from the innermost outward:
 *
 *     for (HtCursor at = ht_cursor_at(recording, stack); at.frame; ht_cursor_step(recording, &at))
 *         use(&recording->frames[at.frame]);
 */
typedef struct {
    uint32_t stack, frame; /* `frame` is 0 past the outermost */
} HtCursor;

static inline HtCursor ht_cursor_at(const HtRecording *recording, uint32_t stack)
{
    return (HtCursor){stack, ht_stack_location(recording, stack)->first_frame};
}

static inline bool ht_cursor_equal(HtCursor a, HtCursor b)
{
    return a.stack == b.stack && a.frame == b.frame;
}

static inline void ht_cursor_step(const HtRecording *recording, HtCursor *cursor)
{
    uint32_t parent = recording->stacks[cursor->stack].parent;
    if (recording->frames[cursor->frame].inlined)
        cursor->frame++;
    else
        *cursor = parent ? ht_cursor_at(recording, parent) : (HtCursor){0};
}

/* The same through the frames that another tool would see: the interpreter's, and not its scripts'.
 */
static inline void ht_cursor_step_natively(const HtRecording *recording, HtCursor *cursor)
{
    if (recording->frames[cursor->frame].inlined) {
        cursor->frame++;
        return;
    }
    const HtStackNode *stacks = recording->whole_stacks;
    uint32_t parent = stacks[cursor->stack].parent;
    while (parent && ht_location_is_script(recording, stacks[parent].location))
        parent = stacks[parent].parent;
    *cursor = parent ? ht_cursor_at(recording, parent) : (HtCursor){0};
}
