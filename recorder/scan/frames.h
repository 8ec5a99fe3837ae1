/* Follows a stopped thread's stack, to tell its live words from the dead ones.
 *
 * A frame lies over those of calls that have returned, and its unused slots still hold their
 * pointers. Nothing says which slots of the program's frames are unused. But some functions of libc
 * only wait or end the process, and keep nothing of the program's other than its registers; the
 * unwind tables say where. The same goes for our own frames outside the allocating hooks. */
#pragma once

#include "recorder/scan/view.h"
#include "recorder/system/freeze.h"

/* `own` is the thread's own stack, up to where its first frame begins. Appends the dead ranges, and
 * the uint64_t values of the live registers. */
void ht_frames_sort_out(const HtProcessView *view, const HtStoppedThread *thread, HtRange own,
                        GArray *dead, GArray *values);

/* Whether libc has called the thread's start routine, and that has not returned. */
bool ht_frames_in_start_routine(const HtProcessView *view, const HtStoppedThread *thread,
                                HtRange own);

/* A new array of the thread's uint64_t return addresses, outermost first. */
GArray *ht_frames_return_addresses(const HtProcessView *view, const HtStoppedThread *thread);

/* The frame of the hook that the thread is in, or 0. */
uint64_t ht_frames_find_hook(const HtProcessView *view, const HtStoppedThread *thread);

/* A value that a function has in a register, or the part of the stack that is its frame. */
typedef struct {
    uint64_t value;
    HtRange range;           /* empty for a register */
    uint64_t return_address; /* into the function */
    size_t callers;          /* how many frames lie outside the function's */
} HtFramePart;

/* Appends HtFrameParts. What libc's frames and ours have counts for the program's function
 * that called them. */
void ht_frames_list_parts(const HtProcessView *view, const HtStoppedThread *thread, GArray *parts);
