/* Follows a thread's chain of Python frames. Only the thread itself changes that, so it needs no
 * GIL.
 *
 * One native call of the evaluation loop runs many Python frames, and keeps a structure among its
 * local variables: a _PyCFrame in 3.11, an entry frame later. That is those frames' anchor. */
#include "preload/runtimes/cpython.h"

#include <pthread.h>

enum {
    CFRAME_BYTES = 24,
    /* These only end a walk through garbage that has a cycle. */
    MOST_ENTRY_FRAMES = HT_WIRE_MAX_DEPTH,
    MOST_FRAMES_PAST_CUT = 1 << 24,
    MOST_STATES = 1 << 14,
};

#define WALK_INLINE static inline __attribute__((always_inline))

WALK_INLINE uintptr_t frame_of_cframe(const HtPyLayout *layout, HtReader *reader, uintptr_t cframe)
{
    return cframe && ht_reader_has(reader, cframe, CFRAME_BYTES)
               ? HT_FIELD(uintptr_t, cframe, layout->cframe_frame)
               : 0;
}

/* Adds a state's frames. `start` is what the state holds. */
WALK_INLINE void walk_chain(const HtPyLayout *layout, HtScriptStack *stack, uintptr_t start)
{
    HtReader *reader = &stack->reader;
    uintptr_t frame = layout->has_cframe ? frame_of_cframe(layout, reader, start) : start;
    /* In 3.11, a loop's frames end where those of the next _PyCFrame begin. A frame's own flag for
     * that is stale in a generator through which an exception is being thrown. */
    uintptr_t cframe = start, outer_cframe = 0, boundary = 0;
    if (!layout->has_entry_frames && frame) {
        outer_cframe = HT_FIELD(uintptr_t, cframe, layout->cframe_previous);
        boundary = frame_of_cframe(layout, reader, outer_cframe);
    }
    HtScriptFrame *first = &stack->frames[stack->count], *out = first;
    uint64_t hash = stack->hash;
    for (unsigned entries = 0; frame && ht_reader_has(reader, frame, HT_PY_FRAME_BYTES);) {
        uintptr_t previous = HT_FIELD(uintptr_t, frame, layout->frame_previous);
        uint8_t owner = HT_FIELD(uint8_t, frame, layout->frame_owner);
        if (layout->has_entry_frames && owner >= HT_PY_OWNER_NATIVE) {
            if (out > first && !out[-1].anchor)
                out[-1].anchor = frame;
            if (HT_UNLIKELY(++entries > MOST_ENTRY_FRAMES))
                break;
            hash = ht_script_mix(hash, frame);
            frame = previous;
            continue;
        }
        if (HT_UNLIKELY(out == &stack->frames[HT_MAX_SCRIPT_FRAMES])) {
            stack->cut_at = frame;
            if (!layout->has_entry_frames && out > first && !out[-1].anchor)
                out[-1].anchor = cframe;
            hash--;
            break;
        }
        uint64_t key = ht_python_code_key(ht_python_code_of(layout, frame)) + owner +
                       (HT_FIELD(uintptr_t, frame, layout->frame_instruction) << 2);
        hash = ht_script_mix(hash, key);
        *out++ = (HtScriptFrame){key, frame};
        if (!layout->has_entry_frames && previous == boundary) {
            out[-1].anchor = cframe;
            hash = ht_script_mix(hash, cframe);
            if (previous) {
                cframe = outer_cframe;
                outer_cframe = HT_FIELD(uintptr_t, cframe, layout->cframe_previous);
                boundary = frame_of_cframe(layout, reader, outer_cframe);
            }
        }
        frame = previous;
    }
    stack->count = (uint32_t)(out - stack->frames);
    stack->hash = hash;
}

/* Each version gets a loop of its own, in which the offsets are constants. */
static void add_chain(HtScriptStack *stack, uintptr_t start)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < HT_PY_LAYOUT_COUNT; i++) {
        if (ht_python.layout.minor == ht_py_layouts[i].minor)
            walk_chain(&ht_py_layouts[i], stack, start);
    }
}

/* The thread that finalizes the interpreter frees the states of all others, while they may still be
 * running without the GIL. It leaves their frames alone. */
static inline bool is_doomed(uintptr_t state)
{
    uintptr_t finalizer = ht_python_finalizer();
    return finalizer && finalizer != state;
}

typedef uintptr_t StateCopy[HT_PY_STATE_BYTES / sizeof(uintptr_t)];

/* What a state holds, if it has frames that the calling thread runs; else 0. Up to 3.12, a thread
 * may borrow another's state. */
static uintptr_t start_if_own(const HtScriptStack *stack, const StateCopy state)
{
    const HtPyLayout *layout = &ht_python.layout;
    uintptr_t start = state[layout->state_frame / sizeof *state];
    bool is_own = layout->has_cframe
                      ? ht_span_holds(stack->own, (void *)start)
                      : state[layout->state_thread / sizeof *state] == pthread_self();
    return is_own ? start : 0;
}

static __attribute__((noinline)) void add_outer_chains(HtScriptStack *stack, uintptr_t current)
{
    for (uint32_t i = 0; i < stack->outer_count && !stack->cut_at; i++) {
        StateCopy state;
        if (stack->outer_states[i] != current &&
            ht_copy_safely(state, stack->outer_states[i], sizeof state))
            add_chain(stack, start_if_own(stack, state));
    }
}

void ht_python_walk(HtScriptStack *stack, bool is_running)
{
    stack->hash = stack->count = 0;
    stack->cut_at = 0;
    uintptr_t state = ht_python.this_state();
    if (HT_UNLIKELY(is_doomed(state)))
        return;
    HtReader *reader = &stack->reader;
    ht_reader_begin(reader);
    uintptr_t field = state + ht_python.layout.state_frame;
    if (state &&
        (is_running ? ht_reader_has_page(reader, field) : ht_reader_probe(reader, field))) {
        uintptr_t start = HT_FIELD(uintptr_t, field, 0);
        /* Only now is it certain that the state had not been freed. */
        atomic_thread_fence(memory_order_acquire);
        if (HT_UNLIKELY(is_doomed(state)))
            return;
        add_chain(stack, start);
    }
    if (HT_UNLIKELY(stack->outer_count))
        add_outer_chains(stack, state);
}

static uintptr_t copy_word(uintptr_t address)
{
    uintptr_t word;
    return ht_copy_safely(&word, address, sizeof word) ? word : 0;
}

/* A thread has a state in each interpreter that it is in, and nothing links them. Other threads
 * change these lists meanwhile, under a lock that we cannot take. */
static void find_outer_states(HtScriptStack *stack, uintptr_t current)
{
    const HtPyLayout *layout = &ht_python.layout;
    unsigned steps = 0;
    for (uintptr_t interpreter = ht_python.first_interpreter();
         interpreter && steps++ < MOST_STATES;
         interpreter = copy_word(interpreter + layout->interpreter_next)) {
        StateCopy state;
        for (uintptr_t address = copy_word(interpreter + layout->interpreter_first_state);
             address && steps++ < MOST_STATES && ht_copy_safely(state, address, sizeof state);
             address = state[HT_PY_STATE_NEXT / sizeof *state]) {
            if (address != current && start_if_own(stack, state) &&
                stack->outer_count < HT_MAX_OUTER_STATES)
                stack->outer_states[stack->outer_count++] = address;
        }
    }
}

static void anchor_cut(HtScriptStack *stack)
{
    const HtPyLayout *layout = &ht_python.layout;
    HtScriptFrame *last = &stack->frames[stack->count - 1];
    uintptr_t frame = stack->cut_at;
    for (unsigned steps = 0; !last->anchor && frame && steps < MOST_FRAMES_PAST_CUT &&
                             ht_reader_has(&stack->reader, frame, HT_PY_FRAME_BYTES);
         steps++) {
        if (HT_FIELD(uint8_t, frame, layout->frame_owner) >= HT_PY_OWNER_NATIVE)
            last->anchor = frame;
        frame = HT_FIELD(uintptr_t, frame, layout->frame_previous);
    }
}

/* Puts the frames of several states in the order of the native stack. */
static void sort_by_anchor(HtScriptStack *stack)
{
    HtScriptFrame *frames = stack->frames;
    for (uint32_t i = stack->count; i-- > 1;)
        frames[i - 1].anchor = frames[i - 1].anchor ?: frames[i].anchor;
    for (uint32_t i = 1; i < stack->count; i++) {
        HtScriptFrame frame = frames[i];
        uint32_t place = i;
        for (; place && frames[place - 1].anchor > frame.anchor; place--)
            frames[place] = frames[place - 1];
        frames[place] = frame;
    }
}

void ht_python_complete(HtScriptStack *stack)
{
    bool had_outer_states = stack->outer_count;
    stack->outer_count = 0;
    /* New interpreters go to the front of the list. */
    if (ht_python.first_interpreter() != ht_python.main_interpreter())
        find_outer_states(stack, ht_python.this_state());
    if (had_outer_states || stack->outer_count)
        ht_python_walk(stack, false);
    if (stack->cut_at)
        anchor_cut(stack);
    if (stack->outer_count)
        sort_by_anchor(stack);
}
