#include "recorder/symbols/frame_table.h"

#include "recorder/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    uint64_t start, size;
    const char *name;
} Function;

struct HtFrameTable {
    GMutex mutex; /* libdw and libelf fill their caches as they go */
    int file;
    bool opened;
    Elf *elf;
    Dwarf_CFI *rules;
    GArray *functions; /* NULL until they are asked for */
};

HtFrameTable *ht_frame_table_new(int file)
{
    HtFrameTable *table = g_new0(HtFrameTable, 1);
    g_mutex_init(&table->mutex);
    table->file = file;
    return table;
}

void ht_frame_table_free(HtFrameTable *table)
{
    dwarf_cfi_end(table->rules);
    elf_end(table->elf);
    g_clear_pointer(&table->functions, g_array_unref);
    g_mutex_clear(&table->mutex);
    g_free(table);
}

static void open_once(HtFrameTable *table)
{
    if (table->opened)
        return;
    table->opened = true;
    table->elf = ht_elf_open(table->file);
    table->rules = table->elf ? dwarf_getcfi_elf(table->elf) : NULL;
}

typedef struct {
    HtMemory *memory;
    const HtRegisters *registers;
    uint64_t cfa;
} Context;

/* Knows the expressions that compilers and glibc use, none of which needs a stack. `is_value` says
 * that the result is not the place of the value. */
static bool evaluate(const Context *context, const Dwarf_Op *steps, size_t count, uint64_t *result,
                     bool *is_value)
{
    *is_value = false;
    for (const Dwarf_Op *step = steps; step < steps + count; step++) {
        bool is_short = step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31;
        if (is_short || step->atom == DW_OP_bregx || step->atom == DW_OP_regx) {
            uint64_t number = is_short ? (uint64_t)step->atom - DW_OP_breg0 : step->number;
            if (number >= HT_REGISTER_COUNT)
                return false;
            *is_value = step->atom == DW_OP_regx;
            *result = context->registers->values[number] + (is_short    ? step->number
                                                            : *is_value ? 0
                                                                        : step->number2);
        } else if (step->atom == DW_OP_call_frame_cfa) {
            *result = context->cfa;
        } else if (step->atom == DW_OP_plus_uconst) {
            *result += step->number;
        } else if (step->atom == DW_OP_stack_value) {
            *is_value = true;
        } else if (step->atom != DW_OP_deref ||
                   !context->memory->read(context->memory, *result, result, sizeof *result)) {
            return false;
        }
    }
    return count > 0;
}

/* Returns false if the frame has no rule for the register, which then stays as it is. */
static bool recover(const Context *context, Dwarf_Frame *frame, int number, uint64_t *value,
                    uint64_t *saved_at)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    uint64_t result = 0;
    bool is_value;
    if (dwarf_frame_register(frame, number, room, &steps, &count) != 0 ||
        !evaluate(context, steps, count, &result, &is_value))
        return false;
    if (is_value)
        *value = result;
    else
        *saved_at = result;
    return is_value || context->memory->read(context->memory, result, value, sizeof *value);
}

/* As opposed to undefined, which marks the outermost frame. */
static bool keeps_value(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    return dwarf_frame_register(frame, number, room, &steps, &count) == 0 && !count && !steps;
}

bool ht_frame_table_step(HtFrameTable *table, uint64_t address, HtMemory *memory,
                         HtRegisters *registers, HtFrameLayout *layout)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->mutex);
    open_once(table);
    *layout = (HtFrameLayout){0};
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *steps;
    size_t count;
    Context context = {memory, registers};
    uint64_t cfa = 0;
    if (!table->rules || dwarf_cfi_addrframe(table->rules, address, &frame) != 0 ||
        dwarf_frame_cfa(frame, &steps, &count) != 0 ||
        !evaluate(&context, steps, count, &cfa, &(bool){0}))
        return false;
    context.cfa = cfa;

    int return_register = dwarf_frame_info(frame, NULL, NULL, &layout->is_signal_frame);
    HtRegisters caller = *registers;
    caller.values[HT_REGISTER_SP] = cfa;
    /* A register of its own may still hold the return address, but the program counter never. */
    bool returns = return_register >= 0 && return_register < HT_REGISTER_PC &&
                   (!HT_HAS_LINK_REGISTER ||
                    (keeps_value(frame, return_register) &&
                     registers->values[return_register] != registers->values[HT_REGISTER_PC]));
    for (int number = 0; number < HT_REGISTER_COUNT; number++) {
        bool known =
            recover(&context, frame, number, &caller.values[number], &layout->saved_at[number]);
        returns |= known && number == return_register;
    }
    if (!returns)
        return false;
    caller.values[HT_REGISTER_PC] = ht_without_signature(caller.values[return_register]);
    *registers = caller;
    return true;
}

static void find_functions(HtFrameTable *table, const char *const *names)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *names; names++)
        g_hash_table_add(wanted, (char *)*names);
    table->functions = g_array_new(false, false, sizeof(Function));
    GElf_Shdr header;
    Elf_Data *symbols = ht_elf_read_section(table->elf, NULL, SHT_DYNSYM, &header);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(table->elf, header.sh_link, symbol.st_name);
        Function function = {symbol.st_value, symbol.st_size,
                             name ? g_hash_table_lookup(wanted, name) : NULL};
        if (function.name)
            g_array_append_val(table->functions, function);
    }
}

const char *ht_frame_table_find_among(HtFrameTable *table, uint64_t address,
                                      const char *const *names)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->mutex);
    open_once(table);
    if (!table->functions)
        find_functions(table, names);
    for (size_t i = 0; i < table->functions->len; i++) {
        const Function *function = &g_array_index(table->functions, Function, i);
        if (address - function->start < function->size)
            return function->name;
    }
    return NULL;
}
