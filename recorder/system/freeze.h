/* Stops single threads with ptrace, so that the program cannot tell afterwards.
 *
 * Only the thread that has seized them may do the rest. When it ends, they all go on. Nothing here
 * waits for a child, so the thread that reaps may see and must ignore their stops. */
#pragma once

#include "recorder/system/interrupt.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int tid;
    bool traced;      /* else it holds still by itself */
    int signal;       /* that it was about to get */
    bool interrupted; /* at any instruction, rather than in a call of its own */
    uint64_t thread_pointer;
    HtRegisters registers;
    uint64_t vectors[HT_VECTOR_WORDS];
    uint64_t floats[HT_CALLEE_SAVED_FLOATS];
} HtStoppedThread;

/* Asks a thread to stop. Returns 0, or why ptrace refuses. Keep `interrupt` for the poll. */
int ht_freeze_seize(int tid, HtInterrupt *interrupt);

/* Returns whether a seized thread has stopped, and then describes it. `finish_transfer` is as for
 * ht_freeze_undo_interruption(). */
bool ht_freeze_poll(int tid, HtInterrupt *interrupt, uint64_t finish_transfer,
                    HtStoppedThread *thread);
void ht_freeze_release(const HtStoppedThread *thread);

/* For a thread that ptrace has interrupted. A few calls, epoll_wait among them, fail with EINTR
 * after any stop, where alone they would not; this has them restart. A call that has moved some of
 * its bytes returns short; unless `finish_transfer` is 0, this sends the thread there. */
void ht_freeze_undo_interruption(int tid, HtInterrupt *interrupt, uint64_t finish_transfer);

/* A CPU timer that was due as a call went to sleep fires when our stop wakes it, and the handler
 * would make that call fail. If such a sample is pending, the first has the thread go on to that
 * signal's stop, where it can be dropped. The second tells that stop. */
bool ht_freeze_go_to_sample(int tid, HtInterrupt *interrupt);
bool ht_freeze_is_at_sample(int tid);

/* Has a stopped thread go on elsewhere. */
void ht_freeze_set_counter(int tid, uint64_t address);

bool ht_freeze_get_registers(int tid, HtGeneralRegisters *general);
bool ht_freeze_set_registers(int tid, HtGeneralRegisters *general);

/* The call in which any thread waits, as if it had moved a byte. Its arguments are 0 if it runs. */
HtSystemCall ht_freeze_read_call(int tid);

/* Whether a call may have returned short. A read mostly does so by itself, and only the kind of its
 * file tells. */
bool ht_freeze_is_in_transfer(const HtSystemCall *call);
bool ht_freeze_is_in_read(const HtSystemCall *call);
