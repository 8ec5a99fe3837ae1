/* Tells the recorder of each module before any stack refers to it, and of each that goes away. */
#pragma once

#include "preload/thread.h"

bool ht_modules_wipe_on_fork(void);

/* Does nothing if the recorder knows the module already. Otherwise it waits until the recorder has
 * opened the file, which the program is then free to delete. */
void ht_modules_announce(HtThread *thread, const HtLinkMap *module);

/* For the start of a program, while no other thread can change the loader's list. */
void ht_modules_announce_all(HtThread *thread);

/* To be told of every block that the loader frees. It frees a module's link map after unmapping
 * the module and while it still holds its lock, so before another can take the address. This also
 * catches libc's own unloading, which does not go through dlclose. */
void ht_modules_loader_frees(HtThread *thread, const void *block);
