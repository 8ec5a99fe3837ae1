/* Writes the selection in any of the export formats. */
#include "gui/window/private.h"

#include "gui/widgets/chooser.h"
#include "profile/base/error.h"
#include "profile/base/files.h"
#include "profile/base/text.h"
#include "profile/export/export.h"

typedef struct {
    HtView *view;
    const HtExportFormat *format;
    char *path;
} Job;

static bool write_file(void *data, GCancellable *cancellable, GError **error)
{
    const Job *job = data;
    const HtRecording *recording = job->view->recording;
    const HtChoices *chosen = &job->view->chosen;
    if (ht_is_same_file(job->path, recording->path) ||
        (chosen->baseline && ht_is_same_file(job->path, chosen->baseline->recording->path)))
        return ht_fail(error, HT_ERROR_USAGE, "%s is the recording; choose another name",
                       job->path);
    /* A caption names the filters that are text. */
    HtSelection selection = chosen->selection;
    selection.process =
        selection.process_id ? recording->processes[selection.process_id].run_name : NULL;
    selection.thread = selection.thread_id ? recording->threads[selection.thread_id].name : NULL;
    HtCost cost = job->format->only_peak ? HT_COST_PEAK : chosen->cost;
    g_autoptr(HtCosts) costs =
        ht_export_costs(job->format, recording, &selection, cost, cancellable, error);
    HtExport export = {recording, &selection, cost, costs, .suppressions = chosen->suppressions};
    g_autoptr(GBytes) bytes = costs ? ht_export_to_bytes(job->format->write, export, error) : NULL;
    g_autoptr(GFile) file = g_file_new_for_path(job->path);
    return bytes && g_file_replace_contents(file, g_bytes_get_data(bytes, NULL) ?: "",
                                            g_bytes_get_size(bytes), NULL, false,
                                            G_FILE_CREATE_NONE, NULL, cancellable, error);
}

static void free_job(void *data)
{
    Job *job = data;
    ht_view_unref(job->view);
    g_free(job->path);
    g_free(job);
}

static void take_result(void *self, void *data, const GError *error)
{
    Job *job = data;
    bool untold = job->format->lacks_notes && job->view->recording->run.sample_interval;
    if (!error)
        ht_session_tell(HT_WINDOW(self)->session, "Saved %s%s", ht_text_base_name(job->path),
                        untold ? ", which does not say that its figures are estimates" : "");
    else if (!ht_job_was_cancelled(error))
        ht_session_warn(HT_WINDOW(self)->session, "Cannot Export", error->message);
    free_job(job);
}

static void export_to(void *data, GFile *file)
{
    static const HtJobKind kind = {write_file, take_result, free_job};
    HtWindow *self = data;
    if (!g_file_peek_path(file)) {
        ht_session_warn(self->session, "Cannot Export", "only local files can be written");
        return;
    }
    Job job = {ht_view_ref(ht_session_view(self->session)), &ht_export_formats[self->export_format],
               g_file_get_path(file)};
    ht_session_start_job(self->session, self, &self->export_job, &kind,
                         g_memdup2(&job, sizeof job));
}

static void choose_name(GSimpleAction *action, GVariant *format, void *data)
{
    HtWindow *self = data;
    self->export_format = g_variant_get_uint32(format) % ht_export_format_count;
    g_autofree char *name = g_strconcat("heap.", ht_export_formats[self->export_format].name, NULL);
    ht_choose_file(self, &(HtChooser){"Export the Selection", GTK_FILE_CHOOSER_ACTION_SAVE, name},
                   export_to);
}

void ht_window_init_export(HtWindow *self)
{
    g_action_map_add_action_entries(G_ACTION_MAP(self), &(GActionEntry){"export", choose_name, "u"},
                                    1, self);
    for (uint32_t i = 0; i < ht_export_format_count; i++) {
        g_autoptr(GString) label = g_string_new(NULL);
        g_string_printf(label, "%s: %s", ht_export_formats[i].name, ht_export_formats[i].summary);
        g_string_replace(label, "_", "__", 0);
        g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
        g_menu_item_set_action_and_target(item, "win.export", "u", i);
        g_menu_append_item(self->export_menu, item);
    }
}
