/* The button that filters by process, or by thread, with its list to sort and to search. Processes
 * are a tree, with lifetimes and command lines. It shows only if there is a choice. */
#pragma once

#include "gui/models/owners.h"
#include "gui/pages/page.h"

#define HT_TYPE_OWNER_FILTER (ht_owner_filter_get_type())
G_DECLARE_FINAL_TYPE(HtOwnerFilter, ht_owner_filter, HT, OWNER_FILTER, AdwBin)

/* Call once. `session` must outlive it. */
void ht_owner_filter_follow(HtOwnerFilter *self, HtSession *session, HtOwnerKind kind);
