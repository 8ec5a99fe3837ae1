/* The places that Back and Forward lead to: a page with its selection, cost and focus. */
#pragma once

#include "gui/models/view.h"

typedef struct {
    const char *page; /* interned */
    HtSelection *selection;
    HtCost cost;
    HtFocus focus;
} HtHistoryEntry;

typedef struct HtHistory HtHistory;

HtHistory *ht_history_new(void);
void ht_history_free(HtHistory *history);

/* Makes this the current place, and drops those ahead. Small steps, such as from row to row, from
 * letter to letter of a search, or of a drag, make one place between them. */
void ht_history_visit(HtHistory *history, const char *page, const HtChoices *chosen);

/* `step` is -1 or 1. The second returns the place that it has moved to, or NULL. */
bool ht_history_can_move(const HtHistory *history, int step);
const HtHistoryEntry *ht_history_move(HtHistory *history, int step);

/* For when the ids of functions no longer hold. */
void ht_history_forget_focus(HtHistory *history);
