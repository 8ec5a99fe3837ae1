#include "gui/pages/list_page.h"

typedef struct {
    HtTable *table;
    unsigned detail;
    uint64_t selected; /* the key of a row */
} HtListPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(HtListPage, ht_list_page, HT_TYPE_PAGE)

const char ht_list_smaller_items[] = "Double-click to list more of them";

static unsigned frame_signal;

static HtListPagePrivate *private_of(void *page)
{
    return ht_list_page_get_instance_private(page);
}

static void ask(HtPage *page, void *data)
{
    HtListAnswer *answer = data;
    answer->rows = ht_tree_rows_new(HT_LIST_PAGE_GET_CLASS(page)->column_count);
    answer->detail = private_of(page)->detail;
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtListPagePrivate *self = private_of(page);
    const HtListAnswer *answer = data, *previous = earlier;
    uint32_t selected = ht_tree_rows_find(answer->rows, self->selected);
    for (unsigned column = 0; column < answer->rows->column_count; column++)
        ht_table_show_column(self->table, column, !(answer->hidden_columns >> column & 1));
    ht_table_keep_place(self->table,
                        answer->base.later || (previous && answer->detail > previous->detail));
    ht_tree_rows_show(answer->rows, self->table, previous ? previous->rows : NULL, selected);
    ht_page_set_caption(page, g_strdup(answer->heading), g_strdup(answer->scope));
    if (!answer->rows->all->len)
        ht_page_show_notice(page, NULL, answer->notice_title ?: "", answer->notice);
}

static void forget(HtPage *page)
{
    ht_table_forget(private_of(page)->table);
}

static void clear(void *data)
{
    ht_tree_rows_free(((HtListAnswer *)data)->rows);
}

static void changed(HtPage *page, HtChanges changes)
{
    bool follows_focus = HT_LIST_PAGE_GET_CLASS(page)->in_side_pane;
    if (changes & HT_CHANGE_IDS || (follows_focus && changes & HT_CHANGE_FOCUS))
        *private_of(page) = (HtListPagePrivate){private_of(page)->table};
}

static const HtTreeRow *row_at(HtListPage *page, unsigned table_row)
{
    const HtTreeRows *rows = ((const HtListAnswer *)ht_page_answer(page))->rows;
    return ht_tree_rows_get(rows, ht_tree_rows_index(rows, table_row));
}

static void on_selected(HtListPage *page, unsigned table_row)
{
    const HtTreeRow *row = row_at(page, table_row);
    HtFocus focus = row->focus;
    private_of(page)->selected = row->key;
    if (!HT_LIST_PAGE_GET_CLASS(page)->in_side_pane)
        ht_session_set_focus(ht_page_session(page), &focus);
    else if (row->cells->frame)
        g_signal_emit(page, frame_signal, 0, row->cells->frame);
}

static void on_activated(HtListPage *page, unsigned table_row)
{
    if (row_at(page, table_row)->item != ht_list_smaller_items)
        return;
    private_of(page)->detail++;
    ht_page_refresh(page);
}

static void constructed(GObject *page)
{
    const HtListPageClass *class = HT_LIST_PAGE_GET_CLASS(page);
    G_OBJECT_CLASS(ht_list_page_parent_class)->constructed(page);
    HtTable *table = private_of(page)->table = g_object_new(HT_TYPE_TABLE, NULL);
    ht_table_set_columns(table, class->label, class->columns, class->column_count, false);
    g_signal_connect_swapped(table, "selected", G_CALLBACK(on_selected), page);
    g_signal_connect_swapped(table, "activated", G_CALLBACK(on_activated), page);
    g_object_set(page, "content", table, NULL);
    if (!class->in_side_pane) /* no controls, but the bar with the caption */
        g_object_set(page, "controls", NULL, NULL);
}

static void ht_list_page_class_init(HtListPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    page_class->answer_size = sizeof(HtListAnswer);
    page_class->changed = changed;
    page_class->ask = ask;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
    frame_signal = ht_signal_new(HT_TYPE_LIST_PAGE, "frame", 1);
}

static void ht_list_page_init(HtListPage *page)
{
}
