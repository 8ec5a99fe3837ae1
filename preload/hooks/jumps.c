/* Notices a signal handler that may be jumping out of a hook, which will then never end. */
#include "preload/cpu/cpu.h"
#include "preload/hooks/pools.h"
#include "preload/stream/thread.h"

/* Under other names, so that they are plain jumps that leave no frame. */
#define DEFINE_JUMP(name, real)                                                                    \
    HT_EXPORT void hook_##name(void *target, int value) __asm__(#name);                            \
    void hook_##name(void *target, int value)                                                      \
    {                                                                                              \
        ht_session_ensure();                                                                       \
        if (HT_UNLIKELY(ht_local.busy))                                                            \
            ht_local.jumped = true;                                                                \
        if (HT_UNLIKELY(ht_cpu_shields_handlers))                                                  \
            ht_cpu_drop_shield();                                                                  \
        ht_pool_call = NULL;                                                                       \
        ht_real.real(target, value);                                                               \
    }
DEFINE_JUMP(siglongjmp, siglongjmp)
DEFINE_JUMP(longjmp, longjmp)
DEFINE_JUMP(__longjmp_chk, __longjmp_chk)
