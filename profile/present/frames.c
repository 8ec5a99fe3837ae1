#include "profile/present/frames.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/leaks/judged.h"
#include "profile/present/frameworks.h"

const char *ht_frame_file_name(const HtRecording *recording, uint32_t id)
{
    const HtFrame *frame = &recording->frames[id];
    const HtFunction *function = &recording->functions[frame->function];
    if (!frame->file)
        return function->named ? recording->modules[function->module].name : "";
    return ht_text_base_name(recording->files[frame->file]);
}

char *ht_frame_place_of_sum(const HtRecording *recording, uint32_t id, uint64_t line_value,
                            uint64_t value)
{
    const HtFrame *frame = &recording->frames[id];
    const char *file = ht_frame_file_name(recording, id);
    if (!frame->file || !frame->line)
        return g_strdup(file);
    if (line_value == value)
        return g_strdup_printf("%s:%u", file, frame->line);
    return g_strdup_printf("%s, %s on line %u", file,
                           ht_format_share((double)line_value, (double)value).text, frame->line);
}

char *ht_frame_place(const HtRecording *recording, uint32_t id)
{
    return ht_frame_place_of_sum(recording, id, 0, 0);
}

static bool is_start_up(const HtRecording *recording, uint32_t frame)
{
    const HtFunction *function = &recording->functions[recording->frames[frame].function];
    return g_str_equal(function->name, "_start") ||
           g_str_has_prefix(recording->modules[function->module].name, "libc.so");
}

GArray *ht_stack_lines_unfolded(const HtRecording *recording, HtCursor start)
{
    GArray *lines = g_array_new(false, false, sizeof(HtStackLine));
    unsigned kept = 0;
    uint32_t previous = 0;
    bool past_main = false;
    for (HtCursor at = start; at.frame && !past_main; ht_cursor_step(recording, &at)) {
        uint32_t function = recording->frames[at.frame].function;
        if (function == previous)
            g_array_index(lines, HtStackLine, lines->len - 1).repeats++;
        else
            g_array_append_val(lines, ((HtStackLine){at.frame, 1}));
        kept = is_start_up(recording, at.frame) ? kept : lines->len;
        past_main = ht_frame_is_main(recording, at.frame);
        previous = function;
    }
    return g_array_set_size(lines, kept ?: lines->len);
}

GArray *ht_stack_lines(const HtRecording *recording, HtCursor start)
{
    GArray *lines = ht_stack_lines_unfolded(recording, start);
    ht_stack_lines_fold_frameworks(recording, lines);
    return lines;
}

char *ht_stack_line_name(const HtRecording *recording, HtStackLine line)
{
    if (line.framework)
        return g_strdup_printf("[%u frames of %s]", line.repeats, line.framework);
    const char *name = ht_function_short_name(recording, recording->frames[line.frame].function);
    return line.repeats > 1 ? g_strdup_printf("%s ×%u", name, line.repeats) : g_strdup(name);
}

void ht_stack_lines_drop_wrappers(const HtRecording *recording, GArray *lines)
{
    HtStackLine *line = (HtStackLine *)lines->data;
    unsigned kept = 1;
    for (unsigned i = 1; i < lines->len; i++) {
        if (!ht_frame_is_wrapper(recording, line[i].frame))
            line[kept++] = line[i];
    }
    g_array_set_size(lines, kept);
}

const char *ht_origin_site_name(const HtRecording *recording, uint32_t origin)
{
    return ht_function_short_name(recording, ht_origin_sites(recording)[origin]);
}

uint32_t ht_named_caller_of_site(const HtRecording *recording, uint32_t origin)
{
    HtCursor site = ht_origin_site_cursor(recording, origin);
    for (HtCursor at = site; at.frame; ht_cursor_step(recording, &at)) {
        uint32_t function = recording->frames[at.frame].function;
        if (recording->functions[function].named)
            return ht_cursor_equal(at, site) ? 0 : function;
    }
    return 0;
}

uint32_t ht_frame_of_death(const HtRecording *recording, uint32_t stack)
{
    for (HtCursor at = ht_cursor_at(recording, stack); at.frame; ht_cursor_step(recording, &at)) {
        uint32_t module = recording->locations[recording->frames[at.frame].location].module;
        if (!ht_module_is_c_library(&recording->modules[module]))
            return at.frame;
    }
    return ht_cursor_at(recording, stack).frame;
}
