/* What the commands that read a recording share: the options that select from it, and opening it.
 */
#pragma once

#include "profile/costs/costs.h"

/* The options as typed. All zero before parsing. */
typedef struct {
    char *process, *thread, *function, *module, *site, *min_size, *max_size, *at, *from, *to;
    char *file, *search;
    char **hidden, **wrappers;
    gboolean interpreter_frames;
    bool says_if_incomplete; /* the command does, so there is no warning */
} HtInputOptions;

void ht_input_options_clear(HtInputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtInputOptions, ht_input_options_clear)

void ht_input_add_options(GOptionContext *context, HtInputOptions *options);
/* Adds --wrapper alone. */
void ht_input_add_wrapper_option(GOptionGroup *group, HtInputOptions *options);

typedef struct {
    HtRecording *recording;
    HtSelection selection; /* borrows the options' text */
} HtInput;

void ht_input_clear(HtInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtInput, ht_input_clear)

/* Opens the file and reads the options against it. Warns if the recording is incomplete, or if a
 * function, module or wrapper is not in it; a process or thread that is not is an error. */
bool ht_input_open(HtInput *input, const HtInputOptions *options, const char *path, GError **error);

void ht_input_warn_if_incomplete(const HtInput *input);

/* Reads the value of --by or --cost. NULL means the default. */
bool ht_input_parse_cost(const char *option, const char *word, HtCost *cost, GError **error);

/* Returns the end of a command's help: what COST and TIME may be, and then `rest`. */
char *ht_input_help(const char *rest);
