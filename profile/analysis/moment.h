/* A point in a run, as a user names it. */
#pragma once

#include "profile/read/recording.h"

typedef enum {
    HT_MOMENT_NONE,
    HT_MOMENT_TIME,     /* after the last event at or before `value` */
    HT_MOMENT_POSITION, /* after `value` events */
    HT_MOMENT_PEAK,     /* of the selected processes */
    HT_MOMENT_END,      /* just before the last of them ended */
} HtMomentKind;

typedef struct {
    HtMomentKind kind;
    uint64_t value;
    uint32_t mark;        /* if a position is that of a mark, its index plus 1 */
    bool is_before_start; /* the time that was typed lies before the start, which stands for it */
} HtMoment;

/* Reads a duration since the start or, after a minus, before the end; a clock time; a share of the
 * run such as 50%; start, peak, end, or mark:NAME. A time outside the run is left for the caller to
 * judge; queries take it as the start or the end. */
bool ht_moment_parse(const HtRecording *recording, const char *text, HtMoment *moment,
                     GError **error);
