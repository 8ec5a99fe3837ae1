/* heaptrack-c snapshot: has a running program scanned for leaks. */
#include "recorder/run/snapshot.h"
#include "cli/commands/commands.h"
#include "cli/common/options.h"
#include "cli/common/record_flags.h"
#include "cli/common/summary.h"
#include "cli/terminal/terminal.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

static const HtUsage usage = {
    .arguments = "PID",
    .summary =
        "Pause a program that was started under heaptrack-c, and scan it for lost blocks, holders\n"
        "and the parts of RSS. The result goes into its recording, and the program carries on.",
    .examples = "Examples:\n"
                "  heaptrack-c --clear -o server.db ./server &\n"
                "  heaptrack-c snapshot $(pidof server)\n"
                "  heaptrack-c check server.db",
};

static bool parse_process(int argc, char **argv, int *pid, GError **error)
{
    /* As `pidof` gives for a server that forks. */
    if (argc > 2 && ht_parse_pid(argv[1], pid, NULL) && ht_parse_pid(argv[2], pid, NULL))
        return ht_fail(
            error, HT_ERROR_USAGE,
            "snapshot takes one process id, but also got '%s'; run it once for each process",
            argv[2]);
    return ht_options_expect(argc, argv, 1, "one process id", error) &&
           ht_parse_pid(argv[1], pid, error);
}

int ht_command_snapshot(int argc, char **argv)
{
    g_autofree char *mark = NULL;
    const GOptionEntry entries[] = {
        {"mark", 0, 0, G_OPTION_ARG_FILENAME, &mark, "Only give this moment a name, without a scan",
         "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_options_add(context, "Options:", entries);
    g_autoptr(GError) error = NULL;
    int pid;
    HtSnapshot snapshot;
    if (!ht_options_parse(context, &argc, &argv, &error) ||
        !parse_process(argc, argv, &pid, &error) ||
        !ht_snapshot_request(pid, mark, &snapshot, &error))
        return ht_print_failure(error);
    if (mark)
        return HT_EXIT_DONE;

    printf("%s lost, %s possibly lost, %s reachable\n", ht_format_size(snapshot.lost).text,
           ht_format_size(snapshot.possible).text, ht_format_size(snapshot.reachable).text);
    g_autofree char *command = ht_summary_command(snapshot.raw ? "import" : "check", snapshot.text);
    if (snapshot.raw && (g_str_has_prefix(snapshot.text, "/dev/") ||
                         !g_file_test(snapshot.text, G_FILE_TEST_IS_REGULAR)))
        ht_print_note(
            "the stacks are in the raw stream, for 'heaptrack-c import' at its other end");
    else
        ht_print_note("to see the stacks, run %s%s", command,
                      snapshot.raw ? ", then check the result" : "");
    return HT_EXIT_DONE;
}
