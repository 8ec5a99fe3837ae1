/* The threads' rings and states from earlier attaches. A thread may be in a hook from then at any
 * time, so they are freed only once it has ended, or has replaced them. */
#pragma once

/* For the start of an attach: adds those of the last one, and frees what can be freed. */
void ht_retire_threads(void);
