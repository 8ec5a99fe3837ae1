#include "recorder/attach/patches.h"

#include "profile/base/error.h"
#include "recorder/attach/signal_frames.h"
#include "recorder/entries/plan.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/system/mappings.h"
#include "recorder/system/stop.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <unistd.h>

typedef struct {
    const HtPatchTarget *target;
    bool patched;
    HtProcMemory *memory;
    GArray *due; /* the HtPatches that are not as they should be */
    GError *error;
} Patching;

static void list_due(Patching *patching)
{
    HtMemory *memory = &patching->memory->memory;
    g_autofree HtPatch *table = g_new0(HtPatch, HT_MAX_HOOKED_ENTRIES);
    ht_memory_forget(memory);
    g_array_set_size(patching->due, 0);
    if (!memory->read(memory, patching->target->table, table,
                      HT_MAX_HOOKED_ENTRIES * sizeof *table))
        return;
    for (const HtPatch *patch = table; patch < table + HT_MAX_HOOKED_ENTRIES; patch++) {
        uint8_t now[HT_MAX_PATCH];
        if (patch->address && patch->size <= sizeof now &&
            memory->read(memory, patch->address, now, patch->size) &&
            memcmp(now, patching->patched ? patch->original : patch->bytes, patch->size) == 0)
            g_array_append_val(patching->due, *patch);
    }
}

/* Where a thread must go on that is in the middle of a patch's place; or 0. One that is in a lead
 * has done nothing yet. */
static uint64_t moved_address(const Patching *patching, uint64_t address)
{
    for (size_t i = 0; i < patching->due->len; i++) {
        const HtPatch *patch = &g_array_index(patching->due, HtPatch, i);
        uint64_t offset = address - patch->address;
        if (offset && offset < patch->size)
            return patching->patched ? patch->moved + patch->resume[offset] : patch->address;
    }
    return 0;
}

/* A thread may be there now, or will return there from a signal handler. */
static void move_threads(Patching *patching, const GArray *threads)
{
    HtMemory *memory = &patching->memory->memory;
    g_autoptr(GArray) mappings = ht_proc_read_mappings(patching->target->pid);
    for (size_t i = 0; i < threads->len; i++) {
        const HtStoppedThread *thread = &g_array_index(threads, HtStoppedThread, i);
        uint64_t moved = moved_address(patching, thread->registers.values[HT_REGISTER_PC]);
        if (moved)
            ht_freeze_set_counter(thread->tid, moved);
        g_autoptr(GArray) frames =
            ht_find_signal_frames(memory, mappings, thread->registers.values[HT_REGISTER_SP]);
        for (size_t j = 0; j < frames->len; j++) {
            const HtSignalFrame *frame = &g_array_index(frames, HtSignalFrame, j);
            moved = moved_address(patching, frame->counter);
            if (moved)
                ptrace(PTRACE_POKEDATA, thread->tid, frame->place, moved);
        }
    }
}

/* One call, so that it is whole even if we are killed. */
static bool write_bytes(const Patching *patching, int tid, const HtPatch *patch)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    int memory = open(path, O_WRONLY | O_CLOEXEC);
    bool written = pwrite(memory, patching->patched ? patch->bytes : patch->original, patch->size,
                          (off_t)patch->address) == patch->size;
    close(memory);
    return written;
}

/* On a thread of its own, whose end lets go of every thread that it has seized. */
static void *patch_stopped(void *data)
{
    Patching *patching = data;
    HtStopTarget target = {.pid = patching->target->pid,
                           .memory = &patching->memory->memory,
                           .finish_transfer = patching->target->finish_transfer};
    g_autoptr(GArray) threads = ht_stop_threads(&target, &patching->error);
    if (!threads || threads->len == 0)
        return NULL;
    list_due(patching);
    move_threads(patching, threads);
    for (size_t i = 0; i < patching->due->len && !patching->error; i++) {
        if (!write_bytes(patching, g_array_index(threads, HtStoppedThread, 0).tid,
                         &g_array_index(patching->due, HtPatch, i)))
            g_set_error(&patching->error, HT_ERROR, HT_ERROR_FAILED,
                        "its code could not be changed");
    }
    return NULL;
}

bool ht_patches_set(const HtPatchTarget *target, bool patched, GError **error)
{
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(HtPatch));
    g_auto(HtOpenMemory) memory = ht_memory_open(target->pid);
    Patching patching = {target, patched, &memory, due};
    list_due(&patching);
    GThread *thread =
        due->len ? g_thread_try_new("patches", patch_stopped, &patching, &patching.error) : NULL;
    if (thread)
        g_thread_join(thread);
    if (!patching.error)
        return true;
    g_propagate_error(error, patching.error);
    return false;
}

bool ht_patches_are_in(const HtPatchTarget *target)
{
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(HtPatch));
    g_auto(HtOpenMemory) memory = ht_memory_open(target->pid);
    list_due(&(Patching){target, false, &memory, due});
    return due->len;
}

GArray *ht_find_allocator_code(int pid)
{
    GArray *code = ht_ranges_new();
    g_autoptr(GArray) mappings = ht_proc_read_mappings(pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(mappings, HtMapping, i);
        int file = ht_mapping_begins_module(mappings, i) ? ht_proc_open_mapped(pid, mapping) : -1;
        if (file < 0)
            continue;
        g_autoptr(HtEntryPlan) plan = ht_entry_plan_new(file, mapping->path, NULL);
        uint64_t base = mapping->start - ht_elf_address_of(file, 0);
        for (size_t j = 0; plan && j < plan->code->len; j++) {
            const HtRange *range = &g_array_index(plan->code, HtRange, j);
            ht_ranges_append(code, base + range->start, base + range->end);
        }
        close(file);
    }
    ht_ranges_tidy(code);
    return code;
}
