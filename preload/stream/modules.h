/* Tells the recorder of each module before any stack refers to it, and of each that goes away. */
#pragma once

#include "preload/stream/thread.h"

/* The first is for just before a fork's record, and the second for the child as it joins. That
 * keeps its parent's modules and their unwind rules, if the recorder has given it the same ones.
 * Otherwise it announces them anew. */
void ht_modules_before_fork(void);
void ht_modules_after_fork(bool are_inherited);

/* Does nothing if the recorder knows the module already. Otherwise it waits until the recorder has
 * opened the file, which the program is then free to delete. */
void ht_modules_announce(HtThread *thread, const HtLinkMap *module);

/* For several in a row: this neither asks whether the module is known, nor waits. */
void ht_modules_announce_only(HtThread *thread, const HtLinkMap *module);

/* If `block` is the link map of a known module, that has been unloaded. */
void ht_modules_forget(HtThread *thread, const void *block);
void ht_modules_forget_all(void);
