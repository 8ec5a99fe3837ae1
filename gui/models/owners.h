/* The processes, or the threads, that a view can be filtered by, with their costs. */
#pragma once

#include "gui/models/view.h"
#include "profile/base/units.h"

typedef enum {
    HT_OWNER_PROCESS,
    HT_OWNER_THREAD,
} HtOwnerKind;

typedef struct {
    uint32_t id; /* 0 for all */
    const char *name, *command;
    char number[sizeof(HtFigure)]; /* its pid or tid */
    uint64_t values[HT_COST_COUNT];
    uint32_t depth; /* in the tree of processes */
} HtOwner;

/* It is made when the list opens, and does not change under the pointer as a recording grows. */
typedef struct {
    HtView *view;
    HtOwnerKind kind;
    GArray *rows; /* of HtOwner; the first stands for all */
} HtOwners;

/* For a worker. Both take an HtOwners, whose `rows` are empty at first. */
bool ht_owners_find(void *data, GCancellable *cancellable, GError **error);
void ht_owners_free(void *data);

/* The costs that they have. A thread has no peak of its own. */
HtCostSet ht_owner_costs(HtOwnerKind kind);
/* How many there are to choose from. */
uint32_t ht_owner_count(const HtView *view, HtOwnerKind kind);
