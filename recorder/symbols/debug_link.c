#include "recorder/symbols/debug_link.h"

#include "profile/base/text.h"

#include <stdlib.h>
#include <unistd.h>

static void add_if_there(GPtrArray *found, const char *first, const char *second, const char *name)
{
    g_autofree char *path = g_build_filename(first, second, name, NULL);
    if (access(path, F_OK) == 0)
        g_ptr_array_add(found, g_steal_pointer(&path));
}

/* Below an absolute folder, the module's own is tried with ever fewer of its leading parts. */
static void search_folder(GPtrArray *found, const char *folder, const char *home, const char *name)
{
    if (!g_path_is_absolute(folder)) {
        add_if_there(found, home, folder, name);
        return;
    }
    for (const char *rest = home; rest; rest = strchr(rest + 1, '/'))
        add_if_there(found, folder, rest, name);
    add_if_there(found, folder, "", name);
}

static void search(GPtrArray *found, const char *module_path, const char *link,
                   char *const *folders)
{
    const char *base = ht_text_base_name(module_path);
    g_autofree char *home = g_path_get_dirname(module_path);
    g_autofree char *usual = g_strconcat(base, ".debug", NULL);
    for (; *folders; folders++) {
        search_folder(found, *folders, home, link ?: usual);
        if (!link && **folders)
            search_folder(found, *folders, home, base);
    }
}

GPtrArray *ht_debug_link_list_files(const char *module_path, const char *link,
                                    const char *search_path)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) folders = g_strsplit(search_path, ":", 0);
    search(found, module_path, link, folders);
    g_autofree char *target = realpath(module_path, NULL);
    if (target && !g_str_equal(target, module_path))
        search(found, target, link, folders);
    return found;
}
