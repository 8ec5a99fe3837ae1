#include "gui/pages/page.h"

#include "gui/pages/cost_menu.h"

enum {
    PROGRESS_MS = 400 /* after which work shows */
};

typedef struct {
    GtkWidget *bar, *retry;
    GtkLabel *heading, *scope, *progress;
    GtkDropDown *costs;
    GtkStack *stack;
    AdwBin *controls, *content;
    AdwStatusPage *notice;

    HtSession *session;
    HtAnswer *answer;
    GCancellable *job;
    unsigned ask_source, progress_source;
    int64_t asked_at;
    bool stale, noticed, wants_keyboard;
    bool same_question; /* as that of `answer`, but for the recording's growth */
} HtPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(HtPage, ht_page, ADW_TYPE_BIN)

enum {
    PROP_SESSION = 1,
    PROP_CONTENT,
    PROP_CONTROLS,
};

HtSession *ht_page_session(void *page)
{
    return ((HtPagePrivate *)ht_page_get_instance_private(page))->session;
}

void *ht_page_answer(void *page)
{
    return ((HtPagePrivate *)ht_page_get_instance_private(page))->answer;
}

static void set_line(GtkLabel *label, char *text)
{
    gtk_label_set_text(label, text ?: "");
    gtk_widget_set_tooltip_text(GTK_WIDGET(label), text);
    g_free(text);
}

void ht_page_set_caption(void *page, char *heading, char *scope)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    set_line(self->heading, heading);
    set_line(self->scope, scope);
}

void ht_page_show_notice(void *page, const char *icon, const char *title, const char *text)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    g_autofree char *markup = g_markup_escape_text(text ?: "", -1);
    adw_status_page_set_icon_name(self->notice, icon);
    adw_status_page_set_title(self->notice, title);
    adw_status_page_set_description(self->notice, markup);
    gtk_widget_hide(self->retry);
    gtk_stack_set_visible_child_name(self->stack, "notice");
    self->noticed = true;
}

void ht_page_show_nothing(void *page)
{
    const HtView *view = ((HtAnswer *)ht_page_answer(page))->view;
    bool narrowed = ht_selection_has_filter(&view->chosen.selection) || ht_view_is_range(view) ||
                    ht_view_is_instant(view);
    ht_page_show_notice(page, "edit-find-symbolic", "Nothing to Show",
                        !view->recording->origin_count ? "No allocation was recorded."
                        : view->chosen.cost == HT_COST_GROWTH
                            ? "No site grows for certain. The Overview lists any that may."
                        : narrowed ? "Try another cost, a wider selection or fewer filters."
                                   : "Try another cost.");
}

static void free_answer(void *data)
{
    HtAnswer *answer = data;
    if (answer->class->clear)
        answer->class->clear(answer);
    ht_view_unref(answer->view);
    g_free(answer);
}

static void drop_answer(HtPage *page)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    gtk_stack_set_visible_child_name(self->stack, "blank");
    ht_page_set_caption(page, NULL, NULL);
    if (self->answer && HT_PAGE_GET_CLASS(page)->forget)
        HT_PAGE_GET_CLASS(page)->forget(page);
    g_clear_pointer(&self->answer, free_answer);
}

static bool work(void *data, GCancellable *cancellable, GError **error)
{
    return ((HtAnswer *)data)->class->work(data, cancellable, error);
}

static void show_failure(HtPage *page, const GError *error)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    drop_answer(page);
    if (ht_job_was_cancelled(error)) {
        ht_page_show_notice(page, NULL, "Cancelled", NULL);
        gtk_widget_show(self->retry);
    } else {
        g_autofree char *text = ht_label_sentence(error->message);
        ht_page_show_notice(page, "dialog-information-symbolic", "Not Available", text);
    }
}

/* An old answer fades, as it would pass for the new one; taking it away would lose the focus. */
static gboolean show_progress(void *page)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    int seconds = (int)((g_get_monotonic_time() - self->asked_at) / G_USEC_PER_SEC);
    g_autofree char *text =
        seconds ? g_strdup_printf("Working… %d s", seconds) : g_strdup("Working…");
    gtk_label_set_text(self->progress, text);
    if (!self->answer)
        gtk_stack_set_visible_child_name(self->stack, "progress");
    else if (!self->same_question)
        gtk_widget_set_opacity(GTK_WIDGET(self->stack), 0.4);
    return G_SOURCE_CONTINUE;
}

static void end_progress(HtPagePrivate *self)
{
    g_clear_handle_id(&self->progress_source, g_source_remove);
    gtk_widget_set_opacity(GTK_WIDGET(self->stack), 1);
}

void ht_page_take_keyboard(void *page)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    self->wants_keyboard = !self->answer;
    if (self->answer && !gtk_widget_get_focus_child(GTK_WIDGET(self->stack)) &&
        !gtk_widget_child_focus(GTK_WIDGET(self->stack), GTK_DIR_TAB_FORWARD))
        gtk_widget_child_focus(page, GTK_DIR_TAB_FORWARD);
}

static void take_answer(void *page, void *answer, const GError *error)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    end_progress(self);
    if (error) {
        free_answer(answer);
        show_failure(page, error);
        return;
    }
    HtAnswer *previous = self->answer;
    self->answer = answer;
    self->answer->later = previous && self->same_question;
    self->same_question = true;
    self->noticed = false;
    HT_PAGE_GET_CLASS(page)->show(page, answer, previous);
    if (!self->noticed)
        gtk_stack_set_visible_child_name(self->stack, "content");
    g_clear_pointer(&previous, free_answer);
    /* The user may have begun to type meanwhile. */
    if (self->wants_keyboard && !GTK_IS_EDITABLE(gtk_root_get_focus(gtk_widget_get_root(page))))
        ht_page_take_keyboard(page);
    self->wants_keyboard = false;
}

static gboolean ask(void *page)
{
    static const HtJobKind kind = {work, take_answer, free_answer};
    HtPagePrivate *self = ht_page_get_instance_private(page);
    const HtPageClass *class = HT_PAGE_GET_CLASS(page);
    self->ask_source = 0;
    HtView *view = ht_session_view(self->session);
    if (!view)
        return G_SOURCE_REMOVE;
    self->stale = false;
    HtAnswer *answer = g_malloc0(class->answer_size);
    *answer = (HtAnswer){ht_view_ref(view), class};
    if (class->ask)
        class->ask(page, answer);
    self->asked_at = g_get_monotonic_time();
    if (!self->progress_source)
        self->progress_source = g_timeout_add(PROGRESS_MS, show_progress, page);
    ht_session_start_job(self->session, page, &self->job, &kind, answer);
    return G_SOURCE_REMOVE;
}

void ht_page_refresh(void *page)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    self->stale = true;
    self->same_question = false;
    ht_session_drop_job(&self->job);
    /* One click may change several things, so the question waits for the last. */
    if (!gtk_widget_get_mapped(page))
        drop_answer(page);
    else if (!self->ask_source)
        self->ask_source = g_idle_add_full(G_PRIORITY_HIGH, ask, page, NULL);
}

static void on_changed(HtPage *page, HtChanges changes)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    const HtPageClass *class = HT_PAGE_GET_CLASS(page);
    bool same_question = self->same_question;
    if (changes & HT_CHANGE_IDS)
        drop_answer(page);
    if (class->changed)
        class->changed(page, changes);
    if (changes & (class->follows | HT_CHANGE_IDS))
        ht_page_refresh(page);
    if (changes == HT_CHANGE_RECORDING)
        self->same_question = same_question;
}

static void map(GtkWidget *widget)
{
    HtPagePrivate *self = ht_page_get_instance_private(HT_PAGE(widget));
    GTK_WIDGET_CLASS(ht_page_parent_class)->map(widget);
    if (self->stale)
        ht_page_refresh(widget);
}

static void unmap(GtkWidget *widget)
{
    HtPagePrivate *self = ht_page_get_instance_private(HT_PAGE(widget));
    self->stale |= self->job != NULL;
    ht_session_drop_job(&self->job);
    g_clear_handle_id(&self->ask_source, g_source_remove);
    end_progress(self);
    GTK_WIDGET_CLASS(ht_page_parent_class)->unmap(widget);
}

static void set_session(HtPage *page, HtSession *session)
{
    HtPagePrivate *self = ht_page_get_instance_private(page);
    if (!session || self->session)
        return;
    self->session = g_object_ref(session);
    g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), page, G_CONNECT_SWAPPED);
    if (!HT_PAGE_GET_CLASS(page)->chooses_cost)
        return;
    ht_cost_menu_follow(self->costs, session);
    gtk_widget_show(GTK_WIDGET(self->costs));
    gtk_widget_show(self->bar);
}

static void set_property(GObject *object, unsigned id, const GValue *value, GParamSpec *spec)
{
    HtPagePrivate *self = ht_page_get_instance_private(HT_PAGE(object));
    if (id == PROP_SESSION)
        set_session(HT_PAGE(object), g_value_get_object(value));
    else
        adw_bin_set_child(id == PROP_CONTENT ? self->content : self->controls,
                          g_value_get_object(value));
    if (id == PROP_CONTROLS)
        gtk_widget_show(self->bar);
}

static void get_property(GObject *object, unsigned id, GValue *value, GParamSpec *spec)
{
    g_value_set_object(value, ht_page_session(object));
}

static void finalize(GObject *object)
{
    HtPagePrivate *self = ht_page_get_instance_private(HT_PAGE(object));
    g_clear_pointer(&self->answer, free_answer);
    g_clear_object(&self->session);
    G_OBJECT_CLASS(ht_page_parent_class)->finalize(object);
}

static void ht_page_class_init(HtPageClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    widget_class->map = map;
    widget_class->unmap = unmap;
    g_object_class_install_property(
        object_class, PROP_SESSION,
        g_param_spec_object("session", NULL, NULL, HT_TYPE_SESSION, G_PARAM_READWRITE));
    g_object_class_install_property(
        object_class, PROP_CONTENT,
        g_param_spec_object("content", NULL, NULL, GTK_TYPE_WIDGET, G_PARAM_WRITABLE));
    g_object_class_install_property(
        object_class, PROP_CONTROLS,
        g_param_spec_object("controls", NULL, NULL, GTK_TYPE_WIDGET, G_PARAM_WRITABLE));
    g_type_ensure(HT_TYPE_TABLE);
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/page.ui");
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, bar);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, retry);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, heading);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, scope);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, progress);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, costs);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, stack);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, controls);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, content);
    gtk_widget_class_bind_template_child_private(widget_class, HtPage, notice);
    gtk_widget_class_bind_template_callback(widget_class, ht_page_refresh);
}

static void ht_page_init(HtPage *page)
{
    gtk_widget_init_template(GTK_WIDGET(page));
}
