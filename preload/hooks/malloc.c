/* The allocator of the C library, whoever provides it. */
#include "preload/hooks/allocation.h"

#include "preload/hooks/loader.h"
#include "preload/unwind/libunwind.h"
#include "preload/wire/system.h"

#include <sys/auxv.h>

enum {
    LARGE_BLOCK = 128 << 10,
    DEAD_STACK_WORDS = 64,
};

void ht_clear_bytes(void *block, size_t offset, size_t usable)
{
    if (offset >= usable)
        return;
    char *start = (char *)block + offset, *end = (char *)block + usable;
    if (usable - offset >= LARGE_BLOCK) {
        /* Dropping whole pages zeroes the used ones, and leaves the fresh ones untouched. */
        uintptr_t page = getauxval(AT_PAGESZ);
        char *first = start + (-(uintptr_t)start & (page - 1));
        char *last = end - ((uintptr_t)end & (page - 1));
        if (HT_SYSTEM(madvise, first, last - first, MADV_DONTNEED) == 0) {
            memset(last, 0, (size_t)(end - last));
            end = first;
        }
    }
    memset(start, 0, (size_t)(end - start));
}

void ht_clear_block(HtEntry entry, void *block, size_t offset, size_t size)
{
    bool is_sized =
        ht_known.sizes_blocks && (ht_known.allocator == ht_known.libc || !ht_may_skip_start(entry));
    ht_clear_bytes(block, offset, is_sized ? ht_real.malloc_usable_size(block) : size);
}

void ht_release_in_hook(void *block)
{
    HtThread *thread = block ? ht_thread_in_hook() : NULL;
    if (thread && ht_is_sampling())
        ht_samples_free(thread, block, HT_MEMBER_BLOCK);
    else if (thread)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_FREE_IF_LIVE, (uintptr_t)block);
}

void *ht_acquire_in_hook(void *block, size_t size, const void *caller)
{
    HtThread *thread = block && !ht_is_sampling() ? ht_thread_in_hook() : NULL;
    if (thread && !ht_libunwind_is_loading())
        HT_EMIT_NUMBERS(thread, HT_CONTROL_INNER, (uintptr_t)block, size, (uintptr_t)caller);
    return ht_report_unrecorded(block, caller);
}

__attribute__((noinline)) void ht_clear_dead_stack(void)
{
    volatile uintptr_t __attribute__((vector_size(16))) words[DEAD_STACK_WORDS / 2];
#pragma GCC unroll 32
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = (__typeof__(*words)){0};
}

HT_EXPORT void *malloc(size_t size)
{
    HT_RETURN_UNSAMPLED(size, ht_real.malloc(size));
    return HT_ALLOCATE(HT_ENTRY_malloc, size, ht_real.malloc(size));
}

HT_EXPORT void *calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    HT_RETURN_UNSAMPLED(total, ht_real.calloc(count, size));
    HtThread *thread = ht_enter();
    return ht_acquired(thread, HT_ENTRY_calloc, ht_real.calloc(count, size), total, HT_IS_ZEROED);
}

HT_HOOK_INLINE void *resize(HtEntry entry, void *block, size_t size)
{
    ht_cpu_before_free(block);
    if (ht_samples_lack(block))
        HT_RETURN_UNSAMPLED(size, ht_real.realloc(block, size));
    HtThread *thread = ht_enter();
    if (HT_UNLIKELY(block && size == 0)) {
        /* It frees; an allocator that returns a new, empty block all the same has allocated. */
        if (thread)
            ht_record_release(thread, HT_RECORD_FREE, entry, block, HT_HOOK_FRAME());
        else
            ht_release_in_hook(block);
        return ht_acquired(thread, entry, ht_real.realloc(block, 0), 0, 0);
    }
    size_t stale_from = ht_begin_resize(thread, entry, block);
    return ht_end_resize(thread, entry, ht_real.realloc(block, size), size, stale_from);
}

HT_EXPORT void *realloc(void *block, size_t size)
{
    return resize(HT_ENTRY_realloc, block, size);
}

/* Built on realloc here, as it is in glibc: not every allocator has one of its own. */
HT_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        ht_acquired(ht_enter(), HT_ENTRY_reallocarray, NULL, SIZE_MAX, 0);
        errno = ENOMEM;
        return NULL;
    }
    ht_session_ensure();
    if (HT_UNLIKELY(ht_known.own_realloc))
        return ht_known.own_realloc(block, total);
    return resize(HT_ENTRY_reallocarray, block, total);
}

HT_EXPORT void free(void *block)
{
    if (!block)
        return;
    if (HT_UNLIKELY(ht_span_holds(ht_known.loader_span, __builtin_return_address(0))))
        ht_loader_frees(block);
    ht_release(HT_ENTRY_free, block);
}

HT_EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    HtThread *thread = ht_enter();
    int error = ht_real.posix_memalign(result, alignment, size);
    ht_acquired(thread, HT_ENTRY_posix_memalign, error ? NULL : *result, size, 0);
    return error;
}

HT_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return HT_ALLOCATE(HT_ENTRY_aligned_alloc, size, ht_real.aligned_alloc(alignment, size));
}

HT_EXPORT void *memalign(size_t alignment, size_t size)
{
    return HT_ALLOCATE(HT_ENTRY_memalign, size, ht_real.memalign(alignment, size));
}

HT_EXPORT void *valloc(size_t size)
{
    return HT_ALLOCATE(HT_ENTRY_valloc, size, ht_real.valloc(size));
}

HT_EXPORT void *pvalloc(size_t size)
{
    /* jemalloc has none, so the block is glibc's, and jemalloc must not be asked for its size. */
    HtThread *thread = ht_enter();
    return ht_acquired(thread, HT_ENTRY_pvalloc, ht_real.pvalloc(size), size,
                       ht_known.has_pvalloc ? 0 : HT_IS_ZEROED);
}

HT_EXPORT size_t malloc_usable_size(void *block)
{
    if (ht_is_sampling())
        return ht_real.malloc_usable_size(block);
    HtThread *thread = ht_enter();
    return ht_told_usable_size(thread, block, ht_real.malloc_usable_size(block));
}
