/* The forks that a parent has reported and whose child has not yet said hello. */
#pragma once

#include "recorder/heap/heap.h"
#include "recorder/run.h"

typedef struct {
    uint64_t key;
    uint32_t parent;
    int pid; /* 0 until the parent has said */
    uint64_t time;
    char *executable, *command;
    HtFork *fork;
    bool inheritance_unknown; /* the parent's own */
    GArray *loaded;           /* HtLoaded */
} HtBirth;

GHashTable *ht_births_new(void);

static inline uint64_t ht_birth_key(uint32_t parent, uint32_t fork_number)
{
    return (uint64_t)parent << 32 | fork_number;
}

/* Takes a birth out of the table, or returns NULL. */
HtBirth *ht_births_claim(GHashTable *births, uint64_t key);
void ht_birth_free(HtBirth *birth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtBirth, ht_birth_free)
