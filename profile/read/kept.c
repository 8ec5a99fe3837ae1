#include "profile/read/kept.h"

#include "profile/base/bisect.h"
#include "profile/base/error.h"
#include "profile/read/private.h"

#include <inttypes.h>

const HtKept *ht_recording_kept(const HtRecording *recording)
{
    return &recording->private->kept;
}

const HtKeptMoment *ht_kept_find(const HtKept *kept, uint64_t position)
{
    size_t index = HT_BISECT(i, 0, kept->moment_count, kept->moments[i].position < position);
    return index < kept->moment_count && kept->moments[index].position == position
               ? &kept->moments[index]
               : NULL;
}

const HtKeptMoment *ht_kept_round(const HtKept *kept, uint64_t time, HtRounding rounding)
{
    size_t index = HT_BISECT(i, 1, kept->moment_count, kept->moments[i].time <= time);
    const HtKeptMoment *before = &kept->moments[index - 1], *after = &kept->moments[index];
    if (index == kept->moment_count || before->time == time || rounding == HT_ROUND_DOWN)
        return before;
    return rounding == HT_ROUND_UP || after->time - time < time - before->time ? after : before;
}

HtFigure ht_kept_format_from(const HtKept *kept, const HtRun *run)
{
    static const struct {
        const char *name;
        uint64_t length;
    } units[] = {{"h", HT_HOUR}, {"m", HT_MINUTE}, {"s", HT_SECOND}, {"ms", 1000}};
    enum {
        LEAST_COUNT = 5
    };
    /* A live file's log is sometimes a little shorter. */
    uint64_t span = run->duration - ht_kept_log_start(kept)->time;
    span -= run->live ? span / 4 : 0;
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && span < LEAST_COUNT * units[unit].length)
        unit++;
    HtFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "-%" PRIu64 "%s", span / units[unit].length,
               units[unit].name);
    return figure;
}

bool ht_kept_require_events(const HtKept *kept, const HtRecording *recording, uint64_t from,
                            GError **error)
{
    const HtKeptMoment *start = ht_kept_log_start(kept);
    return from >= start->position ||
           ht_fail(error, HT_ERROR_GONE,
                   "this needs single events, and those of the first %s of %s were dropped to meet "
                   "--max-file-size; select a later range, such as --from %s",
                   ht_format_duration(start->time).text, recording->path,
                   ht_kept_format_from(kept, &recording->run).text);
}

static void read_moments(HtRows *rows, const HtRun *run, GArray *moments)
{
    for (HtKeptMoment before = {0}, moment; ht_rows_next(rows); before = moment) {
        moment.position = ht_rows_number(rows);
        moment.time = ht_rows_number(rows);
        moment.allocations = ht_rows_at_most(rows, moment.position);
        moment.heap = ht_rows_number(rows);
        ht_rows_require(rows,
                        moment.position > before.position && moment.time >= before.time &&
                            moment.allocations >= before.allocations &&
                            (moment.time <= run->duration || moment.position >= run->events),
                        "a moment does not follow the one before");
        g_array_append_val(moments, moment);
    }
}

static bool load_moments(HtKept *kept, const HtRun *run, HtDatabase *database, GError **error)
{
    GArray *moments = ht_loader_new_array(sizeof(HtKeptMoment));
    bool sound = true;
    if (run->max_file_size) {
        g_auto(HtRows) rows = ht_rows_select(
            database, NULL, "position, time, first_allocation, heap", "kept_moments", "ORDER BY 1");
        read_moments(&rows, run, moments);
        g_auto(HtRows) cap = ht_rows_select(
            database, NULL, "slice_length, cpu_slice_length, cpu_merged_until", "cap", " ");
        if (ht_rows_next(&cap)) {
            kept->slice_length = ht_rows_number(&cap);
            kept->cpu_slice_length = ht_rows_number(&cap);
            kept->cpu_merged_until = ht_rows_number(&cap);
        }
        sound = ht_rows_finish(&rows, error) && ht_rows_finish(&cap, error);
    }
    kept->moment_count = moments->len;
    kept->moments = (HtKeptMoment *)g_array_free(moments, false);
    return sound;
}

static bool load_checkpoints(HtKept *kept, const HtRun *run, HtDatabase *database, GError **error)
{
    g_auto(HtRows) rows = ht_rows_select(database, NULL, "position", "checkpoints", "ORDER BY 1");
    GArray *positions = g_array_new(false, false, sizeof(uint64_t));
    uint32_t moment = 1;
    for (uint64_t previous = 0, position; ht_rows_next(&rows); previous = position) {
        position = ht_rows_at_most(&rows, run->finished ? run->events : INT64_MAX);
        ht_rows_require(&rows, position > previous, "the rows are out of order");
        if (moment < kept->moment_count)
            moment += position == kept->moments[moment].position;
        g_array_append_val(positions, position);
    }
    ht_rows_require(&rows, moment == kept->moment_count, "a kept moment has no row");
    kept->checkpoint_count = positions->len;
    kept->checkpoints = (uint64_t *)g_array_free(positions, false);
    return ht_rows_finish(&rows, error);
}

bool ht_kept_load(HtKept *kept, const HtRun *run, HtDatabase *database, GError **error)
{
    return load_moments(kept, run, database, error) && load_checkpoints(kept, run, database, error);
}

void ht_kept_clear(HtKept *kept)
{
    g_free((HtKeptMoment *)kept->moments);
    g_free((uint64_t *)kept->checkpoints);
}
