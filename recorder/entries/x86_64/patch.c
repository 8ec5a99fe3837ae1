/* A patch is a five-byte jump. It is safe if no thread can arrive inside it, and if the
 * instructions that it displaces do the same elsewhere and leave no return address there: the place
 * that they move to has no unwind table. */
#include "recorder/entries/processor.h"
#include "recorder/entries/x86_64/instruction.h"
#include "recorder/entries/x86_64/jump_tables.h"

enum {
    SHORT_REACH = 128 + ZYDIS_MAX_INSTRUCTION_LENGTH,
    DISTANCE_SIZE = 4,
    MOST_GROWTH = 18, /* of `moved` by one instruction, which is a call through a slot */
    STACK_POINTER = 4,
};

typedef struct {
    HtPatchPlan *plan;
    HtCodeSection function;
    uint64_t site; /* of the patch */
} Mover;

static size_t patch_size(const Mover *mover)
{
    return mover->plan->lead_size + HT_JUMP_SIZE;
}

/* For one more instruction, and the jump back. */
static bool has_room(const Mover *mover, const HtInstruction *instruction)
{
    const HtPatchPlan *plan = mover->plan;
    return plan->moved_size + MOST_GROWTH + HT_JUMP_SIZE <= HT_MAX_MOVED &&
           plan->fixup_count + 2 <= HT_MAX_FIXUPS &&
           instruction->end - mover->site <= HT_MAX_DISPLACED;
}

static void put(Mover *mover, const void *bytes, size_t size)
{
    memcpy(mover->plan->moved + mover->plan->moved_size, bytes, size);
    mover->plan->moved_size += (uint8_t)size;
}

/* Points the distance that is `from_end` bytes before the end of the last instruction. */
static void aim(Mover *mover, size_t from_end, uint64_t target)
{
    HtPatchPlan *plan = mover->plan;
    uint8_t offset = plan->fixups[plan->fixup_count++] = (uint8_t)(plan->moved_size - from_end);
    memcpy(plan->moved + offset, &(uint32_t){(uint32_t)(target - mover->site - plan->moved_size)},
           DISTANCE_SIZE);
}

static void put_jump(Mover *mover, uint64_t target)
{
    put(mover, (uint8_t[HT_JUMP_SIZE]){HT_OPCODE_JUMP_NEAR}, HT_JUMP_SIZE);
    aim(mover, DISTANCE_SIZE, target);
}

/* push %rax; lea address(%rip), %rax; xchg %rax, (%rsp) */
static void put_return_address(Mover *mover, uint64_t address)
{
    put(mover, (uint8_t[]){0x50, 0x48, 0x8d, 0x05, 0, 0, 0, 0}, 8);
    aim(mover, DISTANCE_SIZE, address);
    put(mover, (uint8_t[]){0x48, 0x87, 0x04, 0x24}, 4);
    mover->plan->fakes_call = true;
}

static void put_copy(Mover *mover, const HtInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    put(mover, instruction->bytes, decoded->length);
    if (instruction->has_relative_operand)
        aim(mover, decoded->length - decoded->raw.disp.offset, instruction->target);
}

/* The callee must return to the function itself, so that exceptions can pass through. */
static bool move_call(Mover *mover, const HtInstruction *call)
{
    enum {
        CALL_TO_JUMP = 0x30 /* the bits that differ in the byte behind the opcode */
    };
    if (!call->branches && !call->has_relative_operand)
        return false;
    put_return_address(mover, call->end);
    if (call->branches) {
        put_jump(mover, call->target);
    } else {
        uint8_t *copy = mover->plan->moved + mover->plan->moved_size;
        put_copy(mover, call);
        copy[call->decoded.raw.modrm.offset] ^= CALL_TO_JUMP;
    }
    return true;
}

static bool move(Mover *mover, const HtInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZydisInstructionCategory category = decoded->meta.category;
    bool is_plain = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    /* A thread may sleep in these, or learn its address from them. */
    if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT ||
        (instruction->has_relative_operand && decoded->address_width != 64))
        return false;
    if (category == ZYDIS_CATEGORY_CALL)
        return move_call(mover, instruction);
    if (!instruction->branches) {
        put_copy(mover, instruction);
    } else if (is_plain && (decoded->opcode == HT_OPCODE_JUMP_NEAR ||
                            decoded->opcode == HT_OPCODE_JUMP_SHORT)) {
        put_jump(mover, instruction->target);
    } else if ((decoded->opcode & ~HT_OPCODE_CONDITION) ==
               (is_plain ? HT_OPCODE_CONDITIONAL_SHORT : HT_OPCODE_CONDITIONAL_NEAR)) {
        uint8_t opcode = HT_OPCODE_CONDITIONAL_NEAR | (decoded->opcode & HT_OPCODE_CONDITION);
        put(mover, (uint8_t[]){HT_OPCODE_TWO_BYTES, opcode, 0, 0, 0, 0}, 2 + DISTANCE_SIZE);
        aim(mover, DISTANCE_SIZE, instruction->target);
    } else {
        return false;
    }
    return true;
}

static bool is_padding(const HtInstruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3;
}

static bool builds_frame(const HtInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    return decoded->mnemonic == ZYDIS_MNEMONIC_PUSH ||
           (decoded->mnemonic == ZYDIS_MNEMONIC_SUB && decoded->raw.imm[0].size &&
            decoded->raw.modrm.mod == 3 && decoded->raw.modrm.rm == STACK_POINTER &&
            !decoded->raw.rex.B);
}

/* `in_prologue` says that the last instruction still builds the frame, or is the only one. */
static const char *move_instructions(Mover *mover, bool *in_prologue)
{
    HtPatchPlan *plan = mover->plan;
    HtInstruction instruction;
    uint64_t at = mover->site;
    bool running = true;
    for (; at < mover->site + patch_size(mover); at = instruction.end) {
        if (!ht_instruction_decode(mover->function, at, &instruction) ||
            (!running && !is_padding(&instruction)))
            return "it is too short";
        if (!has_room(mover, &instruction))
            return "its first instructions cannot be moved";
        if (!running)
            continue;
        plan->resume[at - mover->site] = plan->moved_size;
        if (!move(mover, &instruction))
            return "its first instructions cannot be moved";
        running = ht_instruction_goes_on(&instruction);
        *in_prologue = at == mover->site || builds_frame(&instruction);
    }
    if (running)
        put_jump(mover, at);
    plan->displaced_size = (uint8_t)(at - mover->site);
    memcpy(plan->displaced, mover->function.bytes + plan->offset, plan->displaced_size);
    return NULL;
}

/* A loop that begins at the entry would go through the hook on each turn. */
static bool leads_into_jump(const Mover *mover, HtBranch branch, bool is_call)
{
    bool is_own = branch.from - mover->function.address < mover->function.size;
    return branch.to - (mover->site + 1) < patch_size(mover) - 1 ||
           (is_own && !is_call && branch.to - mover->function.address <= mover->plan->offset);
}

/* Looks at all of the function itself, and at what is near enough for a short branch. */
static const char *check_nearby(const Mover *mover, const HtCode *code)
{
    uint64_t end = mover->site + patch_size(mover) + SHORT_REACH;
    for (uint64_t at = mover->site - MIN(mover->site, SHORT_REACH); at < end;) {
        HtCodeSection function = ht_code_function_at(code, at);
        HtInstruction instruction;
        for (uint64_t next = function.address; next < function.address + function.size;) {
            bool decoded = ht_instruction_decode(function, next, &instruction);
            if (!decoded && function.address == mover->function.address)
                return "it has instructions that heaptrack-c does not know";
            if (decoded && (instruction.branches || instruction.has_relative_operand) &&
                leads_into_jump(mover, (HtBranch){next, instruction.target},
                                !instruction.branches ||
                                    instruction.decoded.meta.category == ZYDIS_CATEGORY_CALL))
                return "a branch leads into its first instructions";
            next = decoded ? instruction.end : next + 1;
        }
        at = function.address + MAX(function.size, 1);
    }
    return NULL;
}

/* Whether the bytes that were taken for a far branch are parts of other instructions. */
static bool is_mistaken(const HtCode *code, HtBranch branch)
{
    HtCodeSection function = ht_code_function_at(code, branch.from);
    HtInstruction instruction;
    for (uint64_t at = function.address; ht_instruction_decode(function, at, &instruction);
         at = instruction.end) {
        if (instruction.end > branch.from)
            return !instruction.branches || instruction.target != branch.to;
    }
    return false;
}

/* Fills the lead from `at` on. `starts` has a bit for each byte but the first at which an
 * instruction began. No opcode may lie there, nor the upper half of the jump's distance. */
static bool fill_lead(HtPatchPlan *plan, uint32_t starts, size_t at)
{
    /* nop; test $byte, %al; test $word, %eax. No function is handed anything in the flags. */
    static const struct {
        uint8_t opcode, size;
    } fillers[] = {{0xa9, 5}, {0xa8, 2}, {0x90, 1}};
    if (starts >> at & 1)
        return false;
    if (!(starts >> (at + HT_JUMP_SIZE - 2) & 3) && at == plan->lead_size)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++) {
        if (at + fillers[i].size <= plan->lead_size &&
            fill_lead(plan, starts, at + fillers[i].size)) {
            memset(plan->lead + at, HT_OPCODE_BREAKPOINT, fillers[i].size);
            plan->lead[at] = fillers[i].opcode;
            return true;
        }
    }
    return false;
}

/* The shortest, which may be empty. */
static bool plan_lead(Mover *mover)
{
    HtPatchPlan *plan = mover->plan;
    uint32_t starts = 0;
    HtInstruction instruction;
    for (uint64_t at = mover->site;
         ht_instruction_decode(mover->function, at, &instruction) &&
         ht_instruction_goes_on(&instruction) && instruction.end < mover->site + HT_MAX_PATCH;
         at = instruction.end)
        starts |= 1U << (instruction.end - mover->site);
    while (plan->lead_size <= sizeof plan->lead && !fill_lead(plan, starts, 0))
        plan->lead_size++;
    return plan->lead_size <= sizeof plan->lead;
}

static const char *plan_patch(Mover *mover, const HtCode *code, const GArray *far_branches,
                              bool with_lead)
{
    HtInstruction first;
    if (!ht_instruction_decode(mover->function, mover->site, &first))
        return "its code could not be read";
    /* Indirect calls must go on landing on this. */
    if (first.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64) {
        mover->plan->offset = first.decoded.length;
        mover->site = first.end;
    }
    if (with_lead && !plan_lead(mover))
        return "it has no room for a patch that is safe under a debugger";
    bool in_prologue = false;
    const char *problem = move_instructions(mover, &in_prologue) ?: check_nearby(mover, code);
    if (problem)
        return problem;
    for (size_t i = 0; i < far_branches->len; i++) {
        HtBranch branch = g_array_index(far_branches, HtBranch, i);
        if (leads_into_jump(mover, branch, true) && !is_mistaken(code, branch))
            return "a branch leads into its first instructions";
    }
    /* A table's targets are not known. But they have the function's whole frame. */
    if (!in_prologue && ht_function_has_jump_table(mover->function))
        return "a jump table may lead into its first instructions";
    return NULL;
}

const char *ht_processor_plan_patch(const HtCode *code, uint64_t entry, const GArray *far_branches,
                                    HtPatchPlan *plan)
{
    HtCodeSection function = ht_code_function_at(code, entry);
    const char *problem = "its code could not be read";
    for (int with_lead = 1; problem && with_lead >= 0 && function.address == entry; with_lead--) {
        *plan = (HtPatchPlan){0};
        problem = plan_patch(&(Mover){plan, function, entry}, code, far_branches, with_lead);
    }
    if (problem)
        *plan = (HtPatchPlan){0};
    return problem;
}
