#include "recorder/suites/declared.h"

#include "profile/base/files.h"
#include "profile/base/text.h"
#include "recorder/system/procfs.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 256 << 20
};

static void free_test(void *data)
{
    HtDeclaredTest *test = data;
    g_free(test->name);
    g_free(test->place);
    g_strfreev(test->command);
    g_free(test->folder);
    g_strfreev(test->environment);
    g_free(test);
}

HtDeclaredTests *ht_declared_tests_new(void)
{
    HtDeclaredTests *list = g_new(HtDeclaredTests, 1);
    *list = (HtDeclaredTests){
        g_ptr_array_new_with_free_func(free_test),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)};
    return list;
}

void ht_declared_tests_free(HtDeclaredTests *list)
{
    g_hash_table_unref(list->by_last_word);
    g_ptr_array_unref(list->tests);
    g_ptr_array_unref(list->files);
    g_string_free(list->versions, true);
    g_free(list);
}

static size_t count_words(char *const *words)
{
    return g_strv_length((char **)words);
}

/* Without its folder, as it may be the program, which the runner looks up. */
static const char *last_word(char *const *command)
{
    return ht_text_base_name(command[count_words(command) - 1]);
}

HtDeclaredTest *ht_declared_tests_add(HtDeclaredTests *list, HtDeclaredTest test)
{
    HtDeclaredTest *kept = g_memdup2(&test, sizeof test);
    g_ptr_array_add(list->tests, kept);
    GPtrArray *alike = g_hash_table_lookup(list->by_last_word, last_word(kept->command));
    if (!alike) {
        alike = g_ptr_array_new();
        g_hash_table_insert(list->by_last_word, (char *)last_word(kept->command), alike);
    }
    g_ptr_array_add(alike, kept);
    return kept;
}

/* Returns whether the file can be read whole. */
static bool append_version(GString *versions, const char *path)
{
    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    g_string_append_printf(versions, "%jd.%ld %jd,", (intmax_t)status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec, (intmax_t)status.st_size);
    return exists && S_ISREG(status.st_mode) && status.st_size && status.st_size <= LARGEST_FILE;
}

char *ht_declared_tests_read_file(HtDeclaredTests *list, const char *path)
{
    g_ptr_array_add(list->files, g_strdup(path));
    char *text = NULL;
    if (append_version(list->versions, path))
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

bool ht_declared_tests_are_stale(const HtDeclaredTests *list)
{
    g_autoptr(GString) versions = g_string_new(NULL);
    for (unsigned i = 0; i < list->files->len; i++)
        append_version(versions, list->files->pdata[i]);
    return !g_string_equal(versions, list->versions);
}

static bool is_same_program(const char *declared, const char *run)
{
    return g_str_equal(ht_text_base_name(declared), ht_text_base_name(run)) &&
           (!g_path_is_absolute(declared) || g_str_equal(declared, run) ||
            ht_is_same_file(declared, run));
}

static bool ends_with(char *const *command, char *const *declared)
{
    size_t length = count_words(command), count = count_words(declared);
    return count <= length &&
           g_strv_equal((const char *const *)declared + 1,
                        (const char *const *)command + length - count + 1) &&
           is_same_program(declared[0], command[length - count]);
}

/* The tests with the longest command that this one ends with. */
static GPtrArray *find_by_command(const HtDeclaredTests *list, char *const *command)
{
    const GPtrArray *alike = g_hash_table_lookup(list->by_last_word, last_word(command));
    GPtrArray *found = g_ptr_array_new();
    size_t longest = 0;
    for (unsigned i = 0; alike && i < alike->len; i++) {
        HtDeclaredTest *test = alike->pdata[i];
        if (count_words(test->command) < longest || !ends_with(command, test->command))
            continue;
        if (count_words(test->command) > longest)
            g_ptr_array_set_size(found, 0);
        longest = count_words(test->command);
        g_ptr_array_add(found, test);
    }
    /* What stands in front may then be another test's own wrapper, in a form that we cannot tell.
     */
    for (unsigned i = 0; alike && found->len && longest < count_words(command) && i < alike->len;
         i++) {
        char *const *other = ((const HtDeclaredTest *)alike->pdata[i])->command;
        if (list->is_partial || (count_words(other) > longest &&
                                 ends_with(other, ((HtDeclaredTest *)found->pdata[0])->command)))
            g_ptr_array_set_size(found, 0);
    }
    return found;
}

/* The last setting counts. */
static const char *declared_value(const HtDeclaredTest *test, const char *name)
{
    const char *value = NULL;
    for (char **setting = test->environment; setting && *setting; setting++)
        value = g_environ_getenv((char *[]){*setting, NULL}, name) ?: value;
    return value;
}

/* Only variables in which the tests differ count, as a runner may add to one that they all set. */
static void keep_by_environment(GPtrArray *tests, int pid, int runner)
{
    g_auto(GStrv) actual = ht_proc_words(pid, "environ");
    g_auto(GStrv) inherited = ht_proc_words(runner, "environ");
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; *actual && i < tests->len; i++) {
        for (char **at = ((HtDeclaredTest *)tests->pdata[i])->environment; at && *at; at++)
            g_hash_table_add(names, g_strndup(*at, strcspn(*at, "=")));
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (char *name; g_hash_table_iter_next(&each, (void **)&name, NULL);) {
        bool differs = false;
        for (unsigned i = 1; i < tests->len; i++)
            differs |= g_strcmp0(declared_value(tests->pdata[i], name),
                                 declared_value(tests->pdata[0], name)) != 0;
        const char *value = g_environ_getenv(actual, name) ?: "";
        for (unsigned i = tests->len; differs && i--;) {
            const HtDeclaredTest *test = tests->pdata[i];
            const char *expected = declared_value(test, name) ?: g_environ_getenv(inherited, name);
            if (!test->changes_more && !g_str_equal(expected ?: "", value))
                g_ptr_array_remove_index_fast(tests, i);
        }
    }
}

const HtDeclaredTest *ht_declared_tests_match(const HtDeclaredTests *list, char *const *command,
                                              int pid, int runner)
{
    if (!*command)
        return NULL;
    g_autoptr(GPtrArray) tests = find_by_command(list, command);
    g_autofree char *folder = tests->len ? ht_proc_link(pid, "cwd") : NULL;
    for (unsigned i = tests->len; folder && i--;) {
        if (!ht_is_same_file(((HtDeclaredTest *)tests->pdata[i])->folder, folder))
            g_ptr_array_remove_index_fast(tests, i);
    }
    if (tests->len > 1)
        keep_by_environment(tests, pid, runner);
    /* CTest declares a test once for each configuration. */
    const HtDeclaredTest *first = tests->len ? tests->pdata[0] : NULL;
    for (unsigned i = 1; i < tests->len; i++) {
        const HtDeclaredTest *test = tests->pdata[i];
        if (!g_str_equal(test->name, first->name) || !g_str_equal(test->place, first->place))
            return NULL;
    }
    return first;
}
