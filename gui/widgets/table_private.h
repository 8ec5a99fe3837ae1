/* Shared by table.c, which has the rows and the selection, table_columns.c, which fits and sorts
 * the columns, and table_input.c, which has the menu and the expanders. */
#pragma once

#include "gui/widgets/row_count.h"
#include "gui/widgets/table.h"

typedef struct {
    HtTable *table;
    unsigned index;
    HtCellKind kind;
    int width;
    GtkColumnViewColumn *widget;
    bool hidden; /* by the owner, and not for lack of room */
} HtColumnState;

struct _HtTable {
    AdwBin parent;
    GtkColumnView *view;
    GMenuModel *menu;
    HtRowCount *model;
    GtkSingleSelection *selection;
    HtColumnState *columns;
    unsigned column_count, fit_source;
    GtkLabel *left_out;
    GHashTable *cells; /* from each bound GtkListItem to its HtColumnState */

    HtCellFunc describe;
    void *data;
    uint32_t count;
    uint32_t *order; /* by position: its row */
    HtColumnState *sorted_by;
    uint32_t selected; /* a row */
    bool nested, updating, reveal_selected, keep_place;
    unsigned fill_source;
};

static inline HtCellContent ht_table_content(HtTable *self, uint32_t row,
                                             const HtColumnState *column)
{
    HtCellContent content = {column->kind};
    self->describe(self->data, row, column->index, &content);
    return content;
}

/* A GHFunc for `cells`. */
void ht_table_fill_cell(void *item, void *data, void *unused);

/* Leaves out the columns that have no room, once the layout is done. */
void ht_table_fit_soon(HtTable *self);
/* Sets `order` and `sorted_by`. */
void ht_table_sort_rows(HtTable *self);

void ht_table_init_input(HtTable *self);
