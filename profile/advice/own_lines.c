#include "profile/advice/own_lines.h"

#include "profile/analysis/installed.h"
#include "profile/analysis/lines.h"
#include "profile/analysis/sites.h"
#include "profile/base/pages.h"
#include "profile/leaks/judged.h"

#define NOT_OWN UINT32_MAX

/* A header of the system's may be compiled into the user's module. A site is a wrapper only where
 * the stack has nothing else. */
static bool is_own(const HtInstalledCode *installed, uint32_t id)
{
    const HtRecording *recording = installed->recording;
    const HtFrame *frame = &recording->frames[id];
    const HtFunction *function = &recording->functions[frame->function];
    const HtModule *module = &recording->modules[function->module];
    return function->named && !ht_frame_is_installed(installed, frame) &&
           !ht_path_is_system(module->path) && !ht_module_is_c_library(module) &&
           !(frame->file && ht_path_is_system(recording->files[frame->file])) &&
           !ht_frame_is_wrapper(recording, id);
}

uint32_t *ht_find_own_lines(const HtRecording *recording, const bool *selected)
{
    g_autoptr(GHashTable) seen = ht_line_set_new();
    g_autoptr(HtInstalledCode) installed = ht_installed_code_new(recording);
    g_autofree uint32_t *by_frame = g_new0(uint32_t, recording->frame_count + 1ul);
    g_autofree uint32_t *lines = ht_new_by_id(uint32_t, recording->origin_count);
    for (uint32_t origin = 1; origin <= recording->origin_count; origin++) {
        if (!selected[origin])
            continue;
        uint32_t frame = ht_origin_site_cursor(recording, origin).frame;
        if (!by_frame[frame])
            by_frame[frame] = is_own(installed, frame)
                                  ? ht_line_set_intern(seen, recording->frames, frame)
                                  : NOT_OWN;
        if (by_frame[frame] != NOT_OWN)
            lines[origin] = by_frame[frame];
    }
    return g_hash_table_size(seen) ? g_steal_pointer(&lines) : NULL;
}
