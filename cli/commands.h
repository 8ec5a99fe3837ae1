/* The commands, one file each. argv[0] is the command's name; the result is the exit status. */
#pragma once

typedef enum {
    HT_EXIT_DONE = 0,
    HT_EXIT_FAILED = 1, /* this and the next: of commands that run no program */
    HT_EXIT_USAGE = 2,
    HT_EXIT_LEAKS = 23,
    HT_EXIT_NO_VERDICT = 24,
    HT_EXIT_TOOL_FAILED = 125, /* of `record` and `check`, whose 1 and 2 are the program's */
    HT_EXIT_CANNOT_RUN = 126,
    HT_EXIT_NOT_FOUND = 127,
} HtExitStatus;

int ht_command_check(int argc, char **argv);
int ht_command_diff(int argc, char **argv);
int ht_command_export(int argc, char **argv);
int ht_command_import(int argc, char **argv);
int ht_command_print(int argc, char **argv);
int ht_command_record(int argc, char **argv);
int ht_command_report(int argc, char **argv);
int ht_command_sql(int argc, char **argv);
int ht_command_view(int argc, char **argv);
int ht_command_snapshot(int argc, char **argv);

/* For heaptrack's -a: the command that is to get the words after the flag. That is `view` where the
 * viewer can open, and else `print`. */
const char *ht_choose_analyzer(char *const *words);
