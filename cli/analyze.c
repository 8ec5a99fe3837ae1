#include "cli/analyze.h"

#include <glib.h>
#include <stdbool.h>

#define VIEWER "heaptrack-c-gui"

static bool has_viewer(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: ".");
    g_autofree char *beside = g_build_filename(folder, VIEWER, NULL);
    g_autofree char *found = g_find_program_in_path(beside) ?: g_find_program_in_path(VIEWER);
    return found != NULL;
}

const char *ht_analyze_choose_command(char *const *words)
{
    for (; *words; words++) {
        if (**words == '-') /* one of heaptrack_print's flags */
            return "print";
    }
    bool has_display = *(g_getenv("DISPLAY") ?: "") || *(g_getenv("WAYLAND_DISPLAY") ?: "");
    return has_display && has_viewer() ? "view" : "print";
}
