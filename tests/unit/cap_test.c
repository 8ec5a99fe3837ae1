/* Capped recordings, against uncapped ones of the same events. `-m slow` makes the week a full one,
 * with a commit in every second. */
#include "service.h"

#include "profile/analysis/growth.h"
#include "profile/analysis/histogram.h"
#include "profile/base/error.h"
#include "profile/costs/costs.h"
#include "profile/read/log.h"
#include "profile/read/timeline.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define MB UINT64_C(1000000)

static char *folder, *capped_path, *whole_path, *log_path;

/* What SQLite's writes are watched for. */
static struct {
    ssize_t (*write)(int file, const void *data, size_t size, off_t offset);
    atomic_ullong largest; /* the capped file, with its log */
    int deletions_to_live; /* of compaction's, before the next counts down */
    int writes_to_live;    /* 0 to stay alive */
} watch;

static uint64_t size_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static ssize_t watch_write(int file, const void *data, size_t size, off_t offset)
{
    if (watch.writes_to_live && watch.deletions_to_live <= 0 && --watch.writes_to_live == 0)
        raise(SIGKILL);
    ssize_t written = watch.write(file, data, size, offset);
    uint64_t total = size_of(capped_path) + size_of(log_path);
    watch.largest = MAX(watch.largest, total);
    return written;
}

static void watch_writes(void)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    const char *name = vfs->xGetSystemCall(vfs, "pwrite64") ? "pwrite64" : "pwrite";
    watch.write = (__typeof__(watch.write))vfs->xGetSystemCall(vfs, name);
    g_assert_nonnull(watch.write);
    vfs->xSetSystemCall(vfs, name, (sqlite3_syscall_ptr)watch_write);
}

static void remove_files(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    watch.largest = 0;
}

static HtRecording *open_recording(const char *path, bool own)
{
    g_autoptr(GError) error = NULL;
    HtRecording *recording = ht_recording_read(path, &(HtOpenOptions){.own = own}, &error);
    g_assert_no_error(error);
    return recording;
}

static bool commit(Service *service)
{
    ht_writer_commit(service_writer(service));
    return ht_writer_settle(service_writer(service));
}

static void advance(Service *service, uint64_t steps)
{
    while (steps-- && service_step(service))
        continue;
    g_assert_true(commit(service));
}

static HtRecording *record(const char *path, ServicePlan plan, bool finished)
{
    {
        g_autoptr(Service) service = service_new(path, &plan);
        for (uint64_t step = 0; step < plan.steps; step += 50)
            advance(service, 50);
        g_assert_false(ht_writer_is_full(service_writer(service)));
        if (finished)
            service_finish(service);
    }
    return open_recording(path, false);
}

static HtRecording *record_uncapped(ServicePlan plan, bool finished)
{
    plan.cap = 0;
    return record(whole_path, plan, finished);
}

static HtCosts *query(const HtRecording *recording, const HtSelection *selection)
{
    g_autoptr(GError) error = NULL;
    HtCostSet wanted =
        HT_COST_BIT(HT_COST_SHORT_LIVED) | HT_COST_BIT(HT_COST_UNKNOWN) | HT_COST_BIT(HT_COST_CPU);
    for (HtCounter counter = 0; counter < HT_COUNTER_COUNT; counter++)
        wanted |= HT_COST_BIT(ht_cost_of_counter(counter));
    HtCosts *costs = ht_costs_query(recording, selection, wanted, NULL, &error);
    g_assert_no_error(error);
    return costs;
}

/* Each cost is equal, or is absent with a reason that names the cap. Returns the equal ones.
 */
static HtCostSet compare(const HtRecording *capped, const HtSelection *asked,
                         const HtRecording *whole, const HtSelection *meant)
{
    g_autoptr(HtCosts) ours = query(capped, asked);
    g_autoptr(HtCosts) theirs = query(whole, meant);
    /* Samples never give this one, so nobody is to miss it. */
    HtCostSet answered = whole->run.sample_interval ? HT_COST_BIT(HT_COST_TEMPORARY) : 0;
    size_t size = (capped->origin_count + 1ul) * sizeof(uint64_t);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (ours->values[cost] && theirs->values[cost]) {
            g_assert_cmpmem(ours->values[cost], size, theirs->values[cost], size);
            g_assert_cmpuint(ours->totals[cost], ==, theirs->totals[cost]);
            answered |= HT_COST_BIT(cost);
        } else if (theirs->values[cost]) {
            g_assert_nonnull(strstr(ours->absent[cost], "--max-file-size"));
        }
    }
    if (answered & HT_COST_BIT(HT_COST_PEAK) && asked == meant)
        g_assert_cmpuint(ours->peak_time, ==, theirs->peak_time);
    return answered;
}

static void assert_answers(HtCostSet answered, HtCostSet wanted)
{
    g_assert_cmphex(answered & wanted, ==, wanted);
}

#define SUMS                                                                                       \
    (HT_COST_BIT(HT_COST_ALLOCATIONS) | HT_COST_BIT(HT_COST_ALLOCATED) |                           \
     HT_COST_BIT(HT_COST_TEMPORARY))
#define COUNTERS (SUMS | HT_COST_BIT(HT_COST_PEAK) | HT_COST_BIT(HT_COST_UNFREED))

/* The moment that a capped recording takes a time for, found the slow way. */
static HtMoment meant_by(const HtKept *kept, uint64_t time, HtRounding rounding)
{
    if (time >= ht_kept_log_start(kept)->time)
        return (HtMoment){HT_MOMENT_TIME, time};
    const HtKeptMoment *before = kept->moments;
    while (before[1].time <= time)
        before++;
    bool up = before->time < time &&
              (rounding == HT_ROUND_UP ||
               (rounding == HT_ROUND_NEAREST && before[1].time - time < time - before->time));
    return (HtMoment){HT_MOMENT_POSITION, before[up].position};
}

static void compare_random_selection(const HtRecording *capped, const HtRecording *whole,
                                     GRand *random)
{
    const HtKept *kept = ht_recording_kept(capped);
    uint64_t times[2];
    for (size_t i = 0; i < 2; i++)
        times[i] = 1 + (uint64_t)(g_rand_double(random) * (double)(capped->run.duration - 1));
    uint64_t from = MIN(times[0], times[1]), to = MAX(times[0], times[1]);
    HtSelection asked = {0};
    if (g_rand_int_range(random, 0, 4) == 0)
        asked.min_size = 30;
    if (g_rand_int_range(random, 0, 4) == 0)
        asked.process = g_rand_boolean(random) ? "child" : "service";
    HtSelection meant = asked;
    bool instant = g_rand_int_range(random, 0, 3) == 0;
    if (instant) {
        asked.at = (HtMoment){HT_MOMENT_TIME, times[0]};
        meant.at = meant_by(kept, times[0], HT_ROUND_NEAREST);
    } else {
        asked.from = (HtMoment){HT_MOMENT_TIME, from};
        asked.to = (HtMoment){HT_MOMENT_TIME, to};
        meant.from = meant_by(kept, from, HT_ROUND_DOWN);
        meant.to = meant_by(kept, to, HT_ROUND_UP);
    }
    HtCostSet answered = compare(capped, &asked, whole, &meant);
    bool recent = !instant && !ht_kept_lacks_time(kept, from);
    if (recent)
        assert_answers(answered,
                       SUMS | HT_COST_BIT(HT_COST_UNFREED) | HT_COST_BIT(HT_COST_SHORT_LIVED));
    if (!asked.min_size)
        assert_answers(answered, instant || recent ? COUNTERS : SUMS);
    g_autoptr(HtCosts) costs = ht_costs_query(capped, &asked, 0, NULL, NULL);
    g_assert_cmpint(costs->rounded, ==, ht_kept_lacks_time(kept, instant ? times[0] : from));
}

static void compare_timelines(const HtRecording *capped, const HtRecording *whole)
{
    g_autoptr(HtHeapTimeline) ours = ht_heap_timeline_read(capped, NULL, NULL);
    g_autoptr(HtHeapTimeline) theirs = ht_heap_timeline_read(whole, NULL, NULL);
    g_assert_cmpmem(ours->intervals, ours->interval_count * sizeof(HtInterval), theirs->intervals,
                    theirs->interval_count * sizeof(HtInterval));
}

static void compare_histograms(const HtRecording *capped, const HtRecording *whole)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ht_histograms_query(capped, NULL, NULL, &error));
    g_assert_error(error, HT_ERROR, HT_ERROR_GONE);
    HtSelection recent = {0};
    g_assert_true(ht_moment_parse(capped, strrchr(error->message, ' ') + 1, &recent.from, NULL));
    g_autoptr(HtHistograms) ours = ht_histograms_query(capped, &recent, NULL, NULL);
    g_autoptr(HtHistograms) theirs = ht_histograms_query(whole, &recent, NULL, NULL);
    g_assert_cmpmem(&ours->all, sizeof ours->all, &theirs->all, sizeof theirs->all);
}

static void assert_leak_ranks_first(const HtRecording *recording, uint64_t steps)
{
    g_autoptr(HtGrowth) growth = ht_growth_query(recording, NULL, NULL, NULL);
    g_assert_cmpuint(growth->site_count, >, 0);
    g_assert_cmpstr(recording->functions[growth->sites[0].function].name, ==, "slow_leak");
    g_assert_cmpuint(growth->sites[0].bytes, >, steps * SERVICE_LEAK * 2 / 3);
    g_assert_cmpuint(growth->sites[0].bytes, <, steps * SERVICE_LEAK * 11 / 10);
}

static void test_agreement(const void *data)
{
    uint32_t seed = GPOINTER_TO_UINT(data);
    bool finished = seed % 2, many_stacks = seed == 3;
    ServicePlan plan = {seed, 2 * MB, 4000, 20000, 80, many_stacks ? 1500 : 40, 50, 10};
    plan.sample_interval = seed == 4 ? 8 : 0;
    g_autoptr(HtRecording) capped = record(capped_path, plan, finished);
    g_autoptr(HtRecording) whole = record_uncapped(plan, finished);
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    const HtKept *kept = ht_recording_kept(capped);
    g_assert_cmpuint(ht_kept_log_start(kept)->position, >, capped->run.totals.peak_position);
    g_assert_cmpint(kept->slice_length > 0, ==, many_stacks);
    g_assert_cmpmem(&capped->run.totals, sizeof(HtStoredTotals), &whole->run.totals,
                    sizeof(HtStoredTotals));

    const HtSelection always[] = {{0},
                                  {.at = {HT_MOMENT_PEAK}},
                                  {.at = {HT_MOMENT_END}},
                                  {.process = "service"},
                                  {.at = {HT_MOMENT_POSITION, capped->marks[0].position, 1}}};
    for (size_t i = 0; i < G_N_ELEMENTS(always) - many_stacks; i++)
        assert_answers(compare(capped, &always[i], whole, &always[i]), COUNTERS);
    const HtSelection maybe[] = {{.min_size = 30}, {.process = "child"}, {.process_id = 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(maybe); i++)
        compare(capped, &maybe[i], whole, &maybe[i]);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = 0; i < 8; i++)
        compare_random_selection(capped, whole, random);
    compare_timelines(capped, whole);
    compare_histograms(capped, whole);
    assert_leak_ranks_first(capped, plan.steps);
    remove_files();
}

static uint64_t resident_bytes(void)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &text, NULL, NULL));
    return g_ascii_strtoull(strchr(text, ' '), NULL, 10) * (uint64_t)getpagesize();
}

/* No child frees its first block, be it in a row of its own or in the shared one. */
static void assert_children_count_as_unfreed(const HtRecording *recording, const ServicePlan *plan)
{
    const HtKept *kept = ht_recording_kept(recording);
    uint64_t late_step = ht_kept_log_start(kept)->time / plan->step_length + 2;
    HtMoment late = {HT_MOMENT_TIME, late_step * plan->step_length};
    const struct {
        HtSelection selection;
        uint64_t children; /* 0 if it is not known */
    } cases[] = {
        {{"child"}, plan->steps},
        {{"child", .at = late}, late_step},
        {{"child", .from = late}, plan->steps - late_step},
        {{"child", .at = {HT_MOMENT_TIME, late.value / 2}}, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(HtCosts) costs = ht_costs_query(recording, &cases[i].selection,
                                                  HT_COST_BIT(HT_COST_UNFREED), NULL, NULL);
        g_assert_cmpint(!costs->absent[HT_COST_UNFREED], ==, cases[i].children > 0);
        g_assert_cmpuint(costs->totals[HT_COST_UNFREED], ==,
                         cases[i].children * SERVICE_CHILD_LEFT);
    }
}

static void test_week(void)
{
    const uint64_t days = 7, day = 86400 * HT_SECOND;
    uint64_t step_length = g_test_slow() ? HT_SECOND : 60 * HT_SECOND;
    uint64_t per_commit = g_test_slow() ? 1 : 30;
    ServicePlan plan = {
        1, (g_test_slow() ? 100 : 3) * MB, days * day / step_length, step_length, 40, 200, 1};
    uint64_t early_resident = 0;
    {
        g_autoptr(Service) service = service_new(capped_path, &plan);
        for (uint64_t today = 1; today <= days; today++) {
            for (uint64_t step = 0; step < day / step_length; step += per_commit)
                advance(service, per_commit);
            g_test_message("day %d: at most %s on disk, %s resident", (int)today,
                           ht_format_size(watch.largest).text,
                           ht_format_size(resident_bytes()).text);
            early_resident = today == 3 ? resident_bytes() : early_resident;
        }
        bool keeps_freed_memory = dlsym(RTLD_DEFAULT, "__asan_init");
        if (!keeps_freed_memory)
            g_assert_cmpuint(resident_bytes(), <, early_resident + 6 * MB);
        g_assert_false(ht_writer_is_full(service_writer(service)));
        service_finish(service);
    }
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    g_autoptr(HtRecording) recording = open_recording(capped_path, false);
    const HtRun *run = &recording->run;
    const HtKept *kept = ht_recording_kept(recording);
    g_test_message("%s events; %u moments, and all events of the last %s",
                   ht_format_count(run->events).text, kept->moment_count,
                   ht_format_duration(run->duration - ht_kept_log_start(kept)->time).text);
    g_assert_false(ht_kept_is_all(kept));
    g_assert_cmpuint(recording->process_count, ==, 1 + 100 + 1);
    g_assert_cmpuint(recording->thread_count, ==, (100 + 1) + (100 + 1));
    g_assert_cmpuint(recording->origin_count, <, 2500);
    g_assert_cmpuint(recording->process_module_count, ==, 100 + 1);
    g_assert_cmpuint(run->shared_processes.members, ==, plan.steps - 100);
    assert_children_count_as_unfreed(recording, &plan);
    assert_leak_ranks_first(recording, plan.steps);
    remove_files();
}

static int count_deletion(G_GNUC_UNUSED unsigned event, G_GNUC_UNUSED void *data,
                          G_GNUC_UNUSED void *statement, void *sql)
{
    watch.deletions_to_live -= g_str_has_prefix(sql, "DELETE FROM");
    return 0;
}

static int trace_connection(sqlite3 *db, G_GNUC_UNUSED char **message,
                            G_GNUC_UNUSED const sqlite3_api_routines *api)
{
    return sqlite3_trace_v2(db, SQLITE_TRACE_STMT, count_deletion, NULL);
}

/* Returns the allocations that the writer had committed when it was killed. */
static uint64_t record_until_killed(const ServicePlan *plan, int deletions, int writes)
{
    uint64_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        watch.deletions_to_live = deletions;
        watch.writes_to_live = writes;
        sqlite3_auto_extension((void (*)(void))trace_connection);
        Service *service = service_new(capped_path, plan);
        for (uint64_t step = 0; step < plan->steps; step += 25) {
            advance(service, 25);
            *shared = ht_writer_next_number(service_writer(service));
        }
        _exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    uint64_t committed = *shared;
    munmap(shared, sizeof *shared);
    return committed;
}

/* The kill comes between two writes of a compaction, or of the copy from the log that follows. */
static void test_kill(void)
{
    ServicePlan plan = {5, 3 * MB / 2, 1500, 20000, 100, 100, 50, 10};
    g_autoptr(HtRecording) whole = record_uncapped(plan, false);
    const int kills[][2] = {{1, 1}, {1, 4}, {2, 7}, {3, 11}, {6, 16}, {12, 3}, {20, 25}};
    for (size_t i = 0; i < G_N_ELEMENTS(kills); i++) {
        uint64_t committed = record_until_killed(&plan, kills[i][0], kills[i][1]);
        g_autoptr(HtRecording) capped = open_recording(capped_path, false);
        g_assert_cmpuint(committed, >, 0);
        g_assert_cmpuint(capped->run.totals.allocations, >=, committed);
        HtSelection so_far = {.to = {HT_MOMENT_POSITION, capped->run.events}};
        assert_answers(compare(capped, NULL, whole, &so_far), COUNTERS);
        const HtKept *kept = ht_recording_kept(capped);
        HtSelection early = {
            .at = {HT_MOMENT_POSITION, kept->moments[kept->moment_count / 2].position}};
        assert_answers(compare(capped, &early, whole, &early), COUNTERS);
    }
    remove_files();
}

/* The recording was opened before the compactions that its queries meet. */
static void test_live_reader(void)
{
    ServicePlan plan = {6, 3 * MB / 2, 3000, 20000, 100, 40, 50};
    g_autoptr(HtRecording) whole = record_uncapped(plan, false);
    g_autoptr(Service) service = service_new(capped_path, &plan);
    advance(service, 1100);
    g_autoptr(HtRecording) live = open_recording(capped_path, true);
    HtSelection so_far = {.to = {HT_MOMENT_POSITION, live->run.events}};
    HtSelection recent = so_far;
    recent.from = (HtMoment){HT_MOMENT_TIME, live->run.duration - 10 * plan.step_length};
    g_autoptr(GError) error = NULL;
    uint64_t first_start = ht_kept_log_start(ht_recording_kept(live))->position, start = 0;
    for (HtLog *log; (log = ht_log_open(live, NULL, &error)); advance(service, 100)) {
        start = ht_kept_log_start(ht_log_kept(log))->position;
        bool has_recent = !ht_kept_lacks_time(ht_log_kept(log), recent.from.value);
        ht_log_free(log);
        assert_answers(compare(live, NULL, whole, &so_far), COUNTERS);
        if (has_recent)
            assert_answers(compare(live, &recent, whole, &recent), COUNTERS);
    }
    g_assert_cmpuint(start, >, first_start);
    g_assert_error(error, HT_ERROR, HT_ERROR_GONE);
    remove_files();
}

/* While a reader stays in its transaction, rows wait in memory. */
static void test_reader_that_stays(void)
{
    ServicePlan plan = {7, 3 * MB / 2, 1200, 20000, 100, 40, 50};
    g_autoptr(Service) service = service_new(capped_path, &plan);
    advance(service, 100);
    g_autoptr(HtRecording) live = open_recording(capped_path, true);
    HtLog *log = ht_log_open(live, NULL, NULL);
    while (service_step(service))
        continue;
    g_assert_false(commit(service));
    g_assert_false(ht_writer_failed(service_writer(service)));
    ht_log_free(log);
    while (!ht_writer_settle(service_writer(service))) {
        g_assert_false(ht_writer_failed(service_writer(service)));
        g_usleep(1000);
    }
    service_finish(service);
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    g_autoptr(HtRecording) finished = open_recording(capped_path, false);
    g_assert_true(finished->run.complete);
    assert_leak_ranks_first(finished, plan.steps);
    remove_files();
}

static uint64_t cpu_between(const HtRecording *recording, uint64_t from, uint64_t to)
{
    HtSelection range = {.from = {HT_MOMENT_TIME, from}, .to = {HT_MOMENT_TIME, to}};
    g_autoptr(HtCosts) costs =
        ht_costs_query(recording, &range, HT_COST_BIT(HT_COST_CPU), NULL, NULL);
    return costs->values[HT_COST_CPU] ? costs->totals[HT_COST_CPU] : UINT64_MAX;
}

/* A commit in each step gives a row of CPU time in each, which alone would outgrow the cap. */
static void test_cpu(void)
{
    ServicePlan plan = {9, 3 * MB / 2, 1000, HT_SECOND, 2, 900, 1000, .cpu_samples = 700};
    for (int is_capped = 0; is_capped < 2; is_capped++) {
        ServicePlan own = plan;
        own.cap *= is_capped;
        g_autoptr(Service) service = service_new(is_capped ? capped_path : whole_path, &own);
        while (service_step(service))
            ht_writer_commit(service_writer(service));
        g_assert_true(commit(service));
        g_assert_false(ht_writer_is_full(service_writer(service)));
        service_finish(service);
    }
    g_assert_cmpuint(size_of(whole_path), >, plan.cap);
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    g_autoptr(HtRecording) capped = open_recording(capped_path, false);
    g_autoptr(HtRecording) whole = open_recording(whole_path, false);
    assert_answers(compare(capped, NULL, whole, NULL), COUNTERS | HT_COST_BIT(HT_COST_CPU));
    const HtKept *kept = ht_recording_kept(capped);
    uint64_t end = capped->run.duration,
             recent = MAX(kept->cpu_merged_until, ht_kept_log_start(kept)->time);
    g_assert_cmpuint(recent, <, end - 10 * HT_SECOND);
    g_assert_cmpuint(cpu_between(capped, recent + 1, end - HT_SECOND), ==,
                     cpu_between(whole, recent + 1, end - HT_SECOND));
    uint64_t early = kept->moments[1].time;
    g_assert_cmpfloat_with_epsilon((double)cpu_between(capped, early, end),
                                   (double)cpu_between(whole, early, end),
                                   (double)kept->cpu_slice_length);
    g_assert_cmpuint(cpu_between(capped, early, early + 1), ==, UINT64_MAX);
    remove_files();
}

static void test_full(void)
{
    ServicePlan plan = {8, 3 * MB / 2, 1000, 20000, 100, 40, 50, .marks = 60000};
    g_autoptr(Service) service = service_new(capped_path, &plan);
    while (!ht_writer_is_full(service_writer(service))) {
        g_assert_true(service_step(service));
        advance(service, 10);
    }
    service_finish(service);
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    g_autoptr(HtRecording) recording = open_recording(capped_path, false);
    g_autoptr(HtCosts) costs = query(recording, &(HtSelection){.at = {HT_MOMENT_PEAK}});
    g_assert_cmpuint(costs->totals[HT_COST_PEAK], ==, recording->run.totals.peak);
    remove_files();
}

static bool add_lost_blocks(Service *service, size_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree HtScannedBlock *blocks = g_new(HtScannedBlock, count);
    for (size_t i = 0; i < count; i++)
        blocks[i] = (HtScannedBlock){g_rand_int(random) % 65536, 1};
    return ht_writer_add_scan(
        service_writer(service),
        &(HtScanResult){1, .final = true, .blocks = blocks, .block_count = count});
}

static void test_large_scan(void)
{
    ServicePlan plan = {10, 3 * MB / 2, 1000, 20000, 100, 40, 50};
    g_autoptr(Service) service = service_new(capped_path, &plan);
    advance(service, plan.steps);
    g_assert_false(add_lost_blocks(service, 300000));
    g_assert_true(add_lost_blocks(service, 20000));
    service_finish(service);
    g_assert_cmpuint(watch.largest, <=, plan.cap);
    g_autoptr(HtRecording) recording = open_recording(capped_path, false);
    g_assert_cmpuint(recording->scan_count, ==, 1);
    g_assert_cmpuint(recording->leaks[1].blocks, ==, 20000);
    remove_files();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    folder = g_dir_make_tmp("cap-XXXXXX", NULL);
    capped_path = g_build_filename(folder, "capped.db", NULL);
    whole_path = g_build_filename(folder, "whole.db", NULL);
    log_path = g_strconcat(capped_path, "-wal", NULL);
    watch_writes();
    /* First, while no idle thread of a pool could be missed by the forked child. */
    g_test_add_func("/cap/kill", test_kill);
    g_test_add_func("/cap/week", test_week);
    g_test_add_data_func("/cap/agreement-finished", GUINT_TO_POINTER(1), test_agreement);
    g_test_add_data_func("/cap/agreement-unfinished", GUINT_TO_POINTER(2), test_agreement);
    g_test_add_data_func("/cap/agreement-many-stacks", GUINT_TO_POINTER(3), test_agreement);
    g_test_add_data_func("/cap/agreement-sampled", GUINT_TO_POINTER(4), test_agreement);
    g_test_add_func("/cap/live-reader", test_live_reader);
    g_test_add_func("/cap/reader-that-stays", test_reader_that_stays);
    g_test_add_func("/cap/cpu", test_cpu);
    g_test_add_func("/cap/full", test_full);
    g_test_add_func("/cap/large-scan", test_large_scan);
    int status = g_test_run();
    g_rmdir(folder);
    return status;
}
