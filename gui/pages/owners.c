#include "gui/pages/owners.h"

typedef struct {
    GtkDropDown *widget;
    GArray *ids; /* by position; the first is 0, for all */
} Choice;

struct _HtOwners {
    GtkBox parent;
    HtSession *session;
    Choice processes, threads;
    bool filling;
};

G_DEFINE_FINAL_TYPE(HtOwners, ht_owners, GTK_TYPE_BOX)

static uint32_t chosen_id(const Choice *choice)
{
    unsigned position = gtk_drop_down_get_selected(choice->widget);
    return position < choice->ids->len ? g_array_index(choice->ids, uint32_t, position) : 0;
}

/* Lists `all`, then the ids that the choice has. */
static void fill(HtOwners *self, Choice *choice, const char *all,
                 char *(*name)(const HtRecording *recording, uint32_t id), uint32_t chosen)
{
    const HtRecording *recording = ht_session_view(self->session)->recording;
    g_autoptr(GtkStringList) names = gtk_string_list_new((const char *[]){all, NULL});
    unsigned position = 0;
    for (unsigned i = 1; i < choice->ids->len; i++) {
        uint32_t id = g_array_index(choice->ids, uint32_t, i);
        gtk_string_list_take(names, name(recording, id));
        position = id == chosen ? i : position;
    }
    self->filling = true;
    gtk_drop_down_set_model(choice->widget, G_LIST_MODEL(names));
    gtk_drop_down_set_selected(choice->widget, position);
    self->filling = false;
    gtk_drop_down_set_enable_search(choice->widget, choice->ids->len > 12);
    gtk_widget_set_visible(GTK_WIDGET(choice->widget), choice->ids->len > 2);
}

static void list_threads(HtOwners *self)
{
    const HtView *view = ht_session_view(self->session);
    const HtRecording *recording = view->recording;
    uint32_t process = view->chosen.selection.process_id;
    g_array_set_size(self->threads.ids, 1);
    for (uint32_t id = 1; id <= recording->thread_count; id++) {
        if (!process || recording->threads[id].process == process)
            g_array_append_val(self->threads.ids, id);
    }
    /* With one thread a process, the other list says it all. */
    if (!process && self->threads.ids->len == self->processes.ids->len &&
        !view->chosen.selection.thread_id)
        g_array_set_size(self->threads.ids, 1);
    fill(self, &self->threads, "All Threads", ht_words_thread, view->chosen.selection.thread_id);
}

static bool is_open(const Choice *choice)
{
    return gtk_widget_get_visible(gtk_widget_get_last_child(GTK_WIDGET(choice->widget)));
}

static void on_changed(HtOwners *self, HtChanges changes)
{
    if (!(changes & HT_CHANGE_RECORDING))
        return;
    /* A list that is open must not change under the pointer. */
    if (changes == HT_CHANGE_RECORDING && (is_open(&self->processes) || is_open(&self->threads)))
        return;
    const HtView *view = ht_session_view(self->session);
    g_array_set_size(self->processes.ids, 1);
    for (uint32_t id = 1; id <= view->recording->process_count; id++) {
        if (view->recording->processes[id].totals.allocations)
            g_array_append_val(self->processes.ids, id);
    }
    fill(self, &self->processes, "All Processes", ht_words_process,
         view->chosen.selection.process_id);
    list_threads(self);
}

static void on_selected(HtOwners *self, GParamSpec *spec, GtkDropDown *widget)
{
    if (self->filling)
        return;
    bool of_threads = widget == self->threads.widget;
    ht_session_set_owner(self->session, chosen_id(&self->processes),
                         of_threads ? chosen_id(&self->threads) : 0);
    if (!of_threads)
        list_threads(self);
}

void ht_owners_follow(HtOwners *self, HtSession *session)
{
    self->session = session;
    g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
}

static void finalize(GObject *object)
{
    g_array_unref(HT_OWNERS(object)->processes.ids);
    g_array_unref(HT_OWNERS(object)->threads.ids);
    G_OBJECT_CLASS(ht_owners_parent_class)->finalize(object);
}

static void ht_owners_class_init(HtOwnersClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void add_choice(HtOwners *self, Choice *choice, const char *label)
{
    choice->ids = g_array_new(false, true, sizeof(uint32_t));
    choice->widget = GTK_DROP_DOWN(gtk_drop_down_new(
        NULL, gtk_property_expression_new(GTK_TYPE_STRING_OBJECT, NULL, "string")));
    g_object_set(choice->widget, "visible", false, "tooltip-text", label, NULL);
    ht_set_accessible_label(choice->widget, label);
    g_signal_connect_swapped(choice->widget, "notify::selected", G_CALLBACK(on_selected), self);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(choice->widget));
}

static void ht_owners_init(HtOwners *self)
{
    add_choice(self, &self->processes, "Filter by Process");
    add_choice(self, &self->threads, "Filter by Thread");
}
