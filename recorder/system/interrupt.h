/* Stops a seized thread so that its system call can be told, and made again. Each processor has a
 * file of its own for this. */
#pragma once

#include "recorder/system/registers.h"

/* x86-64 decides after a stop whether an interrupted call starts again, and a tracer sees the call
 * as it is. arm64 has decided before: it has wound the thread back or overwritten the first
 * argument, and forgotten the call. */
#if defined(__x86_64__)
#define HT_STOP_SHOWS_CALL true
#else
#define HT_STOP_SHOWS_CALL false
#endif

/* What /proc has said between the seizure and the stop, where the stop does not show the call. */
typedef struct {
    int64_t deadline;
    uint64_t blocked;      /* the signals, at first */
    int first_sleeps;      /* how often it had gone to sleep by then */
    uint64_t run_time;     /* in nanoseconds */
    bool has_new_run_time; /* the first may be a tick old */
    bool is_past_return;   /* from a signal handler, if it was in one at first */
    bool is_sent;
    HtSystemCall call; /* in which it slept at last */
    int sleeps;        /* up to that one */
    uint64_t writes;   /* that it had finished by then */
    bool is_confirmed; /* the stop has found it in that very call */
} HtInterrupt;

/* Asks the thread to stop. `interrupt` begins zeroed, once the thread is seized. Returns false if
 * it is too early, which it is for at most 100 ms. */
bool ht_interrupt_send(int tid, HtInterrupt *interrupt);

/* The call that the stop has ended or interrupted. */
HtSystemCall ht_interrupt_call(int tid, const HtGeneralRegisters *general, HtInterrupt *interrupt);

/* Has that call made again, unless a signal handler runs first. It may also have been finished. */
void ht_interrupt_restart(int tid, HtGeneralRegisters *general, const HtSystemCall *call);

/* For a thread that has been given back the registers of a call that restarts. Has a signal handler
 * end that call as it would have. The call may also have been finished. */
void ht_interrupt_resume_call(int tid);
