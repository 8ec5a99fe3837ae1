#include "profile/analysis/selection.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/analysis/sites.h"
#include "profile/base/error.h"
#include "profile/base/text.h"

#include <string.h>

HtSelection *ht_selection_copy(const HtSelection *selection)
{
    HtSelection *copy = g_memdup2(selection, sizeof *selection);
    copy->process = g_strdup(selection->process);
    copy->thread = g_strdup(selection->thread);
    copy->function = g_strdup(selection->function);
    copy->module = g_strdup(selection->module);
    copy->search = g_strdup(selection->search);
    copy->site_name = g_strdup(selection->site_name);
    copy->file = g_strdup(selection->file);
    copy->hidden = (const char *const *)g_strdupv((char **)selection->hidden);
    return copy;
}

void ht_selection_free(HtSelection *copy)
{
    g_free((char *)copy->process);
    g_free((char *)copy->thread);
    g_free((char *)copy->function);
    g_free((char *)copy->module);
    g_free((char *)copy->search);
    g_free((char *)copy->site_name);
    g_free((char *)copy->file);
    g_strfreev((char **)copy->hidden);
    g_free(copy);
}

bool ht_selection_same_filters(const HtSelection *a, const HtSelection *b)
{
    return !g_strcmp0(a->process, b->process) && !g_strcmp0(a->thread, b->thread) &&
           !g_strcmp0(a->function, b->function) && !g_strcmp0(a->module, b->module) &&
           !g_strcmp0(a->search, b->search) && !g_strcmp0(a->site_name, b->site_name) &&
           !g_strcmp0(a->file, b->file) &&
           (a->hidden && b->hidden ? g_strv_equal(a->hidden, b->hidden) : a->hidden == b->hidden) &&
           a->process_id == b->process_id && a->thread_id == b->thread_id &&
           a->function_id == b->function_id && a->site == b->site && a->among == b->among &&
           a->origins == b->origins && a->min_size == b->min_size && a->size_below == b->size_below;
}

bool ht_selection_has_filter(const HtSelection *selection)
{
    return selection->process || selection->thread || selection->function || selection->module ||
           selection->search || selection->site_name || selection->process_id ||
           selection->thread_id || selection->function_id || selection->site || selection->among ||
           selection->origins || selection->file || selection->hidden ||
           ht_selection_has_sizes(selection);
}

bool ht_any_selected(const bool *selected, uint32_t count)
{
    return memchr(selected + 1, true, count) != NULL;
}

static bool is_number(const char *text, int number)
{
    guint64 value;
    return g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &value, NULL) && (int)value == number;
}

static bool path_matches(const char *pattern, const char *path)
{
    return ht_pattern_matches(pattern, path) ||
           ht_pattern_matches(pattern, ht_text_base_name(path));
}

/* python3 is a link to python3.11, so the name that was typed counts too. */
static bool process_matches(const char *pattern, const HtProcess *process)
{
    if (is_number(pattern, process->pid) || path_matches(pattern, process->executable) ||
        ht_pattern_matches(pattern, process->run_name))
        return true;
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(process->command, NULL, &words, NULL) &&
           path_matches(pattern, words[0]);
}

bool *ht_select_processes(const HtRecording *recording, const HtSelection *selection)
{
    bool *selected = g_new0(bool, recording->process_count + 1ul);
    for (uint32_t id = 1; id <= recording->process_count; id++)
        selected[id] =
            (!selection->among || selection->among[id]) &&
            (!selection->process_id || selection->process_id == id) &&
            (!selection->process || process_matches(selection->process, &recording->processes[id]));
    return selected;
}

bool *ht_select_threads(const HtRecording *recording, const HtSelection *selection)
{
    g_autofree bool *processes = ht_select_processes(recording, selection);
    bool *selected = g_new0(bool, recording->thread_count + 1ul);
    for (uint32_t id = 1; id <= recording->thread_count; id++) {
        const HtRecordedThread *thread = &recording->threads[id];
        selected[id] = processes[thread->process] &&
                       (!selection->thread_id || selection->thread_id == id) &&
                       (!selection->thread || is_number(selection->thread, thread->tid) ||
                        ht_pattern_matches(selection->thread, thread->name));
    }
    return selected;
}

bool *ht_match_functions(const HtRecording *recording, const char *pattern)
{
    g_autofree char *scoped = g_strconcat("*::", pattern, NULL);
    /* A C function is often written so, though its name has no parameters. */
    g_autofree char *uncalled =
        g_strndup(pattern, strlen(pattern) - (g_str_has_suffix(pattern, "()") ? 2 : 0));
    bool *matches = g_new0(bool, recording->function_count + 1ul);
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        const char *short_name = ht_function_short_name(recording, id);
        g_autofree char *no_template = g_strndup(
            short_name, strlen(short_name) - (g_str_has_suffix(short_name, "<>") ? 2 : 0));
        const char *forms[] = {recording->functions[id].name, ht_function_bare_name(recording, id),
                               short_name, no_template};
        for (size_t i = 0; i < G_N_ELEMENTS(forms) && !matches[id]; i++)
            matches[id] = ht_pattern_matches(pattern, forms[i]);
        matches[id] = matches[id] || ht_pattern_matches(scoped, short_name) ||
                      ht_pattern_matches(scoped, no_template) ||
                      ht_pattern_matches(uncalled, recording->functions[id].name);
    }
    return matches;
}

bool *ht_search_functions(const HtRecording *recording, const char *text)
{
    bool *matches = g_new0(bool, recording->function_count + 1ul);
    for (uint32_t id = 1; id <= recording->function_count; id++)
        matches[id] = strcasestr(ht_function_bare_name(recording, id), text) ||
                      strcasestr(ht_function_short_name(recording, id), text);
    return matches;
}

bool *ht_match_modules(const HtRecording *recording, const char *pattern)
{
    g_autofree char *library = g_strconcat(pattern, ".so*", NULL); /* libc for libc.so.6 */
    bool *matches = g_new0(bool, recording->module_count + 1ul);
    for (uint32_t id = 1; id <= recording->module_count; id++)
        matches[id] = path_matches(pattern, recording->modules[id].path) ||
                      path_matches(library, recording->modules[id].path);
    return matches;
}

bool *ht_match_files(const HtRecording *recording, const char *pattern)
{
    g_autofree char *tail = g_strconcat("*/", pattern, NULL);
    bool *matches = g_new0(bool, recording->file_count + 1ul);
    for (uint32_t id = 1; id <= recording->file_count; id++)
        matches[id] = path_matches(pattern, recording->files[id]) ||
                      ht_pattern_matches(tail, recording->files[id]);
    return matches;
}

typedef enum {
    WITH_FUNCTION,
    WITHOUT_FUNCTION,
    WITH_MODULE,
    WITH_FILE,
} StackTest;

/* Keeps the origins whose stack passes the test. `wanted` is by function, module or file. */
static void keep_stacks(const HtRecording *recording, const bool *wanted, StackTest test,
                        bool *origins)
{
    g_autofree bool *locations = g_new0(bool, recording->location_count + 1ul);
    for (uint32_t id = 1; id <= recording->frame_count; id++) {
        const HtFrame *frame = &recording->frames[id];
        locations[frame->location] |=
            wanted[test == WITH_MODULE ? recording->locations[frame->location].module
                   : test == WITH_FILE ? frame->file
                                       : frame->function];
    }
    g_autofree bool *stacks = g_new0(bool, recording->stack_count + 1ul);
    for (uint32_t id = 1; id <= recording->stack_count; id++)
        stacks[id] =
            stacks[recording->whole_stacks[id].parent] | locations[recording->stacks[id].location];
    stacks[0] = locations[0];
    for (uint32_t id = 1; id <= recording->origin_count; id++)
        origins[id] &= stacks[recording->origins[id].stack] != (test == WITHOUT_FUNCTION);
}

bool *ht_select_origins(const HtRecording *recording, const HtSelection *selection)
{
    g_autofree bool *threads = ht_select_threads(recording, selection);
    const uint32_t *sites =
        selection->site || selection->site_name ? ht_origin_sites(recording) : NULL;
    g_autofree bool *named =
        selection->site_name ? ht_match_functions(recording, selection->site_name) : NULL;
    bool *origins = g_new0(bool, recording->origin_count + 1ul);
    for (uint32_t id = 1; id <= recording->origin_count; id++)
        origins[id] = threads[recording->origins[id].thread] &&
                      (!selection->origins || selection->origins[id]) &&
                      (!selection->site || sites[id] == selection->site) &&
                      (!named || named[sites[id]]);
    if (selection->function) {
        g_autofree bool *functions = ht_match_functions(recording, selection->function);
        keep_stacks(recording, functions, WITH_FUNCTION, origins);
    }
    if (selection->function_id) {
        g_autofree bool *functions = g_new0(bool, recording->function_count + 1ul);
        functions[selection->function_id] = true;
        keep_stacks(recording, functions, WITH_FUNCTION, origins);
    }
    if (selection->search) {
        g_autofree bool *functions = ht_search_functions(recording, selection->search);
        keep_stacks(recording, functions, WITH_FUNCTION, origins);
    }
    if (selection->module) {
        g_autofree bool *modules = ht_match_modules(recording, selection->module);
        keep_stacks(recording, modules, WITH_MODULE, origins);
    }
    if (selection->file) {
        g_autofree bool *files = ht_match_files(recording, selection->file);
        keep_stacks(recording, files, WITH_FILE, origins);
    }
    for (const char *const *name = selection->hidden; name && *name; name++) {
        g_autofree bool *functions = ht_match_functions(recording, *name);
        keep_stacks(recording, functions, WITHOUT_FUNCTION, origins);
    }
    return origins;
}
