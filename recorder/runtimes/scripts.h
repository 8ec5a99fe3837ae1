/* The frames that a process reads from its own interpreter, and describes; see wire/scripts.h. */
#pragma once

#include "recorder/runtimes/runtime.h"

/* Returns an empty table of one process's script frames. */
GHashTable *ht_scripts_new(void);

/* For HT_CONTROL_SCRIPT_FRAME. Returns false for garbage. */
bool ht_scripts_add_frame(GHashTable *table, const HtRecord *record);

/* Returns false for a word that was never described. The frame's text is the table's. */
bool ht_scripts_find_frame(GHashTable *table, uint64_t word, HtRuntimeFrame *frame);

/* Puts an HT_CONTROL_INTERPRETER into words: returns the runtime's new name, with its version, or
 * NULL for garbage. `problem` says why its frames are not read, or is NULL. */
char *ht_scripts_describe_interpreter(const HtRecord *record, const char **problem);
