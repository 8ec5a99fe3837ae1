#pragma once

#include "profile/read/recording.h"

/* Fills `function_costs` of an imported raw recording, whose writer knew no functions. */
bool ht_import_function_costs(const HtRecording *recording, GError **error);
