#include "profile/leaks/programs.h"

#include "profile/base/text.h"
#include "profile/leaks/judged.h"
#include "profile/leaks/lists.h"

#include <string.h>

enum {
    MOST_WORDS_BEFORE_SCRIPT = 2 /* a #! line gives an interpreter and one argument */
};

static bool is_in_tool_folder(const HtRecording *recording, const char *path)
{
    static const char *const layout[] = {"/bin/", "/sbin/", "/libexec/", "/lib/", "/lib64/"};
    for (size_t i = 0; i < G_N_ELEMENTS(layout); i++) {
        if (strstr(path, layout[i]))
            return ht_list_covers(HT_LIST_TOOL_FOLDERS, path, recording->run.directory);
    }
    return false;
}

bool ht_path_is_installed(const HtRecording *recording, const char *path)
{
    return ht_path_is_system(path) || is_in_tool_folder(recording, path);
}

/* Returns NULL for a command that was cut short, or is not known. */
static char **words_of(const HtProcess *process)
{
    char **words = NULL;
    return g_shell_parse_argv(process->command, NULL, &words, NULL) ? words : NULL;
}

/* The script that an interpreter was given, or NULL. Sets `is_module` for python3 -m NAME. */
static char *find_script(const HtProcess *process, bool *is_module)
{
    bool shell = ht_list_covers(HT_LIST_SHELLS, process->name, NULL);
    if (!shell && !ht_list_covers(HT_LIST_INTERPRETERS, process->name, NULL))
        return NULL;
    g_auto(GStrv) words = words_of(process);
    for (char **word = words ? words + 1 : NULL; word && *word; word++) {
        if (**word != '-')
            return g_strdup(*word);
        /* With -c, or perl's -e, the next word is the program's text. */
        if ((*word)[1] != '-' && strpbrk(*word, shell ? "c" : "ce"))
            return NULL;
        *is_module = !shell && g_str_equal(*word, "-m");
    }
    return NULL;
}

/* The base name of the script that it runs, if that is not the user's own; or NULL. */
static char *find_installed_script(const HtRecording *recording, const HtProcess *process)
{
    bool is_module = false;
    g_autofree char *script = find_script(process, &is_module);
    if (!script || is_module)
        return g_steal_pointer(&script);
    const char *folder = recording->run.directory;
    if (!g_path_is_absolute(script) && !(folder && g_path_is_absolute(folder)))
        return NULL;
    g_autofree char *path =
        g_canonicalize_filename(script, g_path_is_absolute(script) ? "/" : folder);
    return ht_path_is_installed(recording, path) ? g_path_get_basename(path) : NULL;
}

static HtProgramKind listed_kind(const char *name, HtProgramKind otherwise)
{
    static const struct {
        HtList list;
        HtProgramKind kind;
    } lists[] = {{HT_LIST_LAUNCHERS, HT_PROGRAM_LAUNCHER},
                 {HT_LIST_SHELLS, HT_PROGRAM_SHELL},
                 {HT_LIST_RUNNERS, HT_PROGRAM_RUNNER},
                 {HT_LIST_COMPILERS, HT_PROGRAM_COMPILER}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (ht_list_covers(lists[i].list, name, NULL))
            return lists[i].kind;
    }
    return otherwise;
}

HtProgram ht_program_of(const HtRecording *recording, const HtProcess *process)
{
    if (!ht_path_is_installed(recording, process->executable))
        return (HtProgram){HT_PROGRAM_OWN};
    HtProgramKind kind = listed_kind(
        process->name, ht_path_is_system(process->executable) ? HT_PROGRAM_SYSTEM : HT_PROGRAM_OWN);
    g_autofree char *script = find_installed_script(recording, process);
    if (script)
        kind = listed_kind(script, kind);
    return (HtProgram){
        .kind = kind,
        .installed_script = script != NULL,
        .self_contained = kind == HT_PROGRAM_COMPILER ||
                          ht_list_covers(HT_LIST_SELF_CONTAINED, script ?: process->name, NULL),
        .interpreter = ht_list_covers(HT_LIST_INTERPRETERS, process->name, NULL),
    };
}

char *ht_program_name(const HtProcess *process)
{
    bool is_module = false;
    g_autofree char *script = find_script(process, &is_module);
    return g_strdup(script ? ht_text_base_name(script) : process->run_name);
}

bool ht_library_is_own(const HtRecording *recording, const HtProcess *process, HtProgramKind kind,
                       const char *path)
{
    /* The kernel's vdso has a name but no folder. */
    if (kind == HT_PROGRAM_COMPILER || !strchr(path, '/') || ht_path_is_system(path))
        return false;
    /* A tool from another installation brings its libraries. But pip puts the user's extensions
     * among them. */
    return ht_path_is_system(process->executable) || !is_in_tool_folder(recording, path) ||
           strstr(path, "/site-packages/");
}

bool ht_launcher_names(const HtProcess *launcher, const HtProcess *process)
{
    g_auto(GStrv) given = words_of(launcher);
    g_auto(GStrv) words = words_of(process);
    if (!given || !words)
        return false;
    unsigned given_count = g_strv_length(given), count = g_strv_length(words);
    for (unsigned first = 0; first <= MOST_WORDS_BEFORE_SCRIPT && first < count; first++) {
        if (count - first >= given_count || (first && !strchr(words[first], '/')))
            continue;
        char **end = given + given_count - (count - first);
        if (g_str_equal(ht_text_base_name(*end), ht_text_base_name(words[first])) &&
            g_strv_equal((const char *const *)end + 1, (const char *const *)words + first + 1))
            return true;
    }
    return false;
}
