/* heaptrack's -a: a recording goes to the viewer where that can open, and else to `print`. */
#pragma once

/* The command that is to get the words after the flag. */
const char *ht_analyze_choose_command(char *const *words);
