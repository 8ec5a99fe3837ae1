/* A program that heaptrack-c is recording for the viewer. The recording goes to the working folder,
 * and all that the two print to a .log file beside it: a pipe would break if the viewer closed. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef struct {
    GSubprocess *recorder;
    char *name; /* the program's, printable */
    char *recording, *log;
    bool asked_to_stop;
} HtRecorderRun;

/* `command` is split into words as a shell would do it, but nothing is expanded. */
HtRecorderRun *ht_recorder_run_start(const char *command, const char *folder, GError **error);

/* The program runs on, and so does its recording. */
void ht_recorder_run_free(HtRecorderRun *run);

/* The recorder passes the signal on to the program: SIGTERM, and SIGINT if asked again. */
void ht_recorder_run_stop(HtRecorderRun *run);

/* Once the recorder has ended: whether there is a recording. If not, the error is its last words.
 */
bool ht_recorder_run_finish(HtRecorderRun *run, GError **error);
