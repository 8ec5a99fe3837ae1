/* Lets signals reach the program once, as they would without the recorder in between.
 *
 * The program shares the recorder's process group, so a signal for the group (Ctrl-C, killpg) has
 * reached it already, and one for the recorder alone must be passed on. Nothing in a signal says
 * which it was. So a probe sits in the group, an idle process that only a signal for the whole
 * group reaches, and the recorder asks it. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

typedef struct {
    int file; /* readable when a signal has come */
    int program;
    int probe, probe_channel;
    sigset_t old_mask;
    bool told_to_end;     /* by Ctrl-C, SIGTERM and the like; the caller may clear it */
    int64_t told_to_stop; /* when, by Ctrl-Z and the like; or 0 */
} HtSignals;

/* To be called before any thread is started. */
void ht_signals_init(HtSignals *signals, int program);
/* SIGPIPE and SIGXFSZ stay ignored, so that no write can change the exit status. */
void ht_signals_clear(HtSignals *signals);

/* Takes the signals that have come, and passes them on unless `program` has been set to 0.
 * Returns whether one of them tells the recorder to end. */
bool ht_signals_receive(HtSignals *signals);

/* Whether the recorder should stop, so that the shell sees its job stop. `program_signal` is the
 * one that has stopped the program, or 0 if that has ended. */
bool ht_signals_should_follow_stop(const HtSignals *signals, int program_signal);

/* Returns when the job is continued. */
void ht_signals_stop_self(HtSignals *signals, int signal);
