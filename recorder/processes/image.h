/* One recorded process image, from its start to its end. It owns the image's stream, heap model,
 * code map and scanner, and connects them. */
#pragma once

#include "recorder/processes/listener.h"
#include "recorder/processes/pending_forks.h"
#include "recorder/processes/scanner.h"

typedef struct HtRecordedImage HtRecordedImage;

/* Takes over the stream, the join's files and what it needs of `fork`, which is NULL unless the
 * image was forked through the hooks. */
HtRecordedImage *ht_image_new(HtRunContext *run, const HtProcessStart *start, HtStream *stream,
                              HtReceived *join, HtPendingFork *fork);

uint32_t ht_image_id(const HtRecordedImage *image);
int ht_image_pid(const HtRecordedImage *image);
HtStream *ht_image_stream(const HtRecordedImage *image);
HtScanner *ht_image_scanner(const HtRecordedImage *image);

/* What the process has said: the status that it exits with, or -1; and its own rules, or NULL. */
int ht_image_exit_status(const HtRecordedImage *image);
const char *ht_image_suppressions(const HtRecordedImage *image);

/* Applies all its records, after any scan that is under way. */
void ht_image_drain(HtRecordedImage *image);

/* Drains it, writes its end and frees it. `ended` and `status` are as in the table. */
void ht_image_end(HtRecordedImage *image, HtEndKind ended, int status);
