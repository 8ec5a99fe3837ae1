#include "recorder/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>

char *ht_debug_file_path(const char *root, const char *build_id)
{
    if (!build_id || strlen(build_id) <= 2)
        return NULL;
    return g_strdup_printf("%s" HT_SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, build_id,
                           build_id + 2);
}

int ht_open_regular(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

Elf *ht_elf_open(int file)
{
    elf_version(EV_CURRENT);
    return file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);
}

bool ht_elf_next_section(HtElfSection *section)
{
    Elf *elf = section->elf;
    while (elf && (section->handle = elf_nextscn(elf, section->handle))) {
        if (!gelf_getshdr(section->handle, &section->header))
            continue;
        size_t names;
        bool has_names = elf_getshdrstrndx(elf, &names) == 0;
        section->name = (has_names ? elf_strptr(elf, names, section->header.sh_name) : NULL) ?: "";
        return true;
    }
    return false;
}

HtElfSection ht_elf_find_section(Elf *elf, const char *name, uint32_t type)
{
    for (HtElfSection section = {elf}; ht_elf_next_section(&section);) {
        if (name ? g_str_equal(section.name, name) : section.header.sh_type == type)
            return section;
    }
    return (HtElfSection){0};
}

Elf_Data *ht_elf_read_section(Elf *elf, const char *name, uint32_t type, GElf_Shdr *header)
{
    HtElfSection section = ht_elf_find_section(elf, name, type);
    if (header)
        *header = section.header;
    Elf_Data *data = elf_getdata(section.handle, NULL);
    return data && data->d_buf ? data : NULL;
}

HtUnwindIndex ht_elf_unwind_index(Elf *elf)
{
    /* The one layout that linkers write. */
    static const uint8_t encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct {
        uint8_t encodings[sizeof encodings];
        uint32_t frames, count;
    } * start;
    GElf_Shdr header;
    const Elf_Data *data = ht_elf_read_section(elf, ".eh_frame_hdr", 0, &header);
    HtUnwindIndex index = {0};
    if (!data || data->d_size < sizeof *start ||
        memcmp(data->d_buf, encodings, sizeof encodings) != 0)
        return index;
    start = data->d_buf;
    size_t room = (data->d_size - sizeof *start) / sizeof *index.rows;
    return (HtUnwindIndex){header.sh_addr, MIN(start->count, room), (const void *)(start + 1)};
}

char *ht_build_id_text(const void *bytes, size_t length)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

char *ht_elf_build_id(int file)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    const void *bytes;
    ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return length > 0 ? ht_build_id_text(bytes, (size_t)length) : NULL;
}

static uint64_t find_in_table(Elf *elf, uint32_t type, const char *name)
{
    GElf_Shdr header;
    Elf_Data *table = ht_elf_read_section(elf, NULL, type, &header);
    GElf_Sym symbol;
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

uint64_t ht_elf_find_function(int file, const char *name, bool exported_only)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    uint64_t address = find_in_table(elf, SHT_DYNSYM, name);
    return address || exported_only ? address : find_in_table(elf, SHT_SYMTAB, name);
}

bool ht_elf_has_section(int file, const char *name)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    return ht_elf_find_section(elf, name, 0).handle;
}

HtElfContents ht_elf_contents(int file)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    HtElfContents contents = {0};
    for (HtElfSection section = {elf}; ht_elf_next_section(&section);) {
        if (section.header.sh_type == SHT_NOBITS)
            continue;
        contents.code |= (section.header.sh_flags & SHF_EXECINSTR) != 0;
        if (g_str_has_suffix(section.name, "debug_info"))
            contents.symbols = HT_ELF_DWARF;
        else if (section.header.sh_type == SHT_SYMTAB && contents.symbols == HT_ELF_STRIPPED)
            contents.symbols = HT_ELF_SYMBOL_TABLE;
    }
    return contents;
}

uint64_t ht_elf_address_of(int file, uint64_t offset)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    }
    return offset;
}
