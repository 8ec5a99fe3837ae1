/* The coding of the records in a ring.
 *
 * A record is a tag byte, the step from the ring's previous sequence number, and its fields:
 *
 *   allocate  address, size, stack change      the tag's upper bits: the HtEntry
 *   free      address
 *   move      address                          a realloc begins; allocate or HT_NOTE_STAYED ends it
 *   frames    stack change                     more frames than one record takes
 *   time      microseconds of CLOCK_MONOTONIC
 *   note      count, numbers, length, text     the tag's upper bits: the HtNote
 *
 * A stack change is "keep this many outer frames, push that many", then the return addresses from
 * the outside in. A block's address is the difference from the one before, and a return address
 * that from the frame outside it. HT_NOTE_THREAD resets all of these, the sequence number too.
 *
 * Order. A release is published before the allocator gets the block back, and an acquisition before
 * the program gets it. So nothing can depend on a record that has its number but is not published
 * yet, and the recorder never has to wait at a gap: it reads the last number given, then the rings'
 * heads, and takes all that it finds up to that number, in order. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    HT_RECORD_ALLOCATE = 1,
    HT_RECORD_FREE,
    HT_RECORD_MOVE,
    HT_RECORD_FRAMES,
    HT_RECORD_TIME,
    HT_RECORD_NOTE,
} HtRecordKind;

#define HT_KIND_BITS 3
#define HT_TAG(kind, detail) ((uint8_t)((kind) | (detail) << HT_KIND_BITS))

/* The allocating entries, by their symbols. The last four are not the heap's ordinary ones: an
 * object of a pool; a mapping, with --mmap; and a block that is only to be scanned, which has no
 * stack. */
#define HT_ENTRIES(X)                                                                              \
    X(malloc)                                                                                      \
    X(calloc)                                                                                      \
    X(realloc)                                                                                     \
    X(reallocarray)                                                                                \
    X(posix_memalign)                                                                              \
    X(aligned_alloc)                                                                               \
    X(memalign)                                                                                    \
    X(valloc)                                                                                      \
    X(pvalloc)                                                                                     \
    X(mallocx)                                                                                     \
    X(rallocx)                                                                                     \
    X(xallocx)                                                                                     \
    X(_Znwm)                                                                                       \
    X(_Znam)                                                                                       \
    X(_ZnwmRKSt9nothrow_t)                                                                         \
    X(_ZnamRKSt9nothrow_t)                                                                         \
    X(_ZnwmSt11align_val_t)                                                                        \
    X(_ZnamSt11align_val_t)                                                                        \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t)                                                          \
    X(_ZnamSt11align_val_tRKSt9nothrow_t)                                                          \
    X(heaptrack_malloc)                                                                            \
    X(mmap)                                                                                        \
    X(mremap)                                                                                      \
    X(while_paused)

#define HT_ENTRY_CONSTANT(symbol) HT_ENTRY_##symbol,
typedef enum {
    HT_ENTRIES(HT_ENTRY_CONSTANT) HT_ENTRY_COUNT
} HtEntry;

typedef enum {
    HT_NOTE_THREAD,       /* tid; name. The ring has a new writer, or its writer starts afresh. */
    HT_NOTE_NAME,         /* tid; name */
    HT_NOTE_STAYED,       /* the realloc failed */
    HT_NOTE_USABLE,       /* address, usable size */
    HT_NOTE_MODULE,       /* see HtModuleField; build id and path */
    HT_NOTE_UNLOAD,       /* start */
    HT_NOTE_BYPASSED,     /* a plugin is bound to another allocator */
    HT_NOTE_MAP,          /* start, length: the program's own memory */
    HT_NOTE_UNMAP,        /* start, length */
    HT_NOTE_REMAP,        /* start, length: it is the program's if the thread's last unmap was */
    HT_NOTE_FORK,         /* fork number; before the fork */
    HT_NOTE_FORKED,       /* fork number, the child's pid or 0 */
    HT_NOTE_SUPPRESSIONS, /* a piece of their text */
    HT_NOTE_POOL_FREE,    /* address */
    HT_NOTE_IGNORE,       /* an address in a block that is no leak */
    HT_NOTE_MARK,         /* its name */
    HT_NOTE_LAYOUT,       /* see HtLayoutField; after joining */
    HT_NOTE_EXIT,         /* the same, from the thread that exits */
    HT_NOTE_COUNT,
} HtNote;

typedef enum {
    HT_MODULE_START,
    HT_MODULE_END,
    HT_MODULE_BASE,
    HT_MODULE_ROLES,
    HT_MODULE_BUILD_ID_LENGTH,
    HT_MODULE_FIELDS,
} HtModuleField;

enum {
    HT_ROLE_EXECUTABLE = 1 << 0,
    HT_ROLE_LOADER = 1 << 1,
    HT_ROLE_LIBC = 1 << 2,
    HT_ROLE_ALLOCATOR = 1 << 3,
    HT_ROLE_PRELOAD = 1 << 4,
};

typedef enum {
    HT_LAYOUT_EXIT_STATUS,
    HT_LAYOUT_EXIT_STACK, /* the lowest live address, with the registers saved above; 0 if none is
                             live */
    HT_LAYOUT_THREAD_POINTER,
    HT_LAYOUT_FIRST_THREAD_POINTER,
    HT_LAYOUT_INITIAL_STACK, /* where the arguments and the environment begin */
    HT_LAYOUT_TLS_BELOW,     /* how far static TLS and the descriptor reach from a thread pointer */
    HT_LAYOUT_TLS_ABOVE,
    HT_LAYOUT_BUSY_FLAG, /* the address of this thread's in-a-hook flag */
    HT_LAYOUT_FIELDS,
} HtLayoutField;

enum {
    HT_NOTE_MAX_NUMBERS = HT_LAYOUT_FIELDS,
    HT_NOTE_MAX_TEXT = 4096 + 64,
    HT_RECORD_MAX_FRAMES = 256,
    HT_WIRE_MAX_DEPTH = 16384,
    HT_SIZE_BITS = 52, /* no address space holds a larger block */
    HT_CUT_FRAME = 1,  /* stands for the outer frames of a stack that was cut */
};

/* A number of up to 61 bits takes 1 to 8 bytes, and its lowest three bits say how many. Neither
 * direction has a branch, and both may touch 8 bytes whatever the length. */
static inline uint8_t *ht_put_number(uint8_t *out, uint64_t value)
{
    unsigned extra = (unsigned)(63 - __builtin_clzll(value << 3 | 1)) / 8;
    uint64_t word = htole64(value << 3 | extra);
    memcpy(out, &word, sizeof word);
    return out + 1 + extra;
}

static inline uint64_t ht_get_number(const uint8_t **in)
{
    uint64_t word;
    memcpy(&word, *in, sizeof word);
    word = le64toh(word);
    unsigned extra = word & 7;
    *in += 1 + extra;
    return (word & ~UINT64_C(0) >> (56 - 8 * extra)) >> 3;
}

static inline uint8_t *ht_put_difference(uint8_t *out, uint64_t value, uint64_t previous)
{
    int64_t difference = (int64_t)(value - previous);
    return ht_put_number(out, (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63));
}

static inline uint64_t ht_get_difference(const uint8_t **in, uint64_t previous)
{
    uint64_t code = ht_get_number(in);
    return previous + (code >> 1 ^ -(code & 1));
}
