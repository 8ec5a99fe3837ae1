#include "cli/memcheck/option_words.h"

#include "cli/terminal/terminal.h"
#include "profile/base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME ".valgrindrc"

static void add_word(GPtrArray *words, const char *source, const char *text)
{
    size_t size = strlen(text) + 1;
    HtOptionWord *word = g_malloc(sizeof *word + size);
    word->source = source;
    memcpy(word->text, text, size);
    g_ptr_array_add(words, word);
}

/* Valgrind knows no quotes and no comments here. */
static void add_text(GPtrArray *words, const char *source, const char *text)
{
    g_auto(GStrv) parts = g_strsplit_set(text ?: "", " \t\n\r\f\v", -1);
    for (char **part = parts; *part; part++) {
        if (**part)
            add_word(words, source, *part);
    }
}

/* An option can name a file to overwrite, so nobody else may have written it. */
static void add_file(GPtrArray *words, const char *source, const char *path)
{
    struct stat status;
    g_autofree char *text = NULL;
    if (stat(path, &status) != 0)
        return;
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_mode & S_IWOTH)
        ht_print_warning("%s was not read: it must be a regular file of your own that not everyone "
                         "may write",
                         source);
    else if (g_file_get_contents(path, &text, NULL, NULL))
        add_text(words, source, text);
}

static void add_defaults(GPtrArray *words)
{
    const char *home = g_getenv("HOME");
    g_autofree char *in_home = home ? g_build_filename(home, FILE_NAME, NULL) : NULL;
    g_autofree char *here = g_get_current_dir();
    if (in_home)
        add_file(words, "~/" FILE_NAME, in_home);
    add_text(words, "VALGRIND_OPTS", g_getenv("VALGRIND_OPTS"));
    if (g_strcmp0(home, here) != 0)
        add_file(words, "./" FILE_NAME, FILE_NAME);
}

static bool is_this_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    return path && ht_is_same_file(path, "/proc/self/exe");
}

/* Returns the program's words. A project may wrap its tests in the checker that CTest then puts
 * before them once more. A process can have only one recorder, so the two become one check. */
static char **add_command_line(GPtrArray *words, char **argv)
{
    do {
        for (argv++; *argv && **argv == '-' && !g_str_equal(*argv, "--"); argv++)
            add_word(words, NULL, *argv);
        argv += *argv && g_str_equal(*argv, "--");
    } while (*argv && is_this_program(*argv));
    return *argv ? argv : NULL;
}

GPtrArray *ht_option_words_collect(char **argv, char ***program)
{
    GPtrArray *given = g_ptr_array_new_with_free_func(g_free);
    *program = add_command_line(given, argv);
    bool alone = false;
    for (unsigned i = 0; i < given->len; i++) {
        const HtOptionWord *word = given->pdata[i];
        if (g_str_has_prefix(word->text, "--command-line-only="))
            alone = g_str_has_suffix(word->text, "=yes");
    }
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    if (!alone)
        add_defaults(words);
    g_ptr_array_extend_and_steal(words, given);
    return words;
}
