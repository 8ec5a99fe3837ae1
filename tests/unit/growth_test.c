/* Growth that a curve alone leaves open, in seeded runs on a made-up clock. */
#include "profile/analysis/growth.h"
#include "profile/open/open.h"
#include "profile/write/writer.h"

#include <glib/gstdio.h>

enum {
    TICKS = 1000,
    TICK = 10000,
    TRIALS = 8,
    ENTRY = 20000,
    RECORD = 5000,
};

typedef enum {
    NONE,
    POSSIBLE,
    CERTAIN,
} Answer;

typedef struct {
    HtWriter *writer;
    GRand *random;
    uint32_t process, thread, module;
    uint32_t request, culprit, entries, own_table; /* origins; the last two share a line */
    double time, when; /* as shares of the run: now, and when the story turns */
    HtBlock buffer;
    uint64_t used, resident;
} Run;

static uint32_t add_origin(const Run *run, uint64_t address, const char *name)
{
    uint32_t location = ht_writer_add_location(run->writer, run->module, address, "malloc");
    HtFrameText frame = {.name = name, .named = true, .file = "server.c", .line = 1};
    ht_writer_set_frames(run->writer, location, run->module, &frame, 1);
    return ht_writer_add_origin(run->writer, run->thread,
                                ht_writer_intern_stack(run->writer, 0, location));
}

static HtBlock allocate(const Run *run, uint32_t origin, uint64_t size)
{
    return (HtBlock){ht_writer_allocate(run->writer, run->process, origin, size), size, origin};
}

static void release(const Run *run, HtBlock block)
{
    ht_writer_release(run->writer, run->process, &block, run->thread, false);
}

static void work(const Run *run)
{
    release(run, allocate(run, run->request, (uint64_t)g_rand_int_range(run->random, 1, 4000)));
}

static void keep(const Run *run)
{
    allocate(run, run->culprit, (uint64_t)g_rand_int_range(run->random, 1, 2000));
}

static void drop_buffer(Run *run)
{
    if (run->buffer.origin)
        release(run, run->buffer);
    run->buffer = (HtBlock){0};
}

static void append(Run *run, uint32_t origin)
{
    run->used += RECORD;
    if (run->used <= run->buffer.size)
        return;
    uint64_t size = MAX(2 * run->buffer.size, RECORD);
    drop_buffer(run);
    run->buffer = allocate(run, origin, size);
}

static void late_traffic(Run *run)
{
    if (run->time > run->when || g_rand_int_range(run->random, 0, 100) == 0)
        work(run);
    if (run->time > run->when)
        keep(run);
}

static void late_gain_alone(Run *run)
{
    if (run->time > run->when)
        keep(run);
}

static void late_gain_at_work(Run *run)
{
    work(run);
    late_gain_alone(run);
}

static void result(Run *run)
{
    (run->time > run->when ? keep : work)(run);
}

static void load_then_idle(Run *run)
{
    if (run->time < run->when || g_rand_int_range(run->random, 0, 100) == 0)
        work(run);
    if (run->time < run->when)
        keep(run);
}

static void load_between_idle_times(Run *run)
{
    if (run->time > 0.3)
        load_then_idle(run);
}

static void work_hard(const Run *run)
{
    release(run, allocate(run, run->request, 100 * ENTRY));
}

static void load_after_hard_start(Run *run)
{
    if (run->time < 0.25)
        work_hard(run);
    load_then_idle(run);
}

static void load_before_hard_exit(Run *run)
{
    if (run->time > 0.97)
        work_hard(run);
    load_then_idle(run);
}

static void load_that_trails_off(Run *run)
{
    if (run->time < run->when - 0.075)
        work_hard(run);
    else if (run->time < run->when)
        release(run, allocate(run, run->request, 30 * ENTRY));
    load_then_idle(run);
}

static void backlog_then_idle(Run *run)
{
    if (run->time > run->when + 0.05)
        drop_buffer(run);
    if (run->time > run->when)
        return;
    work(run);
    drop_buffer(run);
    run->buffer = allocate(run, run->culprit, (uint64_t)(run->time * TICKS) * RECORD);
}

static void cache_then_idle(Run *run)
{
    if (run->time < run->when)
        work(run);
    if (run->time < run->when - 0.15)
        keep(run);
}

static void late_cache(Run *run)
{
    if (run->time > run->when)
        work(run);
    if (run->time > run->when && run->time < 0.9)
        keep(run);
}

/* The site as a whole does not rise, as another of its stacks has a sawtooth. */
static void late_beside_sawtooth(Run *run)
{
    run->culprit = run->entries;
    late_gain_at_work(run);
    append(run, run->own_table);
    if (run->used > 100 * RECORD) {
        drop_buffer(run);
        run->used = 0;
    }
}

static bool fill_cache(Run *run)
{
    if (run->time > run->when)
        return false;
    allocate(run, run->entries, ENTRY);
    run->resident += ENTRY;
    return true;
}

static void untouched_buffer_beside_cache(Run *run)
{
    fill_cache(run);
    append(run, run->culprit);
}

static void buffer_beside_cache(Run *run)
{
    untouched_buffer_beside_cache(run);
    run->resident += RECORD;
}

static void cache_with_table(Run *run)
{
    if (fill_cache(run))
        append(run, run->culprit);
}

static void cache_with_own_table(Run *run)
{
    if (fill_cache(run))
        append(run, run->own_table);
}

typedef struct {
    const char *name;
    void (*tick)(Run *run);
    double earliest, latest; /* of `when` */
    HtEndKind end;
    Answer answer;
} Story;

/* The buffers double for the last time at 51% of the run. */
static const Story stories[] = {
    {"late-traffic", late_traffic, 0.6, 0.89, HT_END_EXIT, CERTAIN},
    {"very-late-traffic", late_traffic, 0.93, 0.985, HT_END_EXIT, POSSIBLE},
    {"shutdown-at-work", late_gain_at_work, 0.96, 0.99, HT_END_EXIT, NONE},
    {"late-gain-until-killed", late_gain_alone, 0.6, 0.89, HT_END_SIGNAL, CERTAIN},
    {"late-gain-until-exit", late_gain_alone, 0.67, 0.93, HT_END_EXIT, POSSIBLE},
    {"late-gain-at-work", late_gain_at_work, 0.67, 0.93, HT_END_EXIT, POSSIBLE},
    {"late-beside-sawtooth", late_beside_sawtooth, 0.67, 0.85, HT_END_EXIT, POSSIBLE},
    {"result", result, 0.67, 0.99, HT_END_EXIT, NONE},
    {"briefly-idle-end", load_then_idle, 0.92, 0.99, HT_END_EXIT, CERTAIN},
    {"long-idle-end", load_then_idle, 0.48, 0.85, HT_END_EXIT, POSSIBLE},
    {"idle-start-and-end", load_between_idle_times, 0.79, 0.85, HT_END_SIGNAL, POSSIBLE},
    {"hard-start-and-idle-end", load_after_hard_start, 0.76, 0.85, HT_END_EXIT, POSSIBLE},
    {"idle-before-hard-exit", load_before_hard_exit, 0.76, 0.85, HT_END_EXIT, POSSIBLE},
    {"load-trails-off", load_that_trails_off, 0.8, 0.85, HT_END_EXIT, POSSIBLE},
    {"backlog-then-idle", backlog_then_idle, 0.48, 0.6, HT_END_EXIT, NONE},
    {"start-up-then-idle", load_then_idle, 0.02, 0.4, HT_END_SIGNAL, NONE},
    {"full-cache-then-idle", cache_then_idle, 0.5, 0.95, HT_END_EXIT, NONE},
    {"late-cache", late_cache, 0.67, 0.85, HT_END_SIGNAL, NONE},
    {"buffer-beside-cache", buffer_beside_cache, 0.52, 0.8, HT_END_EXIT, CERTAIN},
    {"untouched-buffer", untouched_buffer_beside_cache, 0.52, 0.8, HT_END_EXIT, POSSIBLE},
    {"cache-with-table", cache_with_table, 0.52, 0.8, HT_END_EXIT, POSSIBLE},
    {"cache-with-own-table", cache_with_own_table, 0.52, 0.8, HT_END_EXIT, NONE},
};

/* Returns the culprit's origin. */
static uint32_t write_run(const Story *story, double when, GRand *random, const char *path)
{
    g_autoptr(HtWriter) writer =
        ht_writer_create(path, &(HtRunRow){.command = "server", .source = "launch"}, NULL);
    Run run = {writer, random, .when = when};
    run.process = ht_writer_add_process(
        writer, &(HtProcessStart){1, 0, HT_START_LAUNCH, "/server", "server"});
    run.thread = ht_writer_add_thread(writer, run.process, 1, "server");
    run.module = ht_writer_add_module(writer, "/server", NULL);
    run.request = add_origin(&run, 1, "request");
    run.culprit = add_origin(&run, 2, "culprit");
    run.entries = add_origin(&run, 3, "insert");
    run.own_table = add_origin(&run, 4, "insert");
    allocate(&run, run.request, 1);
    for (uint64_t tick = 1; tick <= TICKS; tick++) {
        run.time = (double)tick / TICKS;
        ht_writer_set_time(writer, tick * TICK);
        story->tick(&run);
        ht_writer_add_resident(writer, tick * TICK, run.resident, 0);
    }
    ht_writer_end_process(writer, run.process, &(HtProcessEnd){story->end, .not_scanned = "no"});
    g_assert_true(ht_writer_finish(writer, NULL, NULL));
    return run.culprit;
}

static void test_story(const void *data)
{
    const Story *story = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *folder = g_dir_make_tmp("growth-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "run.db", NULL);
    for (int trial = 0; trial < TRIALS; trial++) {
        double when = story->earliest + (story->latest - story->earliest) * trial / (TRIALS - 1);
        uint32_t culprit = write_run(story, when, random, path);
        g_autoptr(HtRecording) recording = ht_recording_open(path, NULL, NULL);
        g_autoptr(HtGrowth) growth = ht_growth_query(recording, NULL, NULL, NULL);
        if (growth->site_count != (story->answer == CERTAIN) ||
            growth->doubt_count != (story->answer == POSSIBLE))
            g_test_fail_printf("from %.3f: %zu certain, %zu possible", when, (size_t)growth->total,
                               (size_t)growth->possible);
        for (uint32_t i = 0; i < growth->doubt_count; i++) {
            /* Never the sawtooth, which shares the site. */
            g_assert_cmpuint(growth->doubts[i].origin, ==, culprit);
        }
        g_remove(path);
    }
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_autofree char *path = g_strconcat("/growth/", stories[i].name, NULL);
        g_test_add_data_func(path, &stories[i], test_story);
    }
    return g_test_run();
}
