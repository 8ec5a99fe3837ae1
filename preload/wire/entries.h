/* How the recorder tells a process of its allocators' entries, and how to hook them.
 *
 * The recorder has the symbol tables and a decoder, so it plans; the process only carries a plan
 * out. When a process announces modules that have entries, the recorder sets `has_more` in its
 * mailbox. Each HT_CONTROL_FETCH_ENTRIES then gets the mailbox filled, with entries of one module.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HT_ACTION_ALLOCATE,
    HT_ACTION_RESIZE,
    HT_ACTION_EXTEND,    /* jemalloc's xallocx; `count` is its extra bytes */
    HT_ACTION_COPY_TEXT, /* allocates unless it is given a buffer, in `block` */
    HT_ACTION_COPY_WIDE_TEXT,
    HT_ACTION_FREE,
    HT_ACTION_FREE_HEAP, /* mimalloc's mi_heap_destroy; the heap is in `block` */
    HT_ACTION_TELL_SIZE,
    HT_ACTION_CONTROL, /* jemalloc's mallctl; its first argument is the name of a command */
} HtEntryAction;

enum {
    HT_SHAPE_KEEP_CONTENTS = 1 << 0, /* the block is zeroed already, or may not be written to */
    HT_SHAPE_FREES_ON_FAILURE = 1 << 1,
    HT_SHAPE_POOL = 1 << 2, /* named by --allocator, and so of any signature */
    /* A compiler that has seen the function may count on the vector registers that it leaves alone.
     */
    HT_SHAPE_KEEP_VECTORS = 1 << 3,
};

enum {
    HT_ENTRY_ARGUMENTS = 6
};

typedef enum {
    HT_WIDTH_UNKNOWN,
    HT_WIDTH_INT,
    HT_WIDTH_LONG,
} HtWidth;

/* What an entry does. Arguments are counted from 1, and 0 stands for none. Shapes are compared by
 * their bytes, so there is no padding. */
typedef struct {
    uint8_t action; /* an HtEntryAction */
    uint8_t entry;  /* the HtEntry that its allocations are recorded as */
    uint8_t flags;
    uint8_t block, size, count; /* the size is multiplied by the count */
    uint8_t place; /* points to the block, which is stored there; the result is an error number */
    uint8_t size_width : 4, count_width : 4; /* HtWidths, for a pool */
    uint32_t fixed_size;                     /* where no argument gives one */
} HtEntryShape;

enum {
#if defined(__x86_64__)
    HT_JUMP_SIZE = 5,
#else
    HT_JUMP_SIZE = 4,
#endif
    HT_MAX_PATCH = 20,
    HT_MAX_DISPLACED = 28,
    HT_MAX_MOVED = 48,
    HT_MAX_FIXUPS = 6,
};

/* A jump that takes the place of an entry's first instructions, which then run elsewhere.
 *
 * On x86-64, a debugger may write a breakpoint wherever one of those began, so the jump's distance
 * must have that very byte there. If it is one of the upper two, there may be no room at such a
 * distance. The jump then goes behind a lead: instructions without effect, with operands in those
 * places. */
typedef struct {
    uint8_t offset; /* of the jump, from the entry */
    uint8_t displaced_size, moved_size, fixup_count;
    bool fakes_call; /* it pushes a return address by itself, which a shadow stack would refuse */
    uint8_t displaced[HT_MAX_DISPLACED]; /* what must be found there */
    /* The same instructions and a jump back, coded as if they began where the jump goes. */
    uint8_t moved[HT_MAX_MOVED];
    uint8_t fixups[HT_MAX_FIXUPS]; /* where `moved` has distances to the module */
    /* By an instruction's offset under the patch: its own in `moved`. */
    uint8_t resume[HT_MAX_PATCH];
    uint8_t lead_size; /* 0 if no lead is needed, or none is possible */
    uint8_t lead[HT_MAX_PATCH - HT_JUMP_SIZE];
} HtPatchPlan;

typedef struct {
    uint64_t address;
    /* The function that gives a block's usable size or, for HT_ACTION_FREE_HEAP, that visits a
     * heap's blocks; 0 for none. */
    uint64_t helper;
    HtEntryShape shape;
    bool symbol_suffices; /* it is exported, and only the allocator itself calls it directly */
    HtPatchPlan patch;    /* its `moved_size` is 0 if there is no safe one */
} HtPlannedEntry;

enum {
    HT_MAILBOX_ENTRIES = 18
};

typedef struct {
    uint32_t has_more;
    uint32_t count;
    /* The module is an allocator and nothing else, so all calls come through its symbols. */
    uint32_t is_dedicated;
    HtPlannedEntry entries[HT_MAILBOX_ENTRIES];
} HtEntryMailbox;

/* Why a process has not hooked an entry, or could not record a call of one. */
typedef enum {
    HT_HOOKED,
    HT_UNHOOKED_NO_PLAN,
    HT_UNHOOKED_CHANGED,
    HT_UNHOOKED_PROTECTED,
    HT_UNHOOKED_SHADOW_STACK,
    HT_UNHOOKED_NO_ROOM,
    HT_UNHOOKED_NO_LANDING,
    HT_UNHOOKED_RUNNING,
    HT_UNHOOKED_NOT_FOUND, /* the executable's malloc, which the recorder has not sent */
    HT_DOUBT_SIZE,         /* a pool has returned an object for a size that may be garbage */
    HT_DOUBT_ARENA,        /* jemalloc may have freed all blocks of an arena */
    HT_DOUBT_HEAP,         /* mimalloc has freed all blocks of a heap, and cannot list them */
    HT_DOUBT_NAMESPACE,    /* dlmopen has made one, which has a libc of its own */
    HT_DOUBT_NOT_ANSWERED, /* new modules run unhooked, which matters only if they have entries */
    HT_DOUBT_NOT_FETCHED,  /* entries that were asked for did not come in time */
    HT_UNHOOKED_COUNT,
} HtUnhooked;

/* A patch as it stands in a process. In one that is attached to, other threads are running; so
 * the process only prepares its patches, and the recorder stops it to put them in or take them out.
 */
typedef struct {
    uint64_t address; /* 0 in a free slot */
    uint64_t moved;   /* where the displaced instructions are */
    uint8_t size;
    uint8_t resume[HT_MAX_PATCH]; /* as in its plan */
    uint8_t original[HT_MAX_PATCH], bytes[HT_MAX_PATCH];
} HtPatch;

enum {
    HT_MAX_HOOKED_ENTRIES = 1024
};

/* The library exports an array of that many HtPatch under this name. */
#define HT_PATCHES heaptrack_c_patches_3

/* And under this one, the value that HT_ATTACH_FUNCTION was last given. By that, the recorder knows
 * the forked children, which have inherited the patches. */
#define HT_ATTACHED_WITH heaptrack_c_attached_with_3
