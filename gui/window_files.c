#include "gui/window_private.h"

#include "gui/pages/start.h"
#include "gui/record_dialog.h"
#include "gui/widgets/chooser.h"
#include "gui/widgets/flame_graph.h"
#include "gui/widgets/picture.h"
#include "profile/text.h"

#include <glib/gstdio.h>

static const char *const recording_patterns[] = {"*.db", "heaptrack.*", "massif.out*", NULL};
static const char *const picture_patterns[] = {"*.png", "*.svg", NULL};

typedef struct {
    char *path;
    const HtExtras *extras;
    HtDocument *document;
} Opening;

static bool read_file(void *data, GCancellable *cancellable, GError **error)
{
    Opening *opening = data;
    return (opening->document = ht_document_open(opening->path, cancellable, error)) != NULL;
}

static void free_opening(void *data)
{
    Opening *opening = data;
    g_clear_pointer(&opening->document, ht_document_unref);
    g_free(opening->path);
    g_free(opening);
}

static void start_opening(HtWindow *self, GCancellable **slot, const HtJobKind *kind,
                          const char *path, const HtExtras *extras)
{
    Opening *opening = g_new(Opening, 1);
    *opening = (Opening){g_strdup(path), extras};
    ht_session_start_job(self->session, self, slot, kind, opening);
}

static bool was_cancelled(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void take_baseline(void *owner, void *data, const GError *error)
{
    HtWindow *self = owner;
    if (!error)
        ht_session_set_baseline(self->session, ((Opening *)data)->document);
    else if (!was_cancelled(error))
        ht_session_warn(self->session, "Cannot Compare", error->message);
    free_opening(data);
}

static void compare_with(HtWindow *self, const char *path)
{
    static const HtJobKind kind = {read_file, take_baseline, free_opening};
    start_opening(self, &self->compare_job, &kind, path, NULL);
}

static void apply_extras(HtWindow *self, const HtExtras *extras)
{
    for (char **path = extras->suppression_files; path && *path; path++)
        ht_session_add_suppressions(self->session, *path);
    for (char **path = extras->source_folders; path && *path; path++)
        ht_session_add_source_folder(self->session, *path);
    if (extras->baseline)
        compare_with(self, extras->baseline);
}

static void describe(AdwStatusPage *page, const char *title, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);
    adw_status_page_set_title(page, title);
    adw_status_page_set_description(page, markup);
}

static void show_error(HtWindow *self, const char *title, const GError *error)
{
    g_autofree char *sentence = ht_words_sentence(error->message);
    describe(self->error, title, sentence);
    ht_window_set_state(self, "error");
}

static void take_document(void *owner, void *data, const GError *error)
{
    HtWindow *self = owner;
    Opening *opening = data;
    if (!error) {
        ht_session_set_document(self->session, opening->document);
        if (opening->extras)
            apply_extras(self, opening->extras);
        ht_recent_add(opening->path);
        ht_window_follow(self);
    }
    if (!error || was_cancelled(error))
        ht_window_set_state(self, NULL);
    else
        show_error(self, "Cannot Open the Recording", error);
    free_opening(opening);
}

static const HtJobKind open_kind = {read_file, take_document, free_opening};

static void wait_for(HtWindow *self, const char *title, const char *text, const char *stop)
{
    describe(self->waiting, title, text);
    gtk_button_set_label(self->stop, stop);
    ht_window_set_state(self, "waiting");
}

void ht_window_open(HtWindow *self, const char *path, const HtExtras *extras)
{
    g_autofree char *name = ht_text_fit(ht_text_base_name(path), 80);
    ht_session_drop_job(&self->compare_job);
    ht_session_drop_job(&self->follow_job);
    start_opening(self, &self->open_job, &open_kind, path, extras);
    wait_for(self, "Opening…", name, "_Cancel");
}

/* The pages stay in sight meanwhile, and keep what the user has chosen. */
static void reload(GSimpleAction *action, GVariant *parameter, void *data)
{
    HtWindow *self = data;
    ht_session_drop_job(&self->follow_job);
    start_opening(self, &self->open_job, &open_kind,
                  ht_session_view(self->session)->recording->path, NULL);
}

static const char *local_path(HtWindow *self, GFile *file)
{
    if (!g_file_peek_path(file))
        ht_session_warn(self->session, "Cannot Open the Recording",
                        "only local files can be read; copy it to this computer first");
    return g_file_peek_path(file);
}

static void open_chosen(void *self, GFile *file)
{
    if (local_path(self, file))
        ht_window_open(self, g_file_peek_path(file), NULL);
}

static void compare_chosen(void *self, GFile *file)
{
    if (local_path(self, file))
        compare_with(self, g_file_peek_path(file));
}

static void choose_recording(HtWindow *self, const char *title, HtChosenFunc chosen)
{
    ht_choose_file(
        self,
        &(HtChooser){title, GTK_FILE_CHOOSER_ACTION_OPEN, NULL, "Recordings", recording_patterns},
        chosen);
}

static void open_file(GSimpleAction *action, GVariant *parameter, void *self)
{
    choose_recording(self, "Open Recording", open_chosen);
}

static void open_path(GSimpleAction *action, GVariant *path, void *self)
{
    ht_window_open(self, g_variant_get_bytestring(path), NULL);
}

static void compare(GSimpleAction *action, GVariant *parameter, void *self)
{
    choose_recording(self, "Compare with an Earlier Recording", compare_chosen);
}

static void stop_comparing(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_session_set_baseline(HT_WINDOW(self)->session, NULL);
}

static gboolean on_drop(HtWindow *self, const GValue *value)
{
    if (!self->run)
        open_chosen(self, g_value_get_object(value));
    return !self->run;
}

static void on_recorded(GObject *recorder, GAsyncResult *result, void *data)
{
    g_autoptr(HtWindow) self = data;
    HtRecorderRun *run = g_steal_pointer(&self->run);
    if (!run) /* the window was closed */
        return;
    g_autoptr(GError) error = NULL;
    if (!ht_recorder_run_finish(run, &error)) {
        show_error(self, "Cannot Record", error);
    } else {
        if (ht_window_shows(self, run->recording))
            reload(NULL, NULL, self);
        else
            ht_window_open(self, run->recording, NULL);
        if (g_file_test(run->log, G_FILE_TEST_EXISTS))
            ht_session_tell(self->session, "Its output is in %s", ht_text_base_name(run->log));
    }
    ht_recorder_run_free(run);
}

static void on_start(HtWindow *self, const HtRunRequest *request)
{
    g_autoptr(GError) error = NULL;
    if (!(self->run = ht_recorder_run_start(request, &error))) {
        ht_session_warn(self->session, "Cannot Record", error->message);
        return;
    }
    ht_session_drop_job(&self->open_job);
    g_subprocess_wait_async(self->run->recorder, NULL, on_recorded, g_object_ref(self));
    g_autofree char *title = g_strdup_printf("Recording %s…", self->run->name);
    const char *stop = request->pid ? "_Stop Recording" : "_Stop the Program";
    gtk_button_set_label(self->stop_run, stop);
    wait_for(self, title, "The first figures come in a moment.", stop);
    ht_session_drop_job(&self->follow_job);
    ht_window_follow(self);
}

static void record(GSimpleAction *action, GVariant *parameter, void *data)
{
    HtWindow *self = data;
    if (!self->record_dialog) {
        self->record_dialog = g_object_new(HT_TYPE_RECORD_DIALOG, "transient-for", self, NULL);
        g_signal_connect_swapped(self->record_dialog, "start", G_CALLBACK(on_start), self);
    }
    gtk_window_present(self->record_dialog);
}

static void stop(GSimpleAction *action, GVariant *parameter, void *data)
{
    HtWindow *self = data;
    if (self->run && !ht_window_shows(self, self->run->recording))
        ht_recorder_run_stop(self->run);
    else
        ht_session_cancel_jobs(self->session);
}

static void stop_run(GSimpleAction *action, GVariant *parameter, void *data)
{
    HtWindow *self = data;
    if (self->run)
        ht_recorder_run_stop(self->run);
}

static void go_back(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_window_set_state(self, NULL);
}

static void save(HtWindow *self, GtkWidget *widget, HtDrawFunc draw, GFile *file)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_file_get_basename(file);
    if (!widget)
        ht_session_warn(self->session, "Cannot Save the Picture",
                        "there is no flame graph to save");
    else if (ht_picture_save(widget, draw, file, &error))
        ht_session_tell(self->session, "Saved %s", name);
    else
        ht_session_warn(self->session, "Cannot Save the Picture", error->message);
}

static void save_timeline_as(void *self, GFile *file)
{
    save(self, ht_timeline_get_picture(HT_WINDOW(self)->timeline), ht_picture_draw_widget, file);
}

static void save_flames_as(void *self, GFile *file)
{
    save(self, ht_flames_page_get_graph(HT_WINDOW(self)->flames), ht_flame_graph_draw_all, file);
}

static void choose_picture(HtWindow *self, const char *name, HtChosenFunc chosen)
{
    ht_choose_file(self,
                   &(HtChooser){"Save as PNG or SVG", GTK_FILE_CHOOSER_ACTION_SAVE, name,
                                "Pictures", picture_patterns},
                   chosen);
}

static void save_timeline(GSimpleAction *action, GVariant *parameter, void *self)
{
    choose_picture(self, "timeline.png", save_timeline_as);
}

static void save_flames(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_session_show(HT_WINDOW(self)->session, "flames");
    choose_picture(self, "flame-graph.png", save_flames_as);
}

/* The list is read only when it is about to be shown. */
static void fill_recent(GtkPopoverMenu *popover)
{
    g_autoptr(GMenuModel) menu = ht_recent_menu_new();
    gtk_popover_menu_set_menu_model(popover, menu);
}

void ht_window_init_files(HtWindow *self)
{
    static const GActionEntry entries[] = {
        {"open", open_file},
        {"open-path", open_path, "ay"},
        {"reload", reload},
        {"compare", compare},
        {"stop-comparing", stop_comparing},
        {"record", record},
        {"stop", stop},
        {"stop-run", stop_run},
        {"go-back", go_back},
        {"save-timeline", save_timeline},
        {"save-flames", save_flames},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), entries, G_N_ELEMENTS(entries), self);
    ht_add_controller(self, gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY), "drop",
                      G_CALLBACK(on_drop));
    GtkWidget *recent = gtk_popover_menu_new_from_model(NULL);
    g_signal_connect(recent, "show", G_CALLBACK(fill_recent), NULL);
    adw_split_button_set_popover(self->open, GTK_POPOVER(recent));
}
