/* The lists that filter by process and by thread. Each shows only if there is a choice. */
#pragma once

#include "gui/pages/page.h"

#define HT_TYPE_OWNERS (ht_owners_get_type())
G_DECLARE_FINAL_TYPE(HtOwners, ht_owners, HT, OWNERS, GtkBox)

/* Call once. `session` must outlive it. */
void ht_owners_follow(HtOwners *self, HtSession *session);
