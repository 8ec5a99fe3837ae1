#include "preload/unwind/stack.h"

#include "preload/wire/records.h"
#include "preload/wire/system.h"

const uintptr_t ht_no_slot, ht_cut_slot = HT_CUT_FRAME;

static void use_arrays(HtStack *stack, uintptr_t *frames, HtRead *reads, HtRead *steps,
                       uint32_t capacity)
{
    reads[0] = (HtRead){(const uintptr_t *)UINTPTR_MAX, 0, HT_READ_OTHER};
    reads[1] = (HtRead){&ht_no_slot, 1, HT_READ_OTHER};
    /* A signal handler may jump out of here, and must leave arrays that are fit for use. */
    atomic_signal_fence(memory_order_seq_cst);
    stack->frames = frames;
    stack->reads = reads;
    stack->steps = steps;
    atomic_signal_fence(memory_order_seq_cst);
    stack->capacity = capacity;
    ht_stack_forget(stack);
}

void ht_stack_init(HtStack *stack, HtModuleHandler *on_module)
{
    ht_frames_init();
    stack->on_module = on_module;
    use_arrays(stack, stack->usual.frames, stack->usual.reads, stack->usual.steps, HT_USUAL_DEPTH);
}

bool ht_stack_enlarge(HtStack *stack)
{
    HT_STACK_ARRAYS(HT_WIRE_MAX_DEPTH) *arrays =
        stack->capacity < HT_WIRE_MAX_DEPTH ? ht_map_private(sizeof *arrays) : NULL;
    if (arrays)
        use_arrays(stack, arrays->frames, arrays->reads, arrays->steps, HT_WIRE_MAX_DEPTH);
    return arrays;
}

HtRead *ht_stack_note_too_deep(HtStack *stack, const void *frame, HtRead *end)
{
    if (!stack->deep_frame && stack->capacity == HT_WIRE_MAX_DEPTH) {
        for (size_t i = 0; i < HT_DEEP_READS; i++)
            stack->deep_reads[i] = stack->steps[(size_t)(end - stack->steps) / HT_DEEP_READS * i];
        stack->deep_frame = frame;
    }
    HtRead *step = stack->steps;
    for (uint32_t frames = 0; step < end; step++) {
        if (step->kind <= HT_READ_FRAME_SAVING_BP && ++frames == HT_USUAL_DEPTH)
            break;
    }
    return step;
}

/* The first read is left out, as it is that of the hook's own caller. */
bool ht_stack_is_too_deep(HtStack *stack, const void *frame)
{
    bool is_inside = frame <= stack->deep_frame;
    for (size_t i = 1; is_inside && i < HT_DEEP_READS; i++) {
        const HtRead *read = &stack->deep_reads[i];
        is_inside = ht_stack_can_read(stack, (uintptr_t)read->slot) &&
                    ht_slot_value(read->slot) == read->value;
    }
    stack->deep_frame = is_inside ? stack->deep_frame : NULL;
    return is_inside;
}

uint32_t ht_stack_announce_steps(HtStack *stack, uint32_t count, uintptr_t first_ip)
{
    if (!count)
        stack->steps[count++].value = first_ip;
    const HtLinkMap *last = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const HtLinkMap *module = ht_linkage_module_of((void *)(stack->steps[i].value - 1));
        if (module && module != last)
            stack->on_module(stack, last = module);
    }
    return count;
}

_Static_assert(HT_FIRST_READ + HT_READS_PER_FRAME * HT_WIRE_MAX_DEPTH <= UINT16_MAX,
               "a read's index does not fit");

void ht_stack_list_bottoms(const HtStack *stack, uintptr_t *bottoms)
{
    uint32_t depth = stack->depth, level = 0;
    if (stack->walk.by_fallback) {
        for (; level < depth; level++)
            bottoms[level] = *ht_stack_fallback_bottom(stack, depth - 1 - level);
    } else {
        for (const HtRead *read = &stack->reads[HT_FIRST_READ]; level < depth; read++) {
            if (read->kind <= HT_READ_FRAME_SAVING_BP)
                bottoms[level++] =
                    read->slot == &ht_no_slot ? 0 : ht_frame_bottom(read->slot, read->place);
        }
    }
    if (depth && stack->frames[0] == HT_CUT_FRAME)
        bottoms[0] = UINTPTR_MAX;
}

HtReadability ht_can_read(uintptr_t address)
{
    /* The kernel reads the new mask before it rejects the operation, which changes nothing. */
    enum {
        NO_SUCH_OPERATION = -1,
        MASK_SIZE = 8
    };
    long result = address < HT_PAGE
                      ? -EFAULT
                      : HT_SYSTEM(rt_sigprocmask, NO_SUCH_OPERATION, address, NULL, MASK_SIZE);
    return result == -EFAULT ? HT_UNREADABLE : result == -EINVAL ? HT_READABLE : HT_MAY_NOT_ASK;
}

/* Whether an address lies between this very frame and the top of the thread's own stack. */
static bool is_in_live_stack(const HtStack *stack, uintptr_t address)
{
    const void *frame = __builtin_frame_address(0);
    return ht_span_holds(stack->own, frame) && ht_span_holds(stack->own, (void *)address) &&
           address >= (uintptr_t)frame;
}

bool ht_stack_probe(HtStack *stack, uintptr_t address)
{
    uintptr_t page = address >> HT_PROBED_PAGE_BITS;
    bool stays = ht_span_holds(stack->own, (void *)address);
    if (!stays && page == stack->walk.foreign_read >> HT_PROBED_PAGE_BITS)
        return true;
    HtReadability answer = ht_can_read(address);
    if (answer == HT_UNREADABLE || (answer == HT_MAY_NOT_ASK && !is_in_live_stack(stack, address)))
        return false;
    if (stays || ht_linkage_module_of((void *)address)) {
        stack->readable[page % HT_READABLE_PAGES] = page + 1;
    } else {
        stack->walk.foreign_read = address;
        stack->walk.unkept |= stack->walk.guessed;
    }
    return true;
}

void ht_stack_forget_pages(HtStack *stack)
{
    memset(stack->readable, 0, sizeof stack->readable);
}
