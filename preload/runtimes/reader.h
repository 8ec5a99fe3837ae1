/* Reads an interpreter's memory without trusting its pointers. A signal may have interrupted it
 * half way through an update, and an embedding program may have deleted a thread's state.
 *
 * A page is probed before its first read, and again after the program has unmapped anything. Each
 * thread has a reader of its own; all zero is a new one. */
#pragma once

#include "preload/system/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HT_READER_PAGES = 1024,
    HT_READER_PAGE_BITS = 12,
};

#define HT_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    uint64_t salt;                   /* follows from the count of unmappings */
    uint64_t pages[HT_READER_PAGES]; /* page numbers plus the salt of their time */
} HtReader;

extern _Atomic uint32_t ht_reader_unmappings HT_HIDDEN;

/* For the start of each series of reads. */
static inline void ht_reader_begin(HtReader *reader)
{
    reader->salt =
        (atomic_load_explicit(&ht_reader_unmappings, memory_order_relaxed) + UINT64_C(1)) *
        HT_GOLDEN_RATIO;
}

/* Asks the kernel, whatever is remembered. */
bool ht_reader_probe(HtReader *reader, uintptr_t address);

static inline bool ht_reader_has_page(HtReader *reader, uintptr_t address)
{
    uint64_t page = address >> HT_READER_PAGE_BITS;
    return HT_LIKELY(reader->pages[page % HT_READER_PAGES] == page + reader->salt) ||
           ht_reader_probe(reader, address);
}

/* Whether a structure of at most a page can be read. */
static inline bool ht_reader_has(HtReader *reader, uintptr_t address, size_t size)
{
    uintptr_t last = address + size - 1;
    return ht_reader_has_page(reader, address) &&
           (HT_LIKELY(!((address ^ last) >> HT_READER_PAGE_BITS)) ||
            ht_reader_has_page(reader, last));
}

bool ht_reader_has_range(HtReader *reader, uintptr_t address, size_t size);

/* For memory that another thread may free at any moment. It costs a system call. */
bool ht_copy_safely(void *to, uintptr_t from, size_t size);

#define HT_FIELD(type, address, offset) (*(const volatile type *)((address) + (offset)))
