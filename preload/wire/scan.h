/* What a process tells the recorder so that it can be scanned. All of it lies in memory that the
 * program can overwrite, so the recorder takes it only as addresses to try. */
#pragma once

#include "preload/wire/registers.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Where things are. It is filled in when the process joins, and never changes. */
typedef struct {
    uint64_t first_thread_pointer;
    uint64_t initial_stack;        /* where the arguments and the environment begin */
    uint64_t tls_below, tls_above; /* how far static TLS and the descriptor reach from a thread
                                      pointer; 0 if glibc does not say */
    uint64_t busy_flag;        /* from a thread pointer: nonzero while the thread is in a hook */
    uint64_t private_mappings; /* the address of the pointer to the first HtPrivateMapping */
    uint64_t finish_transfer;  /* the address of HT_FINISH_TRANSFER, or 0 */
    uint64_t python_state;     /* the address of the HtPythonState */

    /* glibc's thread descriptors, as it describes them to debuggers. */
    uint64_t used_stacks, user_stacks; /* the heads of its lists; the cache's follows the second */
    uint64_t descriptor;               /* from a thread pointer */
    uint64_t descriptor_size;
    struct {
        uint64_t list, dtv, cancel_state, start_routine;
    } fields; /* from a descriptor */

    /* The loader's first link_map, and where one says how far its TLS is from a thread pointer. */
    uint64_t link_maps, tls_offset_field;
} HtLayout;

/* All zero in a process without CPython. */
typedef struct {
    uint8_t is_present;
    uint8_t hides_objects; /* some may lie in its own arenas */
    uint8_t is_finalized;  /* known only from the last exit handler on */
} HtPythonState;

/* The start of each mapping that the library makes for itself. */
typedef struct {
    uint64_t next, size;
} HtPrivateMapping;

typedef struct {
    uint64_t start, size, guard_size; /* the guard is part of the range */
} HtThreadStack;

/* Finds a thread's stack in a copy of its descriptor, which is at `address`. glibc does not publish
 * where it keeps that, but no other two words give a range that ends just past the descriptor. The
 * first thread has none. */
static inline bool ht_find_thread_stack(const HtLayout *layout, uint64_t address,
                                        const uint64_t *words, HtThreadStack *stack)
{
    enum {
        ALIGNMENT_SLACK = 4096
    };
    uint64_t top = address - layout->descriptor + layout->tls_above;
    for (size_t after = layout->descriptor_size / sizeof *words; after >= 3; after--) {
        *stack = (HtThreadStack){words[after - 3], words[after - 2], words[after - 1]};
        if (stack->start && stack->start < address && stack->guard_size < stack->size &&
            stack->start + stack->size - top < ALIGNMENT_SLACK)
            return true;
    }
    return false;
}

/* A thread that holds still by itself. This lies on its stack. */
typedef struct {
    uint64_t next;
    int64_t tid; /* as the process sees it; negative if it may not ask */
    uint64_t thread_pointer;
    uint64_t vector_registers; /* their address if a signal has interrupted the thread, else 0 */
    HtRegisters registers;
    uint64_t floats[HT_CALLEE_SAVED_FLOATS];
} HtWaitingThread;

/* Why a process wants a scan. The values are unlike garbage. */
typedef enum {
    HT_SCAN_NONE,
    HT_SCAN_AT_EXIT = 0x74697865,
    HT_SCAN_AT_SIGNAL = 0x6e676973,
    HT_SCAN_FINAL_CHECK = 0x616e6966, /* it takes the place of the one at the exit */
    HT_SCAN_BEFORE_EXIT = 0x6f666562, /* an inspection, before the exit handlers */
    HT_SCAN_CHECK = 0x63656863,
} HtScanReason;

/* The signal that stops a thread for good once its process is ending. It is the one with which
 * glibc carries out setuid, and which it therefore lets no thread block. */
#define HT_STOP_SIGNAL 33

typedef struct {
    /* An HtScanReason, and a futex. The recorder resets it to let the process go on. */
    _Atomic uint32_t reason;
    bool takes_stop_signal;  /* its handler is in place */
    bool sent_stop_signal;   /* to the threads that the process could list */
    bool turned_off;         /* by __lsan_is_turned_off */
    bool skips_handlers;     /* it ends by _exit */
    bool found_leaks;        /* the recorder's answer to HT_SCAN_CHECK */
    uint64_t requester;      /* the HtWaitingThread that asks */
    _Atomic uint64_t others; /* the first of those that the signal has stopped */
} HtScanRequest;
