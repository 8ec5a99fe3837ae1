/* Reads a stopped process's memory through the descriptors that it has handed over. */
#pragma once

#include "recorder/scan/marker.h"

typedef struct {
    int mem, pagemap;
    bool gone; /* the process has ended under the scan, so what was read is not all */
} HtMemory;

bool ht_memory_read(HtMemory *memory, uint64_t address, void *buffer, size_t size);

/* An HtMemoryReader. It skips the pages that were never touched, and those it cannot read. */
void ht_memory_visit(void *memory, uint64_t start, uint64_t end, HtWordsVisitor *visit, void *data);
