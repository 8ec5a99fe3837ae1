#include "gui/window/private.h"

#include "gui/pages/side_pane.h"
#include "gui/pages/sites.h"
#include "gui/pages/sizes.h"
#include "gui/pages/start.h"
#include "profile/base/text.h"
#include "profile/present/run.h"

#define BRIEF_MESSAGE 40 /* letters */

G_DEFINE_FINAL_TYPE(HtWindow, ht_window, ADW_TYPE_APPLICATION_WINDOW)

static void show_run_bar(HtWindow *self, const HtRecording *recording)
{
    const HtRun *run = &recording->run;
    g_autoptr(GPtrArray) limits = g_ptr_array_new_with_free_func(g_free);
    ht_run_add_limits(recording, limits);
    g_autoptr(GString) text =
        g_string_new(run->live ? "Still recording; these are the figures so far." : "");
    for (unsigned i = 0; i < limits->len; i++)
        g_string_append_printf(text, "%s%s.", text->len ? " " : "", (const char *)limits->pdata[i]);
    gtk_label_set_text(self->run_notice, text->str);
    gtk_widget_set_visible(self->run_bar, text->len > 0);
    gtk_widget_set_visible(GTK_WIDGET(self->stop_run), self->recorder && run->live);
    gtk_widget_set_visible(self->output, self->recorder && run->live && !run->attached);
    gtk_widget_set_visible(self->mark, run->live && !run->attached);
    gtk_widget_set_visible(self->scan_now, run->live && !run->attached && !run->sample_interval);
}

void ht_window_set_state(HtWindow *self, const char *state)
{
    static const char *const need_recording[] = {
        "page",
        "search",
        "side-pane",
        "zoom-in",
        "zoom-to-fit",
        "select-peak",
        "compare",
        "reload",
        "save-timeline",
        "save-flames",
        "export",
        "load-symbols",
        "interpreter-frames",
    };
    const HtView *view = ht_session_view(self->session);
    bool shown = !state && view;
    gtk_stack_set_visible_child_name(self->states, state ?: shown ? "recording" : "start");
    adw_view_switcher_title_set_view_switcher_enabled(self->title, shown);
    gtk_widget_set_visible(self->tools, shown);
    for (size_t i = 0; i < G_N_ELEMENTS(need_recording); i++)
        ht_enable_action(self, need_recording[i], shown);
    ht_enable_action(self, "open", !self->recorder);
    ht_enable_action(self, "open-path", !self->recorder);
    ht_enable_action(self, "record", !self->recorder);
    ht_enable_action(self, "record-again", !self->recorder && self->log);
    ht_enable_action(self, "output", self->log != NULL);
    ht_enable_action(self, "swap", !self->recorder);
    if (view)
        show_run_bar(self, view->recording);
    g_autofree char *name =
        shown ? ht_text_fit(ht_text_base_name(view->recording->path), 80) : NULL;
    gtk_window_set_title(GTK_WINDOW(self), name ?: "heaptrack-c");
    g_autofree char *path = shown ? ht_text_printable(view->recording->path) : NULL;
    adw_view_switcher_title_set_title(self->title, shown ? "" : "heaptrack-c");
    gtk_label_set_text(self->file_name, name ?: "");
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->file_name), path);
    gtk_widget_set_visible(self->steps, shown);
}

static void describe(AdwStatusPage *page, const char *title, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);
    adw_status_page_set_title(page, title);
    adw_status_page_set_description(page, markup);
}

void ht_window_show_error(HtWindow *self, const char *title, const GError *error)
{
    g_autofree char *sentence = ht_label_sentence(error->message);
    describe(self->error, title, sentence);
    ht_window_set_state(self, "error");
}

void ht_window_wait(HtWindow *self, const char *title, const char *text, const char *stop)
{
    describe(self->waiting, title, text);
    gtk_button_set_label(self->stop, stop);
    ht_window_set_state(self, "waiting");
}

static void show_bars(HtWindow *self, const HtView *view)
{
    const char *problem = view->recording->run.problem;
    g_autofree char *warning = g_strconcat("This recording is incomplete: ", problem, NULL);
    g_autofree char *sentence = ht_label_sentence(warning);
    gtk_label_set_text(self->incomplete, sentence);
    gtk_widget_set_visible(self->incomplete_bar, problem && !view->recording->run.live);
    show_run_bar(self, view->recording);
    gtk_widget_set_visible(self->baseline_bar, view->chosen.baseline != NULL);
    if (!view->chosen.baseline)
        return;
    const HtRecording *baseline = view->chosen.baseline->recording;
    const char *name = ht_text_base_name(baseline->path);
    if (g_str_equal(name, ht_text_base_name(view->recording->path)))
        name = baseline->path;
    g_autofree char *text = g_strconcat("Changes are since ", name,
                                        baseline->run.problem ? ", which is incomplete: " : NULL,
                                        baseline->run.problem, NULL);
    g_autofree char *printable = ht_text_printable(text);
    gtk_label_set_text(self->baseline, printable);
}

static void on_changed(HtWindow *self, HtChanges changes)
{
    const HtView *view = ht_session_view(self->session);
    if (changes & (HT_CHANGE_RECORDING | HT_CHANGE_BASELINE))
        show_bars(self, view);
    ht_window_note_change(self, changes);
    if (changes & HT_CHANGE_IDS)
        ht_window_close_menu(self);
    if (changes & HT_CHANGE_RUN) {
        gtk_search_bar_set_search_mode(self->search_bar, false);
        gtk_widget_hide(self->side_pane);
        self->side_pane_refused = false;
    } else if (changes & HT_CHANGE_FOCUS && view->chosen.focus.kind && !view->chosen.focus.quiet &&
               !self->side_pane_refused) {
        gtk_widget_show(self->side_pane);
    }
    if (changes & (HT_CHANGE_FILTER | HT_CHANGE_IDS))
        ht_window_show_filters(self, changes);
}

static void on_side_pane(HtWindow *self)
{
    self->side_pane_refused = !gtk_widget_get_visible(self->side_pane);
    const HtView *view = ht_session_view(self->session);
    self->side_pane_wanted = !self->side_pane_refused && view && !view->chosen.focus.kind;
    gboolean placed;
    g_object_get(self->panes, "position-set", &placed, NULL);
    if (!placed && !self->side_pane_refused) /* it is open for the first time */
        gtk_paned_set_position(self->panes, gtk_widget_get_width(GTK_WIDGET(self->panes)) * 2 / 3);
}

static void forget_toast(HtWindow *self, AdwToast *toast)
{
    if (self->toast == toast)
        g_clear_weak_pointer(&self->toast);
}

static void on_message(HtWindow *self, const char *message)
{
    g_autofree char *text = ht_text_fit(message, 200);
    g_autofree char *markup = g_markup_escape_text(text, -1);
    /* A toast is about what was done just now, so it must not wait behind an older one. */
    if (self->toast)
        adw_toast_dismiss(self->toast);
    g_set_weak_pointer(&self->toast, adw_toast_new(markup));
    adw_toast_set_timeout(self->toast, strlen(text) > BRIEF_MESSAGE ? 5 : 2);
    g_signal_connect_object(self->toast, "dismissed", G_CALLBACK(forget_toast), self,
                            G_CONNECT_SWAPPED);
    adw_toast_overlay_add_toast(self->toasts, self->toast);
}

static void on_warning(HtWindow *self, const char *heading, const char *message)
{
    g_autofree char *body = ht_label_sentence(message);
    GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(self), heading, body);
    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", "_Close");
    gtk_window_present(GTK_WINDOW(dialog));
}

static void on_busy(HtWindow *self)
{
    gtk_accessible_update_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_BUSY,
                                ht_session_is_busy(self->session), -1);
}

/* GTK 4.8 may leave the keyboard inside a menu that has closed, and then no shortcut works. */
static void on_focus(GtkRoot *self)
{
    GtkWidget *focus = gtk_root_get_focus(self);
    GtkWidget *popover = focus ? gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER_MENU) : NULL;
    if (popover && !gtk_widget_get_visible(popover))
        gtk_root_set_focus(self, NULL);
}

static void on_search(HtWindow *self)
{
    ht_session_set_search(self->session, gtk_editable_get_text(self->search));
}

static void on_search_entered(HtWindow *self)
{
    ht_flames_page_step_match(self->flames, true);
}

/* Undoes one thing at a time. */
static gboolean on_escape(GtkWidget *widget, GVariant *arguments, void *data)
{
    HtWindow *self = HT_WINDOW(widget);
    const HtView *view = ht_session_view(self->session);
    if (!view)
        return false;
    if (ht_view_is_instant(view) || ht_view_is_range(view))
        ht_session_select_whole_run(self->session);
    else if (gtk_widget_get_mapped(GTK_WIDGET(self->flames)) &&
             ht_flames_page_reset_zoom(self->flames))
        return true;
    else if (gtk_search_bar_get_search_mode(self->search_bar))
        gtk_search_bar_set_search_mode(self->search_bar, false);
    else
        ht_timeline_zoom_to_fit(self->timeline);
    return true;
}

static gboolean on_copy(GtkWidget *widget, GVariant *arguments, void *data)
{
    return ht_window_copy_row(HT_WINDOW(widget));
}

static void search(GSimpleAction *action, GVariant *parameter, void *self)
{
    gtk_search_bar_set_search_mode(HT_WINDOW(self)->search_bar, true);
    gtk_widget_grab_focus(GTK_WIDGET(HT_WINDOW(self)->search));
}

static void toggle_side_pane(GSimpleAction *action, GVariant *parameter, void *self)
{
    GtkWidget *pane = HT_WINDOW(self)->side_pane;
    gtk_widget_set_visible(pane, !gtk_widget_get_visible(pane));
}

static void zoom_in(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_timeline_zoom_in(HT_WINDOW(self)->timeline);
}

static void zoom_to_fit(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_timeline_zoom_to_fit(HT_WINDOW(self)->timeline);
}

static void select_peak(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_session_select_peak(HT_WINDOW(self)->session);
}

static void dispose(GObject *object)
{
    HtWindow *self = HT_WINDOW(object);
    if (self->session)
        ht_session_close(self->session);
    g_clear_weak_pointer(&self->toast);
    g_clear_pointer(&self->navigation, ht_navigation_free);
    ht_window_close_menu(self);
    ht_attribution_clear(&self->attribution);
    g_clear_handle_id(&self->follow_source, g_source_remove);
    g_clear_pointer(&self->record_dialog, gtk_window_destroy);
    g_clear_pointer(&self->recorder, ht_recorder_process_free);
    G_OBJECT_CLASS(ht_window_parent_class)->dispose(object);
    self->session = NULL;
    g_clear_pointer(&self->log, g_free);
}

static void ht_window_class_init(HtWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    GType parts[] = {HT_TYPE_SESSION,     HT_TYPE_START_PAGE, HT_TYPE_TIMELINE,
                     HT_TYPE_FLAMES_PAGE, HT_TYPE_SITES_PAGE, HT_TYPE_CALLS_PAGE,
                     HT_TYPE_SIZES_PAGE,  HT_TYPE_SIDE_PANE};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_type_ensure(parts[i]);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "window/window.ui");
    gtk_widget_class_bind_template_child(widget_class, HtWindow, session);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, states);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, title);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, waiting);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, error);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, stop);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, side_pane);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, panes);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, tools);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, incomplete_bar);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, baseline_bar);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, run_bar);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, run_notice);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, stop_run);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, incomplete);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, baseline);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, search_bar);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, search);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, open);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, timeline);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, flames);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, calls);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, scan_now);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, mark);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, output);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, export_menu);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, file_name);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, steps);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, chips);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, chip_bar);
    gtk_widget_class_bind_template_child(widget_class, HtWindow, filter_button);
    gtk_widget_class_bind_template_callback(widget_class, on_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_side_pane);
    gtk_widget_class_bind_template_callback(widget_class, ht_window_show_page);
    gtk_widget_class_bind_template_callback(widget_class, on_message);
    gtk_widget_class_bind_template_callback(widget_class, on_warning);
    gtk_widget_class_bind_template_callback(widget_class, on_busy);
    gtk_widget_class_bind_template_callback(widget_class, on_search);
    gtk_widget_class_bind_template_callback(widget_class, on_search_entered);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Escape, 0, on_escape, NULL);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_c, GDK_CONTROL_MASK, on_copy, NULL);
    g_signal_new_class_handler(HT_MENU_SIGNAL, HT_TYPE_WINDOW, G_SIGNAL_RUN_LAST,
                               G_CALLBACK(ht_window_show_menu), NULL, NULL, NULL, G_TYPE_NONE, 1,
                               G_TYPE_POINTER);
}

static void ht_window_init(HtWindow *self)
{
    static const GActionEntry entries[] = {
        {"search", search},           {"side-pane", toggle_side_pane}, {"zoom-in", zoom_in},
        {"zoom-to-fit", zoom_to_fit}, {"select-peak", select_peak},
    };
    static const char *const shapes[] = {"show-wrappers", "collapse-recursion"};
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect(self, "notify::focus-widget", G_CALLBACK(on_focus), NULL);
    gtk_search_bar_connect_entry(self->search_bar, self->search);
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(GPropertyAction) action =
            g_property_action_new(shapes[i], self->session, shapes[i]);
        g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
    }
    ht_window_init_open(self);
    ht_window_init_record(self);
    ht_window_init_save(self);
    ht_window_init_navigation(self);
    ht_window_init_layout(self);
    ht_window_init_tools(self);
    ht_window_init_export(self);
    ht_window_init_menu(self);
    ht_window_init_filters(self);
    ht_window_set_state(self, NULL);
}
