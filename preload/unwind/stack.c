#include "preload/unwind/stack.h"

#include "preload/session.h"
#include "preload/wire/records.h"
#include "preload/wire/system.h"

void ht_stack_init(HtStack *stack)
{
    stack->frames = stack->usual_frames;
    stack->checks = stack->usual_checks;
    stack->steps = stack->usual_steps;
    stack->capacity = HT_USUAL_DEPTH;
}

bool ht_stack_enlarge(HtStack *stack)
{
    struct {
        HtFrame frames[HT_WIRE_MAX_DEPTH];
        HtCheck checks[HT_WIRE_MAX_DEPTH * HT_CHECKS_PER_FRAME];
        HtStep steps[HT_WIRE_MAX_DEPTH];
    } *arrays = stack->capacity < HT_WIRE_MAX_DEPTH ? ht_map_private(sizeof *arrays) : NULL;
    if (!arrays)
        return false;
    ht_stack_forget(stack);
    stack->frames = arrays->frames;
    stack->checks = arrays->checks;
    stack->steps = arrays->steps;
    stack->capacity = HT_WIRE_MAX_DEPTH;
    return true;
}

bool ht_can_read(uintptr_t address)
{
    /* The kernel reads the new mask before it rejects the operation, which changes nothing. Even
     * strict sandboxes allow this call. */
    enum {
        NO_SUCH_OPERATION = -1,
        MASK_SIZE = 8
    };
    return address >= HT_PAGE &&
           HT_SYSTEM(rt_sigprocmask, NO_SUCH_OPERATION, address, NULL, MASK_SIZE) != -EFAULT;
}

bool ht_stack_probe(HtStack *stack, uintptr_t address)
{
    if (!ht_can_read(address))
        return false;
    uintptr_t page = address >> 12;
    stack->readable[page % HT_READABLE_PAGES] = page + 1;
    return true;
}
