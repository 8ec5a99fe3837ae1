/* What the files of stream/ share. */
#pragma once

#include "preload/wire/cpu.h"
#include "recorder/heap/inner.h"
#include "recorder/stream/stream.h"

/* A ring, and the thread that writes to it. */
typedef struct HtThreadStream {
    HtDecoder decoder;
    HtStackDecoder stack;
    uint32_t prefetched; /* the ring's position up to which origins have been prefetched */
    HtHeapThread heap;   /* its id is 0 until the thread allocates or frees */
    bool owns_id;        /* a signal handler's ring borrows that of its thread */
    int tid;
    char name[16];
    bool mapped_for_allocator;          /* its last mapping */
    GHashTable *kept_stacks;            /* by number, in a process with generated code; or NULL */
    struct HtThreadStream *interrupted; /* for a handler's ring, the thread's first; or NULL */
    uint32_t last_sampled;              /* the origin of its last CPU sample, or 0 */
} HtThreadStream;

struct HtStream {
    HtStreamTarget to;
    HtStreamHeader *header;
    HtReply reply;
    GPtrArray *threads;
    GPtrArray *waiting; /* the threads that have records, as a heap by sequence number */
    uint64_t watermark; /* the last sequence number that may be taken */
    uint64_t time;
    uint64_t numbers_differing; /* stacks that --verify-stacks found under a wrong number */
    uint64_t dropped_samples;   /* that the writer has been told of */
    uint64_t cpu_clock;         /* the process's, in nanoseconds, at the last poll */
    const char *problem, *unseen;
    const char *unseen_if_used; /* of an allocator that has not mapped a heap yet */
    bool abandoned, held;
    GArray *unsent; /* the modules whose entries the process has yet to fetch; NULL at first */
    bool needs_libc, has_sent_libc, has_named_entries;
};

#define HT_OVERWRITTEN "a program overwrote the memory that holds its events"

/* The first problem is the one that is kept. */
void ht_stream_set_problem(HtStream *stream, const char *problem);
void ht_stream_abandon(HtStream *stream, const char *problem);

void ht_stream_apply_control(HtStream *stream, HtThreadStream *thread, const HtRecord *record);

/* For HT_CONTROL_CPU and HT_CONTROL_UNSAMPLED. */
void ht_stream_add_cpu(HtStream *stream, HtThreadStream *thread, const HtRecord *record);
void ht_stream_add_unsampled(HtStream *stream, const HtRecord *record);

/* For each poll, and for the finish. They do nothing without --cpu. */
void ht_stream_poll_cpu(HtStream *stream);
void ht_stream_finish_cpu(HtStream *stream);

void ht_stream_set_call_stack(HtThreadStream *thread, const HtRecord *record);

/* For a module that is new to the process; for HT_CONTROL_FETCH_ENTRIES; for HT_CONTROL_UNHOOKED.
 */
void ht_stream_plan_entries(HtStream *stream, const HtLoadedModule *loaded);
void ht_stream_send_entries(HtStream *stream, bool with_libc);
void ht_stream_note_unhooked(HtStream *stream, uint64_t address, uint64_t why);

/* For the caller of HT_CONTROL_INNER. Our code counts as the allocator's, and libc's does not. */
HtInnerCaller ht_stream_inner_caller(const HtStream *stream, uint64_t address);

/* For a module that is new to the process; for a thread that is; for the records about tests. */
void ht_stream_plan_googletest(HtStream *stream, const HtGoogleTestPlan *plan, uint64_t base);
void ht_stream_find_threads_test(HtStream *stream, HtThreadStream *thread);
void ht_stream_follow_test(HtStream *stream, HtThreadStream *thread, const HtRecord *record);

/* For when addresses have changed their meaning. */
void ht_stream_forget_addresses(HtStream *stream);

/* For a process with generated code. The first is for a record that numbers its stack. The second
 * returns 0 for a number that was never given. All events up to `applied` must be through. */
void ht_stream_keep_stack(HtThreadStream *thread, const HtRecord *record);
uint32_t ht_stream_recall_stack(HtStream *stream, HtThreadStream *thread, uint32_t number);
void ht_stream_poll_generated_code(HtStream *stream, uint64_t applied);

/* For HT_CONTROL_MAP. The process cannot tell an allocator that is linked in from its module. */
bool ht_stream_is_allocators_mapping(HtStream *stream, const HtRecord *record);

/* Gives the thread its row, at its first allocation or free. */
static inline void ht_stream_introduce(const HtStream *stream, HtThreadStream *thread)
{
    if (G_LIKELY(thread->heap.id))
        return;
    thread->heap.id = thread->stack.thread =
        ht_writer_add_thread(stream->to.writer, stream->to.image, thread->tid, thread->name);
    thread->owns_id = true;
}

/* For a thread that has ended, which shows when its ring goes to another. */
static inline void ht_stream_give_up_id(const HtStream *stream, HtThreadStream *thread)
{
    if (thread->owns_id)
        ht_writer_end_thread(stream->to.writer, thread->heap.id);
    thread->owns_id = false;
}
