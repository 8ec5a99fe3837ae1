#include "gui/pages/owner_filter.h"

#include "profile/base/text.h"
#include "profile/present/costs.h"

enum {
    ROW_HEIGHT = 26,
    ROWS_IN_SIGHT = 12,
};

enum {
    COLUMN_NAME,
    COLUMN_COMMAND, /* this and the next are for processes only */
    COLUMN_LIFETIME,
    COLUMN_FIRST_COST,
};

static const struct {
    const char *title, *all, *label;
} words[] = {
    [HT_OWNER_PROCESS] = {"Process", "All Processes", "Filter by Process"},
    [HT_OWNER_THREAD] = {"Thread", "All Threads", "Filter by Thread"},
};

struct _HtOwnerFilter {
    AdwBin parent;
    GtkMenuButton *button;
    GtkLabel *label;
    GtkEditable *search;
    HtTable *table;

    HtSession *session;
    HtOwnerKind kind;
    HtCost costs[HT_COST_COUNT]; /* by column, from the first that has one */
    int width;
    bool by_cost; /* the order is not the tree's */
    GCancellable *job;
    HtOwners *owners; /* while the list is open */
    GPtrArray *found; /* its rows that match the search */
};

G_DEFINE_FINAL_TYPE(HtOwnerFilter, ht_owner_filter, ADW_TYPE_BIN)

static uint32_t chosen_id(HtOwnerFilter *self)
{
    const HtSelection *selection = &ht_session_view(self->session)->chosen.selection;
    return self->kind == HT_OWNER_THREAD ? selection->thread_id : selection->process_id;
}

static void describe_lifetime(const HtRecording *recording, uint32_t id, HtCellContent *cell)
{
    uint64_t duration = MAX(recording->run.duration, 1);
    uint64_t from = id ? MIN(recording->processes[id].start_time, duration) : 0;
    uint64_t to = id ? CLAMP(recording->processes[id].end_time, from, duration) : duration;
    cell->number = (int64_t)(to - from);
    cell->unit = HT_UNIT_TIME;
    cell->curve = (HtSparkline){.from = (float)from / duration, .to = (float)to / duration};
}

static void describe(void *data, uint32_t index, unsigned column, HtCellContent *cell)
{
    HtOwnerFilter *self = data;
    const HtOwner *row = self->found->pdata[index];
    if (column >= COLUMN_FIRST_COST) {
        HtCost cost = self->costs[column - COLUMN_FIRST_COST];
        ht_cell_show_cost(cell, cost, (int64_t)row->values[cost], 0);
        cell->absent = !ht_recording_knows(self->owners->view->recording, cost);
    } else if (column == COLUMN_LIFETIME) {
        describe_lifetime(self->owners->view->recording, row->id, cell);
    } else if (!row->id) {
        cell->text = column == COLUMN_NAME ? words[self->kind].all : "";
        cell->number = 1; /* before every name */
    } else if (column == COLUMN_COMMAND) {
        const char *slash = memrchr(row->command, '/', strcspn(row->command, " "));
        cell->text = slash ? slash + 1 : row->command; /* the arguments tell more than the folder */
        cell->tooltip = row->command;
    } else {
        cell->text = row->name;
        cell->detail = row->number;
        cell->tooltip = row->command;
        if (self->kind == HT_OWNER_THREAD)
            return;
        cell->number = -(int64_t)index; /* the tree's order */
        bool whole = self->found->len == self->owners->rows->len;
        cell->branch = whole && !self->by_cost ? HT_BRANCH_LEAF : HT_BRANCH_NONE;
        cell->depth = row->depth;
    }
}

static bool matches(const HtOwner *row, HtOwnerKind kind, const char *text)
{
    return row->id && (strcasestr(row->name, text) || strstr(row->number, text) ||
                       (kind == HT_OWNER_PROCESS && strcasestr(row->command, text)));
}

static void on_typed(HtOwnerFilter *self)
{
    if (!self->owners)
        return;
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(self->search)));
    uint32_t selected = HT_NO_ROW;
    g_ptr_array_set_size(self->found, 0);
    for (unsigned i = 0; i < self->owners->rows->len; i++) {
        HtOwner *row = &g_array_index(self->owners->rows, HtOwner, i);
        if (*text && !matches(row, self->kind, text))
            continue;
        selected = row->id == chosen_id(self) ? self->found->len : selected;
        g_ptr_array_add(self->found, row);
    }
    ht_table_keep_place(self->table, true); /* at the top, with the row for all */
    ht_table_set_rows(self->table, self->found->len, describe, self, selected);
}

static void on_sorted(HtOwnerFilter *self, unsigned column)
{
    self->by_cost = column != COLUMN_NAME;
    on_typed(self);
}

static void close_list(HtOwnerFilter *self)
{
    gtk_menu_button_popdown(self->button);
}

static void take_owners(void *filter, void *owners, const GError *error)
{
    HtOwnerFilter *self = filter;
    if (!error) {
        self->owners = owners;
        on_typed(self);
        return;
    }
    ht_owners_free(owners);
    close_list(self);
    ht_session_tell(self->session, "%s", error->message);
}

static void ask(HtOwnerFilter *self)
{
    static const HtJobKind kind = {ht_owners_find, take_owners, ht_owners_free};
    HtOwners *owners = g_new(HtOwners, 1);
    *owners = (HtOwners){ht_view_ref(ht_session_view(self->session)), self->kind,
                         g_array_new(false, false, sizeof(HtOwner))};
    ht_session_start_job(self->session, self, &self->job, &kind, owners);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void on_closed(HtOwnerFilter *self)
{
    ht_session_drop_job(&self->job);
    ht_table_set_rows(self->table, 0, describe, self, HT_NO_ROW);
    g_clear_pointer(&self->owners, ht_owners_free);
    gtk_editable_set_text(self->search, "");
}

static void on_activated(HtOwnerFilter *self, unsigned index)
{
    uint32_t id = ((const HtOwner *)self->found->pdata[index])->id;
    uint32_t process = ht_session_view(self->session)->chosen.selection.process_id;
    close_list(self);
    if (self->kind == HT_OWNER_THREAD)
        ht_session_set_owner(self->session, process, id);
    else
        ht_session_set_owner(self->session, id, 0);
}

static void on_entered(HtOwnerFilter *self)
{
    ht_table_activate_first(self->table);
}

static void on_changed(HtOwnerFilter *self, HtChanges changes)
{
    if (changes & HT_CHANGE_RUN)
        close_list(self);
    if (!(changes & (HT_CHANGE_RECORDING | HT_CHANGE_FILTER)))
        return;
    const HtView *view = ht_session_view(self->session);
    uint32_t id = chosen_id(self), count = ht_owner_count(view, self->kind);
    g_autofree char *name = !id                             ? g_strdup(words[self->kind].all)
                            : self->kind == HT_OWNER_THREAD ? ht_label_thread(view->recording, id)
                                                            : ht_label_process(view->recording, id);
    g_autofree char *label = ht_text_fit(name, 28);
    gtk_label_set_text(self->label, label);
    ht_set_accessible_label(self->button, words[self->kind].label);
    /* The titles, and the row for all, come on top. */
    gtk_widget_set_size_request(GTK_WIDGET(self->table), self->width,
                                ((int)MIN(count, ROWS_IN_SIGHT) + 2) * ROW_HEIGHT + 4);
    gtk_widget_set_visible(GTK_WIDGET(self), count > 1);
}

/* Processes come as a tree, and threads by their first cost in bytes. */
static void set_columns(HtOwnerFilter *self)
{
    HtTableColumn columns[COLUMN_FIRST_COST + HT_COST_COUNT] = {
        {words[self->kind].title, HT_CELL_TEXT, 250},
        {"Command Line", HT_CELL_TEXT, 220},
        {"Lifetime", HT_CELL_SPAN, 160}};
    bool threads = self->kind == HT_OWNER_THREAD;
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    unsigned count = COLUMN_FIRST_COST, order = COLUMN_NAME;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!(ht_owner_costs(self->kind) & HT_COST_BIT(cost)))
            continue;
        bool bytes = ht_cost_kinds[cost].unit == HT_UNIT_BYTES;
        char *heading = ht_cost_heading(cost);
        g_ptr_array_add(headings, heading);
        order = order == COLUMN_NAME && bytes && threads ? count : order;
        self->costs[count - COLUMN_FIRST_COST] = cost;
        columns[count++] = (HtTableColumn){heading, HT_CELL_FIGURE, bytes ? 96 : 108};
    }
    ht_table_set_columns(self->table, words[self->kind].label, columns, count, true);
    for (unsigned column = 0; column < count; column++) {
        bool shown = !threads || column == COLUMN_NAME || column >= COLUMN_FIRST_COST;
        ht_table_show_column(self->table, column, shown);
        self->width += shown ? columns[column].width : 0;
    }
    ht_table_sort_by(self->table, order);
}

void ht_owner_filter_follow(HtOwnerFilter *self, HtSession *session, HtOwnerKind kind)
{
    self->session = session;
    self->kind = kind;
    set_columns(self);
    ht_table_act_as_menu(self->table);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->button), words[kind].label);
    g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
}

static void finalize(GObject *object)
{
    HtOwnerFilter *self = HT_OWNER_FILTER(object);
    g_clear_pointer(&self->owners, ht_owners_free);
    g_ptr_array_unref(self->found);
    G_OBJECT_CLASS(ht_owner_filter_parent_class)->finalize(object);
}

static void ht_owner_filter_class_init(HtOwnerFilterClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_type_ensure(HT_TYPE_TABLE);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/owner_filter.ui");
    gtk_widget_class_bind_template_child(widget_class, HtOwnerFilter, button);
    gtk_widget_class_bind_template_child(widget_class, HtOwnerFilter, search);
    gtk_widget_class_bind_template_child(widget_class, HtOwnerFilter, label);
    gtk_widget_class_bind_template_callback(widget_class, on_sorted);
    gtk_widget_class_bind_template_child(widget_class, HtOwnerFilter, table);
    gtk_widget_class_bind_template_callback(widget_class, ask);
    gtk_widget_class_bind_template_callback(widget_class, close_list);
    gtk_widget_class_bind_template_callback(widget_class, on_closed);
    gtk_widget_class_bind_template_callback(widget_class, on_typed);
    gtk_widget_class_bind_template_callback(widget_class, on_entered);
    gtk_widget_class_bind_template_callback(widget_class, on_activated);
}

static void ht_owner_filter_init(HtOwnerFilter *self)
{
    self->found = g_ptr_array_new();
    gtk_widget_init_template(GTK_WIDGET(self));
}
