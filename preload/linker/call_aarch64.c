/* entry -> trampoline -> thunk -> arrive -> the hook -> forward -> trampoline -> the entry's rest
 *
 * A caller in the entry's own file may count on any register that the entry leaves alone, whatever
 * the calling convention says. So each register goes into the entry as the caller left it, and back
 * as the entry did. The exceptions are x16 and x17, which a linker may use in any call. */
#include "preload/linker/call.h"

#include "preload/unwind/stack.h"
#include "preload/wire/instructions_aarch64.h"

#include <string.h>
#include <sys/auxv.h>

#define THUNK_COUNT 1024
#define THUNK_SIZE 12
_Static_assert(THUNK_COUNT == HT_MAX_HOOKED_ENTRIES, "each entry needs a thunk");
_Static_assert(offsetof(HtCall, frame) == 144 && offsetof(HtCall, vectors) == 152 &&
                   sizeof(HtCall) == 168,
               "the assembly is outdated");

enum {
    HOOK_FRAMES = 768,    /* bytes, down to where the hook clears the stack itself */
    STACK_ARGUMENTS = 32, /* the words that are passed on for an entry of any signature */
    NEON_BYTES = 32 * 16,
    SVE_VECTORS = 32 + 2, /* sixteen predicates take as much as two vectors */
};

extern char ht_call_thunks[] HT_HIDDEN;
size_t ht_call_arrive(HtCall *call, size_t index, void *const *frame);
void ht_call_with_registers(HtCall *call, void *function, size_t stack_words) HT_HIDDEN;

/* For each thunk, the room that it takes on the stack for the vector registers; mostly 0. */
__attribute__((used)) uint16_t ht_call_vector_bytes[THUNK_COUNT];
__attribute__((used)) bool ht_call_has_sve;

/* A thunk's frame, from x29: the call at -176, where to go instead of returning at -8, and then the
 * three words of a hook's frame. The vector registers lie below the call. */
// clang-format off
__asm__(".pushsection .text\n"
        ".arch_extension sve\n"
        ".macro each_register operation, base\n"
        "    \\operation x1, x2, [\\base, 8]\n"
        "    \\operation x3, x4, [\\base, 24]\n"
        "    \\operation x5, x0, [\\base, 40]\n" /* x0 as the result */
        "    \\operation x6, x7, [\\base, 56]\n"
        "    \\operation x8, x9, [\\base, 72]\n"
        "    \\operation x10, x11, [\\base, 88]\n"
        "    \\operation x12, x13, [\\base, 104]\n"
        "    \\operation x14, x15, [\\base, 120]\n"
        ".endm\n"
        /* The area is in x16. They change no other general register. */
        ".macro move_vectors name, operation\n"
        ".type \\name, %function\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    adrp x17, ht_call_has_sve\n"
        "    ldrb w17, [x17, :lo12:ht_call_has_sve]\n"
        "    cbnz w17, 1f\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "        \\operation q\\n, [x16, 16 * \\n]\n"
        "    .endr\n"
        "    ret\n"
        "1:\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "        \\operation p\\n, [x16, \\n, mul vl]\n"
        "    .endr\n"
        "    addvl x17, x16, 2\n"
        "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "        \\operation z\\n, [x17, \\n, mul vl]\n"
        "    .endr\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size \\name, . - \\name\n"
        ".endm\n"
        ".balign 4\n"
        "move_vectors ht_call_save_vectors, str\n"
        "move_vectors ht_call_load_vectors, ldr\n"

        ".type ht_call_thunks, %function\n"
        "ht_call_thunks:\n"
        "    .cfi_startproc\n"
        ".set index, 0\n"
        ".rept " HT_NUMBER(THUNK_COUNT) "\n"
        "    hint 34\n" /* bti c */
        "    mov x17, index\n"
        "    b 1f\n"
        "    .set index, index + 1\n"
        ".endr\n"
        "1:  mov x16, sp\n"
        "    sub sp, sp, 208\n"
        "    .cfi_def_cfa_offset 208\n"
        "    stp x29, x30, [sp, 176]\n"
        "    .cfi_offset x29, -32\n"
        "    .cfi_offset x30, -24\n"
        "    add x29, sp, 176\n"
        "    .cfi_def_cfa x29, 32\n"
        "    stp x16, xzr, [x29, 16]\n"
        "    str x0, [sp]\n"
        "    each_register stp, sp\n"
        "    str x18, [sp, 136]\n"
        "    stp xzr, xzr, [sp, 152]\n"
        "    str xzr, [x29, -8]\n"
        "    mov x0, sp\n"
        "    mov x1, x17\n"
        "    mov x2, x29\n"
        "    adrp x3, ht_call_vector_bytes\n"
        "    add x3, x3, :lo12:ht_call_vector_bytes\n"
        "    ldrh w3, [x3, x1, lsl 1]\n"
        "    cbz w3, 2f\n"
        "    sub sp, sp, x3\n"
        "    mov x16, sp\n"
        "    str x16, [x0, 152]\n"
        "    bl ht_call_save_vectors\n"
        "2:  bl ht_call_arrive\n"
        "    ldr x16, [x29, -24]\n"
        "    cbz x16, 3f\n"
        "    bl ht_call_load_vectors\n"
        "3:  sub x1, x29, 176\n"
        "    cbz x0, 5f\n"
        "    sub sp, sp, x0\n"
        "    mov x0, sp\n"
        "4:  stp xzr, xzr, [x0], 16\n"
        "    cmp x0, x1\n"
        "    b.lo 4b\n"
        "5:  mov sp, x1\n"
        "    each_register ldp, sp\n"
        "    ldr x18, [sp, 136]\n"
        "    .irp offset, 0,16,32,48,64,80,96,112,128\n"
        "        stp xzr, xzr, [sp, \\offset]\n"
        "    .endr\n"
        "    ldr x16, [x29, -8]\n"
        "    ldp x29, x30, [sp, 176]\n"
        "    .cfi_def_cfa sp, 208\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    add sp, sp, 208\n"
        "    .cfi_def_cfa_offset 0\n"
        "    cbnz x16, 6f\n"
        "    ret\n"
        "6:  br x16\n"
        "    .cfi_endproc\n"
        ".size ht_call_thunks, . - ht_call_thunks\n"

        ".type ht_call_with_registers, %function\n"
        "ht_call_with_registers:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, -96]!\n"
        "    .cfi_def_cfa_offset 96\n"
        "    .cfi_offset x29, -96\n"
        "    .cfi_offset x30, -88\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    stp x19, x1, [x29, 16]\n"
        "    .cfi_offset x19, -80\n"
        "    mov x19, x0\n"
        "    ldr x16, [x19, 152]\n"
        "    cbz x16, 2f\n"
        "    stp d8, d9, [x29, 32]\n"
        "    stp d10, d11, [x29, 48]\n"
        "    stp d12, d13, [x29, 64]\n"
        "    stp d14, d15, [x29, 80]\n"
        "    bl ht_call_load_vectors\n"
        "    cbz x2, 2f\n"
        "    ldr x3, [x19, 144]\n"
        "    ldr x3, [x3, 16]\n"
        "    add x3, x3, x2, lsl 3\n"
        "1:  ldp x4, x5, [x3, -16]!\n"
        "    stp x4, x5, [sp, -16]!\n"
        "    subs x2, x2, 2\n"
        "    b.ne 1b\n"
        "2:  each_register ldp, x19\n"
        "    ldr x0, [x19]\n"
        "    ldr x18, [x19, 136]\n"
        "    ldr x16, [x29, 24]\n"
        "    blr x16\n"
        ".globl ht_call_forwarded\n" /* by which a CPU sample is known to be in an entry */
        ".hidden ht_call_forwarded\n"
        "ht_call_forwarded:\n"
        "    each_register stp, x19\n"
        "    str x18, [x19, 136]\n"
        "    ldr x16, [x19, 152]\n"
        "    cbz x16, 3f\n"
        "    bl ht_call_save_vectors\n"
        "    ldp d8, d9, [x29, 32]\n"
        "    ldp d10, d11, [x29, 48]\n"
        "    ldp d12, d13, [x29, 64]\n"
        "    ldp d14, d15, [x29, 80]\n"
        "3:  ldr x19, [x29, 16]\n"
        "    .cfi_restore x19\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 96\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size ht_call_with_registers, . - ht_call_with_registers\n"
        ".popsection\n");
// clang-format on

static uint16_t measure_vectors(void)
{
    ht_call_has_sve = getauxval(AT_HWCAP) & HWCAP_SVE;
    if (!ht_call_has_sve)
        return NEON_BYTES;
    size_t length;
    __asm__ volatile(".arch_extension sve\n rdvl %0, 1" : "=r"(length));
    return (uint16_t)(SVE_VECTORS * length);
}

void *ht_call_thunk(size_t index)
{
    bool keeps_vectors = ht_hooked_entries[index].planned.shape.flags & HT_SHAPE_KEEP_VECTORS;
    ht_call_vector_bytes[index] = keeps_vectors ? measure_vectors() : 0;
    return ht_call_thunks + index * THUNK_SIZE;
}

/* Returns how many bytes below the call and its vectors to zero. */
__attribute__((used)) size_t ht_call_arrive(HtCall *call, size_t index, void *const *frame)
{
    call->frame = frame;
    call->entry = &ht_hooked_entries[index];
    return ht_entry_called(call) ? HOOK_FRAMES : 0;
}

/* The caller may be the outermost function on a coroutine's stack. The count is even. */
static size_t count_stack_arguments(const HtCall *call)
{
    uintptr_t first = ht_hook_stack_pointer(call->frame);
    uintptr_t next_page = ((first - 1) | (HT_PROBED_PAGE - 1)) + 1;
    size_t in_page = (next_page - first) / sizeof first;
    return in_page < STACK_ARGUMENTS && ht_can_read(next_page) == HT_UNREADABLE ? in_page
                                                                                : STACK_ARGUMENTS;
}

void ht_call_forward(HtCall *call)
{
    bool has_any_signature = call->entry->planned.shape.flags & HT_SHAPE_POOL;
    ht_call_with_registers(call, call->entry->original,
                           has_any_signature ? count_stack_arguments(call) : 0);
}

void ht_call_forward_afterwards(HtCall *call)
{
    ((void **)call->frame)[-1] = call->entry->original;
}

/* For an instruction that is coded as if it were at `from`: a branch, or one that names a page. */
static uint32_t relocate(uint32_t instruction, uintptr_t from, uintptr_t to)
{
    return ht_a64_is_adrp(instruction) ? ht_a64_adrp(ht_a64_destination(instruction), to,
                                                     ht_a64_named_address(instruction, from))
                                       : ht_a64_branch(to, ht_a64_branch_target(instruction, from));
}

HtUnhooked ht_call_build_trampoline(const HtPlannedEntry *planned, void *thunk, uint8_t *trampoline,
                                    HtPatch *patch, void **original)
{
    enum {
        LOAD_THUNK = 0x58000070, /* ldr x16, from three instructions on */
        BRANCH_X16 = 0xd61f0200,
    };
    typedef struct {
        uint32_t authenticate, load, branch, unused;
        void *thunk;
        uint32_t sign;
        uint8_t moved[HT_MAX_MOVED];
    } Trampoline;
    _Static_assert(sizeof(Trampoline) <= HT_TRAMPOLINE_SIZE, "a trampoline is too small");

    /* A first instruction that signs the return address stays, as indirect calls must land on it.
     * The hook gets the address unsigned, and the entry's rest has it signed again. */
    const HtPatchPlan *plan = &planned->patch;
    uint32_t first = plan->offset ? *(const uint32_t *)planned->address : HT_A64_NOP;
    bool signs = ht_a64_signs(first);
    Trampoline *code = (Trampoline *)trampoline;
    *code = (Trampoline){signs ? first | HT_A64_SIGN_TO_AUTHENTICATE : HT_A64_NOP, LOAD_THUNK,
                         BRANCH_X16, .thunk = thunk, .sign = signs ? first : HT_A64_NOP};
    memcpy(code->moved, plan->moved, plan->moved_size);
    uintptr_t site = planned->address + plan->offset;
    for (size_t i = 0; i < plan->fixup_count; i++) {
        uint8_t *place = code->moved + plan->fixups[i];
        uint32_t instruction;
        memcpy(&instruction, place, sizeof instruction);
        instruction = relocate(instruction, site + plan->fixups[i], (uintptr_t)place);
        memcpy(place, &instruction, sizeof instruction);
    }
    __builtin___clear_cache((char *)code, (char *)(code + 1));

    *patch = (HtPatch){site, (uintptr_t)code->moved, HT_JUMP_SIZE};
    memcpy(patch->bytes, &(uint32_t){ht_a64_branch(site, (uintptr_t)code)}, HT_JUMP_SIZE);
    memcpy(patch->original, plan->displaced, sizeof patch->original);
    *original = &code->sign;
    return HT_HOOKED;
}
