/* Bounds the rows of a capped recording while processes and threads come and go for ever.
 *
 * The first processes of an executable, and the first threads of a process, get rows of their own.
 * Each later one takes a shared row that one of its like has left, and with it that row's origins.
 * So the rows follow how many run at once. No two use a row at the same time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Rows that are alike. */
typedef struct {
    char *name;     /* for a row of threads */
    uint32_t count; /* of the processes so far */
    GQueue spare;   /* ids, the longest unused first */
} HtRowGroup;

/* All zero shares nothing. */
typedef struct {
    uint32_t own_rows; /* for each executable or process */
    GHashTable *process_groups, *thread_groups;
    GHashTable *threads; /* their groups, by id */
    GHashTable *origins; /* ids by thread and stack, in shared processes */
    GHashTable *modules; /* the pairs of shared process and module */
} HtSharedRows;

void ht_shared_rows_init(HtSharedRows *rows, uint64_t cap);
void ht_shared_rows_clear(HtSharedRows *rows);

/* `not_recorded` may be NULL. */
HtRowGroup *ht_shared_rows_of_processes(HtSharedRows *rows, const char *executable,
                                        const char *not_recorded);

/* Names that differ only in their numbers are alike. */
HtRowGroup *ht_shared_rows_of_threads(HtSharedRows *rows, uint32_t process, const char *name);
