/* entry -> trampoline -> thunk -> arrive -> the hook -> forward -> trampoline -> the entry's rest
 *
 * A caller in the entry's own file may count on any register that the entry leaves alone, whatever
 * the calling convention says. So each register goes into the entry as the caller left it, and back
 * as the entry did. No function of this file may touch a vector register before it is saved. */
#include "preload/linker/call.h"

#include "preload/system/compiler.h"
#include "preload/system/pages.h"
#include "preload/unwind/stack.h"
#include "preload/wire/shared.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <string.h>

#define GENERAL_REGISTERS_ONLY __attribute__((target("general-regs-only")))

#define THUNK_COUNT 1024
#define THUNK_SIZE 16
_Static_assert(THUNK_COUNT == HT_MAX_HOOKED_ENTRIES, "each entry needs a thunk");
_Static_assert(offsetof(HtCall, frame) == 72 && sizeof(HtCall) == 96, "the assembly is outdated");

enum {
    HOOK_FRAMES = 512,    /* bytes, down to where the hook clears the stack itself */
    STACK_ARGUMENTS = 32, /* the words that are passed on for an entry of any signature */
    VECTOR_STATE = 0xe7,  /* x87, SSE, AVX and AVX-512 */
    LEGACY_VECTOR_BYTES = 512,
    XSAVE_HEADER_WORDS = 8,
    MOST_VECTOR_BYTES = 2688,
    VECTOR_AREA_BITS = 8,
    VECTOR_AREAS = 1 << VECTOR_AREA_BITS,
    VECTOR_AREA_PROBES = 16,
};

extern char ht_call_thunks[] HT_HIDDEN;
size_t ht_call_arrive(HtCall *call, size_t index, void *const *frame);
void ht_call_with_registers(HtCall *call, void *function, size_t stack_words);

// clang-format off
__asm__(".pushsection .text\n"
        ".macro each_register operation, base\n"
        "    .set offset, 0\n"
        "    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11\n"
        "        \\operation %\\register, offset(\\base)\n"
        "        .set offset, offset + 8\n"
        "    .endr\n"
        ".endm\n"
        ".macro save register, place\n"
        "    mov \\register, \\place\n"
        ".endm\n"
        ".macro load register, place\n"
        "    mov \\place, \\register\n"
        ".endm\n"
        ".macro take register, place\n"
        "    mov \\place, \\register\n"
        "    movq $0, \\place\n"
        ".endm\n"

        ".balign " HT_NUMBER(THUNK_SIZE) "\n"
        ".type ht_call_thunks, @function\n"
        "ht_call_thunks:\n"
        ".set index, 0\n"
        ".rept " HT_NUMBER(THUNK_COUNT) "\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    push $index\n"
        "    .cfi_def_cfa_offset 24\n"
        "    jmp 1f\n"
        "    .cfi_endproc\n"
        "    .balign " HT_NUMBER(THUNK_SIZE) "\n"
        "    .set index, index + 1\n"
        ".endr\n"
        "1:  .cfi_startproc\n"
        "    .cfi_def_cfa_offset 24\n"
        "    .cfi_offset %rbp, -16\n"
        "    lea 8(%rsp), %rbp\n"
        "    .cfi_def_cfa %rbp, 16\n"
        "    sub $96, %rsp\n"
        "    and $-16, %rsp\n"
        "    each_register save, %rsp\n"
        "    mov %rsp, %rdi\n"
        "    mov -8(%rbp), %rsi\n"
        "    mov %rbp, %rdx\n"
        "    call ht_call_arrive\n"
        "    test %rax, %rax\n"
        "    jz 2f\n"
        "    mov %rsp, %rdi\n"
        "    sub %rax, %rdi\n"
        "    mov %rax, %rcx\n"
        "    xor %eax, %eax\n"
        "    rep stosb\n"
        "2:  each_register take, %rsp\n"
        "    cmpq $" HT_NUMBER(THUNK_COUNT) ", -8(%rbp)\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    .cfi_restore %rbp\n"
        "    jae 3f\n"
        "    ret\n"
        "3:  jmp *-16(%rsp)\n"
        "    .cfi_endproc\n"
        ".size ht_call_thunks, . - ht_call_thunks\n"

        ".type ht_call_with_registers, @function\n"
        "ht_call_with_registers:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    push %rbx\n"
        "    .cfi_offset %rbx, -24\n"
        "    push %rsi\n"
        "    mov %rdi, %rbx\n"
        "    test %rdx, %rdx\n"
        "    jz 2f\n"
        "    mov 72(%rbx), %rax\n"
        "    test $1, %dl\n"
        "    jz 1f\n"
        "    push $0\n"
        "1:  pushq 8(%rax, %rdx, 8)\n"
        "    dec %rdx\n"
        "    jnz 1b\n"
        "2:  each_register load, %rbx\n"
        "    call *-16(%rbp)\n"
        ".globl ht_call_forwarded\n" /* by which a CPU sample is known to be in an entry */
        ".hidden ht_call_forwarded\n"
        "ht_call_forwarded:\n"
        "    each_register save, %rbx\n"
        "    mov -8(%rbp), %rbx\n"
        "    .cfi_restore %rbx\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    .cfi_restore %rbp\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size ht_call_with_registers, . - ht_call_with_registers\n"
        ".popsection\n");
// clang-format on

/* Where a call keeps the vector registers, since a coroutine's stack may have no room for them. A
 * call that never returns keeps its area: nothing tells it from one that is suspended. */
typedef struct {
    _Alignas(64) uint64_t words[MOST_VECTOR_BYTES / sizeof(uint64_t)];
    _Atomic bool is_taken;
} VectorArea;

/* Set before the first thunk is given out. */
static size_t vector_bytes;
static VectorArea *vector_areas; /* may be NULL */

static size_t measure_vectors(void)
{
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return LEGACY_VECTOR_BYTES;
    __cpuid_count(0xd, 0, a, b, c, d);
    return b < MOST_VECTOR_BYTES ? b : MOST_VECTOR_BYTES;
}

void *ht_call_thunk(size_t index)
{
    /* cpuid is slow in a virtual machine, and most processes do without it. */
    if (!vector_bytes && ht_hooked_entries[index].planned.shape.flags & HT_SHAPE_KEEP_VECTORS) {
        vector_areas = ht_map_private(VECTOR_AREAS * sizeof *vector_areas);
        vector_bytes = measure_vectors();
    }
    return ht_call_thunks + index * THUNK_SIZE;
}

static inline GENERAL_REGISTERS_ONLY void save_vectors(void *area)
{
    if (vector_bytes == LEGACY_VECTOR_BYTES)
        __asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
    else
        __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(VECTOR_STATE), "d"(0) : "memory");
}

static inline GENERAL_REGISTERS_ONLY void load_vectors(const void *area)
{
    if (vector_bytes == LEGACY_VECTOR_BYTES)
        __asm__ volatile("fxrstor64 (%0)" : : "r"(area) : "memory");
    else
        __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(VECTOR_STATE), "d"(0) : "memory");
}

static inline GENERAL_REGISTERS_ONLY bool call_with_area(HtCall *call, volatile uint64_t *area)
{
    for (size_t i = 0; i < XSAVE_HEADER_WORDS; i++)
        area[LEGACY_VECTOR_BYTES / sizeof *area + i] = 0;
    save_vectors(call->vectors = (void *)area);
    bool clears = ht_entry_called(call);
    load_vectors(call->vectors);
    call->vectors = NULL;
    return clears;
}

static __attribute__((noinline)) GENERAL_REGISTERS_ONLY size_t call_with_area_on_stack(HtCall *call)
{
    VectorArea area;
    return call_with_area(call, area.words) ? sizeof area + HOOK_FRAMES : 0;
}

static __attribute__((noinline)) GENERAL_REGISTERS_ONLY size_t arrive_keeping_vectors(HtCall *call)
{
    /* By the stack's page, so that threads seldom want the same one. */
    size_t first = (uintptr_t)call / HT_PAGE * 0x9e3779b97f4a7c15 >> (64 - VECTOR_AREA_BITS);
    for (size_t i = 0; vector_areas && i < VECTOR_AREA_PROBES; i++) {
        VectorArea *area = &vector_areas[(first + i) % VECTOR_AREAS];
        if (atomic_exchange_explicit(&area->is_taken, true, memory_order_acquire))
            continue;
        bool clears = call_with_area(call, area->words);
        atomic_store_explicit(&area->is_taken, false, memory_order_release);
        return clears ? HOOK_FRAMES : 0;
    }
    return call_with_area_on_stack(call);
}

/* Returns how many bytes below the call to zero. */
__attribute__((used)) GENERAL_REGISTERS_ONLY size_t ht_call_arrive(HtCall *call, size_t index,
                                                                   void *const *frame)
{
    call->frame = frame;
    call->vectors = NULL;
    call->entry = &ht_hooked_entries[index];
    if (HT_UNLIKELY(call->entry->planned.shape.flags & HT_SHAPE_KEEP_VECTORS))
        return arrive_keeping_vectors(call);
    return ht_entry_called(call) ? HOOK_FRAMES : 0;
}

/* The caller may be the outermost function on a coroutine's stack. */
static __attribute__((noinline)) size_t count_stack_arguments(const HtCall *call)
{
    uintptr_t first = (uintptr_t)&call->frame[2], next_page = ((first - 1) | (HT_PAGE - 1)) + 1;
    size_t in_page = (next_page - first) / sizeof first;
    return in_page < STACK_ARGUMENTS && ht_can_read(next_page) == HT_UNREADABLE ? in_page
                                                                                : STACK_ARGUMENTS;
}

GENERAL_REGISTERS_ONLY void ht_call_forward(HtCall *call)
{
    void *original = call->entry->original;
    if (HT_LIKELY(!call->vectors)) {
        ht_call_with_registers(call, original, 0);
        return;
    }
    size_t words =
        call->entry->planned.shape.flags & HT_SHAPE_POOL ? count_stack_arguments(call) : 0;
    load_vectors(call->vectors);
    ht_call_with_registers(call, original, words);
    save_vectors(call->vectors);
}

/* The thunk finds the address in place of its index, and reads it from the red zone. */
void ht_call_forward_afterwards(HtCall *call)
{
    ((void **)call->frame)[-1] = call->entry->original;
}

/* Where there is none, the instruction does nothing. */
static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer;
}

HtUnhooked ht_call_build_trampoline(const HtPlannedEntry *planned, void *thunk, uint8_t *trampoline,
                                    HtPatch *patch, void **original)
{
    enum {
        THUNK_ADDRESS = 8,
        ORIGINAL = 16,
        MOVED = ORIGINAL + 4,
    };
    _Static_assert(MOVED + HT_MAX_MOVED <= HT_TRAMPOLINE_SIZE, "a trampoline is too small");
    const HtPatchPlan *plan = &planned->patch;
    if (plan->fakes_call && has_shadow_stack())
        return HT_UNHOOKED_SHADOW_STACK;
    memcpy(trampoline, "\xff\x25\x02\x00\x00\x00\xcc\xcc", THUNK_ADDRESS); /* jmp *2(%rip) */
    memcpy(trampoline + THUNK_ADDRESS, &thunk, sizeof thunk);
    memcpy(trampoline + ORIGINAL, "\xf3\x0f\x1e\xfa", MOVED - ORIGINAL); /* endbr64 */
    uint8_t *moved = memcpy(trampoline + MOVED, plan->moved, plan->moved_size);
    uintptr_t site = planned->address + plan->offset;
    uint32_t distance;
    for (size_t i = 0; i < plan->fixup_count; i++) {
        memcpy(&distance, moved + plan->fixups[i], sizeof distance);
        distance += (uint32_t)(site - (uintptr_t)moved);
        memcpy(moved + plan->fixups[i], &distance, sizeof distance);
    }

    *patch = (HtPatch){site, (uintptr_t)moved, HT_JUMP_SIZE, .bytes = {0xe9}};
    distance = (uint32_t)((uintptr_t)trampoline - site - HT_JUMP_SIZE);
    memcpy(patch->bytes + 1, &distance, sizeof distance);
    memcpy(patch->original, plan->displaced, sizeof patch->original);
    memcpy(patch->resume, plan->resume, sizeof patch->resume);
    *original = trampoline + ORIGINAL;
    return HT_HOOKED;
}
