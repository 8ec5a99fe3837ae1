/* libunwind, which checks stacks in the verify mode and takes all of them in a portable build. */
#pragma once

#include "preload/unwind/stack.h"

#if !HT_PORTABLE_UNWIND
#define HT_HAS_RULES 1
#else
#define HT_HAS_RULES 0
#endif

/* For the library's constructor, the one place where dlopen is known to be safe. */
void ht_libunwind_load(HtStack *stack);
bool ht_libunwind_is_loaded(void);

/* Whether this thread is in that dlopen, whose allocations are not the program's. */
bool ht_libunwind_is_loading(void);

/* As ht_full_walk(). */
uint32_t ht_libunwind_walk(HtStack *stack, uintptr_t first_ip, bool *whole);

/* For a thread that a signal handler may have taken out of libunwind for good. */
void ht_libunwind_abandon(void);

/* For when a module has been unloaded. */
void ht_libunwind_forget(void);
void ht_libunwind_after_fork(void);
