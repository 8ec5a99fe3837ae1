/* The hook of the functions that --allocator names. */
#pragma once

#include "preload/linker/call.h"
#include "preload/system/compiler.h"

/* Forwards the call, and records the object that it gives, resizes or frees. */
void ht_pool_called(HtCall *call);

/* The frame of the allocating entry of a pool that the thread is in, or NULL. What the entries that
 * this one calls allocate is not counted. */
extern HT_THREAD_LOCAL const void *ht_pool_call;
