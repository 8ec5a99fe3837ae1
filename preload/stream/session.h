/* This process's part in the recording: joining it, waiting for the recorder, and leaving it. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/system/pages.h"
#include "preload/system/real.h"
#include "preload/wire/protocol.h"
#include "preload/wire/shared.h"

/* What belongs to one process image. A forked child finds it zeroed. */
typedef struct HT_WHOLE_PAGES {
    _Atomic uint32_t image; /* which joining this is, counted through forks; 0 unless recording */
    bool tried_to_join;
    pid_t pid; /* 0 unless it has joined */
    HtStreamHeader *stream;
    struct HtThread *_Atomic threads, *_Atomic next_to_probe;
    _Atomic uint32_t forks;
    _Atomic uint32_t unloads;    /* a thread that sees this move forgets its stacks */
    _Atomic uint32_t requesting; /* a futex: a thread is asking for a scan */
    _Atomic uint32_t hooking;    /* a thread is hooking entries */
    /* A bit for each signal that had arrived, but not yet killed, when threads were stopped. */
    _Atomic uint64_t arrived_signals;
    _Atomic bool scanned_finally, sent_suppressions;
    _Atomic uint32_t timeout; /* of the next ht_session_wait(); 0 for the shortest */
} HtImage;

/* What a forked child keeps. */
typedef struct {
    bool started, in_run;
    _Atomic bool has_signal_stack; /* of its own, which may be too small for us, or gone */
    bool sandboxed;                /* by a seccomp filter of its own */
    bool lacks_threads;            /* it was forked from a process that may have had several */
    char setting[sizeof HT_VARIABLE "=" + HT_VALUE_LENGTH];
    char outdated[HT_VALUE_LENGTH + 1]; /* what the environment held when a recorder attached */
    HtReply reply;                      /* in a child that has not joined yet, its parent's */
    HtRunPage *run;
    bool run_is_over; /* `run` is an earlier recorder's */
    uint32_t joinings;
    const _Atomic uint8_t *sample_filter; /* NULL unless it samples; see samples.h */
    _Atomic bool paused;
    _Atomic uint32_t excuses; /* HT_EXCUSE_* */
} HtRunSession;

extern HtImage ht_image;
extern HtRunSession ht_session;
extern _Atomic bool HT_IS_ATTACHING;

static inline const char *ht_session_value(void)
{
    return ht_session.setting + sizeof HT_VARIABLE;
}

static inline bool ht_option(uint32_t option)
{
    return ht_session.reply.options & option;
}

/* Makes `ht_real` usable. Any hook may be the first thing that runs in the library. */
void ht_session_start(void);
static inline void ht_session_ensure(void)
{
    if (HT_UNLIKELY(!ht_session.started))
        ht_session_start();
}

/* Asks the recorder for a stream. Returns whether this image is recorded. */
bool ht_session_join(uint32_t fork_number);

/* The same for a process that is attached to, and may have been in another run. */
bool ht_session_rejoin(const char *value);

/* The one way in which recording ends from inside: from here on, calls pass straight through. */
void ht_session_stop(HtStop reason);

/* Tells the recorder, now or on joining, why this process's frees may look bad. */
static inline void ht_session_excuse(uint32_t excuses)
{
    if ((ht_session.excuses & excuses) == excuses)
        return;
    ht_session.excuses |= excuses;
    if (ht_image.image)
        ht_image.stream->excuses |= excuses;
}

/* getpid, or this image's where a seccomp filter forbids that. */
pid_t ht_session_pid(void);

/* Whether the process is known to have no other thread. */
bool ht_session_is_alone(void);

bool ht_recorder_is_gone(void);

/* Sleeps a while, if `word` holds `value`, until the recorder changes it. Returns false, having
 * stopped the recording, if the recorder will never do that. */
bool ht_session_wait(_Atomic uint32_t *word, uint32_t value);
