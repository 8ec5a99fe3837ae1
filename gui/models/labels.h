/* What a page shows, in words. Each result is new, and is printable text, not markup. */
#pragma once

#include "gui/models/view.h"
#include "profile/present/costs.h"
#include "profile/present/verdict.h"

/* A figure with its meaning under the view's times: "4.10 MB held at the peak", "12 allocations".
 */
char *ht_label_figure(const HtView *view, HtCost cost, uint64_t value);

/* The chosen cost's total now and in the baseline, each with what it leaves open. Both must have
 * been fetched, and not be absent. */
char *ht_label_compared_totals(const HtView *view);

/* "Whole run", "At 1.20 s", "From 1.20 s to 2.00 s". */
char *ht_label_times(const HtView *view);

/* The filters, each after a separator: " · process cc1 (4711)". Empty if there is none. */
char *ht_label_filters(const HtView *view, bool with_search);

/* The times and the filters. `costs` may be NULL; else it adds when the peak was. */
char *ht_label_scope(const HtView *view, const HtCosts *costs, bool with_search);

/* What a saved picture is of: the file, then `scope`, which it takes, and the command. */
char *ht_label_picture(const HtView *view, char *scope);

/* A message as a sentence, with a capital and a full stop. */
char *ht_label_sentence(const char *message);

/* "cc1 (4711)". */
char *ht_label_process(const HtRecording *recording, uint32_t process);
char *ht_label_thread(const HtRecording *recording, uint32_t thread);

/* A frame's file and line, or else its module: "cache.c:41". */
char *ht_label_place(const HtRecording *recording, uint32_t frame);
/* The same for a node of a call tree, with the line's share unless it has all. */
char *ht_label_node_place(const HtRecording *recording, const HtTreeNode *node);

/* Its class, or else its function. Unlike the others, this is borrowed and not yet printable. */
const char *ht_label_cycle_member(const HtRecording *recording, const HtLostSite *site);
