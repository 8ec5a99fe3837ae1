#include "gui/models/view.h"

#define RESULTS_OF(view)                                                                           \
    {                                                                                              \
        (view)->selected.own, (view)->selected.baseline, (view)->unsearched.own,                   \
            (view)->unsearched.baseline, (view)->whole_run                                         \
    }

static HtResults *find_results(const HtView *view, const HtRecording *recording,
                               const HtSelection *selection)
{
    if (!view)
        return NULL;
    HtResults *all[] = RESULTS_OF(view);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i] && ht_results_are_for(all[i], recording, selection))
            return all[i];
    }
    return NULL;
}

static HtResults *get_results(const HtView *view, const HtView *previous, HtRecording *recording,
                              const HtSelection *selection)
{
    HtResults *results =
        find_results(view, recording, selection) ?: find_results(previous, recording, selection);
    return results ? ht_results_ref(results) : ht_results_new(recording, selection);
}

static void get_pair(HtView *view, const HtView *previous, HtSelection selection,
                     HtResultsPair *pair)
{
    pair->own = get_results(view, previous, view->chosen.document->recording, &selection);
    if (!view->chosen.baseline)
        return;
    /* Ids and positions mean nothing in another run, so names and its own peak stand in. */
    if (selection.process_id)
        selection.process = view->recording->processes[selection.process_id].name;
    if (selection.thread_id)
        selection.thread = view->recording->threads[selection.thread_id].name;
    selection.process_id = selection.thread_id = 0;
    if (selection.at.kind == HT_MOMENT_POSITION)
        selection.at = (HtMoment){HT_MOMENT_PEAK};
    pair->baseline = get_results(view, previous, view->chosen.baseline->recording, &selection);
}

HtView *ht_view_new(const HtChoices *chosen, const HtView *previous)
{
    HtView *view = g_atomic_rc_box_new0(HtView);
    view->chosen = *chosen;
    view->chosen.document = ht_document_ref(chosen->document);
    view->chosen.baseline = chosen->baseline ? ht_document_ref(chosen->baseline) : NULL;
    view->texts = ht_selection_copy(&chosen->selection);
    view->chosen.selection = *view->texts;
    view->chosen.shape.by_stable_names = chosen->baseline != NULL;
    view->chosen.focus = ht_focus_copy(&chosen->focus);
    if (chosen->suppressions)
        ht_suppressions_ref(chosen->suppressions);
    view->chosen.suppression_files = g_strdupv(chosen->suppression_files);
    view->chosen.source_folders = g_strdupv(chosen->source_folders);
    view->recording = chosen->document->recording;

    HtSelection unsearched = chosen->selection, whole_run = chosen->selection;
    unsearched.search = NULL;
    whole_run.at = whole_run.from = whole_run.to = (HtMoment){0};
    get_pair(view, previous, chosen->selection, &view->selected);
    get_pair(view, previous, unsearched, &view->unsearched);
    view->whole_run = get_results(view, previous, chosen->document->recording, &whole_run);
    return view;
}

HtView *ht_view_ref(HtView *view)
{
    return g_atomic_rc_box_acquire(view);
}

static void clear_view(void *data)
{
    HtView *view = data;
    HtResults *all[] = RESULTS_OF(view);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_clear_pointer(&all[i], ht_results_unref);
    ht_document_unref(view->chosen.document);
    g_clear_pointer(&view->chosen.baseline, ht_document_unref);
    ht_selection_free(view->texts);
    ht_focus_clear(&view->chosen.focus);
    g_clear_pointer(&view->chosen.suppressions, ht_suppressions_unref);
    g_strfreev(view->chosen.suppression_files);
    g_strfreev(view->chosen.source_folders);
}

void ht_view_unref(HtView *view)
{
    g_atomic_rc_box_release_full(view, clear_view);
}

void ht_view_times(const HtView *view, uint64_t *from, uint64_t *to)
{
    const HtSelection *selection = &view->chosen.selection;
    if (ht_view_is_instant(view)) {
        bool at_peak = selection->at.kind == HT_MOMENT_POSITION; /* the only position offered */
        *from = *to = at_peak ? view->recording->run.peak_time : selection->at.value;
    } else {
        *from = selection->from.value;
        *to = ht_view_is_range(view) ? selection->to.value : view->recording->run.duration;
    }
}

bool ht_view_make_tree(const HtView *view, const HtResultsPair *pair, const HtTreeRequest *request,
                       HtComparedTree *result, GCancellable *cancellable, GError **error)
{
    HtCost cost = view->chosen.cost;
    HtDiffSide old = {0},
               new = {view->recording, ht_results_values(pair->own, cost, cancellable, error)};
    if (!new.values)
        return false;
    if (pair->baseline) {
        old = (HtDiffSide){view->chosen.baseline->recording,
                           ht_results_values(pair->baseline, cost, cancellable, error)};
        if (!old.values) {
            g_prefix_error(error, "in the recording that this is compared with, ");
            return false;
        }
    }
    return ht_compared_tree_make(result, old, new, request, cancellable, error);
}

GStrv ht_names_change(const char *const *list, const char *name, bool wanted)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; list && *list; list++) {
        if (!g_str_equal(*list, name))
            g_strv_builder_add(builder, *list);
    }
    if (wanted)
        g_strv_builder_add(builder, name);
    g_auto(GStrv) changed = g_strv_builder_end(builder);
    return *changed ? g_steal_pointer(&changed) : NULL;
}
