/* Reads a file again and again while it is being recorded. */
#include "gui/window_private.h"

#include "gui/pages/start.h"

enum {
    TICK_MS = 100,
    LEAST_PAUSE = G_TIME_SPAN_SECOND / 2,
    PAUSE_PER_WORK = 2, /* a large file must leave time for the user, and for the recorder */
};

typedef struct {
    char *path;
    HtDocument *document;
} Reading;

static bool read_again(void *data, GCancellable *cancellable, GError **error)
{
    Reading *reading = data;
    return (reading->document = ht_document_open(reading->path, cancellable, error)) != NULL;
}

static void free_reading(void *data)
{
    Reading *reading = data;
    g_clear_pointer(&reading->document, ht_document_unref);
    g_free(reading->path);
    g_free(reading);
}

bool ht_window_shows(HtWindow *self, const char *path)
{
    const HtView *view = ht_session_view(self->session);
    return view && g_str_equal(view->recording->path, path);
}

static void take_later_state(HtWindow *self, HtDocument *document, const GError *error)
{
    const HtRun *shown = &ht_session_view(self->session)->recording->run;
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
        self->follow_due = INT64_MAX;
        ht_session_tell(self->session, "No longer following: %s", error->message);
    } else if (!error && (!document->recording->run.live ||
                          document->recording->run.duration != shown->duration)) {
        ht_session_set_document(self->session, document);
    }
}

/* Until a new run's first commit there is no file, or nothing in it. */
static void take_reading(void *owner, void *data, const GError *error)
{
    HtWindow *self = owner;
    Reading *reading = data;
    if (ht_window_shows(self, reading->path)) {
        take_later_state(self, reading->document, error);
    } else if (!error && reading->document->recording->process_count) {
        ht_session_set_document(self->session, reading->document);
        ht_recent_add(reading->path);
        ht_window_set_state(self, NULL);
    }
    free_reading(reading);
}

/* The next reading waits until the pages have shown the last one. */
static gboolean tick(void *data)
{
    static const HtJobKind kind = {read_again, take_reading, free_reading};
    HtWindow *self = data;
    const HtView *view = ht_session_view(self->session);
    bool starting = self->run && !ht_window_shows(self, self->run->recording);
    if (!starting && !(view && view->recording->run.live)) {
        self->follow_source = 0;
        return G_SOURCE_REMOVE;
    }
    gboolean busy;
    g_object_get(self->session, "busy", &busy, NULL);
    int64_t now = g_get_monotonic_time();
    if (!busy && self->follow_began && self->follow_due != INT64_MAX) {
        self->follow_due = now + MAX((now - self->follow_began) * PAUSE_PER_WORK, LEAST_PAUSE);
        self->follow_began = 0;
    }
    bool in_sight = g_str_equal(gtk_stack_get_visible_child_name(self->states), "recording");
    if (busy || (!starting && (!in_sight || now < self->follow_due)))
        return G_SOURCE_CONTINUE;
    self->follow_began = now;
    Reading *reading = g_new0(Reading, 1);
    reading->path = g_strdup(starting ? self->run->recording : view->recording->path);
    ht_session_start_job(self->session, self, &self->follow_job, &kind, reading);
    return G_SOURCE_CONTINUE;
}

void ht_window_follow(HtWindow *self)
{
    self->follow_due = 0;
    if (!self->follow_source)
        self->follow_source = g_timeout_add(TICK_MS, tick, self);
}
