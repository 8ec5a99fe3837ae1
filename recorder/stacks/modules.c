#include "recorder/stacks/modules.h"

#include "preload/wire/records.h"
#include "profile/format/source_digest.h"
#include "recorder/stacks/runtime_locations.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/system/mappings.h"
#include "recorder/system/procfs.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct HtModuleVersion {
    HtModuleFile file;
    GHashTable *locations; /* by address and entry */
    HtFrameTable *frames;
    HtEntryPlan *plan;
    bool is_planned;
};

typedef struct {
    uint64_t suppressions, turned_off;
} LsanFunctions;

struct HtModuleRegistry {
    HtWriter *writer;
    HtSymbolWorker *worker;
    GArray *specs;
    GHashTable *by_version; /* owns them */
    GHashTable *by_name;    /* the loader's absolute name and the build id, which spares all I/O */
    GHashTable *generated_locations;
    HtRuntimeLocations *runtime_locations;
    GHashTable *lsan_functions; /* LsanFunctions, by the executable's version */
};

static void free_module(void *data)
{
    HtModuleVersion *module = data;
    g_clear_pointer(&module->frames, ht_frame_table_free);
    if (module->file.file >= 0)
        close(module->file.file);
    g_clear_pointer(&module->plan, ht_entry_plan_free);
    g_free(module->file.path);
    g_hash_table_unref(module->locations);
    g_free(module);
}

HtModuleRegistry *ht_module_registry_new(HtWriter *writer, HtSymbolWorker *worker, GArray *specs)
{
    HtModuleRegistry *modules = g_new(HtModuleRegistry, 1);
    *modules = (HtModuleRegistry){
        .writer = writer,
        .worker = worker,
        .specs = specs,
        .by_version = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .generated_locations = g_hash_table_new(NULL, NULL),
        .runtime_locations = ht_runtime_locations_new(writer, worker),
        .lsan_functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return modules;
}

void ht_module_registry_free(HtModuleRegistry *modules)
{
    g_hash_table_unref(modules->by_name);
    g_hash_table_unref(modules->by_version);
    g_hash_table_unref(modules->generated_locations);
    ht_runtime_locations_free(modules->runtime_locations);
    g_hash_table_unref(modules->lsan_functions);
    g_free(modules);
}

const HtModuleFile *ht_module_file(const HtModuleVersion *module)
{
    return &module->file;
}

HtFrameTable *ht_module_frames(const HtModuleVersion *module)
{
    return module->frames;
}

/* Returns the file if it is the one that was mapped; else closes it and returns -1. */
static int accept_file(int file, const char *build_id, uint64_t inode)
{
    struct stat status;
    bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    g_autofree char *own_id = regular ? ht_elf_build_id(file) : NULL;
    if (regular && g_strcmp0(own_id, build_id) == 0 &&
        (build_id || !inode || status.st_ino == inode))
        return file;
    if (file >= 0)
        close(file);
    return -1;
}

static int open_quietly(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* For a name that is relative, or that is not the same file here and now. */
static int open_by_mapping(const HtModuleDescription *description, char **path)
{
    g_autoptr(GArray) mappings = ht_proc_mappings(description->files[HT_FILE_MAPS]);
    const HtMapping *mapping = ht_mapping_at(mappings, description->start);
    if (!mapping || !mapping->inode)
        return -1;
    *path = g_strdup(mapping->path);
    int file = accept_file(open_quietly(*path), description->build_id, mapping->inode);
    return file >= 0 ? file
                     : accept_file(ht_proc_open_mapped(description->pid, mapping),
                                   description->build_id, mapping->inode);
}

/* The kernel's own module has a bare name, and no file. */
static bool is_vdso(const HtModuleDescription *description)
{
    return g_str_has_prefix(description->name, "linux-") && !strchr(description->name, '/');
}

/* A copy of the recorder's own, which is the program's too. Its section headers come last. */
static int open_vdso(void)
{
    const ElfW(Ehdr) *image = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return -1;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    int file = memfd_create("vdso", MFD_CLOEXEC);
    if (write(file, image, size) == (ssize_t)size || file < 0)
        return file;
    close(file);
    return -1;
}

static HtModuleFile open_module(const HtModuleDescription *description)
{
    HtModuleFile module = {.file = -1};
    bool were_closed = description->files[HT_FILE_MAPS] < 0; /* else a scan may be using them */
    ht_proc_files_fill(description->pid, description->files);
    if (!*description->name)
        module.file = fcntl(description->files[HT_FILE_EXE], F_DUPFD_CLOEXEC, 0);
    else if (g_path_is_absolute(description->name))
        module.file = open_quietly(description->name);
    else if (is_vdso(description))
        module.file = open_vdso();
    module.file = accept_file(module.file, description->build_id, 0);
    if (module.file >= 0)
        module.path = is_vdso(description) ? NULL : ht_proc_path_of(module.file);
    else
        module.file = open_by_mapping(description, &module.path);
    if (were_closed)
        ht_proc_files_thin(description->files);
    module.path = module.path ?: g_strdup(description->name);
    fstat(module.file, &module.status);
    return module;
}

static char *version_of(const struct stat *status)
{
    return g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

static HtModuleVersion *intern(HtModuleRegistry *modules, const HtModuleDescription *description)
{
    HtModuleVersion *module = g_new(HtModuleVersion, 1);
    *module = (HtModuleVersion){open_module(description), g_hash_table_new(NULL, NULL)};
    g_autofree char *version = version_of(&module->file.status);
    g_autofree char *key =
        g_strjoin(" ", description->build_id ?: version, module->file.path, NULL);
    HtModuleVersion *known = g_hash_table_lookup(modules->by_version, key);
    if (known) {
        free_module(module);
        return known;
    }
    module->frames = ht_frame_table_new(module->file.file);
    if (!description->is_ours) {
        module->file.id =
            ht_writer_add_module(modules->writer, module->file.path, description->build_id);
        ht_writer_date_module(modules->writer, module->file.id,
                              is_vdso(description) ? 0 : ht_modified_time(&module->file.status));
    }
    g_hash_table_insert(modules->by_version, g_steal_pointer(&key), module);
    return module;
}

HtModuleVersion *ht_module_registry_find(HtModuleRegistry *modules,
                                         const HtModuleDescription *description)
{
    bool name_tells = g_path_is_absolute(description->name) || is_vdso(description);
    if (!description->build_id || !name_tells)
        return intern(modules, description);
    g_autofree char *key = g_strjoin(" ", description->build_id, description->name, NULL);
    HtModuleVersion *module = g_hash_table_lookup(modules->by_name, key);
    if (!module) {
        module = intern(modules, description);
        g_hash_table_insert(modules->by_name, g_steal_pointer(&key), module);
    }
    return module;
}

const HtEntryPlan *ht_module_registry_plan(HtModuleRegistry *modules, HtModuleVersion *module)
{
    if (!module->is_planned)
        module->plan = ht_entry_plan_new(module->file.file, module->file.path, modules->specs);
    module->is_planned = true;
    return module->plan;
}

const HtEntryPlan *ht_module_plan(const HtModuleVersion *module)
{
    return module->plan;
}

#define ENTRY_SYMBOL(symbol) #symbol,
static const char *const allocators[] = {NULL, HT_ENTRIES(ENTRY_SYMBOL)};

uint32_t ht_module_registry_locate_named(HtModuleRegistry *modules, const HtRuntimeFrame *frame,
                                         unsigned entry)
{
    return ht_runtime_locations_intern(modules->runtime_locations, frame, allocators[entry]);
}

uint32_t ht_module_registry_add_unnamed(HtModuleRegistry *modules, uint64_t address, unsigned entry)
{
    return ht_writer_add_location(modules->writer, 0, address, allocators[entry]);
}

void ht_module_registry_name_late(HtModuleRegistry *modules, uint32_t location, uint64_t address,
                                  const HtRuntimeFrame *frame)
{
    if (frame)
        ht_runtime_locations_name_late(modules->runtime_locations, location, frame);
    else
        ht_symbol_worker_add(modules->worker, location, NULL, address);
}

uint32_t ht_module_registry_locate(HtModuleRegistry *modules, HtModuleVersion *module,
                                   uint64_t address, unsigned entry)
{
    GHashTable *locations = module ? module->locations : modules->generated_locations;
    void *key = ht_location_key(address, entry);
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(locations, key));
    if (!location) {
        location = ht_writer_add_location(modules->writer, module ? module->file.id : 0, address,
                                          allocators[entry]);
        g_hash_table_insert(locations, key, GUINT_TO_POINTER(location));
        ht_symbol_worker_add(modules->worker, location, module ? &module->file : NULL, address);
    }
    return location;
}

void ht_module_registry_find_lsan_functions(HtModuleRegistry *modules, int executable,
                                            HtReply *reply)
{
    struct stat status;
    if (fstat(executable, &status) < 0)
        return;
    g_autofree char *version = version_of(&status);
    LsanFunctions *found = g_hash_table_lookup(modules->lsan_functions, version);
    if (!found) {
        found = g_new(LsanFunctions, 1);
        *found =
            (LsanFunctions){ht_elf_find_function(executable, "__lsan_default_suppressions", false),
                            ht_elf_find_function(executable, "__lsan_is_turned_off", false)};
        g_hash_table_insert(modules->lsan_functions, g_steal_pointer(&version), found);
    }
    reply->suppressions_function = found->suppressions;
    reply->turned_off_function = found->turned_off;
}
