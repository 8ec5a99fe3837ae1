/* New blocks lie in a window that is indexed by their number. When it is full, its survivors move
 * to the end of a list sorted by number, which is compacted whenever half of it has been freed. */
#include "profile/read/lives.h"

enum {
    WINDOW = 1 << 16,
    BATCH = 1024, /* at least a batch of the log */
};

typedef struct {
    uint64_t number, size, time;
    uint32_t origin; /* 0 once freed */
} Birth;

struct HtLives {
    const HtRecording *recording;
    HtLog *log;
    bool replayed;
    Birth window[WINDOW];
    uint64_t window_first;
    size_t window_count;
    GArray *old;
    size_t old_freed, old_given;
    HtLife batch[BATCH];
};

HtLives *ht_lives_new(const HtRecording *recording, HtLog *log, uint64_t from, uint64_t to)
{
    HtLives *lives = g_new0(HtLives, 1);
    lives->recording = recording;
    lives->log = log;
    lives->old = g_array_new(false, false, sizeof(Birth));
    ht_log_seek(log, from, to);
    return lives;
}

void ht_lives_free(HtLives *lives)
{
    g_array_unref(lives->old);
    g_free(lives);
}

static void empty_window(HtLives *lives)
{
    if (lives->old_freed > lives->old->len / 2) {
        Birth *old = (Birth *)lives->old->data;
        unsigned kept = 0;
        for (unsigned i = 0; i < lives->old->len; i++) {
            if (old[i].origin)
                old[kept++] = old[i];
        }
        g_array_set_size(lives->old, kept);
        lives->old_freed = 0;
    }
    for (size_t i = 0; i < lives->window_count; i++) {
        if (lives->window[i].origin)
            g_array_append_val(lives->old, lives->window[i]);
    }
    lives->window_count = 0;
}

static int compare_numbers(const void *key, const void *entry)
{
    uint64_t number = *(const uint64_t *)key;
    const Birth *birth = entry;
    return (number > birth->number) - (number < birth->number);
}

/* Returns NULL for a block from before the range. */
static Birth *find_birth(HtLives *lives, uint64_t number)
{
    if (number - lives->window_first < lives->window_count)
        return &lives->window[number - lives->window_first];
    Birth *birth = lives->old->len ? bsearch(&number, lives->old->data, lives->old->len,
                                             sizeof *birth, compare_numbers)
                                   : NULL;
    lives->old_freed += birth != NULL;
    return birth;
}

static size_t replay(HtLives *lives, const HtEventBatch *events)
{
    size_t count = 0;
    for (const HtEvent *event = events->events; event < events->events + events->count; event++) {
        if (event->kind == HT_EVENT_ALLOCATE) {
            if (lives->window_count == WINDOW)
                empty_window(lives);
            lives->window_first = event->number - lives->window_count;
            lives->window[lives->window_count++] =
                (Birth){event->number, event->size, event->time, event->origin};
            continue;
        }
        Birth *birth = event->kind == HT_EVENT_FREE ? find_birth(lives, event->number) : NULL;
        if (!birth || !birth->origin)
            continue;
        lives->batch[count++] = (HtLife){
            .block = {birth->number, birth->size, birth->origin},
            .time = birth->time,
            .freed = true,
            .temporary = event->temporary,
            .freed_time = MAX(event->time, birth->time),
            .freed_by = event->actor ?: lives->recording->origins[birth->origin].thread,
        };
        birth->origin = 0;
    }
    return count;
}

size_t ht_lives_read(HtLives *lives, const HtLife **batch)
{
    *batch = lives->batch;
    size_t count = 0;
    while (!lives->replayed && count == 0) {
        HtEventBatch events;
        lives->replayed = !ht_log_read(lives->log, &events);
        if (lives->replayed)
            empty_window(lives);
        else
            count = replay(lives, &events);
    }
    while (lives->replayed && count < BATCH && lives->old_given < lives->old->len) {
        const Birth *birth = &g_array_index(lives->old, Birth, lives->old_given++);
        if (birth->origin)
            lives->batch[count++] =
                (HtLife){{birth->number, birth->size, birth->origin}, birth->time};
    }
    return count;
}
