#include "preload/stream/scripts.h"

#include "preload/runtimes/interpreters.h"
#include "preload/stream/emit.h"
#include "preload/unwind/unwind.h"

enum {
    KNOWN_FRAMES = 4096,
    COPY_OVERRUN = 8, /* words that the writer of a stack reads past its end */
};

/* What a native stack says about scripts. */
typedef enum {
    OUTSIDE, /* it has no frame of the interpreter, which may be unloading and is left alone */
    INSIDE,
    RUNNING, /* it has been seen to run a script */
} Relation;

typedef struct {
    uint64_t key;
    uint64_t word; /* 0 for a frame that is left out */
} KnownFrame;

#define NEVER UINT32_MAX

/* What holds for the next stack too, if it shares that many outer native frames with the last. */
typedef struct {
    uint32_t running_from; /* a script is running */
    uint32_t native_from;  /* the rest is native, if the script frames have the same hash */
    uint32_t script_words; /* how many frames the scripts have added */
    uint64_t hash;
} LastStack;

/* Only the pages that are used take memory. */
struct HtThreadScripts {
    const HtInterpreterClass *class;
    uint64_t serial;
    LastStack last;
    /* By the stack cache's number, which is given again once the cache has started afresh. */
    struct {
        uint64_t serial : 62, relation : 2;
    } natives[HT_MAX_STACK_NUMBER + 1];
    uint64_t numbered[HT_MAX_STACK_NUMBER + 1]; /* hashes, by the number that the recorder knows */
    KnownFrame known[KNOWN_FRAMES];
    HtScriptDescription description;
    HtScriptStack stack;
    uintptr_t sent[HT_WIRE_MAX_DEPTH + COPY_OVERRUN];
    uintptr_t bottoms[HT_WIRE_MAX_DEPTH]; /* scratch: see ht_stack_list_bottoms() */
    uintptr_t mixed[HT_WIRE_MAX_DEPTH];   /* scratch, filled from the end */
};

bool ht_scripts_begin(HtThread *thread)
{
    const HtInterpreterClass *class = ht_interpreter.class;
    if (class && !thread->scripts)
        thread->scripts = ht_map_private(sizeof *thread->scripts);
    if (!class || !thread->scripts)
        return false;
    thread->scripts->class = class;
    thread->scripts->last = (LastStack){NEVER, NEVER};
    thread->scripts->stack.own = thread->stack.own;
    thread->scripts->stack.outer_count = 0;
    return true;
}

static uint64_t hash_description(HtLanguage language, HtScriptDescription *description)
{
    uint64_t hash = ht_script_mix(language + 1, description->line + (description->length << 32));
    for (size_t done = 0; done < description->length; done += sizeof hash) {
        uint64_t word = 0;
        if (description->length - done >= sizeof word)
            __builtin_memcpy(&word, description->text + done, sizeof word);
        else
            memcpy(&word, description->text + done, description->length - done);
        hash = ht_script_mix(hash * HT_GOLDEN_RATIO, word);
    }
    return hash;
}

static __attribute__((noinline)) uint64_t describe(HtThread *thread, const HtScriptFrame *frame)
{
    HtThreadScripts *scripts = thread->scripts;
    HtScriptDescription *description = &scripts->description;
    if (!scripts->class->describe(&scripts->stack, frame, description))
        return 0;
    HtLanguage language = scripts->class->language;
    uint64_t fields[HT_SCRIPT_FRAME_FIELDS] = {
        [HT_SCRIPT_FRAME_WORD] = ht_script_word(hash_description(language, description)),
        [HT_SCRIPT_FRAME_LANGUAGE] = language,
        [HT_SCRIPT_FRAME_LINE] = description->line,
    };
    ht_emit_control(thread, HT_CONTROL_SCRIPT_FRAME, fields, HT_SCRIPT_FRAME_FIELDS,
                    description->text, description->length);
    return fields[HT_SCRIPT_FRAME_WORD];
}

static inline uint64_t word_of(HtThread *thread, const HtScriptFrame *frame)
{
    KnownFrame *known = &thread->scripts->known[ht_script_mix(0, frame->key) % KNOWN_FRAMES];
    if (HT_UNLIKELY(known->key != frame->key)) {
        uint64_t word = describe(thread, frame);
        /* A signal handler may jump out of here. */
        known->key = 0;
        atomic_signal_fence(memory_order_seq_cst);
        known->word = word;
        atomic_signal_fence(memory_order_seq_cst);
        known->key = frame->key;
    }
    return known->word;
}

static Relation find_relation(const HtStack *native)
{
    for (uint32_t level = native->depth; level--;) {
        if (ht_span_holds(ht_interpreter.span, (void *)native->frames[level]))
            return INSIDE;
    }
    /* Generated code has no unwind tables, and may hide the interpreter's frames. */
    bool is_cut = native->depth && native->frames[0] == HT_CUT_FRAME;
    return is_cut && ht_interpreter.is_permanent ? INSIDE : OUTSIDE;
}

/* Returns the level of the frame that holds an anchor, among those below `end`; or `end` if none
 * does. A mere comparison would go wrong where the stack passes from one stretch of memory to
 * another, as for a signal handler. */
static uint32_t find_holder(const HtStack *native, const uintptr_t *bottoms, uint32_t end,
                            uintptr_t anchor)
{
    for (uint32_t level = end; level-- > 1;) {
        if (anchor < bottoms[level - 1] && anchor >= bottoms[level] &&
            ht_span_holds(ht_interpreter.span, (void *)native->frames[level]))
            return level;
    }
    return end;
}

/* A stack that is being put together from the inside out. */
typedef struct {
    uintptr_t *next, *limit; /* which leaves room for the mark of a cut */
    uint32_t level;          /* the native frames from here inward have been added */
    bool is_cut;
} Mixer;

static void add_native_frames(Mixer *mixer, const HtStack *native, uint32_t outermost)
{
    size_t count = mixer->level - outermost, room = (size_t)(mixer->next - mixer->limit);
    mixer->is_cut |= count > room;
    count = count < room ? count : room;
    mixer->next -= count;
    memcpy(mixer->next, &native->frames[mixer->level - count], count * sizeof *mixer->next);
    mixer->level = outermost;
}

/* Returns the stack's start in `mixed`. */
static const uintptr_t *mix(HtThread *thread)
{
    HtThreadScripts *scripts = thread->scripts;
    const HtStack *native = &thread->stack;
    const HtScriptStack *stack = &scripts->stack;
    bool was_cut = native->depth && native->frames[0] == HT_CUT_FRAME;
    Mixer mixer = {&scripts->mixed[HT_WIRE_MAX_DEPTH], &scripts->mixed[1], native->depth,
                   was_cut || stack->cut_at};
    if (stack->count)
        ht_stack_list_bottoms(native, scripts->bottoms);
    uint32_t end = native->depth;
    LastStack mixed = {NEVER, stack->count ? NEVER : 0, .hash = stack->hash};
    for (uint32_t first = 0, last = 0; first < stack->count; first = ++last) {
        while (last + 1 < stack->count && !stack->frames[last].anchor)
            last++;
        uint32_t holder = find_holder(native, scripts->bottoms, end, stack->frames[last].anchor);
        /* Without one, they have called a coroutine, or their part of the stack has been cut. */
        add_native_frames(&mixer, native, holder < end ? holder : was_cut);
        end = holder < end ? holder + 1 : 0;
        if (end && !was_cut) {
            mixed.running_from = end;
            mixed.native_from = first ? mixed.native_from : end;
        }
        for (uint32_t i = first; i <= last; i++) {
            uint64_t word = word_of(thread, &stack->frames[i]);
            if (HT_UNLIKELY(mixer.next == mixer.limit))
                mixer.is_cut = true;
            else if (word)
                *--mixer.next = word;
        }
    }
    if (!stack->cut_at)
        add_native_frames(&mixer, native, was_cut);
    if (mixer.is_cut)
        *--mixer.next = HT_CUT_FRAME;
    mixed.native_from = mixer.is_cut ? NEVER : mixed.native_from;
    mixed.script_words =
        (uint32_t)(&scripts->mixed[HT_WIRE_MAX_DEPTH] - mixer.next) - native->depth;
    scripts->last = mixed;
    return mixer.next;
}

/* These two leave the stack in `sent`, and return how many of its frames were there already. */
static uint32_t compare_with_last(HtThread *thread, const uintptr_t *frames)
{
    HtThreadScripts *scripts = thread->scripts;
    uint32_t depth = (uint32_t)(&scripts->mixed[HT_WIRE_MAX_DEPTH] - frames), keep = 0;
    uint32_t most = depth < thread->mixed_depth ? depth : thread->mixed_depth;
    while (keep < most && scripts->sent[keep] == frames[keep])
        keep++;
    memcpy(&scripts->sent[keep], &frames[keep], (depth - keep) * sizeof *frames);
    thread->mixed_depth = depth;
    return keep;
}

/* Most new stacks are of native code that one line of a script has called, such as a parser. Those
 * cost only the frames that have changed. `same` is how many have not. */
static uint32_t update_last(HtThread *thread, uint32_t same)
{
    HtThreadScripts *scripts = thread->scripts;
    const HtStack *native = &thread->stack;
    uint32_t shift = scripts->last.script_words;
    if (same < scripts->last.native_from || scripts->stack.hash != scripts->last.hash ||
        native->depth + shift >= HT_WIRE_MAX_DEPTH)
        return compare_with_last(thread, mix(thread));
    for (uint32_t level = same; level < native->depth; level++)
        scripts->sent[level + shift] = native->frames[level];
    thread->mixed_depth = native->depth + shift;
    return same + shift;
}

/* libunwind vouches only for the native frames. */
static __attribute__((noinline)) void verify_update(HtThread *thread)
{
    HtThreadScripts *scripts = thread->scripts;
    const uintptr_t *frames = mix(thread);
    thread->stream->stacks_differing +=
        frames + thread->mixed_depth != &scripts->mixed[HT_WIRE_MAX_DEPTH] ||
        memcmp(frames, scripts->sent, thread->mixed_depth * sizeof *frames) != 0;
}

static inline void walk(HtThreadScripts *scripts, Relation relation)
{
    if (relation == OUTSIDE)
        scripts->stack.hash = scripts->stack.cut_at = scripts->stack.count = 0;
    else
        scripts->class->walk(&scripts->stack, relation == RUNNING);
}

static inline uint64_t hash_pair(const HtThreadScripts *scripts, uint32_t native)
{
    return ht_script_mix(scripts->natives[native].serial * HT_GOLDEN_RATIO, scripts->stack.hash);
}

/* Each hash has two numbers that it may get. */
static inline uint32_t first_number(uint64_t hash)
{
    return (uint32_t)(hash >> (64 - HT_STACK_NUMBER_BITS)) ?: HT_MAX_STACK_NUMBER;
}

static inline uint32_t second_number(uint64_t hash)
{
    return (hash & HT_MAX_STACK_NUMBER) ?: HT_MAX_STACK_NUMBER;
}

/* `native` is the stack cache's number; if there is one, the scripts have been walked. */
static __attribute__((noinline)) void take_whole(HtThread *thread, void *const *hook_frame,
                                                 uint32_t native, uint32_t found,
                                                 HtMixedStack *stack)
{
    HtThreadScripts *scripts = thread->scripts;
    uint32_t same = ht_unwind(&thread->stack, hook_frame);
    if (!native) {
        /* Entry 0 serves a stack that the cache does not keep. */
        native = ht_stack_cache_add(&thread->cache, &thread->stack, hook_frame);
        scripts->natives[native].serial = ++scripts->serial;
        scripts->natives[native].relation =
            same >= scripts->last.running_from ? RUNNING : find_relation(&thread->stack);
        walk(scripts, scripts->natives[native].relation);
    }
    if (scripts->natives[native].relation != OUTSIDE)
        scripts->class->complete(&scripts->stack);
    if (scripts->stack.count && thread->stack.frames[0] != HT_CUT_FRAME)
        scripts->natives[native].relation = RUNNING;
    stack->keep = update_last(thread, same);
    if (HT_UNLIKELY(ht_option(HT_OPTION_VERIFY)))
        verify_update(thread);
    stack->frames = scripts->sent;
    stack->depth = thread->mixed_depth;
    stack->number = found;
    stack->has_number = found;
    if (native && !found) {
        uint64_t hash = hash_pair(scripts, native);
        /* Taking turns lets two stacks that keep displacing each other settle. */
        stack->number = ++scripts->serial % 2 ? first_number(hash) : second_number(hash);
        scripts->numbered[stack->number] = hash;
    }
}

uint32_t ht_scripts_take_stack(HtThread *thread, HtEntry entry, void *const *hook_frame,
                               HtMixedStack *whole)
{
    HtThreadScripts *scripts = thread->scripts;
    uint32_t native = ht_stack_cache_find(&thread->cache, hook_frame, entry), found = 0;
    if (HT_LIKELY(native)) {
        walk(scripts, scripts->natives[native].relation);
        uint64_t hash = hash_pair(scripts, native);
        found = scripts->numbered[first_number(hash)] == hash    ? first_number(hash)
                : scripts->numbered[second_number(hash)] == hash ? second_number(hash)
                                                                 : 0;
        if (HT_LIKELY(found && !ht_option(HT_OPTION_VERIFY)))
            return found;
    }
    take_whole(thread, hook_frame, native, found, whole);
    return 0;
}
