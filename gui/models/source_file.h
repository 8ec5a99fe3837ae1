/* Finds and reads the source files that a recording names. Slow: for a worker. */
#pragma once

#include "profile/read/recording.h"

typedef struct {
    char *path; /* where it was found */
    char *text; /* valid UTF-8: the lines around the one asked for */
    uint32_t first_line;
    bool newer; /* than the recording, so that its lines may have moved */
} HtSourceFile;

/* Looks where the recording says, and for each tail of that path under `folders` (or NULL). Fails
 * with a sentence for the user. */
bool ht_source_file_read(HtSourceFile *source, const HtRecording *recording, uint32_t file,
                         uint32_t line, GStrv folders, GError **error);
void ht_source_file_clear(HtSourceFile *source);
