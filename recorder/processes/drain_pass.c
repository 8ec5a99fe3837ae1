#include "recorder/processes/drain_pass.h"

#include "profile/base/compare.h"
#include "recorder/system/procfs.h"

/* Smaller batches cost more than they save: the writer and the reader fight over cache lines. */
#define WORTH_HURRYING 0.125

enum {
    LONGEST_READING = 1000, /* of RSS, in microseconds */
    LONGEST_READING_PER_PROCESS = 100,
    MOST_READINGS = 3,
};

bool ht_poll_streams(HtProcessTree *tree, HtRunContext *run)
{
    run->clock.polled = ht_clock_update(&run->clock);
    const GPtrArray *images = ht_process_tree_images(tree);
    bool hurry = false;
    for (size_t i = 0; i < images->len; i++)
        hurry |= ht_stream_poll(ht_image_stream(images->pdata[i])) >= WORTH_HURRYING;
    return hurry;
}

/* A sample is compared with the heap at its time, so one that we were preempted in is taken again.
 */
void ht_sample_resident(const HtProcessTree *tree, HtRunContext *run)
{
    const GPtrArray *images = ht_process_tree_images(tree);
    uint64_t longest = LONGEST_READING + LONGEST_READING_PER_PROCESS * (uint64_t)images->len;
    uint64_t rss, file_backed, start;
    int tries = 0;
    do {
        start = ht_clock_update(&run->clock);
        rss = file_backed = 0;
        for (size_t i = 0; i < images->len; i++)
            ht_proc_add_resident(ht_image_pid(images->pdata[i]), &rss, &file_backed);
    } while (ht_clock_update(&run->clock) - start > longest && ++tries < MOST_READINGS);
    if (rss)
        ht_writer_add_resident(run->writer, run->clock.now, rss, (int64_t)file_backed);
}

static uint64_t time_of(const HtRecordedImage *image)
{
    return ht_stream_time(ht_image_stream(image));
}

static int compare_times(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    uint64_t left = time_of(a), right = time_of(b);
    return HT_COMPARE(left, right);
}

/* The process that is furthest behind goes on until it has passed the next one. */
static void drain_in_time_order(HtProcessTree *tree, GSequence *busy, uint64_t last)
{
    while (!g_sequence_is_empty(busy)) {
        GSequenceIter *first = g_sequence_get_begin_iter(busy), *next = g_sequence_iter_next(first);
        HtRecordedImage *image = g_sequence_get(first);
        if (time_of(image) > last)
            return;
        uint64_t until =
            g_sequence_iter_is_end(next) ? last : MIN(last, time_of(g_sequence_get(next)));
        if (ht_stream_drain(ht_image_stream(image), until)) {
            g_sequence_sort_changed(first, compare_times, NULL);
        } else {
            g_sequence_remove(first);
            ht_process_tree_on_drained(tree, image);
        }
    }
}

bool ht_drain_streams(HtProcessTree *tree, HtRunContext *run)
{
    const GPtrArray *images = ht_process_tree_images(tree);
    g_autoptr(GSequence) busy = g_sequence_new(NULL);
    for (size_t i = images->len; i--;) { /* backwards, as one that has died leaves the array */
        HtRecordedImage *image = images->pdata[i];
        if (ht_stream_has_records(ht_image_stream(image)))
            g_sequence_insert_sorted(busy, image, compare_times, NULL);
        else
            ht_process_tree_on_drained(tree, image);
    }
    /* What a process did after the polls began may follow events of one that was polled earlier. */
    drain_in_time_order(tree, busy, images->len > 1 ? run->clock.polled : UINT64_MAX);
    ht_symbol_worker_flush(run->symbols);
    for (size_t i = 0; i < images->len; i++) {
        HtRecordedImage *image = images->pdata[i];
        /* However short a run is, it gets this sample. */
        if (ht_scanner_is_awaited(ht_image_scanner(image)) && images->len == 1)
            ht_sample_resident(tree, run);
        ht_scanner_serve(ht_image_scanner(image));
    }
    return !g_sequence_is_empty(busy);
}

bool ht_scan_before_leaving(const HtProcessTree *tree)
{
    const GPtrArray *images = ht_process_tree_images(tree);
    bool done = true;
    for (size_t i = 0; i < images->len; i++)
        done &= ht_scanner_leave(ht_image_scanner(images->pdata[i]));
    return done;
}
