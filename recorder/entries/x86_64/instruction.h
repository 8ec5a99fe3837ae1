/* One instruction of a module's code. */
#pragma once

#include "recorder/symbols/code_file.h"

#include <Zydis/Zydis.h>

enum {
    HT_OPCODE_CALL_NEAR = 0xe8,
    HT_OPCODE_JUMP_NEAR = 0xe9,
    HT_OPCODE_JUMP_SHORT = 0xeb,
    HT_OPCODE_TWO_BYTES = 0x0f,
    HT_OPCODE_CONDITIONAL_SHORT = 0x70,
    HT_OPCODE_CONDITIONAL_NEAR = 0x80, /* behind HT_OPCODE_TWO_BYTES */
    HT_OPCODE_CONDITION = 0x0f,        /* the bits of those two that hold it */
    HT_OPCODE_BREAKPOINT = 0xcc,
};

typedef struct {
    ZydisDecodedInstruction decoded;
    const uint8_t *bytes;
    uint64_t address, end;
    /* Of a relative branch, or of an operand that is relative to the next address. */
    uint64_t target;
    bool branches, has_relative_operand;
} HtInstruction;

/* Returns false outside the function, and for bytes that are no instruction. */
bool ht_instruction_decode(HtCodeSection function, uint64_t address, HtInstruction *instruction);

/* Whether the next instruction may run directly after it. */
bool ht_instruction_goes_on(const HtInstruction *instruction);

/* Whether it may change any part of a 64-bit register. */
bool ht_instruction_may_write(const HtInstruction *instruction, ZydisRegister wanted);
