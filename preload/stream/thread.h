/* A thread's ring and state, and the way into and out of a hook.
 *
 * A hook calls ht_enter(). If that returns a thread, the hook records, and calls ht_leave(); if
 * not, it only forwards the call. Calls that the allocator or the unwinder make from inside a hook
 * are thus not counted. Those of a signal handler that has interrupted a hook are: they get a ring
 * and a state of their own, as if they were another thread's. */
#pragma once

#include "preload/stream/session.h"
#include "preload/unwind/stack_cache.h"

typedef struct HtThreadScripts HtThreadScripts;

typedef struct HtThread {
    uint32_t image; /* tells a forked child that this belongs to its parent */
    HtStreamHeader *stream;
    HtRing *ring;
    uint32_t ring_size;
    uint32_t head;
    uint32_t next_time;  /* when `head` gets here, the clock is read anyway */
    uint32_t next_check; /* and when it gets here, see to the ring's room */
    uint32_t tick;       /* the run's, when the time was last taken */
    uint32_t unloads;    /* the image's, when the stacks were last forgotten */
    uint64_t sequence;   /* of the last record */
    uint64_t upper_bits; /* of the addresses, in place */
    pid_t pid;
    _Atomic pid_t tid;
    struct HtThread *next;
    const void *moving_sample; /* the sampled block that it is reallocating, or NULL */
    struct HtThread *overflow; /* takes the frees of samples while the ring is full; or NULL */
    HtStack *call_stack;       /* of suspect calls; NULL until there is one */
    uint32_t call_unloads;     /* the image's, when that last forgot its pages */
    /* While it is set, the stacks are those of scripts.h. `unloads` is then kept wrong, so that one
     * test serves for both, and other programs pay nothing. */
    bool has_scripts;
    uint32_t mixed_depth; /* of the last such stack */
    HtThreadScripts *scripts;
    struct HtThread *next_retired; /* see retired.h */
    HtStack stack;
    HtStackCache cache;
} HtThread;

enum {
    HT_MAX_NESTING = 4 /* handlers that have interrupted hooks, one inside the other */
};

typedef struct {
    void *busy;           /* the frame of the innermost hook that the thread is in, or NULL */
    _Atomic uint64_t gap; /* bytes until the next sample */
    uint32_t gap_image;   /* for which that was drawn */
    uint32_t ignoring;    /* calls of __lsan_disable that are in force */
    uint32_t fork_number; /* of the fork that is under way */
    uint8_t nesting;
    bool jumped;                              /* it has called longjmp while it was busy */
    HtThread *threads[1 + HT_MAX_NESTING];    /* by nesting */
    void *interrupted_frames[HT_MAX_NESTING]; /* likewise */
} HtLocal;

extern HT_THREAD_LOCAL HtLocal ht_local;

HtThread *ht_enter_slowly(void *frame);
void ht_leave_handler(void);

/* Must be inlined, so that the frame is the hook's. */
static inline __attribute__((always_inline)) HtThread *ht_enter(void)
{
    HtThread *thread = ht_local.threads[0];
    if (HT_LIKELY(thread && !ht_local.busy)) {
        /* First this, so that the child of a signal handler's fork knows to mend what we check. */
        ht_local.busy = __builtin_frame_address(0);
        atomic_signal_fence(memory_order_seq_cst);
        if (HT_LIKELY(thread->image == atomic_load_explicit(&ht_image.image, memory_order_relaxed)))
            return thread;
        ht_local.busy = NULL;
    }
    return ht_enter_slowly(__builtin_frame_address(0));
}

static inline void ht_leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (HT_UNLIKELY(ht_local.nesting))
        ht_leave_handler();
    else
        ht_local.busy = NULL;
}

/* For a call that ht_enter() has turned down because the allocator or the unwinder has made it: the
 * thread of the hook that they are in, which is between two records. Otherwise NULL. */
HtThread *ht_thread_in_hook(void);

/* Gives the thread one more ring, which the recorder takes for a handler's. Returns NULL if the
 * recording has ended. */
HtThread *ht_thread_add_overflow(HtThread *full);

/* Called once a new program has joined, before any of its calls is recorded. The linker defines it.
 */
void ht_thread_on_join(HtThread *thread);

/* Called when a thread has got its first ring in an image. cpu/ defines it. */
void ht_thread_on_first_ring(HtThread *thread);

/* ht_enter() for a handler of ours that blocks all signals. It gets a handler's ring if it has
 * interrupted a hook, or if it asks to. */
HtThread *ht_enter_at_signal(void *frame, bool spares_ring);

/* For when return addresses may have changed their meaning. */
void ht_thread_forget_stacks(HtThread *thread);

/* Makes a forked child join now, so that it is listed even if it never allocates. */
void ht_thread_join_after_fork(void);
