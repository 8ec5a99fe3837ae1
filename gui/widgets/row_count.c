#include "gui/widgets/row_count.h"

struct _HtRowCount {
    GObject parent;
    unsigned count;
};

static GType get_item_type(GListModel *model)
{
    return G_TYPE_OBJECT;
}

static unsigned get_n_items(GListModel *model)
{
    return HT_ROW_COUNT(model)->count;
}

static void *get_item(GListModel *model, unsigned position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void init_list_model(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(HtRowCount, ht_row_count, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, init_list_model))

void ht_row_count_set(HtRowCount *self, unsigned count)
{
    unsigned old = self->count, kept = MIN(old, count);
    self->count = count;
    if (count != old)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, old - kept, count - kept);
}

static void ht_row_count_class_init(HtRowCountClass *class)
{
}

static void ht_row_count_init(HtRowCount *self)
{
}
