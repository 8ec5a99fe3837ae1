/* One round of draining: the streams of all processes, merged by time.
 *
 * Order: look; let the family handle what has happened; drain. A process that died before one of
 * the records that the look found is thus known to be dead before that record is applied. */
#pragma once

#include "recorder/family.h"

/* Returns whether so much is waiting that the next round should follow at once. */
bool ht_round_look(HtFamily *family);
void ht_round_drain(HtFamily *family, HtRun *run);

void ht_round_sample_resident(const HtFamily *family, HtRun *run);
