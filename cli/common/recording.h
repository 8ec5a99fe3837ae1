/* Runs a program under the recorder, for the commands that do, and says what happens meanwhile. */
#pragma once

#include "cli/common/record_flags.h"

/* How long a check waits for descendants that outlive the program. */
#define HT_CHECK_LINGER (5 * HT_SECOND)

/* Records `arguments`, and prints any failure. Without --linger it waits `usual_linger`. Returns
 * false if heaptrack-c has failed. `status` is then 125, 126 or 127, and else the program's. */
bool ht_run_recording(const HtRecordFlags *flags, char *const *arguments, uint64_t usual_linger,
                      HtRecordResult *result, int *status);
