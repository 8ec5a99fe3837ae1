/* Single facts from an ELF file, for which no debug information need be loaded. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Where the system under `root`, which may be empty, keeps a build's debug file. The caller frees
 * it. NULL if the id is NULL or too short. */
char *ht_debug_file_path(const char *root, const char *build_id);

/* Returns -1 for NULL and for anything but a regular file: to open a device may do anything. */
int ht_open_regular(const char *path);

/* In lower-case hexadecimal; the caller frees it. */
char *ht_build_id_text(const void *bytes, size_t length);

/* NULL if the file has none. */
char *ht_elf_build_id(int file);

/* The address of a function that the file defines, or 0. */
uint64_t ht_elf_find_function(int file, const char *name, bool exported_only);

bool ht_elf_has_section(int file, const char *name);

typedef struct {
    bool code; /* a separate debug file has none */
    enum {
        HT_ELF_STRIPPED,
        HT_ELF_SYMBOL_TABLE,
        HT_ELF_DWARF
    } symbols;
} HtElfContents;

HtElfContents ht_elf_contents(int file);

/* The address at which an offset of the file is loaded; the offset itself if it is not. */
uint64_t ht_elf_address_of(int file, uint64_t offset);

/* The rest is for the other files of symbols/, which keep a file open. */

/* NULL if `file` is -1. It is read, not mapped, as a build may overwrite it at any time. */
Elf *ht_elf_open(int file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* For `for (HtElfSection section = {elf}; ht_elf_next_section(&section);)`. `elf` may be NULL. */
typedef struct {
    Elf *elf;
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name; /* never NULL */
} HtElfSection;
bool ht_elf_next_section(HtElfSection *section);

/* The first section of that name or, if that is NULL, of that type. All zero if there is none. */
HtElfSection ht_elf_find_section(Elf *elf, const char *name, uint32_t type);

/* Its bytes, or NULL if the file has none. `header` may be NULL. */
Elf_Data *ht_elf_read_section(Elf *elf, const char *name, uint32_t type, GElf_Shdr *header);

/* The table of .eh_frame_hdr, which lists the functions of a stripped file too. */
typedef struct {
    uint64_t address;
    size_t count; /* 0 if the file has none */
    const struct {
        int32_t start, entry; /* of a function and of its unwind entry, both from `address` */
    } * rows;
} HtUnwindIndex;
HtUnwindIndex ht_elf_unwind_index(Elf *elf);
