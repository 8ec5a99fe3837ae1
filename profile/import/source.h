/* The bytes of an input, decompressed if it begins as gzip or zstd does.
 *
 * Reading never fails: it just ends early, and ht_source_problem() says why. */
#pragma once

#include "profile/read/recording.h"

#define HT_SOURCE_LONGEST_LINE (16u << 20)

typedef struct HtSource HtSource;

/* "-" is standard input. Takes the progress function and the cancellable from `options`. */
HtSource *ht_source_open(const char *path, const HtOpenOptions *options, GError **error);
void ht_source_free(HtSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtSource, ht_source_free)

/* Returns the bytes that come next, and how many there are: at least `wanted`, but for at the end.
 * They, and a line, last until the next call. */
const char *ht_source_peek(HtSource *source, size_t wanted, size_t *size);
void ht_source_skip(HtSource *source, size_t size);

typedef struct {
    char *text; /* without its LF or CRLF; the caller may change it */
    size_t length;
    bool whole; /* false for a last line that lacks its end */
} HtLine;

bool ht_source_read_line(HtSource *source, HtLine *line);

/* Words such as "is cut short"; NULL so far as all is well. */
const char *ht_source_problem(const HtSource *source);

/* How much of the file itself has been read. */
uint64_t ht_source_consumed(const HtSource *source);

/* Whether a checksum has vouched for all that was skipped, or the input has none. */
bool ht_source_is_verified(HtSource *source);
