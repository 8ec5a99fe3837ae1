#include "gui/pages/tree_rows.h"

#define KEY_FACTOR UINT64_C(0x9e3779b97f4a7c15)
#define ROWS_OF_TABLE "tree-rows"

static void clear_row(void *row)
{
    g_free(((HtTreeRow *)row)->cells);
}

HtTreeRows *ht_tree_rows_new(unsigned column_count)
{
    HtTreeRows *rows = g_new(HtTreeRows, 1);
    *rows = (HtTreeRows){g_array_new(false, false, sizeof(HtTreeRow)),
                         g_array_new(false, false, sizeof(uint32_t)), g_string_chunk_new(1024),
                         column_count};
    g_array_set_clear_func(rows->all, clear_row);
    return rows;
}

void ht_tree_rows_free(HtTreeRows *rows)
{
    g_array_unref(rows->all);
    g_array_unref(rows->shown);
    g_string_chunk_free(rows->texts);
    g_free(rows);
}

HtTreeRow *ht_tree_rows_get(const HtTreeRows *rows, uint32_t index)
{
    return &g_array_index(rows->all, HtTreeRow, index);
}

uint32_t ht_tree_rows_index(const HtTreeRows *rows, uint32_t table_row)
{
    return table_row < rows->shown->len ? g_array_index(rows->shown, uint32_t, table_row)
                                        : HT_NO_ROW;
}

uint32_t ht_tree_rows_find(const HtTreeRows *rows, uint64_t key)
{
    for (uint32_t index = 0; index < rows->all->len; index++) {
        if (ht_tree_rows_get(rows, index)->key == key)
            return index;
    }
    return HT_NO_ROW;
}

HtTreeRow *ht_tree_rows_add(HtTreeRows *rows, uint32_t depth, uint64_t name)
{
    uint32_t parent = depth ? rows->all->len - 1 : HT_NO_ROW;
    while (depth && ht_tree_rows_get(rows, parent)->depth >= depth)
        parent = ht_tree_rows_get(rows, parent)->parent;
    uint64_t path = depth ? ht_tree_rows_get(rows, parent)->key : 0;
    HtTreeRow row = {depth, parent, (path ^ path >> 32 ^ (name + 1)) * KEY_FACTOR,
                     .cells = g_new0(HtCellContent, rows->column_count)};
    rows->has_branches |= depth > 0;
    return ht_tree_rows_get(rows, g_array_append_val(rows->all, row)->len - 1);
}

const char *ht_tree_rows_keep(HtTreeRows *rows, char *text)
{
    g_autofree char *taken = text;
    return taken ? g_string_chunk_insert_const(rows->texts, taken) : NULL;
}

static bool has_children(const HtTreeRows *rows, uint32_t index)
{
    return index + 1 < rows->all->len && ht_tree_rows_get(rows, index + 1)->parent == index;
}

static void describe(void *data, uint32_t table_row, unsigned column, HtCellContent *cell)
{
    const HtTreeRows *rows = data;
    uint32_t index = ht_tree_rows_index(rows, table_row);
    const HtTreeRow *row = ht_tree_rows_get(rows, index);
    if (rows->describe) {
        rows->describe(rows->data, index, column, cell);
    } else {
        HtCellKind kind = cell->kind;
        *cell = row->cells[column];
        cell->kind = kind;
    }
    if (column || !rows->has_branches)
        return;
    cell->depth = row->depth;
    if (!cell->branch)
        cell->branch = !has_children(rows, index) ? HT_BRANCH_LEAF
                       : row->open                ? HT_BRANCH_OPEN
                                                  : HT_BRANCH_CLOSED;
}

static void list_rows(HtTreeRows *rows, HtTable *table, uint32_t selected)
{
    uint32_t selected_row = HT_NO_ROW, deepest = 0;
    g_array_set_size(rows->shown, 0);
    for (uint32_t index = 0; index < rows->all->len; index++) {
        const HtTreeRow *row = ht_tree_rows_get(rows, index);
        if (row->depth > deepest)
            continue;
        deepest = row->depth + row->open;
        if (index == selected)
            selected_row = rows->shown->len;
        g_array_append_val(rows->shown, index);
    }
    ht_table_set_rows(table, rows->shown->len, describe, rows, selected_row);
}

static bool is_under(const HtTreeRows *rows, uint32_t index, uint32_t ancestor)
{
    while (index != HT_NO_ROW && index > ancestor)
        index = ht_tree_rows_get(rows, index)->parent;
    return index == ancestor;
}

/* The selection moves up to a row that closes over it, or from one that cannot close. */
static void on_expand(HtTable *table, unsigned table_row, unsigned open)
{
    HtTreeRows *rows = g_object_get_data(G_OBJECT(table), ROWS_OF_TABLE);
    uint32_t index = ht_tree_rows_index(rows, table_row);
    if (index == HT_NO_ROW)
        return;
    HtTreeRow *row = ht_tree_rows_get(rows, index);
    uint32_t before = ht_tree_rows_index(rows, ht_table_get_selected(table)), selected = before;
    if (has_children(rows, index) && row->open != open) {
        row->open = open;
        selected = is_under(rows, before, index) ? index : before;
    } else if (!open && row->parent != HT_NO_ROW) {
        selected = row->parent;
    }
    ht_table_keep_place(table, selected == before);
    list_rows(rows, table, selected);
    if (selected != before)
        g_signal_emit_by_name(table, "selected", ht_table_get_selected(table));
}

static void on_activated(HtTable *table, unsigned table_row)
{
    const HtTreeRows *rows = g_object_get_data(G_OBJECT(table), ROWS_OF_TABLE);
    uint32_t index = ht_tree_rows_index(rows, table_row);
    if (index != HT_NO_ROW)
        g_signal_emit_by_name(table, "expand", table_row,
                              !ht_tree_rows_get(rows, index)->open || !has_children(rows, index));
}

static void open_like(HtTreeRows *rows, const HtTreeRows *earlier)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t index = 0; index < earlier->all->len; index++) {
        HtTreeRow *row = ht_tree_rows_get(earlier, index);
        if (has_children(earlier, index))
            g_hash_table_insert(known, &row->key, row);
    }
    for (uint32_t index = 0; index < rows->all->len; index++) {
        HtTreeRow *row = ht_tree_rows_get(rows, index);
        const HtTreeRow *before = g_hash_table_lookup(known, &row->key);
        row->open = before ? before->open : row->open;
    }
}

void ht_tree_rows_show(HtTreeRows *rows, HtTable *table, const HtTreeRows *earlier,
                       uint32_t selected)
{
    if (!g_object_get_data(G_OBJECT(table), ROWS_OF_TABLE)) {
        ht_table_nest(table);
        g_signal_connect_after(table, "expand", G_CALLBACK(on_expand), NULL);
        g_signal_connect_after(table, "activated", G_CALLBACK(on_activated), NULL);
    }
    g_object_set_data(G_OBJECT(table), ROWS_OF_TABLE, rows);
    if (earlier)
        open_like(rows, earlier);
    for (uint32_t index = selected; index != HT_NO_ROW;) {
        if ((index = ht_tree_rows_get(rows, index)->parent) != HT_NO_ROW)
            ht_tree_rows_get(rows, index)->open = true;
    }
    list_rows(rows, table, selected);
}
