/* The recorder's end of the shared memory: it makes the files, and hears the doorbell. */
#pragma once

#include "preload/wire/protocol.h"
#include "preload/wire/shared.h"

#include <glib.h>

/* Returns the mapped header and sets `file`, or returns NULL. Fills in the welcome's ring fields,
 * which are smaller than usual under a limit on file sizes. */
HtStreamHeader *ht_stream_create(HtWelcome *welcome, int *file);

typedef struct {
    HtRunPage *page;
    int file;
    int bell; /* becomes readable when a program rings */
    uint32_t rings_heard;
    GThread *listener;
    _Atomic bool closing;
} HtRunMemory;

/* The calling thread must live until ht_run_memory_clear(): programs watch for its death. */
bool ht_run_memory_init(HtRunMemory *memory, const char *setting, GError **error);

/* Ringing costs a program a system call only between these two. The first returns false if the bell
 * has rung since the second, and the recorder should not sleep. */
bool ht_run_memory_doze(HtRunMemory *memory);
void ht_run_memory_wake(HtRunMemory *memory);

/* Lets every program that is still running go on unrecorded. */
void ht_run_memory_close(HtRunMemory *memory);
void ht_run_memory_clear(HtRunMemory *memory);
