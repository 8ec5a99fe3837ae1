#include "recorder/entries/x86_64/jump_tables.h"

#include "recorder/entries/x86_64/instruction.h"

enum {
    FRAME_POINTER = 5,
    LONGEST_PATH = 256, /* instructions that are followed back from a jump */
};

static bool is_indexed(const HtInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    return decoded->attributes & ZYDIS_ATTRIB_HAS_SIB && decoded->raw.sib.scale >= 2;
}

/* A variable or a member. What is read from the stack may have come from anywhere. */
static bool loads_pointer(const HtInstruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    return decoded->mnemonic == ZYDIS_MNEMONIC_MOV &&
           decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod != 3 &&
           !(decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) &&
           (decoded->raw.modrm.rm != FRAME_POINTER || decoded->raw.rex.B ||
            instruction->has_relative_operand);
}

/* Whether a jump to a register is a call through a function pointer, on every path to it. */
static bool is_tail_call(const GArray *instructions, const HtInstruction *jump)
{
    const HtInstruction *all = (const HtInstruction *)instructions->data;
    ZydisRegister target = ZydisRegisterEncode(
        ZYDIS_REGCLASS_GPR64, (uint8_t)(jump->decoded.raw.rex.B << 3 | jump->decoded.raw.modrm.rm));
    g_autofree bool *is_seen = g_new0(bool, instructions->len);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (void *)jump);
    bool is_loaded = false;
    for (size_t done = 0; done < pending->len; done++) {
        const HtInstruction *later = pending->pdata[done];
        if (done > LONGEST_PATH)
            return false;
        for (size_t i = 0; i < instructions->len; i++) {
            bool falls_through =
                &all[i + 1] == later && (ht_instruction_goes_on(&all[i]) ||
                                         all[i].decoded.meta.category == ZYDIS_CATEGORY_CALL);
            if (is_seen[i] ||
                !(falls_through || (all[i].branches && all[i].target == later->address)))
                continue;
            is_seen[i] = true;
            if (!ht_instruction_may_write(&all[i], target))
                g_ptr_array_add(pending, (void *)&all[i]);
            else if (loads_pointer(&all[i]))
                is_loaded = true;
            else
                return false;
        }
    }
    return is_loaded;
}

/* A jump table is read with an index: of addresses, or of distances that are sign-extended. */
bool ht_function_has_jump_table(HtCodeSection function)
{
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(HtInstruction));
    bool reads_table = false;
    HtInstruction next;
    for (uint64_t at = function.address; ht_instruction_decode(function, at, &next);
         at = next.end) {
        g_array_append_val(instructions, next);
        reads_table |= is_indexed(&next);
    }
    for (size_t i = 0; reads_table && i < instructions->len; i++) {
        const HtInstruction *jump = &g_array_index(instructions, HtInstruction, i);
        if (jump->decoded.mnemonic == ZYDIS_MNEMONIC_JMP && !jump->branches &&
            (is_indexed(jump) ||
             (jump->decoded.raw.modrm.mod == 3 && !is_tail_call(instructions, jump))))
            return true;
    }
    return false;
}
