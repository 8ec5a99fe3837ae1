/* libunwind, tamed: it takes the stacks that rules cannot, and is the verify mode's oracle. */
#pragma once

#include "preload/thread.h"

/* For the library's constructor, the one place where dlopen is known to be safe. */
void ht_fallback_load(void);
bool ht_fallback_is_loaded(void);

/* Puts the return addresses from `first_ip` outward in the values of the stack's `steps`, leaving
 * room for one more, and announces their modules. Returns how many there are: at least that one. */
uint32_t ht_fallback_unwind(HtThread *thread, uintptr_t first_ip, bool *whole);

/* For when a module has been unloaded. */
void ht_fallback_forget(void);
void ht_fallback_after_fork(void);
