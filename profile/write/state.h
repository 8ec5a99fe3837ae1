/* The inside of a writer, shared by writer.c (definitions, start and finish), owners.c (processes,
 * threads and origins) and events.c. */
#pragma once

#include "profile/write/cpu_rows.h"
#include "profile/write/leak_rows.h"
#include "profile/write/leftovers.h"
#include "profile/write/names.h"
#include "profile/write/sample_rows.h"
#include "profile/write/shared_rows.h"
#include "profile/write/test_rows.h"
#include "profile/write/timeline.h"

typedef struct {
    HtTally tally; /* its level stays as it is when the process ends */
    uint64_t temporary, peak, peak_position;
} HtTotals;

typedef struct {
    HtTotals totals;
    uint32_t last_origin, thread_count;
    bool recorded, ended;
    HtTally written;   /* as its row has it */
    HtRowGroup *group; /* NULL unless the row is shared */
    uint64_t left;     /* the bytes that the earlier processes of such a row never freed */
} HtWriterProcess;

struct HtWriter {
    HtStore *store;
    HtChunkEncoder log;
    HtCounterTable counter_table;
    HtTimelineRows timeline;
    HtStackTree stacks;
    HtLeakRows leak_rows;
    HtTestRows tests;
    HtCpuRows cpu;
    HtSharedRows shared;
    HtLeftovers leftovers;
    HtNames *names;
    GHashTable *holder_names; /* their ids; NULL until there is one */

    HtSampleRows samples;
    uint64_t weighing; /* the interval by which events are weighed, or 0 */

    HtTotals totals;
    uint64_t bad_calls[HT_BAD_KIND_COUNT];
    uint64_t peak_time;
    uint64_t ended_bytes; /* unfreed by processes that have ended */
    uint64_t position;
    uint64_t upkeep_position; /* from here on, the next event has more to do than count */
    uint64_t time;            /* the latest that was set; the log's may lag a little */
    bool ends_with_processes, has_mappings;
    uint64_t slice_due;
    uint64_t summed_position; /* the timeline and the slices need no last row if this is the end */

    uint64_t cap; /* or 0 */
    uint64_t chunk_events;
    uint64_t unchecked_bytes; /* of the chunks since the last checkpoint */

    HtWriterProcess *processes; /* by id */
    size_t process_capacity;
    GArray *thread_processes; /* by thread */
    uint32_t process_count, running_count, module_count, location_count, cut_location;
    uint64_t rows_reused; /* by processes */
    uint32_t ended_count, not_recorded, unscanned;
    char *problem; /* of the first process that had one */
};

/* To be called before the first event. */
void ht_writer_set_cap(HtWriter *writer, uint64_t cap);

/* Under a cap, commits once many rows have gathered. */
void ht_writer_commit_if_large(HtWriter *writer);

/* Adds the event that ends a recorded process. Returns whether that still had blocks. */
bool ht_writer_log_end(HtWriter *writer, uint32_t process);

/* Does nothing if its row is up to date. */
void ht_writer_write_process_totals(HtWriter *writer, uint32_t process);

/* Writes the open chunk, and all that it refers to. */
void ht_writer_flush_log(HtWriter *writer);

/* Writes the rows of the timeline whose time has passed. */
void ht_writer_advance_timeline(HtWriter *writer);

/* Writes the last rows of the timeline and of the slices. */
void ht_writer_sum_up(HtWriter *writer);
