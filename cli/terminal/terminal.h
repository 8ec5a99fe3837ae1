/* Messages on standard error, headings and colour. */
#pragma once

#include "profile/base/text.h"

#include <stdbool.h>
#include <stdio.h>

/* Each prints "heaptrack-c: " and a line. The whole text is made printable, so names and paths
 * can be passed as they are. */
void ht_print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void ht_print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void ht_print_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error. Returns HT_EXIT_USAGE or HT_EXIT_FAILED, as its code says. */
int ht_print_failure(const GError *error);

/* On standard output, a blank line and then a title with a remark beside it; or a section of the
 * open Markdown document. */
void ht_print_heading(const char *title, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Escape sequences, or empty strings where the stream takes no colour. */
typedef struct {
    const char *bold, *dim, *red, *green, *yellow, *blue, *cyan, *reset;
} HtColours;

extern const HtColours ht_no_colours;

/* Colour is for terminals, unless NO_COLOR is set; CLICOLOR_FORCE asks for it anywhere. */
const HtColours *ht_terminal_colours(FILE *stream);

/* The columns to fill: COLUMNS, or the terminal's width, or 100. Never under 60. */
size_t ht_terminal_width(FILE *stream);
