#include "preload/system/context.h"

#include <signal.h>
#include <string.h>

void ht_context_describe(const ucontext_t *context, HtWaitingThread *thread)
{
    memcpy(&thread->registers, context->uc_mcontext.regs, sizeof thread->registers);
    thread->vector_registers = (uintptr_t)context->uc_mcontext.__reserved;
    const struct fpsimd_context *vectors = (const void *)context->uc_mcontext.__reserved;
    for (size_t i = 0; i < HT_CALLEE_SAVED_FLOATS; i++)
        thread->floats[i] = (uint64_t)vectors->vregs[HT_FIRST_CALLEE_SAVED_FLOAT + i];
}

bool ht_context_is_at(const uintptr_t *words, uintptr_t limit)
{
    enum {
        VECTOR_MAGIC = 0x46508001
    };
    const mcontext_t *saved = &((const ucontext_t *)words)->uc_mcontext;
    return (uintptr_t)words % 16 == 0 && (uintptr_t)(saved + 1) <= limit &&
           *(const uint32_t *)saved->__reserved == VECTOR_MAGIC && saved->sp > (uintptr_t)saved &&
           saved->sp <= limit;
}
