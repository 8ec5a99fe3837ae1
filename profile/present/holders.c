#include "profile/present/holders.h"

#include "profile/analysis/names.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/frames.h"
#include "profile/present/times.h"

enum {
    LISTED_ROOTS = 2,
    NEGLIGIBLE_SHARE = 20, /* one part in this many */
};

static char *title_of_root(const HtHolderName *name)
{
    static const char joint[] = " in ";
    const char *function = name->kind == HT_HOLDER_THREAD ? strstr(name->name, joint) : NULL;
    if (!function)
        return g_strdup(name->name);
    g_autofree char *shorter = ht_name_short(function + strlen(joint));
    return g_strdup_printf("%.*s%s%s", (int)(function - name->name), name->name, joint, shorter);
}

static char *place_of_root(const HtHolderName *name)
{
    if (!name->file || g_str_has_suffix(name->name, ht_text_base_name(name->file)))
        return NULL;
    return name->line ? g_strdup_printf("%s:%u", ht_text_base_name(name->file), name->line)
                      : g_strdup(ht_text_base_name(name->file));
}

char *ht_holder_title(const HtHolder *holder)
{
    if (!holder->frame)
        return title_of_root(&holder->name);
    const HtRecording *recording = holder->recording;
    const char *function =
        ht_function_short_name(recording, recording->frames[holder->frame].function);
    g_autofree char *class = holder->name.name ? ht_name_short(holder->name.name) : NULL;
    HtFigure count = ht_format_count(holder->blocks);
    if (!holder->blocks) /* it is gone since the old side */
        return g_strdup_printf("%s from %s", class ?: "blocks", function);
    if (class)
        return g_strdup_printf("%s × %s from %s", count.text, class, function);
    return g_strdup_printf("%s %s from %s", count.text, holder->blocks == 1 ? "block" : "blocks",
                           function);
}

char *ht_holder_remark(const HtHolder *holder)
{
    if (holder->frame)
        return ht_frame_place(holder->recording, holder->frame);
    g_autofree char *place = place_of_root(&holder->name);
    if (holder->name.kind == HT_HOLDER_THREAD)
        return g_strdup(place ?: "");
    return g_strjoin(", ", ht_holder_kind_name(holder->name.kind), place, NULL);
}

char *ht_describe_roots(const HtRecording *recording, const GArray *roots)
{
    const HtRootShare *shares = (const HtRootShare *)roots->data;
    uint64_t total = 0, left;
    for (size_t i = 0; i < roots->len; i++)
        total += shares[i].bytes;
    left = total;
    GString *text = g_string_new("held by ");
    for (size_t i = 0; i < MIN(roots->len, LISTED_ROOTS) && left > total / NEGLIGIBLE_SHARE; i++) {
        const HtHolderName *name = &recording->holder_names[shares[i].name];
        g_autofree char *title = shares[i].name ? title_of_root(name) : g_strdup("nothing");
        g_autofree char *place = shares[i].name ? place_of_root(name) : g_strdup("lost");
        left -= shares[i].bytes;
        const char *quote =
            shares[i].name && name->kind == HT_HOLDER_GLOBAL && !strchr(title, ' ') ? "`" : "";
        g_string_append_printf(text, "%s%s%s%s", i ? " and " : "", quote, title, quote);
        HtFigure share = ht_format_share((double)shares[i].bytes, (double)total);
        if (i || left > total / NEGLIGIBLE_SHARE)
            g_string_append_printf(text, " (%s%s%s)", share.text, place ? ", " : "", place ?: "");
        else if (place)
            g_string_append_printf(text, " (%s)", place);
    }
    return g_string_free(text, false);
}

static char *describe_inspection(const HtRecording *recording, const HtInspectionChoice *choice)
{
    const HtScan *scan = &recording->scans[choice->scan];
    GString *text = g_string_new(NULL);
    if (choice->old_scan)
        g_string_printf(
            text, "from the inspection at %s to that at %s",
            ht_format_moment(&recording->run, recording->scans[choice->old_scan].time).text,
            ht_format_moment(&recording->run, scan->time).text);
    else
        g_string_printf(text, "at the inspection at %s",
                        ht_format_moment(&recording->run, scan->time).text);
    if (!choice->old_scan && choice->count > 1)
        g_string_append_printf(text, ", one of %u", choice->count);
    if (recording->process_count > 1)
        g_string_append_printf(text, ", in %s (pid %d)",
                               recording->processes[scan->process].run_name,
                               recording->processes[scan->process].pid);
    return g_string_free(text, false);
}

char *ht_holder_tree_describe(const HtRecording *recording, const HtHolderTree *tree)
{
    g_autofree char *when = describe_inspection(recording, &tree->choice);
    return g_strconcat(tree->compares ? "what grew " : "what kept the blocks alive ", when, NULL);
}
