#include "profile/read/replay.h"

enum {
    LEAST_EVENTS = 2 * HT_CHUNK_MAX_EVENTS, /* in a part */
    LEAST_EVENTS_PER_ORIGIN = 4,
};

typedef struct {
    const HtReplay *replay;
    unsigned number;
    HtLog *log;
} Part;

unsigned ht_replay_part_count(const HtRecording *recording, uint64_t from, uint64_t to)
{
    uint64_t least = MAX(LEAST_EVENTS, (uint64_t)recording->origin_count * LEAST_EVENTS_PER_ORIGIN);
    return (unsigned)CLAMP((to - from) / least, 1, HT_REPLAY_MOST_PARTS);
}

/* Parts meet where chunks do, so that no event is decoded twice. */
static uint64_t start_of(const Part *part, unsigned number)
{
    const HtReplay *replay = part->replay;
    if (number == replay->part_count)
        return replay->to;
    uint64_t even = replay->from + (replay->to - replay->from) / replay->part_count * number;
    return number ? MAX(ht_log_chunk_start(part->log, even), replay->from) : replay->from;
}

static void run_part(void *task, G_GNUC_UNUSED void *data)
{
    const Part *part = task;
    ht_log_seek(part->log, start_of(part, part->number), start_of(part, part->number + 1));
    for (HtEventBatch batch; ht_log_read(part->log, &batch);)
        part->replay->visit(&batch, part->number, part->replay->data);
}

static void run_parts(Part *parts, unsigned count)
{
    if (count == 1) {
        run_part(parts, NULL);
        return;
    }
    GThreadPool *pool = g_thread_pool_new(run_part, NULL, (int)g_get_num_processors(), false, NULL);
    for (unsigned i = 0; i < count; i++)
        g_thread_pool_push(pool, &parts[i], NULL);
    g_thread_pool_free(pool, false, true);
}

bool ht_replay_run(const HtRecording *recording, const HtReplay *replay, GCancellable *cancellable,
                   GError **error)
{
    Part parts[HT_REPLAY_MOST_PARTS];
    unsigned count = 0;
    for (HtLog *log;
         count < replay->part_count && (log = ht_log_open(recording, cancellable, error)); count++)
        parts[count] = (Part){replay, count, log};
    bool sound = count == replay->part_count;
    if (sound)
        run_parts(parts, count);
    for (unsigned i = 0; i < count; i++) {
        sound = sound && ht_log_finish(parts[i].log, error);
        ht_log_free(parts[i].log);
    }
    return sound;
}
