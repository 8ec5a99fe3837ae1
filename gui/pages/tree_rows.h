/* The rows of a table as a tree that opens and closes. A worker may make them; showing them is for
 * the main thread. */
#pragma once

#include "gui/models/focus.h"
#include "gui/widgets/table.h"

typedef struct {
    uint32_t depth;
    uint32_t parent; /* its index, or HT_NO_ROW */
    uint64_t key;    /* of its path, so that it is known again in other rows */
    bool open;
    /* The rest is the maker's. */
    HtFocus focus; /* without a path */
    const void *item;
    HtCellContent *cells; /* by column */
} HtTreeRow;

typedef struct {
    GArray *all;   /* of HtTreeRow, depth first */
    GArray *shown; /* their indexes, by row of the table */
    GStringChunk *texts;
    unsigned column_count;
    /* In place of `cells`, for many rows. It gets an index of `all`, and may set the branch. */
    HtCellFunc describe;
    void *data;
    bool has_branches;
} HtTreeRows;

/* With a `column_count` of 0 the rows have no cells, and need `describe`. */
HtTreeRows *ht_tree_rows_new(unsigned column_count);
void ht_tree_rows_free(HtTreeRows *rows);

/* Adds a closed row. `name` tells it from its siblings. The result is valid until the next call. */
HtTreeRow *ht_tree_rows_add(HtTreeRows *rows, uint32_t depth, uint64_t name);

/* Takes a text, and returns a copy that lives as long as the rows. */
const char *ht_tree_rows_keep(HtTreeRows *rows, char *text);

/* Fills the table, which from then on opens and closes rows by itself. Rows that `earlier` (or
 * NULL) had are as they were there. `selected` is an index, or HT_NO_ROW; it is brought into sight.
 */
void ht_tree_rows_show(HtTreeRows *rows, HtTable *table, const HtTreeRows *earlier,
                       uint32_t selected);

/* The index of the row with that key, or HT_NO_ROW. */
uint32_t ht_tree_rows_find(const HtTreeRows *rows, uint64_t key);

/* The index of a row of the table, and the row itself. */
uint32_t ht_tree_rows_index(const HtTreeRows *rows, uint32_t table_row);
HtTreeRow *ht_tree_rows_get(const HtTreeRows *rows, uint32_t index);
