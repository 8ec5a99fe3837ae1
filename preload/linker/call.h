/* How a call of an entry gets to the hook, and from there to the entry's own code. Each processor
 * has a file of its own for this. */
#pragma once

#include "preload/system/linkage.h"
#include "preload/wire/entries.h"

typedef struct {
    HtPlannedEntry planned; /* its address is 0 in a free slot */
    const HtLinkMap *module;
    void *_Atomic original;      /* runs the entry without coming here again */
    void *helper;                /* likewise for the planned one; may be NULL */
    void *trampolines;           /* the page that has its own, or NULL */
    void *landing;               /* by which its patch gets there, or NULL */
    _Atomic uint32_t doubted_in; /* the image that has last reported a doubt */
} HtHookedEntry;

extern HtHookedEntry ht_hooked_entries[HT_MAX_HOOKED_ENTRIES];

enum {
#if defined(__x86_64__)
    HT_SCRATCH_REGISTERS = 2,
    HT_TRAMPOLINE_REACH = INT32_MAX, /* to either end of its module */
#else
    HT_SCRATCH_REGISTERS = 11,
    HT_TRAMPOLINE_REACH = (1 << 27) - 4,
#endif
    HT_TRAMPOLINE_SIZE = 80,
};

/* A call under way. The first fields are registers, which forwarding it changes. */
typedef struct {
    uintptr_t arguments[HT_ENTRY_ARGUMENTS];
    uintptr_t result;
    uintptr_t scratch[HT_SCRATCH_REGISTERS];
    void *const *frame; /* as a hook's: the caller's frame pointer, and the return address */
    void *vectors;      /* where those registers are saved, or NULL */
    const HtHookedEntry *entry;
} HtCall;

/* Arguments are counted from 1, and the number 0 gives 0. */
static inline uintptr_t ht_call_argument(const HtCall *call, unsigned number)
{
    return number ? call->arguments[number - 1] : 0;
}

/* Gives the calling function a personality routine, which an exception calls as it passes through.
 * A compiler's cleanups would need libgcc. The routine must not be static, or the linker may take
 * one for another. */
#define HT_ON_UNWIND(routine) __asm__ volatile(".cfi_personality 0x1b, " #routine)

/* The hook, which hooks/entry.c defines. Returns whether the stack that it used must be zeroed. */
bool ht_entry_called(HtCall *call);

/* Runs the entry. Its caller finds the registers as that has left them. */
void ht_call_forward(HtCall *call);

/* Instead, has the entry run once the hook has returned, with none of our frames on the stack. */
void ht_call_forward_afterwards(HtCall *call);

/* The function that leads to the hook for one of ht_hooked_entries; NULL if there is none. */
void *ht_call_thunk(size_t index);

/* Fills in a trampoline and the patch that leads to it, and sets `original` to the entry's moved
 * beginning there. */
HtUnhooked ht_call_build_trampoline(const HtPlannedEntry *planned, void *thunk, uint8_t *trampoline,
                                    HtPatch *patch, void **original);
