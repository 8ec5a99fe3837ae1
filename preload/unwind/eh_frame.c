/* Finds a return address in .eh_frame, and runs its call frame instructions for the three things
 * that a rule needs: the CFA, bp and the return address. The formats are those of the LSB's
 * "Exception Frames" and of DWARF 5, section 6.4. */
#include "preload/unwind/rule.h"

#include <dwarf.h>
#include <string.h>

enum {
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    MAX_REMEMBERED = 6,
};

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Reader;

static uint64_t read_fixed(Reader *reader, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, reader->at, size);
    reader->at += size;
    return value;
}

static uint64_t read_leb(Reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 57;) {
        uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | ~UINT64_C(0) << shift : value;
    }
    reader->failed = true;
    return 0;
}

static int64_t read_unsigned(Reader *reader)
{
    return (int64_t)read_leb(reader, false);
}

static int64_t read_signed(Reader *reader)
{
    return (int64_t)read_leb(reader, true);
}

static uintptr_t read_pointer(Reader *reader, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)reader->at : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_sdata4:
        return base + (uintptr_t)(int32_t)read_fixed(reader, 4);
    case DW_EH_PE_udata4:
        return base + read_fixed(reader, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + read_fixed(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static Reader open_entry(const uint8_t *entry)
{
    Reader reader = {.at = entry};
    uint32_t length = (uint32_t)read_fixed(&reader, 4);
    reader.end = reader.at + length;
    reader.failed = length == UINT32_MAX; /* the 64-bit format */
    return reader;
}

/* A function's entry, with what it needs of the common one. */
typedef struct {
    Reader common, own; /* their instructions */
    int64_t code_factor, data_factor;
    uintptr_t start, size;
    uint8_t pointer_encoding;
    bool has_augmentation, is_signal_frame;
} Entry;

static void read_common(Entry *entry, Reader *reader)
{
    reader->at += 4;
    uint8_t version = *reader->at++;
    const char *letters = (const char *)reader->at;
    reader->at += strlen(letters) + 1;
    entry->code_factor = read_unsigned(reader);
    entry->data_factor = read_signed(reader);
    int64_t return_register = version == 1 ? *reader->at++ : read_unsigned(reader);
    entry->has_augmentation = *letters == 'z';
    reader->failed |= return_register != REGISTER_RETURN || (*letters && !entry->has_augmentation);
    if (!entry->has_augmentation)
        return;

    int64_t length = read_unsigned(reader);
    const uint8_t *instructions = reader->at + length;
    for (const char *letter = letters + 1; *letter; letter++) {
        uint8_t encoding = *letter == 'S' ? 0 : *reader->at++;
        if (*letter == 'R')
            entry->pointer_encoding = encoding;
        else if (*letter == 'P')
            read_pointer(reader, encoding);
        else if (*letter == 'S')
            entry->is_signal_frame = true;
        else if (*letter != 'L')
            reader->failed = true;
    }
    reader->at = instructions;
}

static bool read_entry(const uint8_t *address, Entry *entry)
{
    *entry = (Entry){.own = open_entry(address)};
    Reader *own = &entry->own;
    if (own->failed)
        return false;
    const uint8_t *link = own->at;
    entry->common = open_entry(link - read_fixed(own, 4));
    read_common(entry, &entry->common);
    entry->start = read_pointer(own, entry->pointer_encoding);
    entry->size = read_pointer(own, entry->pointer_encoding & 0x0f);
    int64_t skipped = entry->has_augmentation ? read_unsigned(own) : 0;
    own->at += skipped;
    return !own->failed && !entry->common.failed;
}

typedef enum {
    UNCHANGED,
    UNDEFINED,
    AT_CFA, /* saved at the CFA plus the offset */
    AT_BP,  /* saved at bp plus the offset */
    IS_SP,  /* these two are for the CFA: the register plus the offset */
    IS_BP,
    ELSEWHERE,
} How;

typedef struct {
    How how;
    int64_t offset;
} Place;

typedef struct {
    Place cfa, bp, return_address;
    bool restores_sp; /* as context switches do */
} Row;

typedef struct {
    const Entry *entry;
    uintptr_t location;
    Row row, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
} Machine;

static void set_register(Row *row, int64_t number, Place place)
{
    if (number == REGISTER_BP)
        row->bp = place;
    else if (number == REGISTER_RETURN)
        row->return_address = place;
    else if (number == REGISTER_SP)
        row->restores_sp = true;
}

static void restore_register(Machine *machine, int64_t number)
{
    set_register(&machine->row, number,
                 number == REGISTER_BP ? machine->initial.bp : machine->initial.return_address);
}

static How cfa_register(int64_t number)
{
    return number == REGISTER_SP ? IS_SP : number == REGISTER_BP ? IS_BP : ELSEWHERE;
}

/* Knows the one shape that GCC gives a function that realigns its stack: bp plus an offset, for
 * the CFA followed by a load. */
static Place read_expression(Reader *reader, bool for_cfa)
{
    int64_t length = read_unsigned(reader);
    const uint8_t *end = reader->at + length;
    Place place = {ELSEWHERE};
    if (length >= 2 && *reader->at++ == DW_OP_breg0 + REGISTER_BP) {
        place.offset = read_signed(reader);
        if (for_cfa ? reader->at + 1 == end && *reader->at == DW_OP_deref : reader->at == end)
            place.how = AT_BP;
    }
    reader->at = end;
    return place;
}

/* The instructions whose first operand is a register that they give a new place. */
static void run_register_instruction(Machine *machine, Reader *reader, uint8_t code)
{
    int64_t number = read_unsigned(reader), factor = machine->entry->data_factor;
    Place place = {ELSEWHERE};
    switch (code) {
    case DW_CFA_restore_extended:
        restore_register(machine, number);
        return;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        place = (Place){AT_CFA, (int64_t)read_leb(reader, code != DW_CFA_offset_extended) * factor};
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        place.how = code == DW_CFA_undefined ? UNDEFINED : UNCHANGED;
        break;
    case DW_CFA_expression:
        place = read_expression(reader, false);
        break;
    case DW_CFA_val_expression:
        read_expression(reader, false);
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        read_unsigned(reader);
        break;
    default:
        reader->failed = true;
    }
    set_register(&machine->row, number, place);
}

static void run_extended_instruction(Machine *machine, Reader *reader, uint8_t code)
{
    Place *cfa = &machine->row.cfa;
    const Entry *entry = machine->entry;
    switch (code) {
    case DW_CFA_nop:
        break;
    case DW_CFA_GNU_args_size:
        read_unsigned(reader);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            read_fixed(reader, 1u << (code - DW_CFA_advance_loc1)) * (uint64_t)entry->code_factor;
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        cfa->how = cfa_register(read_unsigned(reader));
        if (code != DW_CFA_def_cfa_register)
            cfa->offset = code == DW_CFA_def_cfa ? read_unsigned(reader)
                                                 : read_signed(reader) * entry->data_factor;
        break;
    case DW_CFA_def_cfa_offset:
        cfa->offset = read_unsigned(reader);
        break;
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = read_signed(reader) * entry->data_factor;
        break;
    case DW_CFA_def_cfa_expression:
        *cfa = read_expression(reader, true);
        break;
    case DW_CFA_remember_state:
        if (!(reader->failed |= machine->remembered_count == MAX_REMEMBERED))
            machine->remembered[machine->remembered_count++] = machine->row;
        break;
    case DW_CFA_restore_state:
        if (!(reader->failed |= machine->remembered_count == 0))
            machine->row = machine->remembered[--machine->remembered_count];
        break;
    default:
        run_register_instruction(machine, reader, code);
    }
}

static bool run(Machine *machine, Reader reader, uintptr_t address)
{
    while (reader.at < reader.end && !reader.failed && machine->location <= address) {
        uint8_t code = *reader.at++, operand = code & 0x3f;
        if (code - operand == DW_CFA_advance_loc)
            machine->location += operand * (uint64_t)machine->entry->code_factor;
        else if (code - operand == DW_CFA_offset)
            set_register(&machine->row, operand,
                         (Place){AT_CFA, read_unsigned(&reader) * machine->entry->data_factor});
        else if (code - operand == DW_CFA_restore)
            restore_register(machine, operand);
        else
            run_extended_instruction(machine, &reader, code);
    }
    return !reader.failed;
}

static HtRule reduce(const Row *row)
{
    if (row->return_address.how == UNDEFINED)
        return (HtRule){HT_RULE_OUTERMOST};
    HtRule rule = {
        .saves_bp = row->bp.how != UNCHANGED,
        .cfa_offset = (int32_t)row->cfa.offset,
        .bp_offset = (int32_t)row->bp.offset,
    };
    if (row->return_address.how != AT_CFA || row->return_address.offset != -8 || row->restores_sp ||
        rule.cfa_offset != row->cfa.offset)
        return (HtRule){HT_RULE_FALLBACK};
    if (row->cfa.how == AT_BP && row->bp.how == AT_BP)
        rule.kind = HT_RULE_REALIGNED;
    else if (row->cfa.how == IS_SP || row->cfa.how == IS_BP)
        rule.kind = rule.saves_bp && row->bp.how != AT_CFA ? HT_RULE_FALLBACK
                    : row->cfa.how == IS_SP                ? HT_RULE_SP
                                                           : HT_RULE_BP;
    return rule;
}

typedef struct {
    int32_t start, entry; /* both from the header's address */
} IndexRow;

HtRule ht_rule_from_tables(const uint8_t *header, uintptr_t return_address)
{
    if (!header)
        return (HtRule){HT_RULE_GUESS};
    Reader reader = {.at = header + 4};
    read_pointer(&reader, header[1]);
    size_t count = read_pointer(&reader, header[2]);
    if (reader.failed || header[0] != 1 || header[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return (HtRule){HT_RULE_FALLBACK};

    uintptr_t call = return_address - 1;
    const IndexRow *index = (const IndexRow *)reader.at;
    size_t after = 0; /* the first function that starts beyond the call */
    for (size_t high = count; after < high;) {
        size_t middle = (after + high) / 2;
        if ((uintptr_t)(header + index[middle].start) <= call)
            after = middle + 1;
        else
            high = middle;
    }
    Entry entry = {0};
    if (after && !read_entry(header + index[after - 1].entry, &entry))
        return (HtRule){HT_RULE_FALLBACK};
    if (call - entry.start >= entry.size) {
        /* makecontext plants a function's first instruction as the return address. */
        bool planted = after < count && (uintptr_t)(header + index[after].start) == return_address;
        return (HtRule){planted ? HT_RULE_OUTERMOST : HT_RULE_GUESS};
    }
    if (entry.is_signal_frame)
        return (HtRule){HT_RULE_SIGNAL};

    Machine machine = {.entry = &entry, .location = entry.start, .row.cfa.how = ELSEWHERE};
    bool understood = run(&machine, entry.common, call);
    machine.initial = machine.row;
    return understood && run(&machine, entry.own, call) ? reduce(&machine.row)
                                                        : (HtRule){HT_RULE_FALLBACK};
}
