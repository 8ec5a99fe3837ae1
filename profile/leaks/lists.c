#include "profile/leaks/lists.h"

#include "profile/analysis/pattern.h"
#include "profile/base/data.h"

#include <glib.h>
#include <string.h>

static const char *const files[HT_LIST_COUNT] = {
    [HT_LIST_LAUNCHERS] = "judged/launchers.txt",
    [HT_LIST_SHELLS] = "judged/shells.txt",
    [HT_LIST_RUNNERS] = "judged/runners.txt",
    [HT_LIST_COMPILERS] = "judged/compilers.txt",
    [HT_LIST_INTERPRETERS] = "judged/interpreters.txt",
    [HT_LIST_SELF_CONTAINED] = "judged/self-contained.txt",
    [HT_LIST_SYSTEM_FOLDERS] = "judged/system-folders.txt",
    [HT_LIST_TOOL_FOLDERS] = "judged/tool-folders.txt",
};

static char **patterns_of(HtList list)
{
    static char **patterns[HT_LIST_COUNT];
    if (g_once_init_enter(&patterns[list]))
        g_once_init_leave(&patterns[list], ht_data_lines(files[list]));
    return patterns[list];
}

/* NULL if the path is not in the folder. The root folder, where containers start, is nobody's own.
 */
static const char *path_within(const char *path, const char *folder)
{
    if (!folder || !g_str_has_prefix(path, folder) || path[strlen(folder)] != '/')
        return NULL;
    return path + strlen(folder) + 1;
}

bool ht_list_covers(HtList list, const char *text, const char *folder)
{
    const char *relative = path_within(text, folder);
    for (char **line = patterns_of(list); *line; line++) {
        bool denies = **line == '!';
        const char *pattern = *line + denies;
        if (g_str_has_prefix(pattern, "./")
                ? relative && ht_pattern_matches(pattern + strlen("./"), relative)
                : ht_pattern_matches(pattern, text))
            return !denies;
    }
    return false;
}
