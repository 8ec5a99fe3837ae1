/* Memory for tables that grow to many megabytes. It comes zeroed. Once it is large, it grows
 * without being copied and uses huge pages, which spares most page faults and TLB misses. */
#pragma once

#include <glib.h>

/* `memory` may be NULL with an `old_size` of 0. Aborts when memory runs out, as g_malloc does. */
void *ht_pages_grow(void *memory, size_t old_size, size_t new_size);
void ht_pages_free(void *memory, size_t size);

/* Makes room in `array`, which holds `capacity` elements, for the one at `index`. */
#define HT_PAGES_RESERVE(array, capacity, index)                                                   \
    do {                                                                                           \
        if ((index) >= (capacity)) {                                                               \
            size_t larger = 2 * (size_t)(index) + 1024;                                            \
            (array) =                                                                              \
                ht_pages_grow(array, (capacity) * sizeof *(array), larger * sizeof *(array));      \
            (capacity) = larger;                                                                   \
        }                                                                                          \
    } while (0)

/* Asks for huge pages under memory from malloc that has not been touched yet. Returns it. */
void *ht_pages_advise(void *memory, size_t size);

/* Has the kernel provide the pages now, and not at their first use. */
void ht_pages_populate(void *memory, size_t size);

/* Makes malloc keep some megabytes of what is freed. It otherwise gives back the columns of each
 * chunk of the log, and those of the next take the same page faults again. */
void ht_pages_reuse_freed(void);

/* Makes malloc map each large array by itself from now on. It otherwise keeps freed ones, in each
 * thread's arena. */
void ht_pages_return_promptly(void);

/* g_new0() for an array by id that may have millions of entries, and is filled densely. */
#define ht_new_by_id(type, count)                                                                  \
    ((type *)ht_pages_advise(g_new0(type, (count) + 1ul), ((count) + 1ul) * sizeof(type)))
