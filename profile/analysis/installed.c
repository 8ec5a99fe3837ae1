#include "profile/analysis/installed.h"

#include "profile/analysis/pattern.h"
#include "profile/base/data.h"

#include <string.h>

/* A runtime's main module, by its place in the installation. A version may follow. */
static const char *const main_modules[] = {"/bin/node", "/lib/libnode.so", "/lib/server/libjvm.so",
                                           "/lib/client/libjvm.so"};

static const char *const java_packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};

/* Returns the length of the prefix in which it is installed, or -1 for any other module. */
static int prefix_of_main_module(const HtModule *module)
{
    for (size_t i = 0; !module->kind && i < G_N_ELEMENTS(main_modules); i++) {
        const char *place = g_strrstr(module->path, main_modules[i]);
        const char *rest = place ? place + strlen(main_modules[i]) : NULL;
        if (rest && (!rest[strspn(rest, ".0123456789")] || g_str_equal(rest, "js")))
            return (int)(place - module->path);
    }
    return -1;
}

/* A conda environment or a runtime in /usr/local keeps its packages' libraries in PREFIX/lib. */
static void add_prefix(GPtrArray *patterns, const HtModule *module)
{
    int length = prefix_of_main_module(module);
    if (length >= 0) {
        g_ptr_array_add(patterns, g_strdup_printf("%.*s/bin/*", length, module->path));
        g_ptr_array_add(patterns, g_strdup_printf("%.*s/lib/*", length, module->path));
    } else if (ht_module_is_only_interpreter(module)) {
        g_autofree char *folder = g_path_get_dirname(module->path);
        g_autofree char *prefix = g_path_get_dirname(folder);
        if (g_str_has_suffix(folder, "/bin") || g_str_has_suffix(folder, "/lib"))
            g_ptr_array_add(patterns, g_build_filename(prefix, "lib", "*", NULL));
    }
}

/* Returns NULL-ended patterns. */
static GPtrArray *list_places(const HtRecording *recording)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    g_autofree char **lines = ht_data_lines("installed.txt");
    for (char **line = lines; *line; line++)
        g_ptr_array_add(patterns, *line);
    for (uint32_t id = 1; id <= recording->module_count; id++)
        add_prefix(patterns, &recording->modules[id]);
    g_ptr_array_add(patterns, NULL);
    return patterns;
}

HtInstalledCode *ht_installed_code_new(const HtRecording *recording)
{
    g_autoptr(GPtrArray) list = list_places(recording);
    const char *const *places = (const char *const *)list->pdata;
    HtInstalledCode *code = g_new(HtInstalledCode, 1);
    *code = (HtInstalledCode){recording, g_new0(bool, recording->module_count + 1ul),
                              g_new0(bool, recording->file_count + 1ul)};
    for (uint32_t id = 1; id <= recording->module_count; id++) {
        const HtModule *module = &recording->modules[id];
        /* The kernel's vdso has a name but no folder. */
        code->modules[id] = ht_patterns_match(places, module->path) ||
                            (!module->kind && !strchr(module->path, '/'));
    }
    for (uint32_t id = 1; id <= recording->file_count; id++)
        code->files[id] = ht_patterns_match(places, recording->files[id]);
    return code;
}

void ht_installed_code_free(HtInstalledCode *code)
{
    g_free(code->modules);
    g_free(code->files);
    g_free(code);
}

static bool is_own_java_method(const HtModule *module, const HtFunction *function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(java_packages); i++) {
        if (g_str_has_prefix(function->name, java_packages[i]))
            return false;
    }
    return g_strcmp0(module->runtime, HT_RUNTIME_JAVA) == 0;
}

bool ht_frame_is_installed(const HtInstalledCode *code, const HtFrame *frame)
{
    const HtRecording *recording = code->recording;
    const HtLocation *location = &recording->locations[frame->location];
    const HtModule *module = &recording->modules[location->module];
    if (module->kind == HT_MODULE_SCRIPT)
        return code->modules[location->module];
    if (module->kind == HT_MODULE_GENERATED)
        return !is_own_java_method(module, &recording->functions[frame->function]);
    if (location->in_interpreter || !location->module || code->files[frame->file])
        return true;
    bool has_source = frame->file && recording->digests[frame->file].checksum &&
                      g_path_is_absolute(recording->files[frame->file]);
    return code->modules[location->module] && (!has_source || prefix_of_main_module(module) >= 0);
}
