/* Judges whether a thread of another process can be borrowed: it must hold no lock of the allocator
 * or the loader, and have room on its stack. Nothing here changes the thread. */
#pragma once

#include "recorder/system/freeze.h"
#include "recorder/system/memory.h"

/* What is known of the process. */
typedef struct {
    const GArray *mappings, *allocator_code;
    HtMemory *memory;
    bool is_last_choice; /* the search has gone on for long */
} HtSurvey;

/* A thread that ptrace has stopped. */
typedef struct {
    int tid;
    const HtGeneralRegisters *registers;
    const HtSystemCall *call; /* that the stop has ended or interrupted */
    bool is_in_transfer;      /* that the stop has cut short */
} HtCandidate;

bool ht_is_at_safe_point(const HtCandidate *thread, const HtSurvey *survey);

/* Whether a thread in this call must not even be stopped before the library is loaded. To finish a
 * call that a stop has cut short takes the library, which that very thread must then load. */
bool ht_call_must_be_spared(const HtSystemCall *call, const GArray *mappings, bool is_last_choice);

/* Whether the kernel goes on with the call after the stop. */
bool ht_call_restarts(const HtSystemCall *call);
