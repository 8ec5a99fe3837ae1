/* heaptrack-c [record]: runs a program, and sums its recording up in a few lines. */
#include "cli/commands/commands.h"
#include "cli/common/options.h"
#include "cli/common/recording.h"
#include "cli/common/summary.h"
#include "cli/terminal/terminal.h"
#include "profile/base/units.h"
#include "profile/leaks/bad_calls.h"
#include "profile/present/bad_calls.h"
#include "profile/present/run.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static const HtUsage usage = {
    .arguments = "[--] PROGRAM [ARG...]",
    .summary = "Run a program, and record every allocation of it and its descendants.\n"
               "The exit status is the program's.",
    .examples = "Examples:\n"
                "  heaptrack-c ./server --port 80\n"
                "  heaptrack-c --inspect -o run.db ./server\n"
                "  heaptrack-c -o build.db --linger 5s make -j4\n"
                "  heaptrack-c -p $(pidof server) --duration 5m\n"
                "  heaptrack-c -q -o run-%p.db -- ./tests",
    .runs_program = true,
};

static void print_lost(const HtWriterTotals *totals, bool attached)
{
    if (!totals->final_scans) {
        ht_summary_print_figure("lost", "unknown",
                                attached ? "(blocks from before the attach are unknown)"
                                         : "(no process was scanned)");
        return;
    }
    g_autofree char *remark =
        totals->unscanned
            ? g_strdup_printf("(in %u of %u processes; the others were not scanned)",
                              totals->final_scans, totals->final_scans + totals->unscanned)
            : NULL;
    ht_summary_print_figure("lost", ht_format_size(totals->lost).text, remark ?: "");
}

/* Only the names of its frames tell whether a mismatch is one, so that takes a look at the file. */
static uint64_t count_mismatches(const char *path)
{
    g_autoptr(HtRecording) recording = ht_recording_read(path, &(HtOpenOptions){0}, NULL);
    return recording ? ht_bad_calls_of_kind(recording, HT_BAD_MISMATCHED) : 0;
}

/* Returns whether there are bad frees. */
static bool print_bad_calls(const HtRecordResult *result, bool has_names)
{
    const uint64_t *all = result->totals.bad_calls;
    uint64_t counts[HT_BAD_KIND_COUNT] = {all[HT_BAD_DOUBLE], all[HT_BAD_INVALID]};
    if (all[HT_BAD_MISMATCHED] && has_names)
        counts[HT_BAD_MISMATCHED] = count_mismatches(result->path);
    uint64_t frees = counts[HT_BAD_DOUBLE] + counts[HT_BAD_INVALID] + counts[HT_BAD_MISMATCHED];
    g_autofree char *kinds = ht_bad_calls_count(counts);
    g_autofree char *remark = g_strdup_printf("(%s)", kinds);
    if (frees)
        ht_summary_print_figure("bad frees", ht_format_count(frees).text, remark);
    if (all[HT_BAD_FAILED])
        ht_summary_print_figure("failed", ht_format_count(all[HT_BAD_FAILED]).text,
                                "(allocations that got no block)");
    return frees;
}

static void print_summary(const HtRecordFlags *flags, const HtRecordResult *result, bool piped)
{
    const HtWriterTotals *totals = &result->totals;
    g_autoptr(GString) heading = g_string_new(NULL);
    if (WIFSIGNALED(result->wait_status))
        g_string_printf(heading, "the program was killed by SIG%s; ",
                        sigabbrev_np(WTERMSIG(result->wait_status)) ?: "RT");
    g_string_append_printf(heading, "wrote %s", piped ? "to standard output" : result->path);
    if (totals->processes > 1)
        g_string_append_printf(heading, " (%s processes)",
                               ht_format_count(totals->processes + totals->rows_reused).text);
    ht_print_note("%s", heading->str);

    g_autofree char *temporary =
        g_strconcat(ht_format_share((double)totals->temporary, (double)totals->allocations).text,
                    " temporary", NULL);
    g_autofree char *allocated =
        g_strdup_printf("(%s in all, %s)", ht_format_size(totals->allocated).text,
                        flags->sample ? "estimated" : temporary);
    const char *estimated = flags->sample ? "(estimated)" : "";
    ht_summary_print_figure("allocations", ht_format_count(totals->allocations).text,
                            totals->allocations ? allocated : estimated);
    ht_summary_print_figure("peak", ht_format_size(totals->peak).text, estimated);
    ht_summary_print_figure("unfreed", ht_format_size(totals->unfreed).text, estimated);
    if (flags->sample)
        ht_summary_print_figure("lost", "unknown", "(a sample cannot show leaks)");
    else
        print_lost(totals, flags->pid);
    if (flags->cpu || flags->cpu_frequency)
        ht_summary_print_figure("CPU time", ht_format_duration(totals->cpu).text, "");
    if (totals->unaccounted) {
        g_autofree char *remark =
            g_strdup_printf("(outside the heap; %s)", ht_unaccounted_advice(flags->mmap));
        ht_summary_print_figure("unaccounted", ht_format_size(totals->unaccounted).text, remark);
    }
    bool has_bad_frees = print_bad_calls(result, !flags->raw);

    if (!piped)
        ht_summary_print_next(flags->raw                      ? "import"
                              : totals->lost || has_bad_frees ? "check"
                                                              : "report",
                              result->path);
}

static void print_warnings(const HtRecordFlags *flags, const HtRecordResult *result)
{
    if (result->problem)
        ht_print_warning("the recording is incomplete: %s", result->problem);
    if (result->totals.dropped_samples)
        ht_print_warning("the recorder was too slow for %s samples, so the estimates are low",
                         ht_format_count(result->totals.dropped_samples).text);
    if (result->inspection_problem)
        ht_print_warning("%s", result->inspection_problem);
    if (result->stacks_differing)
        ht_print_warning("%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                         " stacks differ from libunwind's",
                         result->stacks_differing, result->stacks_verified);
    else if (flags->verify_stacks)
        ht_print_note("%" G_GUINT64_FORMAT " stacks verified: none differs from libunwind's",
                      result->stacks_verified);
    if (result->totals.not_recorded && !flags->quiet)
        ht_print_note("%u of the processes could not be recorded; the report says why",
                      result->totals.not_recorded);
    if (result->still_running && !flags->quiet)
        ht_print_note("%u of the processes had not ended, and will run on unrecorded",
                      result->still_running);
}

/* The stream must have it to itself, so the program's output goes to standard error. */
static bool take_standard_output(HtRecordFlags *flags)
{
    if (!flags->raw || isatty(STDOUT_FILENO)) {
        ht_print_error("-o - needs --raw, and a pipe or a file as standard output");
        return false;
    }
    g_free(flags->output);
    flags->output =
        g_strdup_printf("/dev/fd/%d", fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return true;
}

static const char *find_mistake(const HtRecordFlags *flags, bool has_program)
{
    if (flags->live && flags->raw)
        return "--live needs symbols, which --raw leaves out; give one of the two";
    if (flags->serve && flags->raw)
        return "--serve needs symbols, which --raw leaves out; give one of the two";
    if (flags->max_file_size && flags->raw)
        return "--max-file-size rewrites old parts of the file, which the stream of --raw does not "
               "allow; give one of the two";
    if (flags->debuginfod && flags->raw)
        return "--raw reads no symbols; give --debuginfod to 'heaptrack-c import' instead";
    if (flags->sample && (flags->inspect || flags->clear))
        return "--inspect and --clear serve the leak scan, which needs every block; leave out "
               "--sample";
    if (flags->sample && flags->mmap)
        return "--mmap may make the program wait, which --sample never does; give one of the two";
    if (flags->inspect && flags->pid)
        return "--inspect cannot go with --pid, as the older blocks would be unknown; start the "
               "program under heaptrack-c";
    if (flags->inspect && flags->no_scan)
        return "--inspect scans, which --no-scan forbids; give one of the two";
    if (flags->debug && flags->pid)
        return "--debug cannot go with --pid; start the program under heaptrack-c";
    if (flags->debug && (flags->live || flags->inspect))
        return "--debug leaves the terminal and the program's threads to gdb, so it cannot go with "
               "--live or --inspect";
    if (flags->pid && flags->paused)
        return "--paused cannot go with --pid: only a program that was started under heaptrack-c "
               "can resume";
    if (flags->pid)
        return has_program ? "give either --pid or a program to run" : NULL;
    if (flags->duration)
        return "--duration needs --pid; to end a program after a time, record 'timeout TIME "
               "PROGRAM'";
    return has_program ? NULL : "name a program to record: heaptrack-c ./program";
}

static GOptionContext *make_context(HtRecordFlags *flags)
{
    static gboolean ignored;
    const GOptionEntry everyday[] = {
        {"pid", 'p', 0, G_OPTION_ARG_FILENAME, &flags->pid,
         "Attach to a running process; Ctrl-C detaches", "PID"},
        {"duration", 0, 0, G_OPTION_ARG_FILENAME, &flags->duration,
         "Detach after TIME; needs --pid", "TIME"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &flags->live,
         "Show the heap and its growing sites during the run"},
        /* heaptrack's flag for not opening its viewer afterwards, which we never do. */
        {"record-only", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry measures[] = {
        {"inspect", 0, 0, G_OPTION_ARG_NONE, &flags->inspect,
         "Scan the heap as it grows, to learn what holds it and why RSS is high"},
        {"mmap", 0, 0, G_OPTION_ARG_NONE, &flags->mmap,
         "Also record the program's own anonymous mappings"},
        {"cpu", 0, 0, G_OPTION_ARG_NONE, &flags->cpu, "Also sample each thread's CPU time"},
        {"cpu-frequency", 0, 0, G_OPTION_ARG_FILENAME, &flags->cpu_frequency,
         "Take HZ samples per CPU second (default 250); implies --cpu", "HZ"},
        {"clear", 0, 0, G_OPTION_ARG_NONE, &flags->clear,
         "Zero recycled blocks, so that stale pointers cannot hide a leak"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry production[] = {
        {"sample", 0, 0, G_OPTION_ARG_NONE, &flags->sample,
         "Record only a sample of the blocks; the figures are estimates"},
        {"sample-interval", 0, 0, G_OPTION_ARG_FILENAME, &flags->sample_interval,
         "Sample once every SIZE bytes, on average (default 512 KiB)", "SIZE"},
        {"sample-seed", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &flags->sample_seed},
        {"max-file-size", 0, 0, G_OPTION_ARG_FILENAME, &flags->max_file_size,
         "Keep the file under SIZE, by replacing old events with sums", "SIZE"},
        {"serve", 0, 0, G_OPTION_ARG_FILENAME, &flags->serve,
         "Answer pprof's requests at /debug/pprof/; a bare PORT is on loopback", "[HOST:]PORT"},
        {"raw", 'r', 0, G_OPTION_ARG_NONE, &flags->raw,
         "Write a stream without symbols, to import on another machine"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry rare[] = {
        {"paused", 0, 0, G_OPTION_ARG_NONE, &flags->paused,
         "Record no allocation until the program calls heaptrack_c_resume()"},
        {"debug", 'd', 0, G_OPTION_ARG_NONE, &flags->debug,
         "Run the program in gdb, which is not recorded itself"},
        {"verify-stacks", 0, 0, G_OPTION_ARG_NONE, &flags->verify_stacks,
         "Compare every stack with libunwind's (slow)"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = ht_options_new(&usage);
    const GOptionEntry none[] = {G_OPTION_ENTRY_NULL};
    GOptionGroup *first = ht_options_add(context, "Everyday options:", none);
    ht_options_add(context, "To record more:", measures);
    ht_options_add(context, "In production or on a device:", production);
    GOptionGroup *last = ht_options_add(context, "Other options:", none);
    ht_record_flags_add(first, last, flags);
    g_option_group_add_entries(first, everyday);
    g_option_group_add_entries(last, rare);
    return context;
}

int ht_command_record(int argc, char **argv)
{
    g_auto(HtRecordFlags) flags = {.prints_nothing = true};
    g_autoptr(GOptionContext) context = make_context(&flags);
    g_autoptr(GError) error = NULL;
    bool parsed = ht_options_parse(context, &argc, &argv, &error);
    flags.sample |= flags.sample_interval != NULL;
    const char *mistake = parsed ? find_mistake(&flags, argc > 1) : error->message;
    if (mistake) {
        ht_print_error("%s", mistake);
        return HT_EXIT_TOOL_FAILED;
    }

    bool piped = flags.output && (g_str_equal(flags.output, "-") ||
                                  (flags.raw && g_str_equal(flags.output, "/dev/stdout")));
    if (piped && !take_standard_output(&flags))
        return HT_EXIT_TOOL_FAILED;
    g_auto(HtRecordResult) result = {0};
    int status;
    if (ht_run_recording(&flags, argv + 1, HT_FOR_EVER, &result, &status) && result.path) {
        if (!flags.quiet)
            print_summary(&flags, &result, piped);
        print_warnings(&flags, &result);
    }
    return status;
}
