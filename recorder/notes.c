/* The records that are not allocations or frees. */
#include "recorder/process.h"

#include "recorder/blocks.h"
#include "recorder/pools.h"
#include "recorder/symbols/elf_file.h"

static void begin_thread(HtProcess *process, HtLane *lane, const HtRecord *note)
{
    ht_process_undo_move(process, lane);
    ht_stack_trail_cut(&lane->trail, 0);
    int tid = (int)note->numbers[0];
    if (tid == lane->tid)
        return;
    ht_stack_trail_clear(&lane->trail);
    lane->tid = tid;
    lane->last_number = 0;
    g_strlcpy(lane->name, note->text, sizeof lane->name);
}

/* A thread that has no ring yet will bring its name itself. */
static void rename_thread(HtProcess *process, const HtRecord *note)
{
    for (size_t i = 0; i < process->lanes->len; i++) {
        HtLane *lane = process->lanes->pdata[i];
        if ((uint64_t)lane->tid != note->numbers[0])
            continue;
        g_strlcpy(lane->name, note->text, sizeof lane->name);
        if (lane->trail.thread)
            ht_writer_rename_thread(process->run->writer, lane->trail.thread, lane->name);
    }
}

static void forget_addresses(HtProcess *process)
{
    ht_origins_forget_addresses(&process->origins);
    for (size_t i = 0; i < process->lanes->len; i++)
        ht_stack_trail_cut(&((HtLane *)process->lanes->pdata[i])->trail, 0);
}

static void load(HtProcess *process, HtLoaded *loaded, const char *name, const char *build_id)
{
    if (!(loaded->roles & HT_ROLE_PRELOAD)) {
        HtSighting sighting = {process->pid, process->files, name, build_id, loaded->start};
        loaded->module = ht_modules_find(process->run->modules, &sighting);
        ht_writer_map_module(process->run->writer, process->id, ht_module_file(loaded->module)->id,
                             loaded->base);
    }
    if (ht_code_map_load(&process->code, loaded))
        forget_addresses(process);
}

static void add_module(HtProcess *process, const HtRecord *note)
{
    const uint64_t *fields = note->numbers;
    HtLoaded loaded = {fields[HT_MODULE_START], fields[HT_MODULE_END], fields[HT_MODULE_BASE],
                       (unsigned)fields[HT_MODULE_ROLES]};
    size_t id_length = fields[HT_MODULE_BUILD_ID_LENGTH];
    if (loaded.start >= loaded.end || id_length > note->text_length) {
        process->problem = process->problem ?: HT_OVERWRITTEN;
        return;
    }
    /* A forked child announces its modules anew. Those with a role cannot have changed. */
    if (loaded.roles && ht_code_map_find(&process->code, loaded.start))
        return;
    g_autofree char *build_id = id_length ? ht_build_id_text(note->text, id_length) : NULL;
    load(process, &loaded, note->text + id_length, build_id);
}

static void change_mappings(HtProcess *process, HtLane *lane, const HtRecord *note)
{
    uint64_t start = note->numbers[0], end = ht_page_end(start, note->numbers[1]);
    bool charged = process->mapped && ht_mapped_remove(process->mapped, start, end);
    if (note->detail == HT_NOTE_UNMAP) {
        lane->unmapped_own = ht_ranges_remove(process->heap->mappings, start, end);
        lane->unmapped_charged = charged;
        ht_pools_free_range(process, lane, start, end);
    } else if (note->detail == HT_NOTE_MAP || lane->unmapped_own) {
        ht_ranges_add(process->heap->mappings, start, end);
    }
}

static void begin_fork(HtProcess *process, HtLane *lane, const HtRecord *note)
{
    HtBirth *birth = g_new(HtBirth, 1);
    *birth = (HtBirth){
        .key = ht_birth_key(process->id, (uint32_t)note->numbers[0]),
        .parent = process->id,
        .time = process->run->now,
        .executable = g_strdup(process->executable),
        .command = g_strdup(process->command),
        .fork = ht_heap_begin_fork(process->heap),
        .inheritance_unknown = process->inheritance_unknown,
        .loaded = g_array_copy(process->code.loaded),
    };
    lane->fork_serial = ht_fork_serial(birth->fork);
    g_hash_table_replace(process->run->births, &birth->key, birth);
}

static void end_fork(HtProcess *process, const HtLane *lane, const HtRecord *note)
{
    ht_heap_end_fork(process->heap, lane->fork_serial);
    uint64_t key = ht_birth_key(process->id, (uint32_t)note->numbers[0]);
    HtBirth *birth = g_hash_table_lookup(process->run->births, &key);
    if (birth && note->numbers[1])
        birth->pid = (int)note->numbers[1];
    else
        g_hash_table_remove(process->run->births, &key);
}

static void add_suppressions(HtProcess *process, const HtRecord *note)
{
    process->suppressions = process->suppressions ?: g_string_new(NULL);
    if (process->suppressions->len < HT_SUPPRESSIONS_MAX)
        g_string_append(process->suppressions, note->text);
}

static void note_layout(HtProcess *process, const HtRecord *note)
{
    if (process->exited)
        return;
    memcpy(process->layout, note->numbers, sizeof process->layout);
    process->exited = note->detail == HT_NOTE_EXIT;
    process->awaits_scan = process->exited && process->run->options & HT_OPTION_SCAN;
}

void ht_process_apply_note(HtProcess *process, HtLane *lane, const HtRecord *note)
{
    const uint64_t *numbers = note->numbers;
    switch ((HtNote)note->detail) {
    case HT_NOTE_THREAD:
        begin_thread(process, lane, note);
        break;
    case HT_NOTE_NAME:
        rename_thread(process, note);
        break;
    case HT_NOTE_STAYED:
        ht_process_undo_move(process, lane);
        break;
    case HT_NOTE_USABLE:
        ht_heap_note_usable(process->heap, numbers[0], numbers[1]);
        break;
    case HT_NOTE_MODULE:
        add_module(process, note);
        break;
    case HT_NOTE_UNLOAD:
        if (ht_code_map_unload(&process->code, numbers[0], numbers[0] + 1))
            forget_addresses(process);
        break;
    case HT_NOTE_BYPASSED:
        process->problem = process->problem
                               ?: "a plugin, perhaps loaded with RTLD_DEEPBIND, has another "
                                  "allocator than the program";
        break;
    case HT_NOTE_MAP:
    case HT_NOTE_REMAP:
    case HT_NOTE_UNMAP:
        change_mappings(process, lane, note);
        break;
    case HT_NOTE_POOL_FREE:
        ht_pools_free_object(process, lane, numbers[0]);
        break;
    case HT_NOTE_IGNORE:
        g_hash_table_insert(process->heap->ignored, GSIZE_TO_POINTER(numbers[0]),
                            GSIZE_TO_POINTER(process->heap->next_number));
        break;
    case HT_NOTE_MARK:
        ht_writer_add_mark(process->run->writer, process->id, note->text);
        break;
    case HT_NOTE_FORK:
        begin_fork(process, lane, note);
        break;
    case HT_NOTE_FORKED:
        end_fork(process, lane, note);
        break;
    case HT_NOTE_SUPPRESSIONS:
        add_suppressions(process, note);
        break;
    case HT_NOTE_LAYOUT:
    case HT_NOTE_EXIT:
        note_layout(process, note);
        break;
    case HT_NOTE_COUNT:
        break;
    }
}
