#include "gui/models/session.h"

#include "profile/read/kept.h"

struct _HtSession {
    GObject parent;
    HtView *view;
    GPtrArray *jobs; /* the GCancellable of each that runs */
    bool closed;
};

G_DEFINE_FINAL_TYPE(HtSession, ht_session, G_TYPE_OBJECT)

enum {
    PROP_BUSY = 1,
    PROP_COST,
    PROP_SHOW_WRAPPERS,
    PROP_COLLAPSE_RECURSION,
    PROP_COUNT,
};

static GParamSpec *properties[PROP_COUNT];
static unsigned changed_signal, show_signal, message_signal, warning_signal;

HtView *ht_session_view(HtSession *self)
{
    return self->view;
}

/* It borrows from the current view. */
static HtChoices current(HtSession *self)
{
    return self->view ? self->view->chosen : (HtChoices){.cost = HT_COST_DEFAULT};
}

static void commit(HtSession *self, const HtChoices *chosen, HtChanges changes)
{
    if (!chosen->document || self->closed)
        return;
    g_autoptr(HtView) previous = self->view;
    self->view = ht_view_new(chosen, previous);
    g_signal_emit(self, changed_signal, 0, changes);
    if (changes & HT_CHANGE_COST)
        g_object_notify_by_pspec(G_OBJECT(self), properties[PROP_COST]);
}

/* The peak moves while the run goes on. */
static void follow_peak(HtChoices *chosen)
{
    if (chosen->document && chosen->selection.at.kind == HT_MOMENT_POSITION)
        chosen->selection.at.value = chosen->document->recording->run.totals.peak_position;
}

void ht_session_set_document(HtSession *self, HtDocument *document)
{
    HtChoices chosen = current(self);
    HtChanges changes = HT_CHANGE_RECORDING;
    if (!chosen.document || !ht_document_continues(chosen.document, document)) {
        chosen.selection = (HtSelection){0};
        chosen.baseline = NULL;
        chosen.focus = (HtFocus){0};
        changes = HT_CHANGE_ALL;
    } else if (!ht_attribution_equal(&chosen.document->attribution, &document->attribution)) {
        chosen.focus = (HtFocus){0};
        changes |= HT_CHANGE_IDS | HT_CHANGE_FOCUS;
    } else if (!ht_document_keeps_ids(chosen.document, document)) {
        chosen.focus =
            ht_focus_carry(&chosen.focus, chosen.document->recording, document->recording);
        changes |= HT_CHANGE_IDS | HT_CHANGE_FOCUS;
    }
    chosen.document = document;
    follow_peak(&chosen);
    commit(self, &chosen, changes);
}

void ht_session_set_baseline(HtSession *self, HtDocument *baseline)
{
    HtChoices chosen = current(self);
    chosen.baseline = baseline;
    commit(self, &chosen, HT_CHANGE_BASELINE);
}

static void select_times(HtSession *self, HtMoment at, HtMoment from, HtMoment to)
{
    HtChoices chosen = current(self);
    chosen.selection.at = at;
    chosen.selection.from = from;
    chosen.selection.to = to;
    commit(self, &chosen, HT_CHANGE_TIME);
}

void ht_session_select_whole_run(HtSession *self)
{
    select_times(self, (HtMoment){0}, (HtMoment){0}, (HtMoment){0});
}

void ht_session_select_peak(HtSession *self)
{
    HtMoment peak = {HT_MOMENT_POSITION, self->view->recording->run.totals.peak_position};
    select_times(self, peak, (HtMoment){0}, (HtMoment){0});
}

void ht_session_select_times(HtSession *self, uint64_t from, uint64_t to)
{
    /* Queries would do the same; this way the chart and the labels show what they answer. */
    const HtKept *kept = ht_recording_kept(self->view->recording);
    bool is_instant = from == to;
    if (ht_kept_lacks_time(kept, from))
        from = ht_kept_round(kept, from, is_instant ? HT_ROUND_NEAREST : HT_ROUND_DOWN)->time;
    if (ht_kept_lacks_time(kept, to))
        to = ht_kept_round(kept, to, is_instant ? HT_ROUND_NEAREST : HT_ROUND_UP)->time;
    HtMoment none = {0}, start = {HT_MOMENT_TIME, from}, end = {HT_MOMENT_TIME, to};
    if (from == to)
        select_times(self, end, none, none);
    else
        select_times(self, none, start, end);
}

void ht_session_set_owner(HtSession *self, uint32_t process, uint32_t thread)
{
    HtChoices chosen = current(self);
    if (chosen.selection.process_id == process && chosen.selection.thread_id == thread)
        return;
    chosen.selection.process_id = process;
    chosen.selection.thread_id = thread;
    commit(self, &chosen, HT_CHANGE_FILTER);
}

void ht_session_set_search(HtSession *self, const char *text)
{
    HtChoices chosen = current(self);
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    if (g_str_equal(chosen.selection.search ?: "", stripped))
        return;
    chosen.selection.search = *stripped ? stripped : NULL;
    commit(self, &chosen, HT_CHANGE_FILTER);
}

void ht_session_set_filters(HtSession *self, const HtSelection *filters)
{
    HtChoices chosen = current(self);
    HtSelection before = chosen.selection;
    if (ht_selection_same_filters(&before, filters))
        return;
    chosen.selection = *filters;
    chosen.selection.at = before.at;
    chosen.selection.from = before.from;
    chosen.selection.to = before.to;
    commit(self, &chosen, HT_CHANGE_FILTER);
}

void ht_session_restore(HtSession *self, const HtSelection *selection, HtCost cost,
                        const HtFocus *focus)
{
    HtChoices chosen = current(self);
    HtChanges changes =
        HT_CHANGE_TIME | HT_CHANGE_FOCUS | (chosen.cost != cost ? HT_CHANGE_COST : 0);
    if (!ht_selection_same_filters(&chosen.selection, selection))
        changes |= HT_CHANGE_FILTER;
    chosen.selection = *selection;
    chosen.cost = cost;
    chosen.focus = *focus;
    follow_peak(&chosen);
    commit(self, &chosen, changes);
}

void ht_session_swap(HtSession *self)
{
    HtChoices chosen = current(self);
    HtDocument *document = chosen.baseline;
    chosen.baseline = chosen.document;
    chosen.document = document;
    chosen.selection = (HtSelection){0};
    chosen.focus = (HtFocus){0};
    commit(self, &chosen, HT_CHANGE_ALL);
}

void ht_session_set_cost(HtSession *self, HtCost cost)
{
    HtChoices chosen = current(self);
    if (chosen.cost == cost)
        return;
    chosen.cost = cost;
    commit(self, &chosen, HT_CHANGE_COST);
}

void ht_session_set_focus(HtSession *self, const HtFocus *focus)
{
    HtChoices chosen = current(self);
    chosen.focus = *focus;
    commit(self, &chosen, HT_CHANGE_FOCUS);
}

bool ht_session_add_suppressions(HtSession *self, const char *path)
{
    HtChoices chosen = current(self);
    g_auto(GStrv) files =
        ht_names_change((const char *const *)chosen.suppression_files, path, true);
    g_autoptr(GError) error = NULL;
    g_autoptr(HtSuppressions) suppressions =
        ht_suppressions_load((const char *const *)files, &error);
    if (!suppressions) {
        ht_session_warn(self, "Cannot Load the Suppressions", error->message);
        return false;
    }
    chosen.suppression_files = files;
    chosen.suppressions = suppressions;
    commit(self, &chosen, HT_CHANGE_SUPPRESSIONS);
    return true;
}

void ht_session_clear_suppressions(HtSession *self)
{
    HtChoices chosen = current(self);
    chosen.suppression_files = NULL;
    chosen.suppressions = NULL;
    commit(self, &chosen, HT_CHANGE_SUPPRESSIONS);
}

void ht_session_add_source_folder(HtSession *self, const char *path)
{
    HtChoices chosen = current(self);
    g_auto(GStrv) folders = ht_names_change((const char *const *)chosen.source_folders, path, true);
    chosen.source_folders = folders;
    commit(self, &chosen, HT_CHANGE_SOURCES);
}

void ht_session_warn(HtSession *self, const char *heading, const char *message)
{
    g_signal_emit(self, warning_signal, 0, heading, message);
}

void ht_session_show(HtSession *self, const char *page)
{
    g_signal_emit(self, show_signal, 0, page);
}

void ht_session_tell(HtSession *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_signal_emit(self, message_signal, 0, text);
}

typedef struct {
    void *owner;
    GCancellable **slot;
    const HtJobKind *kind;
    void *data;
} Job;

static void run_job(GTask *task, void *session, void *data, GCancellable *cancellable)
{
    Job *job = data;
    GError *error = NULL;
    if (g_cancellable_set_error_if_cancelled(cancellable, &error) ||
        !job->kind->work(job->data, cancellable, &error))
        g_task_return_error(task, error);
    else
        g_task_return_boolean(task, true);
}

static void finish_job(GObject *session, GAsyncResult *result, void *data)
{
    HtSession *self = HT_SESSION(session);
    g_autofree Job *job = data;
    GCancellable *cancellable = g_task_get_cancellable(G_TASK(result));
    g_autoptr(GError) error = NULL;
    g_task_propagate_boolean(G_TASK(result), &error);
    bool wanted = *job->slot == cancellable;
    if (wanted)
        g_clear_object(job->slot);
    if (wanted && !self->closed)
        job->kind->done(job->owner, job->data, error);
    else
        job->kind->free(job->data);
    g_object_unref(job->owner);
    g_ptr_array_remove_fast(self->jobs, cancellable);
    if (!self->jobs->len && !self->closed)
        g_object_notify_by_pspec(session, properties[PROP_BUSY]);
}

void ht_session_start_job(HtSession *self, void *owner, GCancellable **slot, const HtJobKind *kind,
                          void *data)
{
    ht_session_drop_job(slot);
    *slot = g_cancellable_new();
    Job *job = g_new(Job, 1);
    *job = (Job){g_object_ref(owner), slot, kind, data};
    g_autoptr(GTask) task = g_task_new(self, *slot, finish_job, job);
    g_task_set_task_data(task, job, NULL);
    /* The result keeps the default priority. Where frames are slow to draw, a spinner leaves the
     * main loop no idle time. */
    g_task_run_in_thread(task, run_job);
    g_ptr_array_add(self->jobs, *slot);
    if (self->jobs->len == 1)
        g_object_notify_by_pspec(G_OBJECT(self), properties[PROP_BUSY]);
}

void ht_session_drop_job(GCancellable **slot)
{
    g_cancellable_cancel(*slot);
    g_clear_object(slot);
}

bool ht_session_is_busy(HtSession *self)
{
    return self->jobs->len > 0;
}

void ht_session_cancel_jobs(HtSession *self)
{
    for (unsigned i = 0; i < self->jobs->len; i++)
        g_cancellable_cancel(self->jobs->pdata[i]);
}

bool ht_job_was_cancelled(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

void ht_session_close(HtSession *self)
{
    self->closed = true;
    ht_session_cancel_jobs(self);
}

static void get_property(GObject *object, unsigned id, GValue *value, GParamSpec *spec)
{
    HtSession *self = HT_SESSION(object);
    HtChoices chosen = current(self);
    if (id == PROP_COST)
        g_value_set_uint(value, chosen.cost);
    else if (id == PROP_BUSY)
        g_value_set_boolean(value, ht_session_is_busy(self));
    else
        g_value_set_boolean(value, id == PROP_SHOW_WRAPPERS ? chosen.shape.show_wrappers
                                                            : chosen.shape.collapse_recursion);
}

static void set_property(GObject *object, unsigned id, const GValue *value, GParamSpec *spec)
{
    HtSession *self = HT_SESSION(object);
    if (id == PROP_COST) {
        ht_session_set_cost(self, g_value_get_uint(value));
        return;
    }
    HtChoices chosen = current(self);
    *(id == PROP_SHOW_WRAPPERS ? &chosen.shape.show_wrappers : &chosen.shape.collapse_recursion) =
        g_value_get_boolean(value);
    commit(self, &chosen, HT_CHANGE_SHAPE);
}

static void finalize(GObject *object)
{
    HtSession *self = HT_SESSION(object);
    g_clear_pointer(&self->view, ht_view_unref);
    g_ptr_array_unref(self->jobs);
    G_OBJECT_CLASS(ht_session_parent_class)->finalize(object);
}

static unsigned add_signal(const char *name, GType argument)
{
    return g_signal_new(name, HT_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                        1, argument);
}

static void ht_session_class_init(HtSessionClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    object_class->get_property = get_property;
    object_class->set_property = set_property;
    object_class->finalize = finalize;
    properties[PROP_BUSY] = g_param_spec_boolean("busy", NULL, NULL, false, G_PARAM_READABLE);
    properties[PROP_COST] =
        g_param_spec_uint("cost", NULL, NULL, 0, HT_COST_COUNT - 1, HT_COST_DEFAULT,
                          G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY);
    properties[PROP_SHOW_WRAPPERS] =
        g_param_spec_boolean("show-wrappers", NULL, NULL, false, G_PARAM_READWRITE);
    properties[PROP_COLLAPSE_RECURSION] =
        g_param_spec_boolean("collapse-recursion", NULL, NULL, false, G_PARAM_READWRITE);
    g_object_class_install_properties(object_class, PROP_COUNT, properties);
    changed_signal = add_signal("changed", G_TYPE_UINT);
    show_signal = add_signal("show", G_TYPE_STRING);
    message_signal = add_signal("message", G_TYPE_STRING);
    warning_signal = g_signal_new("warning", HT_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);
}

static void ht_session_init(HtSession *self)
{
    self->jobs = g_ptr_array_new();
}
