#pragma once

#include "preload/thread.h"

/* Registers the handlers that report the exit, unless a hook has done so already. */
void ht_exit_register(void);

/* Tells the recorder what it needs to scan the process before its exit. */
void ht_exit_send_layout(HtThread *thread);
