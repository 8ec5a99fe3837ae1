/* Corrects what the loader has bound, where this library's mere presence would change it, or where
 * it has passed the hooks by. Needs the loader's list of modules to hold still. */
#pragma once

#include "preload/linkage.h"

#include <stdbool.h>

/* For the modules from `first` on, which were loaded together: gives them the bindings that they
 * would have had without us, for jemalloc's entries and for replaced C++ operators. */
void ht_binding_restore(const HtLinkMap *first);

/* Points a module's slots at the hooks, wherever a hook leads on to the very function that the slot
 * would. Returns false if its malloc is another than the program's, and so cannot be seen. */
bool ht_binding_hook(const HtLinkMap *module, bool may_bind_deep);

/* Does that for all modules and for the loader itself, or undoes it. */
bool ht_binding_set_all(bool hooked);
