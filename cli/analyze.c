#include "cli/analyze.h"

#include <glib.h>
#include <stdbool.h>

static bool has_viewer(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: ".");
    g_autofree char *viewer = g_build_filename(folder, "heaptrack-c-gui", NULL);
    return g_file_test(viewer, G_FILE_TEST_IS_EXECUTABLE);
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
