/* Finds the command. Nothing here may change the environment, a limit, or which signals are
 * ignored or blocked: a recorded program inherits them all. */
#include "cli/commands/commands.h"
#include "cli/common/command.h"
#include "cli/terminal/terminal.h"

#include <locale.h>

static int run_help(int argc, char **argv);

/* The first is the default. */
static const HtCommand commands[] = {
    {"record", ht_command_record, "run a program and record its heap (the default)", true, true},

    {"report", ht_command_report, "say where the memory went"},

    {"check", ht_command_check, "check a program or a recording for leaks", true, true},

    {"view", ht_command_view, "open a recording in the viewer"},

    {"diff", ht_command_diff, "compare two recordings"},

    {"export", ht_command_export, "write a web page, a flame graph or another tool's format"},

    {"import", ht_command_import, "turn another tool's file into a recording",
     .writes_recording = true},

    {"symbolize", ht_command_symbolize, "add function names to a recording, from debug files",
     .writes_recording = true},

    {"sql", ht_command_sql, "query a recording with SQL"},

    {"print", ht_command_print, "report with heaptrack_print's flags and layout"},

    {"snapshot", ht_command_snapshot, "scan a program for leaks while it is being recorded"},

    {"help", run_help, "explain a command"},
};

static const HtCommand *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    }
    return NULL;
}

static void print_help(FILE *stream)
{
    fputs("heaptrack-c records the heap allocations of a program, and says where the memory went.\n"
          "\n"
          "Usage:\n"
          "  heaptrack-c [-o FILE] [--] PROGRAM [ARG...]\n"
          "  heaptrack-c COMMAND [OPTION...] [ARG...]\n"
          "  heaptrack-c -a FILE     open FILE in the viewer if there is one, or else print it\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "Examples:\n"
          "  heaptrack-c -o run.db ./server --port 80   record a program\n"
          "  heaptrack-c report run.db                  show its peak, leaks and busiest sites\n"
          "  heaptrack-c report --by growth run.db      show what keeps growing\n"
          "  heaptrack-c check -- make test             fail if the tests leak\n"
          "  heaptrack-c -- diff a b                    record a program named like a command\n"
          "\n"
          "'heaptrack-c help COMMAND' lists a command's options; --version prints the version.\n",
          stream);
}

static int run_help(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        print_help(stdout);
        return HT_EXIT_DONE;
    }
    const HtCommand *command = find_command(argv[1]);
    if (!command) {
        ht_print_error("there is no command '%s'; 'heaptrack-c help' lists them", argv[1]);
        return HT_EXIT_USAGE;
    }
    return ht_command_run(command, 2, (char *[]){argv[1], (char[]){"--help"}, NULL});
}

static bool is_flag(const char *word, const char *short_form, const char *long_form)
{
    return g_str_equal(word, short_form) || g_str_equal(word, long_form);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_help(stderr);
        return HT_EXIT_TOOL_FAILED;
    }
    if (ht_command_resume(argc, argv))
        return HT_EXIT_TOOL_FAILED;
    if (is_flag(argv[1], "-h", "--help"))
        return ht_command_run(find_command("help"), argc - 1, argv + 1);
    if (is_flag(argv[1], "-v", "--version")) {
        puts("heaptrack-c " HT_VERSION);
        return HT_EXIT_DONE;
    }
    if (is_flag(argv[1], "-a", "--analyze"))
        argv[1] = (char *)ht_choose_analyzer(argv + 2);
    const HtCommand *command = find_command(argv[1]);
    if (command)
        return ht_command_run(command, argc - 1, argv + 1);
    static char default_name[] = "record";
    argv[0] = default_name;
    return ht_command_run(&commands[0], argc, argv);
}
