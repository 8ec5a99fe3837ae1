#include "gui/models/command_line.h"

static void add_word(GString *line, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./:=+,";
    g_autofree char *quoted = *word && !word[strspn(word, plain)] ? NULL : g_shell_quote(word);
    g_string_append_printf(line, " %s", quoted ?: word);
}

static void add_option(GString *line, const char *option, const char *value)
{
    if (!value)
        return;
    add_word(line, option);
    add_word(line, value);
}

static void add_number(GString *line, const char *option, uint64_t number, const char *unit)
{
    g_string_append_printf(line, " %s %" G_GUINT64_FORMAT "%s", option, number, unit);
}

static void add_path(GString *line, const HtDocument *document)
{
    g_autofree char *path = g_canonicalize_filename(document->recording->path, NULL);
    add_word(line, path);
}

/* An id means nothing in another run, so a comparison goes by names. So does a shared row. */
static void add_owner(GString *line, const char *option, int id, const char *name, bool by_name)
{
    if (by_name || !id)
        add_option(line, option, name);
    else
        add_number(line, option, (uint64_t)id, "");
}

static void add_filters(GString *line, const HtRecording *recording, const HtSelection *filters,
                        bool compares)
{
    const HtProcess *process = &recording->processes[filters->process_id];
    const HtRecordedThread *thread = &recording->threads[filters->thread_id];
    if (filters->process_id)
        add_owner(line, "--process", process->pid, process->name, compares);
    if (filters->thread_id)
        add_owner(line, "--thread", thread->tid, thread->name, compares);
    add_option(line, "--function", filters->function);
    add_option(line, "--site", filters->site_name);
    add_option(line, "--module", filters->module);
    add_option(line, "--file", filters->file);
    add_option(line, "--search", filters->search);
    for (const char *const *name = filters->hidden; name && *name; name++)
        add_option(line, "--hide", *name);
    if (filters->min_size)
        add_number(line, "--min-size", filters->min_size, "");
    if (filters->size_below)
        add_number(line, "--max-size", filters->size_below - 1, "");
}

static void add_times(GString *line, const HtView *view)
{
    uint64_t from, to;
    ht_view_times(view, &from, &to);
    if (view->chosen.selection.at.kind == HT_MOMENT_POSITION &&
        !view->chosen.selection.process_id) {
        add_option(line, "--at", "peak");
    } else if (ht_view_is_instant(view)) {
        add_number(line, "--at", to, "us");
    } else if (ht_view_is_range(view)) {
        add_number(line, "--from", from, "us");
        add_number(line, "--to", to, "us");
    }
}

char *ht_view_command_line(const HtView *view, const HtSelection *filters, const char *page)
{
    static const char *const layouts[][2] = {{"flames", "--tree"},
                                             {"calls", "--tree"},
                                             {"sizes", "--histogram"},
                                             {"holders", "--holders"}};
    const HtChoices *chosen = &view->chosen;
    bool of_leaks = g_str_equal(page, "leaks") || g_str_equal(page, "tests");
    const char *layout = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts) && !chosen->baseline; i++)
        layout = g_str_equal(page, layouts[i][0]) ? layouts[i][1] : layout;
    GString *line = g_string_new(chosen->baseline ? "heaptrack-c diff" : "heaptrack-c report");
    if (layout)
        add_word(line, layout);
    bool of_bad_calls = g_str_equal(page, "bad-calls"); /* only the overview lists those */
    if (layout ? g_str_equal(layout, "--tree") : !of_bad_calls)
        add_option(line, "--by", ht_cost_kinds[of_leaks ? HT_COST_LOST : chosen->cost].name);
    add_filters(line, view->recording, filters, chosen->baseline != NULL);
    if (!of_leaks && !of_bad_calls) /* a scan knows no times */
        add_times(line, view);
    const HtAttribution *attribution = &chosen->document->attribution;
    for (char **wrapper = attribution->wrappers; wrapper && *wrapper; wrapper++)
        add_option(line, "--wrapper", *wrapper);
    if (attribution->interpreter_frames)
        add_word(line, "--interpreter-frames");
    if (chosen->baseline)
        add_path(line, chosen->baseline);
    add_path(line, chosen->document);
    return g_string_free(line, false);
}
