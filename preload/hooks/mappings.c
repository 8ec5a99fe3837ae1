/* Tells the memory that the program maps for itself, which the scan takes for roots, from an
 * allocator's, which it does not. The kernel's list of mappings cannot. */
#include "preload/hooks/mappings.h"

#include "preload/hooks/allocation.h"
#include "preload/runtimes/interpreters.h"

#include <stdarg.h>
#include <sys/syscall.h>

typedef struct {
    HtThread *thread; /* NULL if nothing is recorded */
    bool entered, is_allocator;
    const void *caller; /* by which the recorder knows an allocator that is linked in */
} Mapper;

/* An allocator maps from inside a hook, or else from its constructor or a thread of its own. */
HT_HOOK_INLINE Mapper enter(const void *caller)
{
    HtThread *thread = ht_enter();
    if (!thread)
        return (Mapper){ht_thread_in_hook(), false, true};
    return (Mapper){thread, true, ht_span_holds(ht_known.allocator_span, caller), caller};
}

static void leave(Mapper mapper)
{
    if (mapper.entered)
        ht_leave();
}

static void emit_range(Mapper mapper, HtControl control, const void *start, size_t length)
{
    if (!mapper.thread || !ht_samples_leave_room(mapper.thread))
        return;
    if (ht_option(HT_OPTION_MAPPINGS) && !mapper.is_allocator)
        ht_emit_time(mapper.thread);
    HT_EMIT_NUMBERS(mapper.thread, control, (uintptr_t)start, length, mapper.is_allocator,
                    (uintptr_t)mapper.caller);
}

HT_HOOK_INLINE void charge(Mapper mapper, HtEntry entry, const void *start, size_t length)
{
    if (mapper.thread && !mapper.is_allocator && ht_option(HT_OPTION_MAPPINGS) &&
        !ht_session.paused)
        ht_emit_allocation(mapper.thread, entry, start, length, HT_HOOK_FRAME());
}

HT_HOOK_INLINE void *after_map(void *start, size_t length, int protection, int flags,
                               const void *caller)
{
    bool may_hold_pointers =
        protection & PROT_WRITE || flags & MAP_ANONYMOUS || (flags & MAP_TYPE) == MAP_PRIVATE;
    if (start == MAP_FAILED || !(may_hold_pointers || flags & MAP_FIXED))
        return start;
    Mapper mapper = enter(caller);
    emit_range(mapper, may_hold_pointers ? HT_CONTROL_MAP : HT_CONTROL_UNMAP, start, length);
    if (flags & MAP_ANONYMOUS)
        charge(mapper, HT_ENTRY_mmap, start, length);
    leave(mapper);
    return start;
}

/* The kernel would refuse anything else, and the range would stay. */
static bool can_unmap(const void *start, size_t length)
{
    return (uintptr_t)start % (size_t)getpagesize() == 0 && length >> HT_SIZE_BITS == 0;
}

static void before_unmap(const void *start, size_t length, const void *caller)
{
    ht_interpreters_note_unmapping();
    ht_cpu_before_unmap(start, length);
    Mapper mapper = enter(caller);
    if (can_unmap(start, length))
        emit_range(mapper, HT_CONTROL_UNMAP, start, length);
    leave(mapper);
}

HT_EXPORT void *mmap(void *hint, size_t length, int protection, int flags, int file, off_t offset)
{
    ht_session_ensure();
    return after_map(ht_real.mmap(hint, length, protection, flags, file, offset), length,
                     protection, flags, __builtin_return_address(0));
}

HT_EXPORT __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

HT_EXPORT int munmap(void *start, size_t length)
{
    ht_session_ensure();
    before_unmap(start, length, __builtin_return_address(0));
    return ht_real.munmap(start, length);
}

long ht_mappings_call(long number, long a, long b, long c, long d, long e, long f,
                      const void *caller)
{
    if (number == SYS_munmap)
        before_unmap((void *)a, (size_t)b, caller);
    long result = ht_real.syscall(number, a, b, c, d, e, f);
    if (number == SYS_mmap)
        after_map((void *)result, (size_t)b, (int)c, (int)d, caller);
    return result;
}

HT_EXPORT void *mremap(void *start, size_t length, size_t new_length, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    ht_session_ensure();
    if (!can_unmap(start, length))
        return ht_real.mremap(start, length, new_length, flags, wanted);
    ht_cpu_before_unmap(start, length);
    Mapper mapper = enter(__builtin_return_address(0));
    emit_range(mapper, HT_CONTROL_UNMAP, start, length);
    void *moved = ht_real.mremap(start, length, new_length, flags, wanted);
    if (moved == MAP_FAILED || flags & MREMAP_DONTUNMAP) {
        emit_range(mapper, HT_CONTROL_REMAP, start, length);
        charge(mapper, HT_ENTRY_mremap, start, length);
    }
    if (moved != MAP_FAILED) {
        emit_range(mapper, HT_CONTROL_REMAP, moved, new_length);
        charge(mapper, HT_ENTRY_mremap, moved, new_length);
    }
    leave(mapper);
    return moved;
}

static void after_break(const char *old_end, const char *end, const void *caller)
{
    if (end == old_end)
        return;
    Mapper mapper = enter(caller);
    if (end > old_end)
        emit_range(mapper, HT_CONTROL_MAP, old_end, (size_t)(end - old_end));
    else
        emit_range(mapper, HT_CONTROL_UNMAP, end, (size_t)(old_end - end));
    leave(mapper);
}

HT_EXPORT void *sbrk(intptr_t change)
{
    ht_session_ensure();
    char *old_end = ht_real.sbrk(change);
    if (old_end != (void *)-1)
        after_break(old_end, old_end + change, __builtin_return_address(0));
    return old_end;
}

HT_EXPORT int brk(void *end)
{
    ht_session_ensure();
    char *old_end = ht_real.sbrk(0);
    int result = ht_real.brk(end);
    if (result == 0 && end)
        after_break(old_end, end, __builtin_return_address(0));
    return result;
}
