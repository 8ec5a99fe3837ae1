#include "recorder/symbols/debug_cache.h"

#include "recorder/symbols/elf_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NAME_FORMAT "%s-%" PRIu64 ".debug" /* the build id, and the size of the original */
#define NAME_PATTERN "^[0-9a-f]+-[0-9]+\\.debug$"

enum {
    SMALLEST_FILE = 256 << 10,
    LARGEST_FILE = 16 << 20,
    LARGEST_COPY = 64 << 20,
    MOST_COPIES = 8,
    LEAST_FREE_SPACE = 1 << 30, /* the recording needs it more */
    SECTION_ALIGNMENT = 16,
    STALE_SECONDS = 7 * 24 * 60 * 60,
};

/* Under sudo, HOME may still be the user's, who could not remove root's files from it. */
static bool is_own_folder(const char *path)
{
    struct stat status;
    return g_path_is_absolute(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid();
}

static bool make_own_folder(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (is_own_folder(parent))
        mkdir(path, 0700);
    return is_own_folder(path);
}

static bool has_room(const char *folder)
{
    struct statvfs disk;
    struct rlimit limit;
    return statvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize >= LEAST_FREE_SPACE &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= LARGEST_COPY;
}

/* Whether it has compressed sections, all in a form that any libelf inflates, and they fit. */
static bool is_worth_copying(Elf *elf, uint64_t size)
{
    bool is_compressed = false;
    for (HtElfSection section = {elf}; ht_elf_next_section(&section);) {
        GElf_Chdr compression;
        if (!gelf_getchdr(section.handle, &compression))
            continue;
        size += SECTION_ALIGNMENT + MIN(compression.ch_size, LARGEST_COPY);
        if (compression.ch_type != ELFCOMPRESS_ZLIB || size > LARGEST_COPY)
            return false;
        is_compressed = true;
    }
    return is_compressed;
}

/* The copy is the file, then its inflated sections, to which their headers now point. */
static bool write_copy(Elf *elf, int file, off_t size, int copy)
{
    const Elf64_Ehdr *start = elf64_getehdr(elf);
    if (!start || sendfile(copy, file, &(off_t){0}, (size_t)size) != size)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *compressed = elf64_getshdr(section);
        if (!compressed || !(compressed->sh_flags & SHF_COMPRESSED))
            continue;
        const Elf_Data *data = elf_compress(section, 0, 0) > 0 ? elf_getdata(section, NULL) : NULL;
        if (!data)
            return false;
        Elf64_Shdr header = *elf64_getshdr(section);
        header.sh_offset =
            (Elf64_Off)(size + SECTION_ALIGNMENT - 1) & -(Elf64_Off)SECTION_ALIGNMENT;
        size = (off_t)(header.sh_offset + data->d_size);
        off_t place = (off_t)(start->e_shoff + elf_ndxscn(section) * sizeof header);
        if (pwrite(copy, data->d_buf, data->d_size, (off_t)header.sh_offset) !=
                (ssize_t)data->d_size ||
            pwrite(copy, &header, sizeof header, place) != sizeof header)
            return false;
    }
    return fdatasync(copy) == 0;
}

/* Removes the copies that have not been read for long, and returns how many are left. None gives
 * way sooner: a program with more modules than MOST_COPIES would have them all rewritten each run.
 */
static unsigned remove_stale(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    unsigned count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0) && lstat(path, &status) == 0 &&
            (labs(time(NULL) - status.st_atime) < STALE_SECONDS || unlink(path) != 0))
            count++;
    }
    return count;
}

/* The copy gets its name only once it is whole, so a death leaves nothing behind. */
static int make_copy(int file, off_t size, const char *folder, const char *path)
{
    g_autoptr(Elf) elf = ht_elf_open(file);
    bool is_wanted = make_own_folder(g_get_user_cache_dir()) && make_own_folder(folder) &&
                     remove_stale(folder) < MOST_COPIES && has_room(folder) &&
                     is_worth_copying(elf, (uint64_t)size);
    int copy = is_wanted ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    if (copy >= 0 && write_copy(elf, file, size, copy)) {
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", copy);
        /* Without a name it still serves this run. */
        G_GNUC_UNUSED int failed = linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
    } else if (copy >= 0) {
        close(copy);
        copy = -1;
    }
    return copy;
}

/* Its last section ends where it does, unless someone has cut it short. */
static bool is_whole(int copy, const char *build_id)
{
    g_autofree char *own_id = ht_elf_build_id(copy);
    struct stat status;
    if (g_strcmp0(own_id, build_id) != 0 || fstat(copy, &status) != 0 || status.st_uid != geteuid())
        return false;
    g_autoptr(Elf) elf = ht_elf_open(copy);
    uint64_t end = 0;
    for (HtElfSection section = {elf}; ht_elf_next_section(&section);) {
        if (section.header.sh_type != SHT_NOBITS)
            end = MAX(end, section.header.sh_offset + section.header.sh_size);
    }
    return end == (uint64_t)status.st_size;
}

int ht_debug_cache_open(int module)
{
    g_autofree char *build_id = ht_elf_build_id(module);
    g_autofree char *source = ht_debug_file_path("", build_id);
    struct stat status;
    if (!source || stat(source, &status) != 0 || status.st_size < SMALLEST_FILE ||
        status.st_size > LARGEST_FILE || ht_elf_contents(module).symbols == HT_ELF_DWARF)
        return -1;
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "heaptrack-c", NULL);
    g_autofree char *name =
        g_strdup_printf("%s/" NAME_FORMAT, folder, build_id, (uint64_t)status.st_size);
    int copy = is_own_folder(folder) ? ht_open_regular(name) : -1;
    if (copy >= 0 && is_whole(copy, build_id))
        return copy;
    if (copy >= 0) {
        close(copy);
        unlink(name);
    }
    /* One that dwz has split is left alone, as it finds its other part by its own place. */
    int file = ht_open_regular(source);
    g_autofree char *its_id = ht_elf_build_id(file);
    bool is_plain =
        g_strcmp0(its_id, build_id) == 0 && !ht_elf_has_section(file, ".gnu_debugaltlink");
    copy = is_plain ? make_copy(file, status.st_size, folder, name) : -1;
    if (file >= 0)
        close(file);
    return copy;
}
