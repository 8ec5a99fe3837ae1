/* Frames and stacks in words. The text is not yet printable. */
#pragma once

#include "profile/read/recording.h"

/* "file.c:12", or else the module's name, unless the function's name already holds that. */
char *ht_frame_place(const HtRecording *recording, uint32_t frame);

/* The place to stand beside a figure of which only `line_value` is the frame's line's own:
 * "file.c, 70% on line 12", unless that is all of it. */
char *ht_frame_place_of_sum(const HtRecording *recording, uint32_t frame, uint64_t line_value,
                            uint64_t value);

/* As ht_frame_place(), but without the line. */
const char *ht_frame_file_name(const HtRecording *recording, uint32_t frame);

/* The short name of its function. */
const char *ht_origin_site_name(const HtRecording *recording, uint32_t origin);

/* For an origin whose site has no name, the nearest calling function that has one; else 0. */
uint32_t ht_named_caller_of_site(const HtRecording *recording, uint32_t origin);

/* Of a fatal stack, the innermost frame outside the C library, which is the caller of abort or
 * raise. */
uint32_t ht_frame_of_death(const HtRecording *recording, uint32_t stack);

/* A frame as a reader wants it: direct recursion is one line, and so is a framework. */
typedef struct {
    uint32_t frame, repeats;
    const char *framework; /* whose `repeats` frames the line stands for, or NULL */
} HtStackLine;

/* Returns an array of HtStackLine from `start` outward, without the C library's frames that start
 * the program or a thread. The second folds no framework. */
GArray *ht_stack_lines(const HtRecording *recording, HtCursor start);
GArray *ht_stack_lines_unfolded(const HtRecording *recording, HtCursor start);

/* The short name, with "×3" if it repeats. */
char *ht_stack_line_name(const HtRecording *recording, HtStackLine line);

/* Keeps the first line, and the others that are not wrappers. The standard library's iterators and
 * callbacks would crowd out the program's own callers. */
void ht_stack_lines_drop_wrappers(const HtRecording *recording, GArray *lines);
