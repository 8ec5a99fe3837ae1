#include "recorder/rounds.h"

/* Smaller batches cost more than they save: the writer and the reader fight over cache lines. */
#define WORTH_HURRYING 0.125

bool ht_round_look(HtFamily *family)
{
    const GPtrArray *processes = ht_family_processes(family);
    bool hurry = false;
    for (size_t i = 0; i < processes->len; i++) {
        ht_process_freeze_if_exiting(processes->pdata[i]);
        hurry |= ht_process_look(processes->pdata[i]) >= WORTH_HURRYING;
    }
    return hurry;
}

/* Returns the index of the process that is furthest behind, and the time of the next one. */
static unsigned find_earliest(const GPtrArray *busy, uint64_t *next_time)
{
    HtProcess **processes = (HtProcess **)busy->pdata;
    unsigned earliest = 0;
    *next_time = UINT64_MAX;
    for (unsigned i = 1; i < busy->len; i++) {
        *next_time = MIN(*next_time, MAX(processes[i]->time, processes[earliest]->time));
        earliest = processes[i]->time < processes[earliest]->time ? i : earliest;
    }
    return earliest;
}

void ht_round_sample_resident(const HtFamily *family, HtRun *run)
{
    const GPtrArray *processes = ht_family_processes(family);
    uint64_t rss = 0, file_backed = 0;
    for (size_t i = 0; i < processes->len; i++)
        ht_process_add_resident(processes->pdata[i], &rss, &file_backed);
    if (rss)
        ht_writer_add_resident(run->writer, run->now, rss, (int64_t)file_backed);
}

void ht_round_drain(HtFamily *family, HtRun *run)
{
    const GPtrArray *processes = ht_family_processes(family);
    g_autoptr(GPtrArray) busy = g_ptr_array_copy((GPtrArray *)processes, NULL, NULL);
    for (unsigned i = busy->len; i--;) {
        if (!((HtProcess *)busy->pdata[i])->waiting->len)
            ht_family_note_drained(family, g_ptr_array_remove_index_fast(busy, i));
    }
    while (busy->len) {
        uint64_t until;
        unsigned index = find_earliest(busy, &until);
        if (!ht_process_drain(busy->pdata[index], until))
            ht_family_note_drained(family, g_ptr_array_remove_index_fast(busy, index));
    }
    ht_symbol_worker_flush(run->symbols);
    for (size_t i = 0; i < processes->len; i++) {
        HtProcess *process = processes->pdata[i];
        /* However short a run is, it gets this sample. */
        if (process->awaits_scan && processes->len == 1)
            ht_round_sample_resident(family, run);
        ht_process_serve_exit(process);
    }
}
