/* Loads which modules belong to a language's runtime, and folds interpreters' frames. */
#include "profile/read/private.h"

/* A word that this version does not have gives a native module. */
static HtModuleKind parse_kind(const char *text)
{
    HtModuleKind kind = HT_KIND_OF_WORD(text, ht_module_kind_name, HT_MODULE_KIND_COUNT);
    return kind < HT_MODULE_KIND_COUNT ? kind : HT_MODULE_NATIVE;
}

static bool load_kinds(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "runtime_modules"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(loader->database, loader->cancellable,
                                         "module, role, runtime, problem", "runtime_modules", " ");
    while (ht_rows_next(&rows)) {
        HtModule *module =
            (HtModule *)&recording->modules[ht_rows_id(&rows, recording->module_count)];
        module->kind = parse_kind(ht_rows_text(&rows));
        module->runtime = ht_loader_text(loader, &rows);
        module->problem = ht_loader_text_or_null(loader, &rows);
    }
    return ht_rows_finish(&rows, error);
}

bool ht_module_is_only_interpreter(const HtModule *module)
{
    return module->kind == HT_MODULE_INTERPRETER &&
           (g_str_has_prefix(module->name, "python") ||
            g_str_has_prefix(module->name, "libpython") ||
            g_str_has_prefix(module->name, "platform-python"));
}

/* In a program that has CPython linked in, only its source file tells that a frame is not
 * CPython's. */
static bool is_interpreters(const HtRecording *recording, const HtLocation *location)
{
    static const char *const folders[] = {"Include/", "Modules/", "Objects/", "Parser/", "Python/"};
    const HtModule *module = &recording->modules[location->module];
    if (module->kind != HT_MODULE_INTERPRETER || module->problem)
        return false;
    if (ht_module_is_only_interpreter(module))
        return true;
    uint32_t outermost = ht_location_outermost_frame(location);
    const char *file = recording->files[recording->frames[outermost].file];
    for (size_t i = 0; file && i < G_N_ELEMENTS(folders); i++) {
        const char *found = g_strrstr(file, folders[i]);
        if (found && (found == file || found[-1] == '/'))
            return true;
    }
    return !file && !ht_frame_is_main(recording, outermost);
}

static void fold_stacks(HtLoader *loader)
{
    HtRecording *recording = loader->recording;
    GArray *folded =
        g_array_sized_new(false, false, sizeof(HtStackNode), recording->stack_count + 1);
    g_array_append_vals(folded, recording->whole_stacks, recording->stack_count + 1);
    /* By stack: whether it has a script's frame, and its innermost node that is not folded. */
    g_autofree bool *scripted = g_new0(bool, recording->stack_count + 1ul);
    g_autofree uint32_t *shown = g_new0(uint32_t, recording->stack_count + 1ul);
    for (uint32_t id = 1; id <= recording->stack_count; id++) {
        HtStackNode *node = &g_array_index(folded, HtStackNode, id);
        bool in_interpreter = recording->locations[node->location].in_interpreter;
        scripted[id] = scripted[node->parent] || ht_location_is_script(recording, node->location);
        shown[id] = in_interpreter ? shown[node->parent] : id;
        if (scripted[id] && !in_interpreter)
            node->parent = shown[node->parent];
    }
    recording->stacks = ht_loader_keep(loader, folded, &recording->stack_count);
}

bool ht_load_runtimes(HtLoader *loader, bool interpreter_frames, GError **error)
{
    HtRecording *recording = loader->recording;
    recording->whole_stacks = recording->stacks;
    if (!load_kinds(loader, error))
        return false;
    bool any = false;
    for (uint32_t id = 1; id <= recording->location_count; id++) {
        HtLocation *location = (HtLocation *)&recording->locations[id];
        any |= location->in_interpreter = is_interpreters(recording, location);
    }
    if (any && !interpreter_frames)
        fold_stacks(loader);
    return true;
}
