/* A thread's last stack, as the words that unwinding has read to find it. Unwinding depends on
 * nothing else, so as long as those words stay the same, the stack does. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/system/pages.h"
#include "preload/system/real.h"
#include "preload/unwind/arch/frame.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HT_READ_FRAME,           /* a return address */
    HT_READ_FRAME_SAVING_BP, /* the same, into a function that keeps its caller's bp on the stack */
    HT_READ_BP,              /* a frame pointer, from where it was last saved */
    HT_READ_OTHER,
} HtReadKind;

typedef struct {
    const uintptr_t *slot;
    uintptr_t value;
    uint32_t kind;
    uint16_t depth;   /* the frames from here outward */
    uint16_t bp_read; /* the index of the read that takes bp as it is at this frame, or 0 */
    HtFramePlace place;
} HtRead;

enum {
    HT_USUAL_DEPTH = 256,
    HT_READS_PER_FRAME = 3,
    HT_FIRST_READ = 2, /* the two before it stop the loops that run outward */
    HT_READABLE_PAGES = 128,
    HT_PROBED_PAGE_BITS = 12, /* no system's pages are smaller */
    HT_DEEP_READS = 16,
    /* A frame pointer further above the stack pointer than this is taken for some other value. */
    HT_LARGEST_GUESSED_FRAME = 0x4000,
};

#define HT_STACK_ARRAYS(capacity)                                                                  \
    struct {                                                                                       \
        uintptr_t frames[capacity];                                                                \
        HtRead reads[HT_FIRST_READ + HT_READS_PER_FRAME * (capacity)];                             \
        HtRead steps[HT_READS_PER_FRAME * (capacity)];                                             \
    }

typedef struct HtStack HtStack;

/* Is called with a module before any stack refers to it, and now and then again. */
typedef void HtModuleHandler(HtStack *stack, const HtLinkMap *module);

struct HtStack {
    uintptr_t *frames; /* return addresses, outermost first */
    HtRead *reads;     /* likewise */
    HtRead *innermost; /* of the reads */
    HtRead *steps;     /* scratch, innermost first */
    uint32_t depth, capacity;
    HtModuleHandler *on_module;
    HtSpan own; /* the thread's own stack, which the owner sets */
    /* Of the unwinding that is under way. */
    struct {
        uintptr_t foreign_read; /* the first read of the last page that was not one to remember */
        bool guessed;           /* it has left the unwind tables */
        bool unkept;            /* it has read what may be gone the next time */
        bool by_fallback;
        bool beyond_libunwind; /* which may not run, or has met a frame that it cannot leave */
    } walk;
    /* Of the last stack that was too deep: its innermost frame or NULL, and some of its reads. */
    const void *deep_frame;
    HtRead deep_reads[HT_DEEP_READS];
    uintptr_t readable[HT_READABLE_PAGES]; /* page numbers that stay readable, plus one */
    HT_STACK_ARRAYS(HT_USUAL_DEPTH) usual; /* until a stack is deeper */
};

void ht_stack_init(HtStack *stack, HtModuleHandler *on_module);

static inline void ht_stack_forget(HtStack *stack)
{
    stack->depth = 0;
    stack->innermost = &stack->reads[HT_FIRST_READ - 1];
}

/* Makes room for the deepest stack that is recorded, and forgets the last one. Returns false if
 * the room is there already, or cannot be had. */
bool ht_stack_enlarge(HtStack *stack);

/* A stack that is too deep keeps only its innermost HT_USUAL_DEPTH frames, or a recursion would pay
 * for a walk to the limit on each further level. Takes the steps before `end` of such a stack, and
 * returns the end of those to keep. */
HtRead *ht_stack_note_too_deep(HtStack *stack, const void *frame, HtRead *end);

/* Whether a frame is still inside that stack. It tests only a few of its words; a wrong yes cuts a
 * stack early, and marks it as cut. */
bool ht_stack_is_too_deep(HtStack *stack, const void *frame);

/* Whether a frame is as near the stack's top as the loader's entry point, which has no table. */
static inline bool ht_stack_is_entry_frame(const HtStack *stack, uintptr_t sp)
{
    enum {
        ENTRY_FRAME = 64
    };
    return stack->own.start + stack->own.size - sp <= ENTRY_FRAME;
}

static inline bool ht_could_be_code(uintptr_t address)
{
    return address - HT_PAGE < UINT64_C(1) << 56;
}

/* For a walk that has put `count` return addresses in the values of `steps`: gives their modules to
 * `on_module`. If there are none, `first_ip` becomes the only one. Returns the count. */
uint32_t ht_stack_announce_steps(HtStack *stack, uint32_t count, uintptr_t first_ip);

/* Right after an unwinding, gives each level's lowest address: a frame lies between its own and its
 * caller's. It is 0 for a frame that a signal has interrupted, and UINTPTR_MAX for a cut. */
void ht_stack_list_bottoms(const HtStack *stack, uintptr_t *bottoms);

/* Where the fallback leaves a frame's stack pointer, counting from the innermost. It needs only the
 * first third of the steps for itself. */
static inline uintptr_t *ht_stack_fallback_bottom(const HtStack *stack, uint32_t index)
{
    return &stack->steps[stack->capacity + index].value;
}

/* The slot of a read that is never confirmed: it holds 0. */
extern const uintptr_t ht_no_slot HT_HIDDEN;

/* The slot of the read that says that a stack was cut, where that will be so again. */
extern const uintptr_t ht_cut_slot HT_HIDDEN;

typedef enum {
    HT_UNREADABLE,
    HT_READABLE,
    HT_MAY_NOT_ASK, /* a seccomp filter forbids it */
} HtReadability;

/* Asks the kernel whether a word can be read. */
HtReadability ht_can_read(uintptr_t address);
bool ht_stack_probe(HtStack *stack, uintptr_t address);

/* For a new thread, and when a module has been unloaded. */
void ht_stack_forget_pages(HtStack *stack);

/* For the start of an unwinding, from a frame that is known to be there. */
static inline void ht_stack_begin_walk(HtStack *stack, const void *frame)
{
    stack->walk.foreign_read = (uintptr_t)frame;
    stack->walk.guessed = stack->walk.unkept = stack->walk.by_fallback = false;
}

/* Whether a word can be read. Wrong unwind tables and frame-pointer guesses lead anywhere, and a
 * fault would be the program's death. The answer is remembered for the thread's own stack and for
 * modules. Anything else, such as a coroutine's stack, may be unmapped at any time. */
static inline bool ht_stack_can_read(HtStack *stack, uintptr_t address)
{
    uintptr_t page = address >> HT_PROBED_PAGE_BITS;
    return HT_LIKELY(stack->readable[page % HT_READABLE_PAGES] == page + 1) ||
           ht_stack_probe(stack, address);
}
