/* libunwind is loaded locally, because its _Unwind_* functions would otherwise take over the
 * program's C++ exceptions. Some of its imports are redirected, and behave differently while, and
 * only while, we are the caller: the program may use the same library. */
#include "preload/unwind/libunwind.h"

#include "preload/system/compiler.h"
#include "preload/system/pages.h"
#include "preload/system/real.h"
#include "preload/system/seccomp.h"
#include "preload/unwind/arch/walk.h"
#include "preload/unwind/libunwind_abi.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum {
    MAX_OWN_FRAMES = 24,
    KNOWN_STEPS = 1024,
    UNASKED_BITS = 16,
};

static struct {
    HtUnwInit *init;
    HtUnwStep *step;
    HtUnwGetRegister *get_register;
    HtUnwFlushCache *flush_cache;
    HtUnwSetCachingPolicy *set_caching_policy;
    HtUnwSpace *space;
    HtUnwAccessMemory *access_memory;
    _Atomic bool loaded;
    _Atomic uint32_t users;
} library;

/* Return addresses that libunwind can step from, each above the bytes that it then reads unasked.
 */
static HT_LARGE _Atomic uint64_t known_steps[KNOWN_STEPS];

/* The stack for which this thread is in libunwind; NULL while the program is the caller. */
static HT_THREAD_LOCAL HtStack *unwinding;

static HT_THREAD_LOCAL bool loading;

bool ht_libunwind_is_loading(void)
{
    return loading;
}

void ht_libunwind_abandon(void)
{
    unwinding = NULL;
}

/* It tests addresses by writing them to a pipe, whose number the program may since have reused
 * for a file. It gets no pipe, and another way to test. */
static int refuse_pipe(int ends[2], int flags)
{
    if (!unwinding)
        return pipe2(ends, flags);
    errno = EMFILE;
    return -1;
}

static int access_memory(HtUnwSpace *space, uintptr_t address, uintptr_t *value, int write,
                         void *argument)
{
    if (!unwinding)
        return library.access_memory(space, address, value, write, argument);
    HtStack *stack = unwinding;
    if (write || !ht_stack_can_read(stack, address) ||
        !ht_stack_can_read(stack, address + sizeof *value - 1))
        return HT_UNW_ERROR_INVALID;
    __builtin_memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

/* It blocks signals twice a frame, so that no handler unwinds while it holds a lock. Ours
 * see to that themselves. */
static int skip_signal_mask(int how, const sigset_t *set, sigset_t *old)
{
    return unwinding ? 0 : sigprocmask(how, set, old);
}

/* dl_iterate_phdr takes a lock that a fork can leave held. What libunwind looks for is the module
 * of one address, the first field of its data, and that can be found without. */
static int iterate_modules(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    if (!unwinding)
        return dl_iterate_phdr(visit, data);
    const HtLinkMap *module = ht_linkage_module_of(*(void **)data);
    if (!module)
        return 0;
    struct dl_phdr_info info = {.dlpi_addr = module->l_addr, .dlpi_name = module->l_name};
    info.dlpi_phnum = (ElfW(Half))ht_linkage_segments(module, &info.dlpi_phdr);
    return visit(&info, sizeof info, data);
}

static void *redirect(const HtSlot *slot, __attribute__((unused)) void *data)
{
    if (strcmp(slot->name, "pipe2") == 0)
        return refuse_pipe;
    if (strcmp(slot->name, "sigprocmask") == 0)
        return skip_signal_mask;
    return strcmp(slot->name, "dl_iterate_phdr") == 0 ? (void *)iterate_modules : slot->bound;
}

void ht_libunwind_load(HtStack *stack)
{
    loading = true;
    const HtLinkMap *module =
        ht_real.dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!module)
        dlerror(); /* not for the program to find */
    loading = false;
    if (!module)
        return;
    ht_known.last_bound = ht_linkage_last(ht_known.last_bound); /* it is no plugin of theirs */

    library.init = ht_linkage_find(module, HT_UNW_LOCAL_SYMBOL("init_local"));
    library.step = ht_linkage_find(module, HT_UNW_LOCAL_SYMBOL("step"));
    library.get_register = ht_linkage_find(module, HT_UNW_LOCAL_SYMBOL("get_reg"));
    library.flush_cache = ht_linkage_find(module, HT_UNW_COMMON_SYMBOL("flush_cache"));
    library.set_caching_policy = ht_linkage_find(module, HT_UNW_LOCAL_SYMBOL("set_caching_policy"));
    HtUnwSpace **space = ht_linkage_find(module, HT_UNW_LOCAL_SYMBOL("local_addr_space"));
    HtUnwGetAccessors *get_accessors =
        ht_linkage_find(module, HT_UNW_COMMON_SYMBOL("get_accessors"));
    if (!library.init || !library.step || !library.get_register || !library.flush_cache ||
        !library.set_caching_policy || !space || !get_accessors)
        return;

    ht_linkage_patch(module, redirect, NULL);
    library.space = *space;
    unwinding = stack;
    HtUnwAccessors *accessors = get_accessors(library.space); /* this initialises it */
    unwinding = NULL;
    library.access_memory = accessors->access_memory;
    accessors->access_memory = access_memory;
    library.loaded = true;
}

bool ht_libunwind_is_loaded(void)
{
    return library.loaded;
}

static HtLibunwindReach find_reach(HtStack *stack, uintptr_t return_address, uintptr_t sp)
{
    _Atomic uint64_t *known = &known_steps[return_address / sizeof(uint32_t) % KNOWN_STEPS];
    uint64_t entry = atomic_load_explicit(known, memory_order_relaxed);
    uintptr_t unasked = entry % (1 << UNASKED_BITS);
    if (entry >> UNASKED_BITS != return_address) {
        unasked = 0;
        HtLibunwindReach reach = ht_walk_libunwinds_reach(return_address, &unasked);
        if (reach != HT_LIBUNWIND_STEPS)
            return reach;
        if (!(return_address >> (64 - UNASKED_BITS) | unasked >> UNASKED_BITS))
            atomic_store_explicit(known, return_address << UNASKED_BITS | unasked,
                                  memory_order_relaxed);
    }
    /* A wrong table would crash it. */
    return unasked && !ht_stack_can_read(stack, sp + unasked - sizeof sp) ? HT_LIBUNWIND_FAILS
                                                                          : HT_LIBUNWIND_STEPS;
}

static uint32_t walk(HtStack *stack, uintptr_t first_ip, bool *whole)
{
    HtUnwContext context;
    HtUnwCursor cursor;
    getcontext(&context);
    int more = library.init(&cursor, &context) == 0;
    uint32_t count = 0;
    bool was_interrupted = false;
    for (int own = 0; more > 0 && count < stack->capacity - 1 && own < MAX_OWN_FRAMES;) {
        uintptr_t ip = 0, sp = 0;
        library.get_register(&cursor, HT_UNW_REGISTER_IP, &ip);
        if (ip < HT_PAGE) {
            more = 0;
            break;
        }
        library.get_register(&cursor, HT_UNW_REGISTER_SP, &sp);
        if (count || ip == first_ip) {
            *ht_stack_fallback_bottom(stack, count) = sp;
            stack->steps[count++].value = ip;
        } else {
            own++;
        }
        /* What a signal has interrupted may be a function's first instruction. */
        HtLibunwindReach reach = find_reach(stack, ip + was_interrupted, sp);
        was_interrupted = reach == HT_LIBUNWIND_LEAVES_HANDLER;
        more = reach == HT_LIBUNWIND_ENDS    ? 0
               : reach == HT_LIBUNWIND_FAILS ? -1
                                             : library.step(&cursor);
        stack->walk.beyond_libunwind = reach == HT_LIBUNWIND_FAILS;
    }
    *whole = count && more == 0;
    return count;
}

uint32_t ht_libunwind_walk(HtStack *stack, uintptr_t first_ip, bool *whole)
{
    uint32_t count = 0;
    *whole = false;
    stack->walk.beyond_libunwind = true;
    /* A signal handler may have interrupted it; and it makes calls that a filter may forbid. */
    if (library.loaded && !unwinding && ht_seccomp_allows(SYS_mmap) &&
        ht_seccomp_allows(SYS_munmap) && ht_seccomp_allows(SYS_futex) &&
        ht_seccomp_allows(SYS_rt_sigprocmask)) {
        int saved_errno = errno, cancel_state;
        /* Some of its calls are cancellation points, which a hook must not be. */
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        library.users++;
        unwinding = stack;
        count = walk(stack, first_ip, whole);
        unwinding = NULL;
        library.users--;
        pthread_setcancelstate(cancel_state, NULL);
        errno = saved_errno;
    }
    return ht_stack_announce_steps(stack, count, first_ip);
}

void ht_libunwind_forget(void)
{
    if (!library.loaded)
        return;
    library.flush_cache(library.space, 0, 0);
    for (size_t i = 0; i < KNOWN_STEPS; i++)
        atomic_store_explicit(&known_steps[i], 0, memory_order_relaxed);
}

void ht_libunwind_after_fork(void)
{
    /* A thread that is not here may have held the lock of its cache. */
    if (atomic_exchange(&library.users, 0))
        library.set_caching_policy(library.space, HT_UNW_CACHE_NONE);
}
