#include "recorder/entries/x86_64/instruction.h"

#include <string.h>

/* `operands` may be NULL. Zydis 3, which Ubuntu 22.04 has, keeps them in the instruction. */
static bool decode(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded,
                   ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    ZydisDecoder decoder;
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(operands
                            ? ZydisDecoderDecodeFull(&decoder, bytes, size, decoded, operands)
                            : ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
#else
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_ADDRESS_WIDTH_64);
    bool is_valid = ZYAN_SUCCESS(ZydisDecoderDecodeBuffer(&decoder, bytes, size, decoded));
    if (operands)
        memcpy(operands, decoded->operands, sizeof decoded->operands);
    return is_valid;
#endif
}

bool ht_instruction_decode(HtCodeSection function, uint64_t address, HtInstruction *instruction)
{
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    uint64_t offset = address - function.address;
    if (offset >= function.size ||
        !decode(function.bytes + offset, function.size - offset, decoded, NULL))
        return false;
    instruction->bytes = function.bytes + offset;
    instruction->address = address;
    instruction->end = address + decoded->length;
    instruction->branches = decoded->raw.imm[0].is_relative;
    instruction->has_relative_operand = decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
                                        decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5;
    instruction->target =
        instruction->end +
        (uint64_t)(instruction->branches ? decoded->raw.imm[0].value.s : decoded->raw.disp.value);
    return true;
}

bool ht_instruction_goes_on(const HtInstruction *instruction)
{
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    return category != ZYDIS_CATEGORY_RET && category != ZYDIS_CATEGORY_UNCOND_BR &&
           category != ZYDIS_CATEGORY_CALL;
}

bool ht_instruction_may_write(const HtInstruction *instruction, ZydisRegister wanted)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode(instruction->bytes, instruction->decoded.length, &decoded, operands))
        return true;
    for (size_t i = 0; i < decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value) ==
                wanted)
            return true;
    }
    return false;
}
