/* A raw recording: the rows of profile/write/row.h as a stream, for `heaptrack-c import` to replay.
 *
 * It is a series of zstd frames with checksums. The first holds only the line below; each of the
 * others ends with a commit, so a stream that is cut anywhere is good up to its last whole frame.
 * Numbers are unsigned LEB128.
 *
 *   row     its kind, the count of its values, the values
 *   value   its type; then nothing for a null, the number, or the length and the bytes of a text
 *           or of an uncompressed column */
#pragma once

#include "profile/format/format.h"

#include <glib.h>

#define HT_RAW_MAGIC "heaptrack-c raw "
#define HT_RAW_FIRST_LINE HT_RAW_MAGIC G_STRINGIFY(HT_FORMAT_VERSION) "\n"
