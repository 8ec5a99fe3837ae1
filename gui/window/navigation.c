/* Moves between the pages: their groups, the selection that each keeps, and Back and Forward. */
#include "gui/window/private.h"

#include "gui/models/history.h"
#include "gui/pages/changes.h"
#include "gui/pages/faults.h"
#include "gui/pages/holders.h"
#include "gui/pages/leaks.h"
#include "gui/pages/overview.h"

enum {
    MOUSE_BACK = 8,
    MOUSE_FORWARD = 9,
};

static bool always(const HtView *view)
{
    return true;
}

static bool compares(const HtView *view)
{
    return view->chosen.baseline != NULL;
}

static bool has_bad_calls(const HtView *view)
{
    return view->recording->bad_call_count > 0;
}

static bool has_tests(const HtView *view)
{
    return view->recording->test_count > 0;
}

/* The pages that share an entry of the header. A group is named after its first. */
static const struct {
    const char *group, *name, *title;
    GType (*type)(void);
    bool (*is_offered)(const HtView *view);
} tabs[] = {
    {"overview", "overview", "Summary", ht_overview_page_get_type, always},
    {"overview", "changes", "Changes", ht_changes_page_get_type, compares},
    {"leaks", "leaks", "Leaks", ht_leaks_page_get_type, always},
    {"leaks", "holders", "Holders", ht_holders_page_get_type, always},
    {"leaks", "bad-calls", "Bad Frees", ht_bad_calls_page_get_type, has_bad_calls},
    {"leaks", "tests", "Tests", ht_tests_page_get_type, has_tests},
};

struct HtNavigation {
    HtHistory *history;
    GHashTable *focuses; /* from a page's name to the HtFocus that it had when it was left */
    const char *page;    /* interned */
    unsigned visit_source;
    bool directed; /* the page is being changed to show the focus */
};

/* A group is a box with a row of tabs and their stack. Returns NULL for a plain page. */
static GtkStack *stack_of_group(HtWindow *self, const char *name)
{
    GtkWidget *child = adw_view_stack_get_child_by_name(self->pages, name);
    return GTK_IS_BOX(child) ? GTK_STACK(gtk_widget_get_last_child(child)) : NULL;
}

const char *ht_window_page(HtWindow *self)
{
    const char *name = adw_view_stack_get_visible_child_name(self->pages);
    GtkStack *group = stack_of_group(self, name);
    return group ? gtk_stack_get_visible_child_name(group) : name;
}

static void update_actions(HtWindow *self)
{
    ht_enable_action(self, "back", ht_history_can_move(self->navigation->history, -1));
    ht_enable_action(self, "forward", ht_history_can_move(self->navigation->history, 1));
}

static gboolean visit(void *data)
{
    HtWindow *self = data;
    self->navigation->visit_source = 0;
    ht_history_visit(self->navigation->history, self->navigation->page,
                     &ht_session_view(self->session)->chosen);
    update_actions(self);
    return G_SOURCE_REMOVE;
}

/* One click may change several things, so the visit waits for the last. */
static void plan_visit(HtWindow *self)
{
    if (!self->navigation->visit_source)
        self->navigation->visit_source = g_idle_add_full(G_PRIORITY_HIGH, visit, self, NULL);
}

static void free_focus(void *focus)
{
    ht_focus_clear(focus);
    g_free(focus);
}

/* A pane that only a selection had opened goes with it. */
static void close_empty_pane(HtWindow *self)
{
    bool refused = self->side_pane_refused;
    if (!ht_session_view(self->session)->chosen.focus.kind && !self->side_pane_wanted)
        gtk_widget_hide(self->side_pane);
    self->side_pane_refused = refused;
}

static void on_page_changed(HtWindow *self)
{
    HtNavigation *navigation = self->navigation;
    const HtView *view = navigation ? ht_session_view(self->session) : NULL;
    const char *page = view ? g_intern_string(ht_window_page(self)) : NULL;
    if (!page || page == navigation->page)
        return;
    HtFocus left = navigation->directed ? (HtFocus){0} : ht_focus_copy(&view->chosen.focus);
    g_hash_table_insert(navigation->focuses, (void *)navigation->page,
                        g_memdup2(&left, sizeof left));
    navigation->page = page;
    if (!navigation->directed) {
        const HtFocus *kept = g_hash_table_lookup(navigation->focuses, page) ?: &(HtFocus){0};
        if (kept->kind || left.kind)
            ht_session_set_focus(self->session, kept);
        close_empty_pane(self);
    }
    plan_visit(self);
}

static void turn_to(HtWindow *self, const char *page, bool directed)
{
    const char *entry = page;
    self->navigation->directed = directed;
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++) {
        if (g_str_equal(tabs[i].name, page) && tabs[i].is_offered(ht_session_view(self->session)))
            gtk_stack_set_visible_child_name(stack_of_group(self, tabs[i].group), page);
        entry = g_str_equal(tabs[i].name, page) ? tabs[i].group : entry;
    }
    adw_view_stack_set_visible_child_name(self->pages, entry);
    self->navigation->directed = false;
}

void ht_window_show_page(HtWindow *self, const char *page)
{
    turn_to(self, page, true);
}

static void offer_tabs(HtWindow *self, const HtView *view)
{
    unsigned offered = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++) {
        GtkStack *stack = stack_of_group(self, tabs[i].group);
        bool is_offered = tabs[i].is_offered(view);
        offered = (g_str_equal(tabs[i].name, tabs[i].group) ? 0 : offered) + is_offered;
        gtk_stack_page_set_visible(
            gtk_stack_get_page(stack, gtk_stack_get_child_by_name(stack, tabs[i].name)),
            is_offered);
        gtk_widget_set_visible(gtk_widget_get_prev_sibling(GTK_WIDGET(stack)), offered > 1);
    }
}

void ht_window_note_change(HtWindow *self, HtChanges changes)
{
    HtNavigation *navigation = self->navigation;
    if (changes & HT_CHANGE_RUN) {
        ht_history_free(navigation->history);
        navigation->history = ht_history_new();
        turn_to(self, "leaks", true);
        turn_to(self, "overview", true);
    }
    if (changes & HT_CHANGE_IDS) {
        g_hash_table_remove_all(navigation->focuses);
        ht_history_forget_focus(navigation->history);
    }
    if (changes & (HT_CHANGE_RECORDING | HT_CHANGE_BASELINE))
        offer_tabs(self, ht_session_view(self->session));
    if (changes & HT_CHANGE_RUN || !(changes & HT_CHANGE_RECORDING))
        plan_visit(self);
}

static void move(HtWindow *self, int step)
{
    const HtHistoryEntry *place = ht_history_move(self->navigation->history, step);
    if (!place)
        return;
    ht_session_restore(self->session, place->selection, place->cost, &place->focus);
    turn_to(self, place->page, true);
    close_empty_pane(self);
    g_clear_handle_id(&self->navigation->visit_source, g_source_remove);
    update_actions(self);
}

static void go_back(GSimpleAction *action, GVariant *parameter, void *self)
{
    move(self, -1);
}

static void go_forward(GSimpleAction *action, GVariant *parameter, void *self)
{
    move(self, 1);
}

static void show_page(GSimpleAction *action, GVariant *name, void *data)
{
    HtWindow *self = data;
    turn_to(self, g_variant_get_string(name, NULL), false);
    GtkStack *group = stack_of_group(self, adw_view_stack_get_visible_child_name(self->pages));
    ht_page_take_keyboard(group ? gtk_stack_get_visible_child(group)
                                : adw_view_stack_get_visible_child(self->pages));
}

static void on_mouse_button(HtWindow *self, int presses, double x, double y, GtkGesture *click)
{
    gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
    move(self, gtk_gesture_single_get_button(GTK_GESTURE_SINGLE(click)) == MOUSE_BACK ? -1 : 1);
}

static void add_group(HtWindow *self, const char *name)
{
    GtkBox *box = GTK_BOX(adw_view_stack_get_child_by_name(self->pages, name));
    GtkWidget *stack =
        g_object_new(GTK_TYPE_STACK, "hhomogeneous", false, "vhomogeneous", false, NULL);
    GtkWidget *switcher = g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", stack, NULL);
    gtk_widget_add_css_class(switcher, "tabs");
    gtk_box_append(box, switcher);
    gtk_box_append(box, stack);
    g_signal_connect_swapped(stack, "notify::visible-child", G_CALLBACK(on_page_changed), self);
}

void ht_window_init_navigation(HtWindow *self)
{
    static const GActionEntry entries[] = {
        {"page", show_page, "s"}, {"back", go_back}, {"forward", go_forward}};
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++) {
        if (g_str_equal(tabs[i].name, tabs[i].group))
            add_group(self, tabs[i].group);
        gtk_stack_add_titled(stack_of_group(self, tabs[i].group),
                             g_object_new(tabs[i].type(), "session", self->session, NULL),
                             tabs[i].name, tabs[i].title);
    }
    g_signal_connect_swapped(self->pages, "notify::visible-child", G_CALLBACK(on_page_changed),
                             self);
    for (unsigned button = MOUSE_BACK; button <= MOUSE_FORWARD; button++) {
        GtkEventController *click = ht_add_controller(self, gtk_gesture_click_new(), "pressed",
                                                      G_CALLBACK(on_mouse_button));
        gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), button);
        gtk_event_controller_set_propagation_phase(click, GTK_PHASE_CAPTURE);
    }
    self->navigation = g_new(HtNavigation, 1);
    *self->navigation =
        (HtNavigation){ht_history_new(), g_hash_table_new_full(NULL, NULL, NULL, free_focus),
                       g_intern_string(tabs[0].name)};
    update_actions(self);
}

void ht_navigation_free(HtNavigation *navigation)
{
    g_clear_handle_id(&navigation->visit_source, g_source_remove);
    ht_history_free(navigation->history);
    g_hash_table_unref(navigation->focuses);
    g_free(navigation);
}
