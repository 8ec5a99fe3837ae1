/* Text in aligned columns, on standard output; or a table of the open Markdown document. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct HtTextTable HtTextTable;

/* `layout` has a letter a column: l for left, r for right, and L for a left one that is cut to
 * keep the table within the terminal. A d before a letter dims the column. */
HtTextTable *ht_text_table_new(const char *indent, const char *layout);
/* Prints what has not been flushed. */
void ht_text_table_free(HtTextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtTextTable, ht_text_table_free)

/* Adds the next cell, which may be any text; rows follow from the layout. */
void ht_text_table_add(HtTextTable *table, const char *text);
/* Adds a first row of titles, one for each column. */
void ht_text_table_add_titles(HtTextTable *table, const char *const *titles);
/* Colours the cell last added. */
void ht_text_table_colour(HtTextTable *table, const char *colour);

/* Prints the whole rows so far. Later rows keep at least these widths. */
void ht_text_table_flush(HtTextTable *table);
