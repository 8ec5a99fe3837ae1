/* growth SHAPE: runs for three seconds, with memory that grows in the named way beside much larger
 * memory that does not. Everything is freed in the end. Shapes go by the clock, so that a slow
 * machine draws the same curves, and the run is much longer than any stall. Blocks are never
 * touched, so they cost nothing. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noipa))
enum {
    KB = 1000,
    MB = 1000 * KB,
    SECONDS = 3,
    MOST_BLOCKS = 4096,
    GROWN = 720 * KB
};

typedef struct {
    void *blocks[MOST_BLOCKS];
    size_t count;
} Pile;

static double ramp(double time, double from, double to)
{
    return time < from ? 0 : time > to ? 1 : (time - from) / (to - from);
}

static double teeth(double time, double count)
{
    return time * count - (int)(time * count);
}

static uint32_t random_below(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

/* Each function made here is a site, and makes a pile hold so many blocks. */
#define SITE(name)                                                                                 \
    OWN_FRAME static void name(Pile *pile, double count, size_t size)                              \
    {                                                                                              \
        while (pile->count > count)                                                                \
            free(pile->blocks[--pile->count]);                                                     \
        while (pile->count + 1 <= count)                                                           \
            pile->blocks[pile->count++] = malloc(size);                                            \
    }

SITE(culprit)
SITE(warm_up)
SITE(cache)
SITE(slow_cache)
SITE(spike)
SITE(table)
SITE(sawtooth)
SITE(teardown)
SITE(pool)

OWN_FRAME static void *culprit_buffer(void *buffer, size_t size)
{
    return realloc(buffer, size);
}

static Pile piles[12];
static Pile *const grown = &piles[0], *const beside = &piles[1];
static void *buffer;

static void decoys(double time)
{
    warm_up(&piles[2], time < 0.12 ? 300 * ramp(time, 0, 0.1) : 0, 100 * KB);
    if (piles[3].count == 400) /* a full cache still replaces entries */
        cache(&piles[3], 390, 0);
    cache(&piles[3], 400 * ramp(time, 0, 0.3), 100 * KB);
    slow_cache(&piles[4], 200 * ramp(time, 0, 0.6), 100 * KB);
    spike(&piles[5], time < 0.6 ? 100 * ramp(time, 0.5, 0.58) : 0, MB);
    table(&piles[6], 100 * ramp(time, 0.7, 0.75), 100 * KB);
    sawtooth(&piles[7], 80 * teeth(time, 7.3), 100 * KB);
    teardown(&piles[8], 50 * ramp(time, 0.9, 1), MB);
}

static void list(double time)
{
    culprit(grown, 3000 * time, GROWN / 3000);
}

static void appended_buffer(double time)
{
    buffer = culprit_buffer(buffer, 1 + (size_t)(GROWN * time));
}

static void doubling_buffer(double time)
{
    static size_t capacity = 1024;
    while (capacity < GROWN * time)
        buffer = culprit_buffer(buffer, capacity *= 2);
}

static void batches(double time)
{
    culprit(grown, 300 * (int)(time * 10), GROWN / 3000);
}

static void late(double time)
{
    culprit(grown, 3000 * ramp(time, 0.45, 1), GROWN / 3000);
}

static void last_third(double time)
{
    culprit(grown, 3000 * ramp(time, 0.7, 1), GROWN / 3000);
}

/* The cache is full just after the buffer's last doubling. */
static void buffer_beside_cache(double time)
{
    doubling_buffer(time);
    pool(beside, 3000 * ramp(time, 0, 0.76), KB);
}

static void early_teardown(double time)
{
    culprit(grown, 3000 * (ramp(time, 0, 0.8) - ramp(time, 0.8, 0.9)), GROWN / 3000);
}

static void under_own_cache(double time)
{
    culprit(beside, 400 * ramp(time, 0, 0.35), 100 * KB);
    list(time);
}

static void under_own_sawtooth(double time)
{
    culprit(beside, 80 * teeth(time, 11.7), 100 * KB);
    list(time);
}

static void *list_in_thread(void *time)
{
    list(*(double *)time);
    return NULL;
}

static void thread_per_request(double time)
{
    pthread_t thread;
    pthread_create(&thread, NULL, list_in_thread, &time);
    pthread_join(thread, NULL);
}

static void steady_decoys(double time)
{
    (void)time;
}

static void steady_pool(double time)
{
    (void)time;
    pool(beside, 1000 + random_below(1000), 1 + random_below(4 * KB));
    pool(beside, 1000, 0);
    pool(beside, 1000 + random_below(1000), 2 * KB);
}

static void steady_slow_teeth(double time)
{
    pool(beside, 1000 * teeth(time, 3), 10 * KB);
}

/* One stack takes over from another, entry by entry. */
static void steady_turnover(double time)
{
    size_t replaced = (size_t)(1000 * time);
    pool(beside, 1000 - replaced, KB);
    pool(&piles[9], replaced, KB);
}

/* A cache is full at 55% of the run. Its table has just doubled, in the entries' site or in
 * another. */
static size_t table_size(double time)
{
    size_t size = KB;
    while (size < 150 * KB * ramp(time, 0, 0.55))
        size *= 2;
    return size;
}

static void steady_table(double time)
{
    pool(beside, 3000 * ramp(time, 0, 0.55), KB);
    buffer = culprit_buffer(buffer, table_size(time));
}

static void steady_own_table(double time)
{
    pool(beside, 3000 * ramp(time, 0, 0.55), KB);
    pool(&piles[9], (double)table_size(time) / KB, KB);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
#define SHAPE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*step)(double time);
    } shapes[] = {SHAPE(list),
                  SHAPE(appended_buffer),
                  SHAPE(doubling_buffer),
                  SHAPE(batches),
                  SHAPE(late),
                  SHAPE(last_third),
                  SHAPE(buffer_beside_cache),
                  SHAPE(early_teardown),
                  SHAPE(under_own_cache),
                  SHAPE(under_own_sawtooth),
                  SHAPE(thread_per_request),
                  SHAPE(steady_decoys),
                  SHAPE(steady_pool),
                  SHAPE(steady_slow_teeth),
                  SHAPE(steady_turnover),
                  SHAPE(steady_table),
                  SHAPE(steady_own_table),
                  {0}};
    size_t shape = 0;
    while (argc == 2 && shapes[shape].name && strcmp(shapes[shape].name, argv[1]) != 0)
        shape++;
    if (argc != 2 || !shapes[shape].name)
        return 2;

    for (double start = seconds(), time = 0; time < 1; time = (seconds() - start) / SECONDS) {
        decoys(time);
        shapes[shape].step(time);
        usleep(2000 * SECONDS);
    }
    for (size_t i = 0; i < sizeof piles / sizeof *piles; i++)
        pool(&piles[i], 0, 0);
    free(buffer);
}
