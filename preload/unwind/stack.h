/* A thread's last stack, with what it takes to confirm that part of it is still the same. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t ip, sp, bp;
    uint32_t checks;   /* how many of the stack's checks lead from here to the outermost frame */
    uint32_t needs_bp; /* the way out from here depends on bp */
} HtFrame;

/* A word that unwinding has read. */
typedef struct {
    const uintptr_t *slot;
    uintptr_t value;
} HtCheck;

/* A frame that was just found, and the packed rule that leads on from it. */
typedef struct {
    uintptr_t ip, sp, bp;
    uint32_t rule;
} HtStep;

enum {
    HT_USUAL_DEPTH = 256,
    HT_CHECKS_PER_FRAME = 2,
    HT_READABLE_PAGES = 128,
};

typedef struct {
    HtFrame *frames; /* outermost first */
    HtCheck *checks; /* likewise */
    HtStep *steps;   /* scratch, innermost first */
    uint32_t depth, capacity;
    uint32_t unloads;
    uintptr_t readable[HT_READABLE_PAGES]; /* page numbers that were probed, plus one */
    /* The arrays begin here, and move to a mapping of their own if a stack is deeper. */
    HtFrame usual_frames[HT_USUAL_DEPTH];
    HtCheck usual_checks[HT_USUAL_DEPTH * HT_CHECKS_PER_FRAME];
    HtStep usual_steps[HT_USUAL_DEPTH];
} HtStack;

void ht_stack_init(HtStack *stack);

static inline void ht_stack_forget(HtStack *stack)
{
    stack->depth = 0;
}

/* Makes room for the deepest stack that is recorded, and forgets the last one. Returns false if
 * the room is there already, or cannot be had. */
bool ht_stack_enlarge(HtStack *stack);

/* Asks the kernel whether a word can be read; the second remembers the answer. */
bool ht_can_read(uintptr_t address);
bool ht_stack_probe(HtStack *stack, uintptr_t address);

/* Whether a word can be read. Wrong unwind tables and frame-pointer guesses lead anywhere, and a
 * fault would be the program's death. The kernel is asked once a page. */
static inline bool ht_stack_can_read(HtStack *stack, uintptr_t address)
{
    uintptr_t page = address >> 12;
    return __builtin_expect(stack->readable[page % HT_READABLE_PAGES] == page + 1, 1) ||
           ht_stack_probe(stack, address);
}
