/* What all allocating hooks share. These are inlined by force, because a stack begins at the caller
 * of the function that they are in. */
#pragma once

#include "preload/cpu/cpu.h"
#include "preload/hooks/suspects.h"
#include "preload/stream/samples.h"

#define HT_HOOK_INLINE static inline __attribute__((always_inline))

/* Zeroes a block from `offset` to `usable`, so that its last owner's pointers are gone. The second
 * goes to the usable end of a block from the exported hooks' allocator. */
void ht_clear_bytes(void *block, size_t offset, size_t usable);
void ht_clear_block(HtEntry entry, void *block, size_t offset, size_t size);

/* Whether an entry may align its block by skipping the start of a larger one. Some allocators, such
 * as tcmalloc's debug build, then give the larger one's size as usable, which ends past both. */
static inline bool ht_may_skip_start(HtEntry entry)
{
    return entry != HT_ENTRY_malloc && entry != HT_ENTRY_realloc &&
           entry != HT_ENTRY_reallocarray && entry != HT_ENTRY_mallocx && entry != HT_ENTRY_rallocx;
}

/* Zeroes the stack below its caller, where the allocator and the hook have left copies of the
 * block's address. A later frame of the program's that leaves a slot unused would bring them back
 * to life. */
void ht_clear_dead_stack(void);

/* For a block that needs no clearing. */
#define HT_IS_ZEROED SIZE_MAX

/* The stack begins with the caller of `frame`. */
HT_HOOK_INLINE void ht_record_block(HtThread *thread, HtEntry entry, void *block, size_t size,
                                    void *const *frame)
{
    if (HT_UNLIKELY(ht_is_sampling())) {
        ht_samples_allocate(thread, entry, block, size, frame);
        return;
    }
    if (HT_UNLIKELY(atomic_load_explicit(&ht_session.paused, memory_order_relaxed)) &&
        entry != HT_ENTRY_heaptrack_malloc)
        ht_emit_paused_allocation(thread, block, size);
    else
        ht_emit_allocation(thread, entry, block, size, frame);
    if (HT_UNLIKELY(ht_local.ignoring))
        HT_EMIT_NUMBERS(thread, HT_CONTROL_IGNORE, (uintptr_t)block);
}

/* For a free that ht_enter() has turned down: the allocator may have called the program, as it does
 * a new-handler or mimalloc's deferred free. */
void ht_release_in_hook(void *block);

/* Likewise for an allocation. It may also be the outer call's own block, or have that in it.
 * Returns the block. */
void *ht_acquire_in_hook(void *block, size_t size, const void *caller);

/* Ends a hook: records the block, if there is one, and leaves. `thread` may be NULL. */
HT_HOOK_INLINE void *ht_acquired(HtThread *thread, HtEntry entry, void *block, size_t size,
                                 size_t stale_from)
{
    bool is_heaps = entry != HT_ENTRY_heaptrack_malloc;
    if (HT_UNLIKELY(!thread))
        return is_heaps ? ht_acquire_in_hook(block, size, __builtin_return_address(0)) : block;
    if (HT_LIKELY(block)) {
        if (HT_UNLIKELY(ht_option(HT_OPTION_CLEAR)) && stale_from != HT_IS_ZEROED)
            ht_clear_block(entry, block, stale_from, size);
        ht_record_block(thread, entry, block, size, HT_HOOK_FRAME());
        if (HT_UNLIKELY(ht_option(HT_OPTION_CLEAR))) {
            if (is_heaps)
                ht_suspects_note_block(block, ht_entry_form(entry));
            ht_clear_dead_stack();
        }
    } else if (is_heaps) {
        ht_report_failure(thread, entry, size, HT_HOOK_FRAME());
    }
    ht_leave();
    return block;
}

/* Begins a hook: returns what `call` gives, if the process samples and passes this block by. */
#define HT_RETURN_UNSAMPLED(size, call)                                                            \
    do {                                                                                           \
        if (ht_is_sampling() && HT_LIKELY(ht_samples_pass(size))) {                                \
            void *unsampled = call;                                                                \
            ht_samples_end_pass();                                                                 \
            return unsampled;                                                                      \
        }                                                                                          \
    } while (0)

/* The body of a hook that allocates with `call`. */
#define HT_ALLOCATE(entry, size, call)                                                             \
    ({                                                                                             \
        HtThread *entered = ht_enter();                                                            \
        ht_acquired(entered, entry, call, size, 0);                                                \
    })

/* Sends a free, or the start of a resize, that the caller of `frame` makes. Returns false if the
 * block may be none. */
HT_HOOK_INLINE bool ht_record_release(HtThread *thread, HtRecordKind kind, HtEntry entry,
                                      const void *block, void *const *frame)
{
    if (HT_UNLIKELY(ht_is_sampling())) {
        if (kind == HT_RECORD_MOVE)
            ht_samples_begin_move(thread, block);
        else
            ht_samples_free(thread, block, HT_MEMBER_BLOCK);
        return false;
    }
    uint64_t release = ht_release_word(entry, frame[1]);
    if (HT_UNLIKELY(ht_option(HT_OPTION_CLEAR)))
        return ht_suspects_release(thread, kind, block, release, frame);
    ht_emit_release(thread, kind, block, release);
    return false;
}

/* For a resize that has failed. */
static inline void ht_record_stay(HtThread *thread)
{
    if (ht_is_sampling())
        ht_samples_stay(thread);
    else
        ht_emit_control(thread, HT_CONTROL_STAYED, NULL, 0, "", 0);
}

/* The body of a hook that frees. */
HT_HOOK_INLINE void ht_release(HtEntry entry, void *block)
{
    if (ht_samples_lack(block)) {
        ht_real.tail_free(block);
        return;
    }
    ht_cpu_before_free(block);
    HtThread *thread = ht_enter();
    if (HT_LIKELY(thread && block && !ht_is_sampling() && !ht_option(HT_OPTION_CLEAR))) {
        ht_emit_release(thread, HT_RECORD_FREE, block,
                        ht_release_word(entry, __builtin_return_address(0)));
        ht_real.free(block);
        ht_leave();
        return;
    }
    if (!thread)
        ht_release_in_hook(block);
    else if (block)
        ht_record_release(thread, HT_RECORD_FREE, entry, block, HT_HOOK_FRAME());
    ht_real.free(block);
    if (ht_option(HT_OPTION_CLEAR))
        ht_clear_dead_stack();
    if (thread)
        ht_leave();
}

/* A resize is two records, since the allocator may give the old address to another thread before it
 * returns. This is the first; it returns where the new block's stale bytes will begin. */
HT_HOOK_INLINE size_t ht_begin_resize(HtThread *thread, HtEntry entry, void *block)
{
    if (HT_UNLIKELY(!thread))
        ht_release_in_hook(block);
    if (!thread || !block)
        return 0;
    bool is_live = ht_record_release(thread, HT_RECORD_MOVE, entry, block, HT_HOOK_FRAME());
    if (!ht_option(HT_OPTION_CLEAR) || !ht_known.sizes_blocks)
        return HT_IS_ZEROED;
    return is_live ? ht_real.malloc_usable_size(block) : ht_suspect_usable_size(block);
}

/* Ends the hook. `block` is NULL if the resize failed. */
HT_HOOK_INLINE void *ht_end_resize(HtThread *thread, HtEntry entry, void *block, size_t size,
                                   size_t stale_from)
{
    if (HT_UNLIKELY(thread && !block))
        ht_record_stay(thread);
    return ht_acquired(thread, entry, block, size, stale_from);
}

/* Ends a hook that tells the program how much of a block it may use, which the scan then reads. */
static inline size_t ht_told_usable_size(HtThread *thread, const void *block, size_t size)
{
    if (thread) {
        if (block && ht_option(HT_OPTION_SCAN))
            HT_EMIT_NUMBERS(thread, HT_CONTROL_USABLE, (uintptr_t)block, size);
        ht_leave();
    }
    return size;
}
