#include "recorder/symbols/functions.h"

#include "profile/base/bisect.h"
#include "recorder/symbols/elf_file.h"

typedef struct {
    uint64_t start, size;
    const char *name;
    bool is_local;
} Symbol;

struct HtFunctions {
    GArray *symbols; /* by start; one for each */
    HtUnwindIndex index;
    Elf_Data *frames; /* .eh_frame; may be NULL */
    uint64_t frames_address;
};

/* Of several names for one function, people know the public one: strdup, not __GI___strdup. */
static int compare_symbols(const void *a, const void *b)
{
    const Symbol *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    int order = (left->size == 0) - (right->size == 0);
    order = order ?: (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
    order = order ?: left->is_local - right->is_local;
    order = order ?: (int)strcspn(left->name, "@") - (int)strcspn(right->name, "@");
    return order ?: strcmp(left->name, right->name);
}

static GArray *read_symbols(Dwfl_Module *module, uint64_t bias)
{
    GArray *symbols = g_array_new(false, false, sizeof(Symbol));
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(entry.st_info) != STT_FUNC)
            continue;
        Symbol symbol = {address - bias, entry.st_size, name,
                         GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, compare_symbols);
    Symbol *all = (Symbol *)symbols->data;
    unsigned kept = 0;
    for (size_t i = 0; i < symbols->len; i++) {
        if (!kept || all[i].start != all[kept - 1].start)
            all[kept++] = all[i];
    }
    return g_array_set_size(symbols, kept);
}

HtFunctions *ht_functions_new(Dwfl_Module *module)
{
    HtFunctions *functions = g_new0(HtFunctions, 1);
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    functions->symbols = read_symbols(module, bias);
    functions->index = ht_elf_unwind_index(elf);
    GElf_Shdr header;
    functions->frames = ht_elf_read_section(elf, ".eh_frame", 0, &header);
    functions->frames_address = header.sh_addr;
    return functions;
}

void ht_functions_free(HtFunctions *functions)
{
    g_array_unref(functions->symbols);
    g_free(functions);
}

static uint64_t start_by_frames(const HtFunctions *functions, uint64_t address)
{
    const HtUnwindIndex *index = &functions->index;
    size_t after =
        HT_BISECT(i, 0, index->count, index->address + (uint64_t)index->rows[i].start <= address);
    if (!after || !functions->frames)
        return address;
    /* An entry begins with four words: its length, its common entry, its start and its size. */
    uint32_t words[4];
    uint64_t start = index->address + (uint64_t)index->rows[after - 1].start;
    uint64_t offset =
        index->address + (uint64_t)index->rows[after - 1].entry - functions->frames_address;
    if (offset > functions->frames->d_size || functions->frames->d_size - offset < sizeof words)
        return address;
    memcpy(words, (const char *)functions->frames->d_buf + offset, sizeof words);
    return address - start < words[3] ? start : address;
}

const char *ht_functions_find(const HtFunctions *functions, uint64_t address, uint64_t *start)
{
    const Symbol *symbols = (const Symbol *)functions->symbols->data;
    size_t after = HT_BISECT(i, 0, functions->symbols->len, symbols[i].start <= address);
    const Symbol *symbol = after ? &symbols[after - 1] : NULL;
    if (symbol && address - symbol->start < symbol->size) {
        *start = symbol->start;
        return symbol->name;
    }
    /* Hand-written code often has no size. The nearest name alone would often be the wrong one. */
    *start = start_by_frames(functions, address);
    return symbol && symbol->start == *start ? symbol->name : NULL;
}
