/* Gets a running process to join the recording, and to leave it again.
 *
 * A child in a session of its own does the tracing. So the recorder is free to answer the process
 * meanwhile, and no signal for the recorder can leave a thread in the middle of a borrowed call.
 * That child detaches when the recorder tells it to, or dies.
 *
 * Order: prepare, before any thread is started; begin; result, when `channel` is readable; end. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int pid;    /* the target's */
    int tracer; /* the child's */
    int channel;
} HtAttach;

/* `setting` is the run's NAME=VALUE. */
bool ht_attach_prepare(HtAttach *attach, int pid, const char *setting, bool samples_cpu,
                       GError **error);
void ht_attach_begin(const HtAttach *attach);
bool ht_attach_result(const HtAttach *attach, GError **error);
void ht_attach_end(HtAttach *attach);
