/* A line on standard error that says how far slow work has got. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero at the start. */
typedef struct {
    int64_t due;
    bool shown;
} HtProgress;

/* For HtOpenOptions. */
void ht_progress_show(uint64_t done, uint64_t total, void *progress);

/* Takes the line away. */
void ht_progress_end(HtProgress *progress);

/* For ht_debuginfod_allow(). Outside a terminal, it prints one note for each module. */
void ht_progress_show_fetch(const char *module, uint64_t done, uint64_t total);

/* For HtRecordOptions, on a terminal. It leaves the line to a download while there is one. */
void ht_progress_show_naming(size_t left, size_t total, void *data);
