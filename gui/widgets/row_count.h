/* A list model that is only a number of rows. Its items are blank, and made on demand: a row is
 * known by its position. New contents therefore keep the rows' widgets, which are slow to make. */
#pragma once

#include <gio/gio.h>

#define HT_TYPE_ROW_COUNT (ht_row_count_get_type())
G_DECLARE_FINAL_TYPE(HtRowCount, ht_row_count, HT, ROW_COUNT, GObject)

void ht_row_count_set(HtRowCount *self, unsigned count);
