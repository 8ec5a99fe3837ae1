#include "profile/present/unread_scripts.h"

/* The process itself could not find an interpreter that only the file's full symbols show. */
static const HtModule *find_unexported(const HtRecording *recording)
{
    for (uint32_t id = 1; id <= recording->module_count; id++) {
        if (recording->modules[id].kind == HT_MODULE_INTERPRETER)
            return NULL;
    }
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        const HtModule *module = &recording->modules[recording->functions[id].module];
        /* Only modules that this version has seen running have a date. */
        if (module->modified &&
            g_str_equal(recording->functions[id].name, HT_PYTHON_EVALUATION_LOOP))
            return module;
    }
    return NULL;
}

char *ht_unread_scripts_describe(const HtRecording *recording)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t id = 1; id <= recording->module_count; id++) {
        const HtModule *module = &recording->modules[id];
        if (module->kind == HT_MODULE_INTERPRETER && module->problem)
            g_string_append_printf(
                text, "%sThe stacks of %s (%s) have only native frames, because %s.",
                text->len ? " " : "", module->runtime, module->path, module->problem);
    }
    const HtModule *unexported = find_unexported(recording);
    if (unexported)
        g_string_append_printf(text,
                               "The stacks of the Python in %s have only native frames, because it "
                               "does not export the interpreter's symbols. Link it with -rdynamic.",
                               unexported->path);
    return text->len ? g_strdup(text->str) : NULL;
}
