/* Notices modules that dlmopen has loaded, which have a libc of their own that no hook reaches. */
#pragma once

#include "preload/stream/thread.h"

/* For a program's start: the namespaces that exist are those of LD_AUDIT, and not the program's. */
void ht_namespaces_note_auditors(void);

/* Makes the recording incomplete if there are more. */
void ht_namespaces_check(HtThread *thread);
