#include "profile/present/source_places.h"

#include "profile/analysis/sites.h"
#include "profile/leaks/judged.h"
#include "profile/present/frames.h"

static bool in_system_module(const HtRecording *recording, const HtFrame *frame)
{
    return ht_path_is_system(recording->modules[recording->locations[frame->location].module].path);
}

/* What follows /rustc/COMMIT/, under which Rust's standard library was built; or NULL. */
static const char *path_in_rust(const char *path)
{
    enum {
        COMMIT_DIGITS = 40
    };
    if (!path || !g_str_has_prefix(path, "/rustc/"))
        return NULL;
    const char *commit = path + strlen("/rustc/");
    return strspn(commit, "0123456789abcdef") == COMMIT_DIGITS && commit[COMMIT_DIGITS] == '/'
               ? commit + COMMIT_DIGITS + 1
               : NULL;
}

const char *ht_source_portable_path(const char *path)
{
    return path_in_rust(path) ?: path;
}

static bool is_own(const HtRecording *recording, const HtFrame *frame)
{
    return frame->file && !in_system_module(recording, frame) &&
           !ht_path_is_system(recording->files[frame->file]) &&
           !path_in_rust(recording->files[frame->file]);
}

char *ht_source_frame_path(const HtSourceSearch *search, uint32_t id)
{
    const HtFrame *frame = &search->recording->frames[id];
    const char *path = search->recording->files[frame->file];
    return !path || in_system_module(search->recording, frame) || path_in_rust(path)
               ? g_strdup(ht_source_portable_path(path))
               : ht_source_path(search, path);
}

char *ht_source_place(const HtSourceSearch *search, uint32_t id)
{
    const HtFrame *frame = &search->recording->frames[id];
    const char *in_rust = path_in_rust(search->recording->files[frame->file]);
    if (in_rust && frame->line)
        return g_strdup_printf("%s:%u", in_rust, frame->line);
    if (!is_own(search->recording, frame))
        return ht_frame_place(search->recording, id);
    g_autofree char *path = ht_source_frame_path(search, id);
    if (!frame->line)
        return g_steal_pointer(&path);
    g_autofree char *place = g_strdup_printf("%s:%u", path, frame->line);
    HtSourceMatch state = ht_source_state(search, id);
    return g_strconcat(place,
                       state == HT_SOURCE_CHANGED ? " (changed since the recording)"
                       : state == HT_SOURCE_NEWER ? " (changed since the build)"
                                                  : "",
                       NULL);
}

uint32_t ht_source_own_frame(const HtSourceSearch *search, uint32_t origin)
{
    const HtRecording *recording = search->recording;
    uint32_t outside = 0, tested_file = 0;
    for (HtCursor at = ht_origin_site_cursor(recording, origin); origin && at.frame;
         ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        if (frame->file == tested_file || !is_own(recording, frame))
            continue;
        g_autofree char *path = ht_source_path(search, recording->files[frame->file]);
        if (!g_path_is_absolute(path))
            return at.frame;
        outside = outside ?: at.frame;
        tested_file = frame->file;
    }
    return outside;
}
