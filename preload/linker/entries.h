/* Hooks the allocators' entries that the recorder finds, so that calls are seen whichever way they
 * come. What cannot be hooked is reported, and makes the recording incomplete.
 *
 * An allocator's own library is only reached through its symbols. Those are pointed at the hooks,
 * which changes no code. Any other entry gets a jump, while no thread can be in it: before its
 * module's constructors, or from the recorder in a process that it attaches to. */
#pragma once

#include "preload/stream/thread.h"

/* Announces the modules from `first` on, and hooks their entries. `untouched` says that none of
 * their code can be running. Needs the loader's list to hold still. */
void ht_entries_hook_modules(HtThread *thread, const HtLinkMap *first, bool untouched);

/* The same for all modules of a process that is being attached to, but only prepares the patches.
 */
void ht_entries_prepare_all(HtThread *thread);

/* For before the program looks into libc's own symbols, and so past the exported hooks. */
void ht_entries_hook_libc(void);
