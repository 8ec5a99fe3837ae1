/* A process's memory mappings, as /proc/PID/maps lists them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end, offset, inode;
    bool readable, writable, executable, deleted;
    char *path; /* empty for anonymous memory */
} HtMapping;

/* An array of HtMapping, from an open /proc/PID/maps. */
GArray *ht_proc_mappings(int file);
GArray *ht_proc_read_mappings(int pid);
const HtMapping *ht_mapping_at(const GArray *mappings, uint64_t address);

/* Opens the very file that is mapped, which may be in another root or have been replaced; or -1. */
int ht_proc_open_mapped(int pid, const HtMapping *mapping);

/* A module begins with its file's first page, and has code. */
bool ht_mapping_begins_module(const GArray *mappings, size_t index);
