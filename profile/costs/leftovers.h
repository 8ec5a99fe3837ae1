/* The blocks that processes in shared rows held at their ends. Tallies take them as freed, so they
 * are added to the unfreed costs afterwards. Private to profile/costs/. */
#pragma once

#include "profile/costs/measure.h"

/* False if the scope may have some, and ends where a capped file has given up its events. */
bool ht_leftovers_are_known(const HtScope *scope);

/* Adds those that were both allocated and left over in the scope. Where there may be any, this
 * replays the range; or the log after it, if the range begins with the run. */
bool ht_leftovers_add_to_unfreed(HtScope *scope, HtCostValues values, GError **error);
