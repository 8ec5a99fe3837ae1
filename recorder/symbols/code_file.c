#include "recorder/symbols/code_file.h"

#include "profile/base/bisect.h"
#include "profile/base/compare.h"
#include "recorder/symbols/debug_link.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

struct HtCodeFile {
    int file, debug_file;
    const char *path;
    Elf *elf, *debug_elf;
    Dwarf *dwarf;
    GArray *dynamic_symbols, *symbols;
    HtCode code;
};

HtCodeFile *ht_code_file_open(int file, const char *path)
{
    Elf *elf = ht_elf_open(file);
    if (!elf)
        return NULL;
    return g_memdup2(&(HtCodeFile){file, -1, path, elf}, sizeof(HtCodeFile));
}

void ht_code_file_close(HtCodeFile *file)
{
    g_clear_pointer(&file->dynamic_symbols, g_array_unref);
    g_clear_pointer(&file->symbols, g_array_unref);
    g_clear_pointer(&file->code.sections, g_array_unref);
    g_clear_pointer(&file->code.starts, g_array_unref);
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    elf_end(file->debug_elf);
    if (file->debug_file >= 0)
        close(file->debug_file);
    g_free(file);
}

static bool add_symbols(Elf *elf, uint32_t type, GArray *symbols)
{
    GElf_Shdr header;
    Elf_Data *table = ht_elf_read_section(elf, NULL, type, &header);
    GElf_Sym symbol;
    for (int i = 1; table && gelf_getsym(table, i, &symbol); i++) {
        int kind = GELF_ST_TYPE(symbol.st_info);
        bool is_defined = symbol.st_shndx != SHN_UNDEF;
        HtCodeSymbol entry = {
            .name = elf_strptr(elf, header.sh_link, symbol.st_name),
            .address = symbol.st_value,
            .size = symbol.st_size,
            .is_function = is_defined && kind == STT_FUNC,
            .is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
            .is_exported = is_defined && type == SHT_DYNSYM,
            .is_imported = !is_defined,
        };
        if (entry.name &&
            (is_defined ? kind == STT_FUNC || kind == STT_OBJECT : type == SHT_DYNSYM))
            g_array_append_val(symbols, entry);
    }
    return table;
}

const GArray *ht_code_file_dynamic_symbols(HtCodeFile *file)
{
    if (!file->dynamic_symbols) {
        file->dynamic_symbols = g_array_new(false, false, sizeof(HtCodeSymbol));
        add_symbols(file->elf, SHT_DYNSYM, file->dynamic_symbols);
    }
    return file->dynamic_symbols;
}

/* Only the build id can vouch for it: another build's symbols would have us patch anything. */
static Elf *debug_elf(HtCodeFile *file)
{
    g_autofree char *id = file->debug_elf ? NULL : ht_elf_build_id(file->file);
    if (!id)
        return file->debug_elf;
    g_autoptr(GPtrArray) paths = ht_debug_link_list_files(
        file->path, dwelf_elf_gnu_debuglink(file->elf, &(GElf_Word){0}), HT_DEBUG_SEARCH_PATH);
    g_ptr_array_insert(paths, 0, ht_debug_file_path("", id));
    for (size_t i = 0; i < paths->len && !file->debug_elf; i++) {
        int candidate = ht_open_regular(paths->pdata[i]);
        g_autofree char *its_id = ht_elf_build_id(candidate);
        if (g_strcmp0(id, its_id) == 0 && ht_elf_contents(candidate).symbols != HT_ELF_STRIPPED)
            file->debug_elf = ht_elf_open(file->debug_file = candidate);
        else if (candidate >= 0)
            close(candidate);
    }
    return file->debug_elf;
}

const GArray *ht_code_file_symbols(HtCodeFile *file)
{
    if (!file->symbols) {
        file->symbols = g_array_copy((GArray *)ht_code_file_dynamic_symbols(file));
        if (!add_symbols(file->elf, SHT_SYMTAB, file->symbols))
            add_symbols(debug_elf(file), SHT_SYMTAB, file->symbols);
    }
    return file->symbols;
}

uint64_t ht_code_file_slot_target(HtCodeFile *file, uint64_t slot)
{
    Elf_Data *symbols = ht_elf_read_section(file->elf, NULL, SHT_DYNSYM, NULL);
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    for (size_t i = 0; symbols && i < G_N_ELEMENTS(tables); i++) {
        Elf_Data *table = ht_elf_read_section(file->elf, tables[i], 0, NULL);
        GElf_Rela row;
        GElf_Sym symbol;
        for (int j = 0; table && gelf_getrela(table, j, &row); j++) {
            if (row.r_offset == slot && gelf_getsym(symbols, (int)GELF_R_SYM(row.r_info), &symbol))
                return symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value;
        }
    }
    return 0;
}

/* In pieces, as a compiler's constants are tens of megabytes, and the program waits meanwhile. */
void ht_code_file_find_strings(HtCodeFile *file, const char *const *texts, bool *found,
                               size_t count)
{
    enum {
        PIECE_SIZE = 64 << 10
    };
    GElf_Shdr header = ht_elf_find_section(file->elf, ".rodata", 0).header;
    if (header.sh_type == SHT_NOBITS)
        return;
    g_autofree char *piece = g_malloc(PIECE_SIZE + HT_LONGEST_SOUGHT_STRING);
    for (uint64_t done = 0; done < header.sh_size; done += PIECE_SIZE) {
        ssize_t length = pread(file->file, piece,
                               MIN(header.sh_size - done, PIECE_SIZE + HT_LONGEST_SOUGHT_STRING),
                               (off_t)(header.sh_offset + done));
        if (length <= 0)
            return;
        for (size_t i = 0; i < count; i++) {
            char wanted[1 + HT_LONGEST_SOUGHT_STRING] = "";
            g_strlcpy(wanted + 1, texts[i] ?: "", HT_LONGEST_SOUGHT_STRING);
            found[i] |= texts[i] && memmem(piece, (size_t)length, wanted, 1 + strlen(wanted + 1));
        }
    }
}

typedef struct {
    uint64_t function;
    Dwarf_Die *found;
} FunctionSearch;

static int check_function(Dwarf_Die *function, void *data)
{
    FunctionSearch *search = data;
    if (dwarf_haspc(function, search->function) != 1)
        return DWARF_CB_OK;
    *search->found = *function;
    return DWARF_CB_ABORT;
}

static bool find_function(HtCodeFile *file, uint64_t function, Dwarf_Die *found)
{
    file->dwarf = file->dwarf ?: dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!file->dwarf && debug_elf(file))
        file->dwarf = dwarf_begin_elf(file->debug_elf, DWARF_C_READ, NULL);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         file->dwarf && dwarf_get_units(file->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (dwarf_haspc(&unit, function) == 1 &&
            dwarf_getfuncs(&unit, check_function, &(FunctionSearch){function, found}, 0) > 0)
            return true;
    }
    return false;
}

HtInlining ht_code_file_inlining(HtCodeFile *file, uint64_t function)
{
    Dwarf_Die found;
    if (!find_function(file, function, &found))
        return HT_INLINING_UNKNOWN;
    Dwarf_Attribute attribute;
    Dwarf_Word how = DW_INL_not_inlined;
    dwarf_formudata(dwarf_attr_integrate(&found, DW_AT_inline, &attribute), &how);
    return how == DW_INL_inlined || how == DW_INL_declared_inlined ? HT_INLINING_SOME
                                                                   : HT_INLINING_NONE;
}

HtSignature ht_code_file_signature(HtCodeFile *file, uint64_t function)
{
    Dwarf_Die found;
    return find_function(file, function, &found) ? ht_signature_of(&found) : (HtSignature){0};
}

static int compare_addresses(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return HT_COMPARE(left, right);
}

const HtCode *ht_code_file_code(HtCodeFile *file)
{
    HtCode *code = &file->code;
    if (code->sections)
        return code;
    code->sections = g_array_new(false, false, sizeof(HtCodeSection));
    code->starts = g_array_new(false, false, sizeof(uint64_t));
    for (HtElfSection section = {file->elf}; ht_elf_next_section(&section);) {
        bool is_code = section.header.sh_flags & SHF_EXECINSTR;
        const Elf_Data *data = is_code ? elf_getdata(section.handle, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        HtCodeSection found = {section.header.sh_addr, data->d_size, data->d_buf,
                               g_str_has_prefix(section.name, ".plt")};
        g_array_append_val(code->sections, found);
        g_array_append_val(code->starts, found.address);
    }
    HtUnwindIndex index = ht_elf_unwind_index(file->elf);
    for (size_t i = 0; i < index.count; i++)
        g_array_append_vals(code->starts,
                            &(uint64_t){index.address + (uint64_t)index.rows[i].start}, 1);
    const GArray *symbols = file->symbols ?: ht_code_file_dynamic_symbols(file);
    for (size_t i = 0; i < symbols->len; i++) {
        const HtCodeSymbol *symbol = &g_array_index(symbols, HtCodeSymbol, i);
        if (symbol->is_function)
            g_array_append_val(code->starts, symbol->address);
    }
    g_array_sort(code->starts, compare_addresses);
    return code;
}

HtCodeSection ht_code_function_at(const HtCode *code, uint64_t address)
{
    for (size_t i = 0; i < code->sections->len; i++) {
        const HtCodeSection *section = &g_array_index(code->sections, HtCodeSection, i);
        if (address - section->address >= section->size)
            continue;
        if (section->is_stubs)
            return *section;
        const uint64_t *starts = (const uint64_t *)code->starts->data;
        size_t next = HT_BISECT(at, 0, code->starts->len, starts[at] <= address);
        uint64_t start = starts[next - 1], end = section->address + section->size;
        end = next < code->starts->len ? MIN(end, starts[next]) : end;
        return (HtCodeSection){start, end - start, section->bytes + (start - section->address)};
    }
    return (HtCodeSection){address};
}
