#include "recorder/suites/suite.h"

#include "recorder/suites/runners.h"
#include "recorder/system/procfs.h"

#include <unistd.h>

enum {
    MOST_WRAPPERS = 4 /* processes between a runner and the recorder */
};

typedef struct {
    uint32_t test;
    uint32_t parent_of_cases;
    const char *executable;
    HtRunner *runner; /* that it is, or is a fork of; or NULL */
    HtCases *cases;   /* NULL until they are asked for */
} Image;

struct HtSuite {
    HtWriter *writer;
    GArray *images; /* by id */
    GPtrArray *runners;
    GStringChunk *executables;
};

static void clear_image(void *data)
{
    g_clear_pointer(&((Image *)data)->cases, ht_cases_free);
}

static void free_runner(void *runner)
{
    ht_runner_free(runner);
}

HtSuite *ht_suite_new(HtWriter *writer)
{
    HtSuite *suite = g_new(HtSuite, 1);
    *suite = (HtSuite){writer, g_array_new(false, false, sizeof(Image)),
                       g_ptr_array_new_with_free_func(free_runner), g_string_chunk_new(PATH_MAX)};
    g_array_set_clear_func(suite->images, clear_image);
    g_array_append_val(suite->images, ((Image){.executable = ""}));
    return suite;
}

void ht_suite_free(HtSuite *suite)
{
    g_array_unref(suite->images);
    g_ptr_array_unref(suite->runners);
    g_string_chunk_free(suite->executables);
    g_free(suite);
}

/* These two return 0 if the process is no test. */
static uint32_t test_of_child(HtSuite *suite, uint32_t outer, HtRunner *runner, int pid,
                              char *const *command)
{
    const HtDeclaredTest *test = runner ? ht_runner_find_test(runner, pid, command) : NULL;
    return test ? ht_writer_intern_test(suite->writer, outer, ht_runner_kind(runner), test->name,
                                        test->place)
                : 0;
}

static uint32_t test_of_driver(HtSuite *suite, uint32_t outer, int pid, char *const *command)
{
    const char *name = ht_automake_test_name(command);
    g_autofree char *folder = name ? ht_proc_link(pid, "cwd") : NULL;
    return name ? ht_writer_intern_test(suite->writer, outer, HT_TEST_AUTOMAKE, name, folder ?: "")
                : 0;
}

static uint32_t test_around_recorder(HtSuite *suite)
{
    int child = getpid();
    HtProcStatus status = {.parent = getppid()};
    for (unsigned level = 0; level < MOST_WRAPPERS && status.parent > 0; level++) {
        g_auto(GStrv) command = ht_proc_words(status.parent, "cmdline");
        g_autoptr(HtRunner) runner = ht_runner_new(status.parent, command);
        if (runner) {
            g_auto(GStrv) child_command = ht_proc_words(child, "cmdline");
            return test_of_child(suite, 0, runner, child, child_command);
        }
        uint32_t test = test_of_driver(suite, 0, status.parent, command);
        child = status.parent;
        if (test || !ht_proc_status(child, &status))
            return test;
    }
    return 0;
}

/* Most commands are told from a runner's and a driver's without being taken apart. */
static bool may_run_tests(const char *command)
{
    return strstr(command, "ctest") || strstr(command, "meson") || strstr(command, "--trs-file");
}

static void identify(HtSuite *suite, const Image *parent, const HtProcessStart *start, Image *image)
{
    g_auto(GStrv) command = NULL;
    if (!(parent->runner || may_run_tests(start->command)) ||
        !g_shell_parse_argv(start->command, NULL, &command, NULL))
        return;
    uint32_t test = test_of_child(suite, image->test, parent->runner, start->pid, command)
                        ?: test_of_driver(suite, image->test, start->pid, command);
    if (test)
        image->test = image->parent_of_cases = test;
    image->runner = ht_runner_new(start->pid, command);
    if (image->runner)
        g_ptr_array_add(suite->runners, image->runner);
}

void ht_suite_add_image(HtSuite *suite, HtProcessStart *start)
{
    Image parent = g_array_index(suite->images, Image, start->parent);
    Image image = {start->began == HT_START_LAUNCH ? test_around_recorder(suite)
                                                   : start->test ?: parent.test,
                   .executable = g_string_chunk_insert_const(suite->executables, start->executable)};
    /* A program that starts itself runs the same cases, not cases within a case. */
    image.parent_of_cases =
        image.executable == parent.executable ? parent.parent_of_cases : image.test;
    /* Such a child goes through all of the program's start-up before it gets to its case. */
    if (strstr(start->command, "--gtest_internal_run_death_test=") && start->began != HT_START_FORK)
        image.test = image.parent_of_cases;
    if (start->began == HT_START_FORK)
        image.runner = parent.runner;
    else if (start->began != HT_START_ATTACH)
        identify(suite, &parent, start, &image);
    start->test = image.test;
    if (start->reused_row) {
        Image *old = &g_array_index(suite->images, Image, start->reused_row);
        clear_image(old);
        *old = image;
    } else {
        g_array_append_val(suite->images, image);
    }
}

HtCases *ht_suite_cases(HtSuite *suite, uint32_t id)
{
    Image *image = &g_array_index(suite->images, Image, id);
    if (!image->cases)
        image->cases =
            ht_cases_new(suite->writer, image->test, image->parent_of_cases, image->executable);
    return image->cases;
}
