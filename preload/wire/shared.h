/* The memory that the recorder shares with the programs.
 *
 * A process image has one stream: a sealed, sparse memfd with a header and a ring for each thread.
 * A ring has one writer and one reader. The recorder trusts nothing that it reads here. */
#pragma once

#include "preload/wire/cpu.h"
#include "preload/wire/entries.h"
#include "preload/wire/googletest.h"
#include "preload/wire/scan.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_CACHE_LINE _Alignas(128) /* two lines, as processors fetch them in pairs */

#if defined(__x86_64__)
#define HT_PAGE 4096u
#else
#define HT_PAGE 65536u /* the largest page size in use */
#endif

#define HT_PROBED_PAGE 4096u /* the smallest, by which memory is tested for being there */

#define HT_STREAM_MAGIC 0x6d61657274736874u

/* A program that was started where the socket is out of reach, as in another network namespace. */
typedef struct {
    _Atomic uint64_t state; /* 0, one of the two below, or garbage */
    uint32_t image;         /* that started it */
    int32_t pid;
    uint16_t unrecordable;
    uint16_t replaces_image;
    char path[228];
} HtMissed;

#define HT_MISSED_CLAIMED UINT64_C(0x64656d69616c63)
#define HT_MISSED_WRITTEN UINT64_C(0x6e657474697277)
enum {
    HT_MISSED_SLOTS = 14
};

/* One for the whole run: a page that programs can only read, and one that they can write. */
typedef struct {
    /* The id of the recorder's thread. It is a robust futex, so the kernel clears it at death. */
    _Alignas(HT_PAGE) _Atomic uint32_t owner;
    char rest_of_mutex[124];
    _Atomic uint32_t closed; /* the recorder reads no more */

    _Alignas(HT_PAGE) _Atomic uint32_t doorbell; /* a futex, counting rings of the bell */
    _Atomic uint32_t asleep;
    _Atomic uint32_t stalled; /* see stream/timeout.h */
    /* A thread that sees this move takes the time. The recorder moves it every few milliseconds.
     * So does a large allocation, so that the events of different processes fall in the right
     * order where it matters for the peak. */
    HT_CACHE_LINE _Atomic uint32_t tick;
    HT_CACHE_LINE HtMissed missed[HT_MISSED_SLOTS];
    _Atomic uint64_t more_missed; /* HT_MISSED_WRITTEN if some could not wait for a slot */
} HtRunPage;

/* Why a process stopped recording itself. */
typedef enum {
    HT_STOP_NONE,
    HT_STOP_RECORDER_GONE,
    HT_STOP_OVERWRITTEN,
    HT_STOP_NO_MEMORY,
    HT_STOP_TOO_MANY_THREADS,
    HT_STOP_TOO_MANY_HANDLERS,
    HT_STOP_SANDBOX,
    HT_STOP_RECORDER_BEHIND,
    HT_STOP_COUNT,
} HtStop;

/* Why a free that looks bad may be sound. */
enum {
    HT_EXCUSE_OLDER_BLOCKS = 1 << 0, /* some calls went unrecorded, as around an attach */
    HT_EXCUSE_MIXED_FORMS = 1 << 1, /* the entry that is seen need not be the one that was called */
    HT_EXCUSE_UNKNOWN_ALLOCATOR = 1 << 2, /* it may have other entries, and its heap anywhere */
    HT_EXCUSE_OTHER_ALLOCATOR = 1 << 3,   /* a known one besides glibc's */
};

typedef struct {
    uint64_t magic;
    _Atomic uint32_t ring_count; /* handed out so far */
    _Atomic uint32_t stop;       /* an HtStop */
    _Atomic uint32_t abandoned;  /* the recorder reads this stream no more */
    _Atomic uint32_t excuses;    /* HT_EXCUSE_* */
    HtLayout layout;
    HtScanRequest scan;
    HT_CACHE_LINE _Atomic uint64_t sequence; /* the last number that a record was given */
    HT_CACHE_LINE _Atomic uint64_t stacks_verified, stacks_differing;
    _Atomic uint64_t dropped_samples; /* see stream/samples.h */
    HtCpuTotal cpu;
    HT_CACHE_LINE HtEntryMailbox entries;
    HtGoogleTestMailbox googletests;
} HtStreamHeader;
_Static_assert(sizeof(HtStreamHeader) <= HT_PAGE, "the header has one page");

/* Positions count bytes, and wrap. A record that starts near the end of `data` runs on into spare
 * room behind it, so records are always in one piece. */
typedef struct {
    HT_CACHE_LINE _Atomic uint32_t head; /* the writer's */
    HT_CACHE_LINE _Atomic uint32_t tail; /* the reader's; a futex */
    _Atomic uint32_t waiting;            /* the writer sleeps on `tail` */
    HT_CACHE_LINE uint64_t data[];
} HtRing;

enum {
    HT_RECORD_MAX = 4608, /* no record is longer, nor does its writer touch more */
    HT_RING_OVERHEAD = 2 * HT_PAGE,
    /* The first threads get rings that ride out a late recorder; the rest keep memory down. */
    HT_LARGE_RINGS = 3,
    HT_LARGE_RING_SIZE = 1 << 21,
    HT_SMALL_RING_SIZE = 1 << 17,
    HT_RING_LIMIT = 32768,
};
_Static_assert(sizeof(HtRing) + HT_RECORD_MAX <= HT_RING_OVERHEAD, "the spare room is too small");

static inline uint32_t ht_ring_size(uint32_t index, uint32_t large_rings)
{
    return index < large_rings ? HT_LARGE_RING_SIZE : HT_SMALL_RING_SIZE;
}

static inline uint64_t *ht_ring_at(HtRing *ring, uint32_t size, uint32_t position)
{
    return (uint64_t *)((char *)ring->data + (position & (size - 1)));
}

/* Where a ring starts in the stream's file. */
size_t ht_ring_offset(uint32_t index, uint32_t large_rings);

/* Maps a ring, with no need for the descriptor. Returns NULL on failure. */
HtRing *ht_ring_map(HtStreamHeader *header, uint32_t index, uint32_t large_rings);

/* Sleeps while `word` holds `value`, for a limited time. */
void ht_futex_wait(_Atomic uint32_t *word, uint32_t value, uint32_t microseconds);
void ht_futex_wake(_Atomic uint32_t *word);

/* Gets the recorder to look at the streams now. */
void ht_ring_doorbell(HtRunPage *run);
