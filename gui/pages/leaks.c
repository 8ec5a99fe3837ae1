#include "gui/pages/leaks.h"

#include "gui/pages/leak_rows.h"
#include "gui/widgets/chooser.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/leaks/generate.h"
#include "profile/present/times.h"

static const HtTableColumn columns[] = {
    {"Site", HT_CELL_TEXT, 190},    {"Kind", HT_CELL_TEXT, 112},   {"Bytes", HT_CELL_FIGURE, 74},
    {"Blocks", HT_CELL_FIGURE, 66}, {"Holds", HT_CELL_FIGURE, 74}, {"Process", HT_CELL_TEXT, 100},
    {"Test", HT_CELL_TEXT, 190},
};

static const char *const extra_actions[HT_SHOW_COUNT] = {"reachable", "suppressed", "unjudged"};

struct _HtLeaksPage {
    HtPage parent;
    HtTable *table;
    GMenuModel *row_menu;
    GSimpleActionGroup *actions;
};

G_DEFINE_FINAL_TYPE(HtLeaksPage, ht_leaks_page, HT_TYPE_PAGE)

static void ask(HtPage *page, void *data)
{
    HtLeakAnswer *answer = data;
    for (HtLeakExtra extra = 0; extra < HT_SHOW_COUNT; extra++) {
        g_autoptr(GVariant) state = g_action_group_get_action_state(
            G_ACTION_GROUP(HT_LEAKS_PAGE(page)->actions), extra_actions[extra]);
        answer->shows[extra] = g_variant_get_boolean(state);
    }
    answer->rows = ht_tree_rows_new(0);
}

static void update_actions(HtLeaksPage *self)
{
    const HtView *view = ht_session_view(ht_page_session(self));
    ht_enable_action(self->actions, "copy", ht_table_get_selected(self->table) != HT_NO_ROW);
    ht_enable_action(self->actions, "copy-rule", ht_table_get_selected(self->table) != HT_NO_ROW);
    ht_enable_action(self->actions, "unload", view && view->chosen.suppressions);
}

static char *describe_scope(const HtLeakAnswer *answer, const char *details)
{
    const HtView *view = answer->base.view;
    g_autofree char *times = ht_label_times(view);
    g_autofree char *filters = ht_label_filters(view, true);
    times[0] = g_ascii_tolower(times[0]);
    bool timed = view->selected.own != view->whole_run;
    const HtScan *snapshot = ht_recording_last_snapshot(view->recording);
    g_autofree char *when =
        snapshot ? g_strconcat("At the snapshot at ",
                               ht_format_moment(&view->recording->run, snapshot->time).text, NULL)
                 : g_strdup(view->recording->run.live       ? "So far"
                            : view->recording->run.attached ? "At the end"
                                                            : "At exit");
    return g_strconcat(
        when, timed ? "; listed are stacks that kept blocks " : "", timed ? times : "", filters,
        ht_selection_has_sizes(&view->chosen.selection) ? " (sizes do not filter leaks)" : "",
        *details ? " · " : "", details, NULL);
}

static void show(HtPage *page, void *data, const void *earlier)
{
    HtLeaksPage *self = HT_LEAKS_PAGE(page);
    HtLeakAnswer *answer = data;
    const HtView *view = answer->base.view;
    const HtFocus *focus = &ht_session_view(ht_page_session(page))->chosen.focus;
    uint32_t selected = HT_NO_ROW;
    for (uint32_t i = answer->rows->all->len; i-- > 0;)
        selected = ht_focus_is_on_leak(focus, ht_leak_answer_get(answer, i)) ? i : selected;
    answer->rows->describe = ht_leak_answer_describe;
    answer->rows->data = answer;
    ht_table_show_column(self->table, HT_LEAK_COLUMN_PROCESS, view->recording->process_count > 1);
    ht_table_show_column(self->table, HT_LEAK_COLUMN_TEST, view->recording->test_count > 0);
    ht_table_keep_place(self->table, answer->base.later);
    ht_tree_rows_show(answer->rows, self->table,
                      earlier ? ((const HtLeakAnswer *)earlier)->rows : NULL, selected);
    update_actions(self);
    g_autofree char *details = ht_verdict_details(answer->verdict);
    ht_page_set_caption(page, ht_verdict_headline(&view->chosen.selection, answer->verdict),
                        describe_scope(answer, details));
    if (answer->rows->all->len)
        return;
    if (answer->verdict->outcome == HT_OUTCOME_CLEAN)
        ht_page_show_notice(page, "clean-symbolic", "No Leaks Found",
                            *details ? details : "Every block was freed, or is still reachable.");
    else if (answer->verdict->outcome == HT_OUTCOME_UNKNOWN)
        ht_page_show_notice(page, "dialog-warning-symbolic", "No Verdict", details);
    else if (!ht_amount_any(answer->verdict->amounts[HT_STANDING_FAILS]))
        ht_page_show_notice(page, "dialog-error-symbolic", "Bad Frees",
                            "The tab Bad Frees has their stacks.");
    else
        ht_page_show_notice(page, "edit-find-symbolic", "No Leak from the Selected Time",
                            "Press Escape to see them all.");
}

static void forget(HtPage *page)
{
    ht_table_forget(HT_LEAKS_PAGE(page)->table);
    update_actions(HT_LEAKS_PAGE(page));
}

static void clear(void *data)
{
    HtLeakAnswer *answer = data;
    ht_tree_rows_free(answer->rows);
}

static void changed(HtPage *page, HtChanges changes)
{
    if (changes & HT_CHANGE_FOCUS && !gtk_widget_get_mapped(GTK_WIDGET(page)))
        ht_page_refresh(page);
}

static void on_selected(HtLeaksPage *self, unsigned index)
{
    const HtLeakAnswer *answer = ht_page_answer(self);
    HtFocus focus =
        ht_focus_on_leak(answer->base.view->recording,
                         ht_leak_answer_get(answer, ht_tree_rows_index(answer->rows, index)));
    ht_session_set_focus(ht_page_session(self), &focus);
    update_actions(self);
}

static char *leak_text(const HtRecording *recording, const HtLeakRow *row)
{
    g_autofree char *amount = ht_amount_describe(row->own, ht_leak_kind_title(row->kind));
    g_autofree char *process = ht_label_process(recording, row->process);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s, in %s%s\n", amount, process,
                    row->process_count > 1 ? " and others" : "");
    for (HtCursor at = ht_cursor_at(recording, recording->origins[row->origin].stack); at.frame;
         ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        g_autofree char *name = ht_text_printable(recording->functions[frame->function].name);
        g_autofree char *place = ht_label_place(recording, at.frame);
        g_string_append_printf(text, "    %s  %s%s\n", name, place,
                               frame->inlined ? " (inlined)" : "");
    }
    return g_string_free(text, false);
}

static void copy(GSimpleAction *action, GVariant *parameter, void *data)
{
    HtLeaksPage *self = data;
    const HtLeakAnswer *answer = ht_page_answer(self);
    const HtLeakRow *row = ht_leak_answer_get(
        answer, ht_tree_rows_index(answer->rows, ht_table_get_selected(self->table)));
    bool as_rule = g_str_equal(g_action_get_name(G_ACTION(action)), "copy-rule");
    g_autofree char *text =
        (as_rule ? ht_leak_rule_text : leak_text)(answer->base.view->recording, row);
    gdk_clipboard_set_text(gtk_widget_get_clipboard(data), text);
    ht_session_tell(ht_page_session(self), "%s copied", as_rule ? "Suppression rule" : "Leak");
}

static void load_chosen(void *self, GFile *file)
{
    HtSession *session = ht_page_session(self);
    if (!g_file_peek_path(file) || !ht_session_add_suppressions(session, g_file_peek_path(file)))
        return;
    unsigned count = ht_session_view(session)->chosen.suppressions->rules->len;
    ht_session_tell(session, "%u suppression rule%s loaded", count, count == 1 ? "" : "s");
}

static void load(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_choose_file(self, &(HtChooser){"Load Suppressions", GTK_FILE_CHOOSER_ACTION_OPEN},
                   load_chosen);
}

static void unload(GSimpleAction *action, GVariant *parameter, void *self)
{
    ht_session_clear_suppressions(ht_page_session(self));
}

static void toggle(GSimpleAction *action, GVariant *state, void *self)
{
    g_simple_action_set_state(action, state);
    ht_page_refresh(self);
}

static void finalize(GObject *object)
{
    g_object_unref(HT_LEAKS_PAGE(object)->actions);
    G_OBJECT_CLASS(ht_leaks_page_parent_class)->finalize(object);
}

static void ht_leaks_page_class_init(HtLeaksPageClass *class)
{
    HtPageClass *page_class = HT_PAGE_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    page_class->follows = HT_CHANGE_SELECTION | HT_CHANGE_SUPPRESSIONS;
    page_class->answer_size = sizeof(HtLeakAnswer);
    page_class->changed = changed;
    page_class->ask = ask;
    page_class->work = ht_leak_answer_find;
    page_class->show = show;
    page_class->forget = forget;
    page_class->clear = clear;
    gtk_widget_class_set_template_from_resource(widget_class, HT_RESOURCES "pages/leaks.ui");
    gtk_widget_class_bind_template_child(widget_class, HtLeaksPage, table);
    gtk_widget_class_bind_template_child(widget_class, HtLeaksPage, row_menu);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "leaks.copy",
                                        NULL);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_c, GDK_CONTROL_MASK | GDK_SHIFT_MASK,
                                        "leaks.copy-rule", NULL);
}

static void ht_leaks_page_init(HtLeaksPage *self)
{
    static const GActionEntry entries[] = {
        {"copy", copy},
        {"copy-rule", copy},
        {"load", load},
        {"unload", unload},
        {"reachable", .state = "false", .change_state = toggle},
        {"suppressed", .state = "false", .change_state = toggle},
        {"unjudged", .state = "false", .change_state = toggle},
    };
    gtk_widget_init_template(GTK_WIDGET(self));
    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries),
                                    self);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "leaks", G_ACTION_GROUP(self->actions));
    ht_enable_action(self->actions, "copy", false);
    ht_enable_action(self->actions, "copy-rule", false);
    ht_table_set_columns(self->table, "Leaks", columns, G_N_ELEMENTS(columns), true);
    ht_table_set_menu(self->table, self->row_menu);
}
