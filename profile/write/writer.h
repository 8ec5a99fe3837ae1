/* Makes a recording from events, for the recorder and the importers.
 *
 * Order: create; then anything, with each id handed out before it is used; finish; free. Ids count
 * from 1, and 0 stands for none. Text is copied. One thread makes all calls, but for
 * ht_writer_set_frames(). An event takes constant time: compression and SQLite run on a thread of
 * the writer's own, and a call waits only when that has fallen far behind.
 *
 * Writing can fail at any time (a full disk). Calls then do nothing useful, and
 * ht_writer_failed() and ht_writer_finish() tell. */
#pragma once

#include "profile/format/bad_calls.h"
#include "profile/format/chunk.h"
#include "profile/format/cpu.h"
#include "profile/format/format.h"
#include "profile/format/holders.h"
#include "profile/format/rss.h"
#include "profile/format/runtimes.h"
#include "profile/format/tests.h"

typedef struct HtWriter HtWriter;

/* These structures follow the tables of the same names; schema.sql explains the fields. */
typedef struct {
    const char *command, *directory, *host, *source;
    HtKnownCosts known_costs; /* 0 for HT_KNOWN_HEAP */
    int64_t started_at;
    uint64_t sample_interval; /* or 0. Events are then samples, but sums are estimates already. */
    bool cleared;
    bool mappings;            /* the program's own mappings are recorded too */
    bool cpu;                 /* and so is its CPU time */
    bool ends_with_processes; /* time stands still while all of them have ended */
    uint64_t max_file_size;   /* or 0; not for a raw recording */
} HtRunRow;

typedef struct {
    int pid;
    uint32_t parent;
    HtStartKind began;
    const char *executable, *command;
    uint64_t start_time;
    const char *not_recorded;
    uint32_t test;       /* that started it, or 0 */
    bool is_shared;      /* this and the next are set by ht_writer_place_process() */
    uint32_t reused_row; /* or 0 for a new one */
} HtProcessStart;

typedef struct {
    HtEndKind ended;
    int status; /* -1 for none */
    const char *problem, *not_scanned, *suppressions;
} HtProcessEnd;

typedef struct {
    const char *name;
    const char *mangled; /* NULL where it equals the name */
    bool named;
    const char *file; /* NULL if unknown */
    uint32_t line;
} HtFrameText;

/* A block that a scan did not find reachable, with the blocks of the list that it points to. */
typedef struct {
    uint64_t size;
    uint32_t origin;
    uint32_t edge_count;
    HtLeakKind kind;
    uint64_t number; /* needed only if ht_writer_has_cases() */
} HtScannedBlock;

/* Set in an edge that is a container's link to its owner. */
#define HT_EDGE_TO_OWNER (UINT32_C(1) << 31)

typedef struct {
    uint32_t process;
    uint64_t time;
    bool final;
    uint64_t reachable, reachable_blocks;
    uint64_t unaccounted;
    HtPythonSight python;
    const HtRssResult *rss; /* or NULL */
    const HtScannedBlock *blocks;
    size_t block_count;    /* those of kind unknown come last, and have no edges */
    const uint32_t *edges; /* indexes into `blocks`: the first block's, then the second's... */
} HtScanResult;

/* Says whether ht_writer_create() would succeed, and changes nothing. Only a recording that nobody
 * is writing, or an empty file, may be replaced. */
bool ht_writer_check_path(const char *path, GError **error);

/* An old recording stays until the first commit, and hands its permissions on. */
HtWriter *ht_writer_create(const char *path, const HtRunRow *run, GError **error);

/* The same two for a raw recording: a compressed stream of rows, to a file or a pipe. Leave its
 * locations unnamed: an import names them. */
bool ht_writer_check_raw_path(const char *path, GError **error);
HtWriter *ht_writer_create_raw(const char *path, const HtRunRow *run, GError **error);

void ht_writer_free(HtWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtWriter, ht_writer_free)

/* In a capped recording, says whether a process is to share its row; see shared_rows.h. The caller
 * may still refuse the `reused_row`. Such a process must have no scan, and its row is used again
 * only if all its blocks go to ht_writer_leave_block(). */
void ht_writer_place_process(HtWriter *writer, HtProcessStart *start);
uint32_t ht_writer_add_process(HtWriter *writer, const HtProcessStart *start);
uint32_t ht_writer_add_thread(HtWriter *writer, uint32_t process, int tid, const char *name);
/* After this, a later thread may get the same id. */
void ht_writer_end_thread(HtWriter *writer, uint32_t thread);
void ht_writer_rename_thread(HtWriter *writer, uint32_t thread, const char *name);
uint32_t ht_writer_add_module(HtWriter *writer, const char *path, const char *build_id);
/* Says that the module is running here and now, and when its file was written. Only the sources of
 * such modules get checksums: an import merely has names, which may be those of any files. */
void ht_writer_date_module(HtWriter *writer, uint32_t module, int64_t modified);
void ht_writer_map_module(HtWriter *writer, uint32_t process, uint32_t module, uint64_t base);
uint32_t ht_writer_add_location(HtWriter *writer, uint32_t module, uint64_t address,
                                const char *allocator);

/* Names a location, innermost frame first. Any thread may call this, once a location. */
void ht_writer_set_frames(HtWriter *writer, uint32_t location, uint32_t module,
                          const HtFrameText *frames, size_t count);

/* `problem` may be NULL. */
void ht_writer_set_module_kind(HtWriter *writer, uint32_t module, HtModuleKind kind,
                               const char *runtime, const char *problem);

/* Keeps what a runtime calls a location, for an import. It must be named like any other. */
void ht_writer_keep_runtime_frame(HtWriter *writer, uint32_t location, const HtFrameText *frame);

/* For a location in generated code, once it is known whose that is, and before it is named. */
void ht_writer_set_location_module(HtWriter *writer, uint32_t location, uint32_t module);

/* The location that stands at the root of a stack that was cut. */
uint32_t ht_writer_cut_location(HtWriter *writer);

/* The stack that is `parent` (0 at the root) plus one call. Equal stacks get equal ids. */
uint32_t ht_writer_intern_stack(HtWriter *writer, uint32_t parent, uint32_t location);

/* An origin is a thread and a stack (0 for none). The caller keeps from adding a pair twice
 * for one process. */
uint32_t ht_writer_add_origin(HtWriter *writer, uint32_t thread, uint32_t stack);
void ht_writer_get_origin(const HtWriter *writer, uint32_t origin, uint32_t *thread,
                          uint32_t *stack);

/* Sets the time of what follows, in microseconds. A step back is ignored. */
void ht_writer_set_time(HtWriter *writer, uint64_t time);

/* Adds allocations and frees of one process; their actors are overwritten. Their times are ignored,
 * and so are the numbers of allocations: they count on from ht_writer_next_number(). */
void ht_writer_add_events(HtWriter *writer, uint32_t process, HtEvent *events, size_t count);
uint64_t ht_writer_next_number(const HtWriter *writer);

/* The same for a single event. The first returns the block's number. */
uint64_t ht_writer_allocate(HtWriter *writer, uint32_t process, uint32_t origin, uint64_t size);
void ht_writer_release(HtWriter *writer, uint32_t process, const HtBlock *block, uint32_t thread,
                       bool temporary);

void ht_writer_add_dropped(HtWriter *writer, uint64_t samples);

/* For each block that a process in a shared row still holds, just before its end. The block stays
 * unfreed, and the row is left empty for the next process. */
void ht_writer_leave_block(HtWriter *writer, uint32_t process, const HtBlock *block);

/* Its blocks leave the heap, and count as unfreed. No event of the process may follow. */
void ht_writer_end_process(HtWriter *writer, uint32_t process, const HtProcessEnd *end);

/* Returns false for a final scan that a capped file has no room for. */
bool ht_writer_add_scan(HtWriter *writer, const HtScanResult *scan);

/* For the scan that was added last. The arrays have HtHolderNames, HtHolderNodes, both by id, and
 * HtHolderParts. The names' ids are this tree's own. */
void ht_writer_add_holders(HtWriter *writer, const GArray *names, const GArray *nodes,
                           const GArray *parts);

/* Where the process was when the signal that killed it arrived. */
void ht_writer_set_fatal_stack(HtWriter *writer, uint32_t process, uint32_t stack);

void ht_writer_add_bad_call(HtWriter *writer, uint32_t process, const HtBadCall *call);

/* Equal tests get equal ids. */
uint32_t ht_writer_intern_test(HtWriter *writer, uint32_t parent, HtTestKind kind, const char *name,
                               const char *place);
/* The thread's allocations from now on are made in this case; or in none, for 0. */
void ht_writer_set_case(HtWriter *writer, uint32_t thread, uint32_t test);
bool ht_writer_has_cases(const HtWriter *writer);

/* Names the present moment. `process` may be 0. */
void ht_writer_add_mark(HtWriter *writer, uint32_t process, const char *name);
/* `change` is the bytes that the origin mapped or, if negative, that were unmapped of them. */
void ht_writer_add_mapping(HtWriter *writer, uint32_t origin, int64_t change);

/* `cpu` is the microseconds that a sample stands for. */
void ht_writer_add_cpu(HtWriter *writer, uint32_t origin, uint64_t cpu);
void ht_writer_add_unsampled(HtWriter *writer, uint32_t process, HtUnsampledKind kind,
                             uint64_t threads, uint64_t cpu);

/* `file_backed` is negative if unknown. */
void ht_writer_add_resident(HtWriter *writer, uint64_t time, uint64_t rss, int64_t file_backed);

/* How far apart samples should be at this time: they thin out as a run gets long. */
uint64_t ht_writer_sample_interval(uint64_t time);

/* Makes all that came before survive the writer's death. */
void ht_writer_commit(HtWriter *writer);
/* Waits until the last commit is in the file. Returns false if it cannot get there. */
bool ht_writer_settle(HtWriter *writer);
bool ht_writer_failed(HtWriter *writer);
/* Whether what cannot be dropped has filled a capped file, which then has room only to finish. */
bool ht_writer_is_full(HtWriter *writer);
#define HT_FULL_PROBLEM                                                                            \
    "what cannot be dropped has filled --max-file-size, so recording stopped early; give a "       \
    "larger size"

/* Completes the file. `problem` says why events are missing, or is NULL; a process's own problem
 * makes the recording incomplete too. */
bool ht_writer_finish(HtWriter *writer, const char *problem, GError **error);
/* Whether the finish found the file removed, and made it anew. */
bool ht_writer_saved_again(const HtWriter *writer);

typedef struct {
    uint64_t allocations, allocated, temporary, peak, unfreed, lost, cpu;
    uint64_t dropped_samples;
    uint64_t unaccounted; /* the most that a final scan has found */
    uint64_t bad_calls[HT_BAD_KIND_COUNT];
    uint64_t rows_reused; /* the processes that `processes` leaves out, as it counts rows */
    uint32_t processes, not_recorded, scans, final_scans;
    uint32_t unscanned;  /* ended processes without a scan, other than those that called exec */
    const char *problem; /* of the first process that had one */
} HtWriterTotals;

HtWriterTotals ht_writer_totals(const HtWriter *writer);

/* The bytes that a process holds now. */
uint64_t ht_writer_process_level(const HtWriter *writer, uint32_t process);
